package test

import (
	"net/http"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

// The rules that need no server are held to the same list, in internal/update.
func TestTheListOfUpdatesIsWhatTheAPIServerDoes(t *testing.T) {
	t.Parallel()
	server, apply := startAPIServer(t)
	updates, cluster := modeltest.Updates()
	for _, object := range cluster {
		apply(object, false)
	}
	for _, u := range updates {
		live := apply(u.Before, false)
		if !live.OK() {
			t.Fatalf("%s: %s", u.Before.Kind(), live.Message())
		}
		var err error
		if u.Before.Kind() == manifest.Claim {
			err = server.Bind(live.Body)
		}
		if u.Before.IsCRD() {
			err = server.Await(func() (bool, error) {
				return apply(u.Before, true).Body.At("status", "conditions", "1", "status") == "True", nil
			})
		}
		if err != nil {
			t.Fatal(err)
		}
		want := http.StatusUnprocessableEntity
		if u.Outcome == "ok" {
			want = http.StatusOK
		}
		if answer := apply(u.After, true); answer.Code != want {
			t.Errorf("%s with %v should be %s: %.300s", u.Before.Kind(), u.Edit, u.Outcome, answer.Message())
		}
	}
}
