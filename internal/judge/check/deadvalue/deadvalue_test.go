package deadvalue

import (
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestWhichValuesAreWorthARender(t *testing.T) {
	const defaults = "{server: {port: 80}, labels: {}, metrics: {enabled: false}, resources: {}, hook: {server: {port: 1}, service: {}}, serviceMonitor: {}, mounts: {}, pods: {}}"
	const template = `{{ .Values.server.port }} {{ .Values.server.extra }} {{ toYaml .Values.labels }} {{ toYaml .Values.resources }} {{ .Values.hook.server.port }} {{ range .Values.mounts }}{{ .path }}{{ end }}`
	for values, want := range map[string]string{
		"{server: {port: 81, extra: a}}":                                        "",
		"{server: {prot: 81}}":                                                  "server.prot: rename it to port",
		"{server: {resources: {cpu: 1}}}":                                       "server.resources: the chart has it at resources",
		"{ingress: {host: a, tls: true}}":                                       "ingress: ",
		"{hook: {server: {extra: a}}}":                                          "hook.server.extra: ",
		"{hook: {serviceMonitor: {a: b}}}":                                      "hook.serviceMonitor: the chart has it at serviceMonitor",
		"{pods: {web: {team: {a: shop}}}, mounts: {web: {taem: [{path: /a}]}}}": "mounts.web.taem: rename it to team",
		"{labels: {team: shop}}":                                                "",
		"{metrics: {odd: 1}, global: {a: b}}":                                   "",
		"{x-common: {a: b}, empty: {}, gone: null}":                             "",
	} {
		snapshot := modeltest.Snapshot("-- apps/a.yaml --\n@hr web values: " + values)
		u := modeltest.Named(snapshot, "web")
		declared, _ := manifest.DecodeMap([]byte(defaults))
		u.Chart.Vocabulary = model.NewVocabulary(declared)
		u.Chart.Vocabulary.Read(template)
		u.Chart.Values = u.Manifest.Map("spec", "values")
		u.Objects = modeltest.Objects("@cm web team: shop")
		got := ""
		for _, s := range suspectsOf(u, false) {
			got += strings.Join(s.path, ".") + ": " + s.fix
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", values, got, want)
		}
	}
}

func TestAGroupIsSplitOnlyIfTheOutputMoves(t *testing.T) {
	var group []suspect
	for _, key := range []string{"a", "b", "c", "live"} {
		group = append(group, suspect{path: []string{key}, value: true})
	}
	answers := model.Answers{}
	for {
		tried := &trial{unit: &model.Unit{}, answers: answers}
		tried.try(group, nil)
		if len(tried.asked) == len(answers) {
			if len(tried.dead) != 3 || len(answers) != 5 {
				t.Errorf("%d renders find %v", len(answers), tried.dead)
			}
			return
		}
		for _, question := range tried.asked {
			answers[question] = model.Answer{Reply: model.Renders}
			if strings.Contains(question.Values, "live") {
				answers[question] = model.Answer{Reply: model.Refuses}
			}
		}
	}
}
