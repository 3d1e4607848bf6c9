package tools

import (
	"regexp"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// isRefusal reports whether flux or helm ended because of its input, and not because of this machine.
// It goes by the status and the form of the message, whose words may be a chart's or a manifest's own.
func isRefusal(exit *runner.ExitError) bool {
	startsLine := func(text string) bool { return strings.Contains("\n"+exit.Stderr, "\n"+text) }
	switch exit.Code {
	case 1:
		hasMark := strings.Contains(exit.Stderr, "✗") || strings.Contains(exit.Stderr, "Error: ")
		return hasMark && !isFailedSystemCall(exit.Stderr)
	case 2: // the same input makes the controller panic too
		return startsLine("panic: ") && !startsLine("fatal error: ")
	}
	return false
}

// isFailedSystemCall holds for a message that ends as Go words a call which the system had no resources for.
func isFailedSystemCall(message string) bool {
	const call = `\b(open|openat|read|write|close|mkdir|mkdirat|rename|stat|lstat|chmod|sync|fork/exec|pipe2?|mmap|copy_file_range)( [^:\n]+)?: `
	const lack = `(cannot allocate memory|no space left on device|disk quota exceeded|too many open files( in system)?|` +
		`resource temporarily unavailable|input/output error|read-only file system)`
	isFromTemplate := strings.Contains(message, "execution error at (") || strings.Contains(message, `executing "`)
	return !isFromTemplate && regexp.MustCompile(`(`+call+lack+`|(✗|:) context deadline exceeded)'?\s*$`).MatchString(message)
}
