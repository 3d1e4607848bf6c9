package inventory

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestNearMisses(t *testing.T) {
	for _, c := range []struct {
		name, other string
		want        Likeness
	}{
		{"infar", "infra", Misspelt}, {"darts-prox", "darts-proxy", Misspelt}, {"db-orders", "orders-db", Misspelt}, {"store_front", "storefront", Misspelt},
		{"gatus-config", "gatus", WordMore}, {"telemetry", "mcp-telemetry", WordMore},
		{"VOLSYNC_CAPACITY", "KOPIUR_CAPACITY", WordSwapped}, {"logFormat", "logLevel", WordSwapped},
		{"redis-1", "redis-2", Unlike}, {"web", "db", Unlike}, {"a-b-c", "a", Unlike}, {"same", "same", Unlike},
	} {
		if got := likenessOf(c.name, c.other); got != c.want {
			t.Errorf("%s and %s give %d, want %d", c.name, c.other, got, c.want)
		}
	}
}

func TestWhatIsMadeAtRunTime(t *testing.T) {
	table, err := NewTable([]string{"Vault.example.com makes Secret {spec.out|metadata.name}-key"})
	if err != nil {
		t.Fatal(err)
	}
	v := Of(modeltest.Snapshot(`-- apps/a.yaml --
{apiVersion: example.com/v1, kind: Vault, metadata: {name: a, namespace: shop}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}
---
{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: roots}, spec: {target: {configMap: {key: a}}}}
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: merged, namespace: shop}, spec: {target: {creationPolicy: Merge}}}
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: plain, namespace: shop}, spec: {target: {manifest: {kind: ConfigMap}}}}
---
{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: sealed, namespace: shop}, spec: {template: {metadata: {name: other}}}}
---
{apiVersion: isindir.github.com/v1alpha3, kind: SopsSecret, metadata: {name: a, namespace: vault}, spec: {secretTemplates: [{name: "ENC[a]"}]}}`), table)
	for name, want := range map[Name]bool{
		{"Secret", "shop", "a-key"}: true, {"Secret", "other", "a-key"}: false, {"ConfigMap", "any", "roots"}: true,
		{"Secret", "any", "roots"}: false, {"Secret", "shop", "merged"}: false, {"Secret", "shop", "plain"}: false, {"ConfigMap", "shop", "plain"}: true,
		{"Secret", "shop", "sealed"}: true, {"Secret", "shop", "other"}: false, {"Secret", "vault", "any"}: true,
		{manifest.Claim, "shop", "data-db-0"}: true, {manifest.Claim, "shop", "db-data-0"}: false, {"ClusterRole", "shop", "view"}: true,
	} {
		if _, got := v.Find(name); got != want {
			t.Errorf("%s: found is %t", name, got)
		}
	}
	if _, err := NewTable([]string{"Vault has Secret name"}); err == nil {
		t.Error("a bad row is accepted")
	}
}
