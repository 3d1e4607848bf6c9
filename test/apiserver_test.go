package test

import (
	"net/http"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// startAPIServer also returns a function that applies an object on the server's side, in the namespace default.
func startAPIServer(t *testing.T) (*apiserver.Server, func(object manifest.Object, dryRun bool) apiserver.Answer) {
	t.Helper()
	workspace := tempfs.New(t.TempDir())
	t.Cleanup(func() { workspace.Close() })
	server, err := apiserver.Start(t.Context(), workspace, apiserver.Programs{Etcd: "etcd", APIServer: "kube-apiserver"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server, func(object manifest.Object, dryRun bool) apiserver.Answer {
		var answer apiserver.Answer
		err := server.Await(func() (bool, error) {
			resources, err := server.Resources(object.APIVersion())
			resource, served := resources[object.Kind()]
			if served {
				path := resource.Path(manifest.ID{Namespace: "default", Name: object.ID().Name})
				answer, err = server.Do(apiserver.Request{Method: http.MethodPatch, Path: path, Body: object, DryRun: dryRun})
			}
			return served, err
		})
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}
}
