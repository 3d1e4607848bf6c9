package modeltest

import (
	"regexp"
	"strings"
)

// Example is a diff in the text of a check: files with the mistake, and the same files without.
type Example struct{ Mistaken, Mended map[string]string }

// Examples reads each diff of a text. In it, a comment that is a path starts a file, which lies over those of Files.
// With ", at its end" after the path, the lines are added to that file.
func Examples(doc string) []Example {
	var examples []Example
	for _, block := range strings.Split(doc, "```diff\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		examples = append(examples, Example{Mistaken: side(block, '-'), Mended: side(block, '+')})
	}
	return examples
}

func side(block string, own byte) map[string]string {
	files := Files()
	heading := regexp.MustCompile(`^# (\S+[./]\S+?)(, at its end)?\n`)
	name := ""
	for line := range strings.Lines(block) {
		match := heading.FindStringSubmatch(line[1:])
		switch {
		case line[0] != ' ' && line[0] != own:
		case match == nil:
			files[name] += line[1:]
		case match[2] == "":
			name = match[1]
			files[name] = ""
		default:
			name = match[1]
		}
	}
	return files
}
