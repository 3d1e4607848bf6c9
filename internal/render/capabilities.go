package render

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Capabilities is what a chart can learn about the cluster. It comes from files, so it costs no build.
type Capabilities struct {
	APIVersions []string
	Scopes      manifest.Scopes

	sum cache.Key
}

// Capabilities is valid after ShareCapabilities.
func (c *Cluster) Capabilities() Capabilities { return c.capabilities }

// ShareCapabilities works out the capabilities of the sides of one cluster,
// once they are walked. A kind that either side uses exists on both, so that
// removing the last ServiceMonitor changes no chart.
func ShareCapabilities(sides ...*Cluster) {
	scopes := manifest.BuiltinScopes()
	var used []manifest.API
	defined := make([][]manifest.API, len(sides))
	for i, c := range sides {
		ownUsed, ownDefined := c.apis()
		used, defined[i] = append(used, ownUsed...), ownDefined
		scopes.Add(ownDefined)
	}
	// The CRDs of a unit that did not render are unknown, not gone.
	for i, c := range sides {
		if slices.ContainsFunc(c.ordered, func(u *Unit) bool {
			return u.Unrendered() && u.MayHold(manifest.CRD) && slices.ContainsFunc(sides, func(other *Cluster) bool {
				return other.Unit(u.ID) != nil && !other.Unit(u.ID).Unrendered()
			})
		}) {
			defined[i] = slices.Concat(defined...)
		}
	}
	// The table knows best which versions of the built-in kinds are served.
	builtin := manifest.KubernetesAPIs()
	tabled := map[string]bool{}
	for _, api := range builtin {
		tabled[api.APIVersion] = true
	}
	used = slices.DeleteFunc(used, func(api manifest.API) bool { return tabled[api.APIVersion] })
	for i, c := range sides {
		options := c.renderer.Options
		minor := int(semver.MustParse(options.Helm.KubeVersion).Minor()) //nolint:gosec // the flag was checked
		served := slices.DeleteFunc(slices.Clone(builtin), func(api manifest.API) bool { return !api.ServedBy(minor) })
		names := slices.Clone(options.APIVersions)
		for _, name := range options.APIVersions {
			if strings.Count(name, "/") == 2 {
				names = append(names, name[:strings.LastIndex(name, "/")])
			}
		}
		for _, api := range slices.Concat(served, used, defined[i]) {
			names = append(names, api.APIVersion, api.APIVersion+"/"+api.Kind)
		}
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !isAPIName(name) })
		c.capabilities = Capabilities{APIVersions: names, Scopes: scopes, sum: cache.KeyOf("capabilities", names)}
	}
}

func isAPIName(name string) bool {
	return name != "" && !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, "kustomize.config.k8s.io") &&
		!strings.ContainsFunc(strings.ToLower(name), func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789./-", r) })
}

func (c *Cluster) apis() (used, defined []manifest.API) {
	for _, u := range c.ordered {
		switch {
		case u.Destination() != "" || u.Is(manifest.HelmRelease):
		case u.Job != nil:
			ownUsed, ownDefined := u.Survey().APIs()
			used, defined = append(used, ownUsed...), append(defined, ownDefined...)
		default:
			for _, object := range u.Objects {
				used = append(used, manifest.API{APIVersion: object.APIVersion(), Kind: object.Kind()})
				defined = append(defined, object.DefinedAPIs()...)
			}
		}
	}
	return used, defined
}

// SameSettings reports whether two sides of a cluster would render an unchanged release alike.
func SameSettings(a, b *Cluster) bool {
	return a.capabilities.sum == b.capabilities.sum && a.self == b.self &&
		cache.KeyOf("flux", a.Flux) == cache.KeyOf("flux", b.Flux)
}
