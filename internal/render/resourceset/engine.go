package resourceset

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Templates run in our own process, so nothing else bounds them.
const (
	maxBytes = 64 << 20 // printed, or made by functions, for one ResourceSet
	maxCount = 100_000  // for functions that repeat
	maxTime  = 10 * time.Second
)

type engine struct {
	functions template.FuncMap
	inputs    map[string]any
	output    bytes.Buffer
	room      int
}

func newEngine() *engine {
	e := &engine{functions: sprig.HermeticTxtFuncMap(), room: maxBytes}
	e.functions["slugify"] = slugify
	e.functions["mustToYaml"] = toYAML
	e.functions["toYaml"] = func(value any) string {
		text, _ := toYAML(value) // as upstream, only mustToYaml fails
		return text
	}
	e.functions["print"], e.functions["printf"], e.functions["println"] = fmt.Sprint, fmt.Sprintf, fmt.Sprintln
	for name, function := range e.functions {
		e.functions[name] = e.metered(name, reflect.ValueOf(function))
	}
	e.functions["inputs"] = func() map[string]any { return e.inputs }
	return e
}

func slugify(text string) string {
	const longest = 63
	name := slug.Make(text)
	if len(name) <= longest {
		return name
	}
	if at := strings.LastIndex(name[:longest+1], "-"); at > 0 {
		return name[:at]
	}
	return name[:longest]
}

func toYAML(value any) (string, error) {
	data, err := yaml.Marshal(value)
	return string(data), err
}

// metered charges a function for what it makes. text/template turns the panic into an error.
func (e *engine) metered(name string, function reflect.Value) any {
	repeats := slices.Contains([]string{"repeat", "until", "untilStep", "seq", "indent", "nindent"}, name)
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		if repeats && largestProduct(args) > maxBytes {
			panic(errTooLarge())
		}
		call := function.Call
		if function.Type().IsVariadic() {
			call = function.CallSlice
		}
		results := call(args)
		if result := reflect.ValueOf(results[0].Interface()); result.Kind() == reflect.String || result.Kind() == reflect.Slice {
			if e.room -= result.Len(); e.room < 0 {
				panic(errTooLarge())
			}
		}
		return results
	}).Interface()
}

// largestProduct is the most that a repeating function could make of these arguments.
func largestProduct(args []reflect.Value) int {
	count, size := 0, 1
	for _, arg := range args {
		switch value := arg.Interface().(type) {
		case int:
			count = max(count, value, -value)
		case []int:
			for _, n := range value {
				count = max(count, n, -n)
			}
		case string:
			size = len(value)
		}
	}
	if count > maxCount {
		return maxBytes + 1
	}
	return count * size
}

func errTooLarge() error {
	return fmt.Errorf("%w: the templates repeat more than %d times or make more than %d MiB", manifest.ErrLimit, maxCount, maxBytes>>20)
}

func (e *engine) Write(p []byte) (int, error) {
	if e.room -= len(p); e.room < 0 {
		return 0, errTooLarge()
	}
	return e.output.Write(p)
}

// render returns the template's output for each set of inputs.
func (e *engine) render(name, text string, inputs []map[string]any) ([][]byte, error) {
	parsed, err := template.New(name).Delims("<<", ">>").Funcs(e.functions).Option("missingkey=error").Parse(text)
	if err != nil {
		return nil, badSyntax{err}
	}
	if text == "" {
		return nil, nil
	}
	var outputs [][]byte
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(inputs) && err == nil; i++ {
			e.inputs = inputs[i]
			e.output.Reset()
			err = parsed.Execute(e, nil)
			outputs = append(outputs, bytes.Clone(e.output.Bytes()))
		}
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return outputs, nil
	case <-time.After(maxTime): // a template cannot be stopped, so it is left behind
		return nil, fmt.Errorf("%w: %s ran for more than %s", manifest.ErrLimit, name, maxTime)
	}
}
