package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestARegistryThatCannotAnswerLeavesImagesUnchecked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status int
		flags  []string
		says   string
	}{
		"rate limit":  {http.StatusTooManyRequests, nil, "answered 429"},
		"no registry": {http.StatusNotFound, nil, "does not answer as a registry"},
		"silence":     {0, []string{"--timeout=300ms"}, "did not answer in time"},
		"a fork's":    {http.StatusOK, []string{"--untrusted"}, "private or loopback"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, standardFiles())
			o := s.withOrigin()
			s.commit()
			o.change(func() {
				o.intercept = func(w http.ResponseWriter, r *http.Request) bool {
					if c.status == 0 {
						<-r.Context().Done()
						return true
					}
					return answer(c.status)(w, r)
				}
			})
			const images = 20
			var pods []string
			for i := range images {
				pods = append(pods, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: p%d, namespace: default}, spec: {containers: [{name: a, image: '%s/images/web:%d'}]}}", i, o.host(), i))
			}
			s.write(map[string]string{"apps/pods.yaml": strings.Join(pods, "\n---\n")})
			wantText(t, s.must(plugin, append([]string{"review", "--check-images"}, c.flags...)...), "image not checked", c.says)
			if asked := o.count("/manifests/19"); asked > 0 && c.status != http.StatusNotFound {
				t.Errorf("the registry was still asked for the last image")
			}
		})
	}
}
