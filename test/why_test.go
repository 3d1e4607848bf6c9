package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/why"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// The edit is made to the text of the line, and not in the way that why makes its own.
func TestEditingTheLineThatWhyNamesChangesTheField(t *testing.T) {
	t.Parallel()
	for seed := range 4 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			_, s := newFleet(t, seed)
			objects, _ := manifest.Decode([]byte(s.must(plugin, "build", "ks")))
			web := objects[slices.IndexFunc(objects, func(object manifest.Object) bool { return object.Kind() == "Deployment" })]
			for _, path := range []string{"spec.template.metadata.annotations.host", "spec.template.spec.containers[app].image"} {
				explain := func() why.Field {
					var answers []why.Answer
					if err := json.Unmarshal([]byte(s.must(plugin, "why", "Deployment/"+web.ID().Name, path, "-o", "json")), &answers); err != nil {
						t.Fatal(err)
					}
					return answers[0].Fields[0]
				}
				field := explain()
				winners := slices.DeleteFunc(field.Writers, func(writer why.Writer) bool { return writer.Overridden })
				if len(winners) == 0 {
					t.Fatalf("%s has no writer", path)
				}
				for _, writer := range winners {
					data, _ := os.ReadFile(filepath.Join(s.repo, writer.File))
					lines := strings.Split(string(data), "\n")
					lines[writer.Line-1] = strings.Replace(lines[writer.Line-1], writer.Value, writer.Value+"9", 1)
					_ = writeFile(filepath.Join(s.repo, writer.File), strings.Join(lines, "\n"))
					if explain().Value == field.Value {
						t.Errorf("%s stays %v after an edit of %+v", path, field.Value, writer)
					}
					s.must("git", "checkout", "-q", ".")
				}
			}
		})
	}
}
