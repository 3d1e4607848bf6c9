package redact

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

func TestScreen(t *testing.T) {
	cluster := modeltest.Snapshot("-- apps/grafana.yaml --\n@cm a twisted: 17robrahtunlaw")
	apps := modeltest.Named(cluster, "apps")
	apps.Secrets, apps.Tainted = secret.Values{"walnutharbor71", "grafana", "deleted", "48151623"}, true
	screen := &Screen{}
	screen.Add(cluster, cluster.Units, func(*model.Unit) []model.Object { return modeltest.Objects("@cm a twisted: 28yviyhoabushd") })

	type result struct {
		Type  string `mask:"-"`
		Lines []string
		Data  map[string]any
		Inner *result
	}
	given := result{
		Type:  "deleted",
		Lines: []string{"WALNUTHARBOR71 in apps/grafana.yaml", `Invalid value: "17robrahtunlaw"`, "https://me:a/b@example.com"},
		Data:  map[string]any{"walnutharbor71": json.Number("48151623"), "port": json.Number("80")},
		Inner: &result{Lines: []string{"dTp3YWxudXRoYXJib3I3MQ=="}},
	}
	got, err := Through(screen, given, fmt.Errorf("no walnutharbor71: %w", fs.ErrNotExist))
	printed, _ := json.Marshal(got)
	const want = `{"Type":"deleted","Lines":["(hidden) in apps/grafana.yaml","Invalid value: \"(hidden)\"","https://(hidden)@example.com"],` +
		`"Data":{"(hidden)":"(hidden)","port":80},"Inner":{"Type":"","Lines":["dTp3(hidden)MQ=="],"Data":null,"Inner":null}}`
	if string(printed) != want || given.Lines[0] != "WALNUTHARBOR71 in apps/grafana.yaml" {
		t.Errorf("got %s", printed)
	}
	if err.Error() != "no (hidden): file does not exist" || !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestWhatNoDecoyVouchesForIsHidden(t *testing.T) {
	u := modeltest.Named(modeltest.Snapshot("-- apps/a.yaml --\n@cm a written: plain"), "apps")
	u.Secrets, u.Tainted = secret.Values{"walnutharbor71"}, true
	for _, c := range [][3]string{ // an object's data, its decoy's, and what is shown
		{"a: made-up, b: plain, c: true", "", "map[a:(hidden-1) b:plain c:true]"},
		{"a: [x1, made-up]", "a: [x1]", "map[a:[x1 (hidden-1)]]"},
		{"a: x1, b: made-up", "a: x1", "map[a:x1 b:(hidden-1)]"},
		{"a: 'one (random)', b: 'two (random)'", "a: one Zx9, b: own Zx9", "map[a:one (random) b:(hidden-1)]"},
		{"d2FsbnV0aGFyYm9yNzE: plain", "", "map[(hidden-1):plain]"},
	} {
		subject := Copy{Object: modeltest.Objects("@cm a " + c[0])[0].Object, Unit: u}
		if c[1] != "" {
			subject.Decoy = modeltest.Objects("@cm a " + c[1])[0].Object
		}
		shown, _ := new(Masks).Both(subject, Copy{})
		if got := fmt.Sprint(shown["data"]); got != c[2] || shown.ID() != subject.Object.ID() {
			t.Errorf("%q gives %s for %s", c, got, shown.ID())
		}
	}
}

func TestPasswordsInURLs(t *testing.T) {
	for _, c := range [][3]string{ // a text, the other side's, and what is shown
		{"db://me:a/b@db.example.com", "db://me:a/b@db.example.com/x", "db://me:(hidden)@db.example.com"},
		{"db://me:one@db", "db://me:two@db", "db://me:(hidden, new value)@db"},
		{"https://0123456789abcdef@example.com", "", "https://(hidden)@example.com"},
		{"db://me:$(PASSWORD)@db ssh://git@example.com https://me@example.com", "", ""},
	} {
		if got := concealLogins(c[0], c[1], "new"); got != cmp.Or(c[2], c[0]) {
			t.Errorf("%q gives %s", c, got)
		}
	}
}
