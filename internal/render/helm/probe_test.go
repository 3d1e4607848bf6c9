package helm

import (
	"strings"
	"testing"
)

func TestEachQuestionPassesTheGuard(t *testing.T) {
	short := strings.NewReplacer("HAS", ".Capabilities.APIVersions.Has", "ALL", "$.Capabilities.APIVersions", "<", strings.TrimSuffix(guardCall, "%s)"), ">", ")")
	for template, want := range map[string]string{
		`{{ HAS "a" }} {{ has "b" ALL }}`:            `{{ HAS <"a"> }} {{ has <"b"> ALL }}`,
		`{{ $c HAS (printf "a)/%s" $kind) | not }}`:  `{{ $c HAS <(printf "a)/%s" $kind)> | not }}`,
		`{{- if and (HAS "a") .A (.B) -}}`:           `{{- if and .A (.B) (HAS <"a">) -}}`,
		`{{ if and (HAS "a") (include "b" .) }}`:     `{{ if and (HAS <"a">) (include "b" .) }}`,
		`{{ $x := and (HAS "a") .A }}`:               `{{ $x := and (HAS <"a">) .A }}`,
		`{{ HAS (printf "a/%s" (default "b" .B)) }}`: "",
		`{{ HAS .Values.api }}`:                      "",
		`{{ 1 }} # HAS "a"`:                          "",
	} {
		got, isComplete := withGuardCalls([]byte(short.Replace(template)))
		if isComplete != (want != "") || isComplete && string(got) != short.Replace(want) {
			t.Errorf("%s gives %s, %t", template, got, isComplete)
		}
	}
}
