package source

import "fmt"

// SkipError is something that was not rendered, through no fault in the repository.
type SkipError struct{ Reason string }

func (e *SkipError) Error() string { return e.Reason }

// Skip returns a SkipError.
func Skip(format string, args ...any) error { return &SkipError{fmt.Sprintf(format, args...)} }
