package manifest

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// YAML is written here, and not by a library, because a diff needs the field
// behind each line, and lines that never fold or collapse into one.

// Line is one line of YAML and the field that it belongs to.
type Line struct {
	Text  string
	Field *Field
}

// Field is a place in an object: a key, or a list item named by its name or index.
type Field struct {
	Parent *Field
	Name   string
	IsItem bool
}

// String gives a path such as spec.containers[app].image.
func (f *Field) String() string {
	switch {
	case f == nil:
		return ""
	case f.IsItem:
		return f.Parent.String() + "[" + f.Name + "]"
	case f.Parent == nil:
		return f.Name
	}
	return f.Parent.String() + "." + f.Name
}

// Item returns the field of a list's item.
func (f *Field) Item(index int, item any) *Field {
	fields, _ := item.(map[string]any)
	if name, ok := fields["name"].(string); ok && name != "" {
		return &Field{Parent: f, Name: name, IsItem: true}
	}
	return &Field{Parent: f, Name: strconv.Itoa(index), IsItem: true}
}

// Encode returns YAML with sorted keys that decodes to the same value.
func Encode(value any) []byte {
	var text []byte
	printer{exact: true, emit: func(line string, _ *Field) { text = append(append(text, line...), '\n') }}.document(value)
	return text
}

// Lines returns YAML for people to compare. Every multi-line string stays
// one line for each of its lines, even where real YAML would have to quote it.
func Lines(value any) []Line {
	var lines []Line
	printer{emit: func(line string, field *Field) { lines = append(lines, Line{line, field}) }}.document(value)
	return lines
}

type printer struct {
	exact bool
	emit  func(line string, field *Field)
}

func (p printer) document(value any) {
	if object, ok := value.(Object); ok {
		value = map[string]any(object)
	}
	if !p.collection(value, "", "", nil) {
		p.emit(scalarText(value), nil)
	}
}

// collection prints a map or list that has content. Its first line starts with lead.
func (p printer) collection(value any, lead, indent string, field *Field) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range SortedKeys(value) {
			p.entry(key, value[key], lead, indent, &Field{Parent: field, Name: key})
			lead = indent
		}
		return len(value) > 0
	case []any:
		for i, item := range value {
			itemField := field.Item(i, item)
			if !p.collection(item, lead+"- ", indent+"  ", itemField) {
				p.scalar(item, lead+"- ", indent+"  ", itemField)
			}
			lead = indent
		}
		return len(value) > 0
	}
	return false
}

func (p printer) entry(key string, value any, lead, indent string, field *Field) {
	const longestPlainKey = 1000 // YAML looks only so far ahead for the colon
	head := lead + scalarText(key) + ":"
	if len(head)-len(lead) > longestPlainKey {
		p.emit(lead+"? "+scalarText(key), field)
		head = indent + ":"
	}
	if fields, ok := value.(map[string]any); ok && len(fields) > 0 {
		p.emit(head, field)
		p.collection(fields, indent+"  ", indent+"  ", field)
	} else if items, ok := value.([]any); ok && len(items) > 0 {
		p.emit(head, field)
		p.collection(items, indent, indent, field)
	} else {
		p.scalar(value, head+" ", indent+"  ", field)
	}
}

func (p printer) scalar(value any, head, indent string, field *Field) {
	text, _ := value.(string)
	isLines := strings.Contains(text, "\n")
	needsQuotes := isLines && p.exact && !fitsBlock(text)
	if !isLines || needsQuotes {
		p.emit(head+scalarText(value), field)
		return
	}
	style := "|-"
	if strings.HasSuffix(text, "\n") {
		style, text = "|", text[:len(text)-1]
	}
	p.emit(head+style, field)
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			line = indent + Printable(line)
		}
		p.emit(line, field)
	}
}

func fitsBlock(text string) bool {
	return !strings.ContainsAny(text[:1], " \t\n") && !strings.HasSuffix(text, "\n\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !isPrintable(r) })
}

func isPrintable(r rune) bool {
	if r == utf8.RuneError {
		return false
	}
	return r == '\t' || unicode.IsPrint(r)
}

// Printable escapes whatever a terminal would act on or hide, newlines included.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !isPrintable(r) }) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if isPrintable(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		}
		text = text[size:]
	}
	return escaped.String()
}

func scalarText(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "{}"
	case []any:
		return "[]"
	case string:
		if isPlain(value) {
			return value
		}
		return strings.ReplaceAll(strconv.Quote(value), "\ufffd", `\ufffd`)
	}
	return fmt.Sprint(value)
}

// isPlain reports whether text reads back as the same string without quotes, in YAML 1.1 and 1.2.
func isPlain(text string) bool {
	if text == "" || text == "-" {
		return false
	}
	startsWithMark := strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...")
	hasOddEnd := strings.ContainsAny(text[:1], "?:,[]{}#&*!|>'\"%@` ") || strings.ContainsAny(text[len(text)-1:], ": ")
	if startsWithMark || hasOddEnd {
		return false
	}
	isOdd := func(r rune) bool { return r == '\t' || !isPrintable(r) }
	if strings.Contains(text, ": ") || strings.Contains(text, " #") || strings.ContainsFunc(text, isOdd) {
		return false
	}
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "=", "<<", ".inf", "-.inf", "+.inf", ".nan":
			return false
		}
	}
	return !looksNumeric(text)
}

// looksNumeric errs towards true: it covers every base, exponents, base 60 and dates.
func looksNumeric(text string) bool {
	if !strings.ContainsAny(text[:1], "+-.0123456789") {
		return false
	}
	digits := strings.ToLower(strings.TrimLeft(strings.ReplaceAll(text, "_", ""), "+-"))
	if rest, ok := strings.CutPrefix(digits, "0x"); ok {
		return strings.Trim(rest, "0123456789abcdef") == ""
	}
	if strings.HasPrefix(digits, "0o") || strings.HasPrefix(digits, "0b") {
		return true
	}
	return strings.Count(digits, ".") <= 1 && strings.Trim(digits, "0123456789.,e:+-tz ") == ""
}
