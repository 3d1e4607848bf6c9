package apiserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Admin is the user that a request runs as unless it names another. Policies often exempt Flux by this name.
const Admin = "system:serviceaccount:flux-system:kustomize-controller"

// Request is one call. A PATCH is a server-side apply, unless it is a JSON merge patch.
type Request struct {
	Method, Path string
	Body         manifest.Object
	// As is the user to impersonate, or "".
	As      string
	DryRun  bool
	IsMerge bool
}

// Answer is what the server said: an object, or a Status.
type Answer struct {
	Code     int
	Body     manifest.Object
	Warnings []string
}

// OK reports whether the server accepted the request.
func (a Answer) OK() bool { return a.Code/100 == 2 }

// Message is the server's own words for a refusal.
func (a Answer) Message() string { return cmp.Or(a.Body.Text("message"), http.StatusText(a.Code)) }

// Do sends a request. A refusal is an answer, and an error means that the server is gone.
func (s *Server) Do(r Request) (Answer, error) {
	query := url.Values{}
	contentType := "application/json"
	if r.IsMerge {
		contentType = "application/merge-patch+json"
	} else if r.Method == http.MethodPatch {
		query = url.Values{"fieldManager": {"flux"}, "force": {"true"}}
		contentType = "application/apply-patch+yaml"
	}
	if r.DryRun {
		query.Set("dryRun", "All")
	}
	var body []byte
	if r.Body != nil {
		body, _ = json.Marshal(r.Body) // it is plain data
	}
	request, err := http.NewRequestWithContext(s.alive, r.Method, s.address+r.Path+"?"+query.Encode(), bytes.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", contentType)
	if r.As != "" {
		request.Header.Set("Impersonate-User", r.As)
	}
	response, err := s.http.Do(request)
	if err != nil {
		return Answer{}, cmp.Or(context.Cause(s.alive), err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	answer := Answer{Code: response.StatusCode, Warnings: response.Header.Values("Warning")}
	_ = manifest.FromJSON(data, &answer.Body) // a health check answers in text
	return answer, err
}

// Resource is a kind as the server's paths name it.
type Resource struct {
	APIVersion, Plural string
	Namespaced         bool
}

// Collection is the path at which an object is created.
func (r Resource) Collection(namespace string) string {
	if !r.Namespaced {
		return versionPath(r.APIVersion) + "/" + url.PathEscape(r.Plural)
	}
	return versionPath(r.APIVersion) + "/namespaces/" + url.PathEscape(namespace) + "/" + url.PathEscape(r.Plural)
}

// Path is the path of an object.
func (r Resource) Path(id manifest.ID) string {
	return r.Collection(id.Namespace) + "/" + url.PathEscape(id.Name)
}

func versionPath(apiVersion string) string {
	if group, version, hasGroup := strings.Cut(apiVersion, "/"); hasGroup {
		return "/apis/" + url.PathEscape(group) + "/" + url.PathEscape(version)
	}
	return "/api/" + url.PathEscape(apiVersion)
}

// Resources lists what the server has at an API version, by kind.
func (s *Server) Resources(apiVersion string) (map[string]Resource, error) {
	answer, err := s.Do(Request{Method: http.MethodGet, Path: versionPath(apiVersion)})
	resources := map[string]Resource{}
	for _, entry := range answer.Body.Maps("resources") {
		if name := entry.Text("name"); !strings.Contains(name, "/") {
			resources[entry.Kind()] = Resource{apiVersion, name, entry.Bool("namespaced")}
		}
	}
	return resources, err
}

// Bind marks a claim as bound, as a controller would. Only such a claim can grow.
func (s *Server) Bind(claim manifest.Object) error {
	status := map[string]any{"phase": "Bound", "capacity": claim.Get("spec", "resources", "requests")}
	path := Resource{"v1", "persistentvolumeclaims", true}.Path(claim.ID()) + "/status"
	_, err := s.Do(Request{Method: http.MethodPut, Path: path, Body: claim.With(status, "status")})
	return err
}
