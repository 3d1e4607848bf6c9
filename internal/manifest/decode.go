package manifest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	yaml "go.yaml.in/yaml/v2"
)

// Limits on YAML, far above real manifests.
const (
	MaxDepth       = 200
	MaxAliasGrowth = 16 << 20 // bytes that aliases may add to a stream
)

// ErrLimit marks input that is refused for its size.
var ErrLimit = errors.New("over a limit")

// FileError is a cause with the place where it lies.
type FileError struct {
	File string
	Line int // 0 if unknown
	Err  error
}

func (e *FileError) Error() string {
	switch {
	case e.File == "" && e.Line > 0:
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	case e.File == "":
		return e.Err.Error()
	case e.Line > 0:
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.File, e.Err)
}

func (e *FileError) Unwrap() error { return e.Err }

// InFile names the file of an error, and keeps a line that it already has.
func InFile(file string, err error) error {
	if placed, ok := errors.AsType[*FileError](err); ok && placed.File == "" {
		return &FileError{File: file, Line: placed.Line, Err: placed.Err}
	}
	return &FileError{File: file, Err: err}
}

// Documents decodes a YAML stream with Kubernetes' rules (YAML 1.1 passed
// through JSON) and leaves out empty documents.
func Documents(data []byte) ([]any, error) { return decode(data, false) }

// StrictDocuments is Documents, except that a key set twice is an error.
func StrictDocuments(data []byte) ([]any, error) { return decode(data, true) }

func decode(data []byte, strict bool) ([]any, error) {
	if !strict && isJSONOnly(data) {
		var document any
		err := FromJSON(data, &document)
		return []any{document}, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.SetStrict(strict)
	budget := 2*len(data) + MaxAliasGrowth
	var documents []any
	for number := 1; ; number++ {
		var raw any
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			raw, err = toJSON(raw, 0, &budget)
		}
		if err != nil {
			return documents, describeSyntax(err, number)
		}
		if raw != nil {
			documents = append(documents, raw)
		}
	}
}

// isJSONOnly holds for JSON with escapes that YAML 1.1 lacks.
func isJSONOnly(data []byte) bool {
	if !bytes.HasPrefix(data, []byte("{")) || !json.Valid(data) {
		return false
	}
	return bytes.Contains(data, []byte(`\/`)) || bytes.Contains(data, []byte(`\ud`))
}

// describeSyntax keeps the parser's cause but none of the text that it quotes,
// which may be a Secret's value.
func describeSyntax(err error, document int) error {
	cause := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:"))
	cause, _, _ = strings.Cut(cause, "\n")
	line := 0
	if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1])
		cause = match[2]
	}
	switch {
	case errors.Is(err, ErrLimit):
		return &FileError{Err: err}
	case strings.Contains(cause, "excessive aliasing"), strings.Contains(cause, "exceeded max depth"):
		return &FileError{Line: line, Err: fmt.Errorf("%w: %s", ErrLimit, cause)}
	case strings.HasPrefix(cause, "invalid map key"):
		cause = "a map is used as a key; quote a value that starts with {{"
	case strings.HasPrefix(cause, "unknown anchor"):
		cause = "an alias names no anchor; quote a value that starts with *"
	case strings.HasPrefix(cause, "cannot decode"):
		cause = "a value does not fit its tag"
	case strings.Contains(cause, "UTF-8"):
		cause += "; save the file as UTF-8"
	}
	if line == 0 {
		cause = fmt.Sprintf("%s (document %d)", cause, document)
	}
	return &FileError{Line: line, Err: errors.New("invalid YAML: " + cause)}
}

func toJSON(value any, depth int, budget *int) (any, error) {
	if *budget--; *budget < 0 {
		return nil, fmt.Errorf("%w: aliases add more than %d MiB", ErrLimit, MaxAliasGrowth>>20)
	}
	if depth > MaxDepth {
		return nil, fmt.Errorf("%w: nested more than %d levels deep", ErrLimit, MaxDepth)
	}
	var err error
	switch value := value.(type) {
	case nil, bool:
		return value, nil
	case string:
		*budget -= len(value)
		if *budget < 0 {
			return toJSON(nil, depth, budget)
		}
		return value, nil
	case map[any]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			name, ok := key.(string)
			if !ok {
				name = fmt.Sprint(key)
			}
			*budget -= len(name)
			if fields[name], err = toJSON(field, depth+1, budget); err != nil {
				return nil, err
			}
		}
		return fields, nil
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = toJSON(item, depth+1, budget); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, errors.New("JSON has no infinity and no NaN")
	}
	if text[0] == '"' { // a value tagged !!timestamp
		return string(text[1 : len(text)-1]), nil
	}
	return json.Number(text), nil
}

// Decode returns the objects in a YAML stream, with Lists flattened.
func Decode(data []byte) ([]Object, error) {
	documents, err := Documents(data)
	if err != nil {
		return nil, err
	}
	return Objects(documents)
}

// Objects flattens the Lists among documents. A document that is no map is an error.
func Objects(documents []any) ([]Object, error) {
	var objects []Object
	for i, document := range documents {
		fields, ok := document.(map[string]any)
		if !ok {
			return objects, fmt.Errorf("document %d is not a Kubernetes object", i+1)
		}
		object := Object(fields)
		if _, hasItems := object["items"]; !hasItems || !strings.HasSuffix(object.Kind(), "List") {
			if len(object) > 0 {
				objects = append(objects, object)
			}
			continue
		}
		items, err := Objects(object.List("items"))
		if err != nil {
			return objects, err
		}
		objects = append(objects, items...)
	}
	return objects, nil
}

// DecodeMap returns the first document of a values or settings file. An empty file is an empty map.
func DecodeMap(data []byte) (Object, error) {
	documents, err := Documents(data)
	if err != nil || len(documents) == 0 {
		return Object{}, err
	}
	fields, ok := documents[0].(map[string]any)
	if !ok {
		return nil, errors.New("the document is not a map")
	}
	return fields, nil
}

// IsUTF16 reports whether data starts with a UTF-16 byte-order mark.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// UTF8 returns text that can be searched as bytes, whatever encoding YAML allowed it.
func UTF8(data []byte) []byte {
	if !IsUTF16(data) {
		return data
	}
	var order binary.ByteOrder = binary.BigEndian
	if data[0] == 0xff {
		order = binary.LittleEndian
	}
	units := make([]uint16, 0, len(data)/2)
	for i := 2; i+1 < len(data); i += 2 {
		units = append(units, order.Uint16(data[i:]))
	}
	return []byte(string(utf16.Decode(units)))
}
