package model

import (
	"fmt"
	"testing"
)

func TestTraits(t *testing.T) {
	for text, want := range map[string]string{
		`{{ if .Capabilities.APIVersions.Has "a.io/v1" }}`:                  "{[a.io/v1] [] false false false}",
		`{{ has "a.io/v1/A" $.Capabilities.APIVersions }}`:                  "{[a.io/v1/A] [] false false false}",
		`{{ $c.Capabilities.APIVersions.Has (printf "a.io/v1/%s" $kind) }}`: "{[a.io/v1/*] [] false false false}",
		`{{ .Capabilities.APIVersions.Has .Values.api }}`:                   "{[*] [] true false false}",
		`{{ toYaml .Capabilities }}`:                                        "{[*] [] true false false}",
		`{{ index . "Capabilities" }}`:                                      "{[*] [] true false false}",
		`{{ .Capabilities.KubeVersion.Minor }}`:                             "{[] [] true false false}",
		`{{ .Capabilities.HelmVersion }} requiredDropCapabilities: []`:      "{[] [] false false false}",
		`{{- $s := lookup "v1" "Secret" }}`:                                 "{[] [] false true false}",
		"{{ with\n  lookup\n  `v1` }}":                                      "{[] [] false true false}",
		`{{ 1 }} a motif lookup of {{ .lookup }}`:                           "{[] [] false false false}",
		`{{ include "dns.lookup" . }} # a lookup of names`:                  "{[] [] false false false}",
		"kind: CustomResourceDefinition\nspec:\n  group: a.io":              "{[] [a.io/*] false false false}",
		`{"kind": "CustomResourceDefinition", "spec": {"group": "a.io"}}`:   "{[] [a.io/*] false false false}",
		"kind: CustomResourceDefinition\nspec:\n  group: {{ .Values.g }}":   "{[] [*] false false false}",
		"CustomResourceDefinition":                                          "{[] [*] false false false}",
		"# needs a CustomResourceDefinition\ngroup: a.io":                   "{[] [] false false false}",
		"apiVersion: kustomize.toolkit.fluxcd.io/v1":                        "{[] [] false false true}",
	} {
		is := TraitsOf([]byte(text))
		if got := fmt.Sprintf("{%v %v %t %t %t}", is.Asks, is.Defines, is.KubeVersion, is.Lookup, is.EmitsUnits); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestWhichQuestionsOnlyAChartCanSettle(t *testing.T) {
	cluster := Capabilities{APIVersions: []string{"a.io/v1", "apps/v1"}}
	asks := []APIPattern{"*", "a.io/v1", "a.io/v1/*", "a.io/v2", "apps*", "apps/v9", "networking.k8s.io/v1/*", "v1"}
	unsettled := cluster.Unsettled(asks)
	if got := fmt.Sprint(unsettled); got != "[* a.io/v1/* a.io/v2 apps*]" {
		t.Error(got)
	}
	names := TraitsOf([]byte(`{{ include "has" (dict "version" "b.io/v1/B") }} a.io/v1 https://c.io/v1 apps/v1`)).Names
	if got := fmt.Sprint(cluster.Named(unsettled, names)); got != "[a.io/v2 b.io/v1/B]" {
		t.Error(got)
	}
	for group, want := range map[APIPattern]bool{"a.io/*": true, "b.io/*": false, "*": true} {
		if (Traits{Defines: []APIPattern{group}}).MayDefine(unsettled[1:]) != want {
			t.Errorf("%s: want %t", group, want)
		}
	}
}
