package helm

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Dependency is a chart that another needs.
type Dependency struct {
	Name       string
	Version    string
	Repository string
}

// addLocalDependencies fills charts/ from the same artifact, and lists the rest as Missing.
func (c *Chart) addLocalDependencies(tree *source.Tree, dir string) error {
	declared, file, err := c.declaredDependencies()
	if err != nil {
		return manifest.InFile(tree.Display(path.Join(dir, file)), err)
	}
	present := c.subcharts()
	if len(present) == len(declared) {
		return nil
	}
	seen := map[Dependency]bool{}
	for _, entry := range declared {
		dependency := Dependency{entry.Text("name"), manifest.Scalar(entry["version"]), entry.Text("repository")}
		if present[dependency.Name] || present[entry.Text("alias")] || seen[dependency] {
			continue
		}
		seen[dependency] = true
		if err := c.addDependency(tree, dir, dependency); err != nil {
			return manifest.InFile(tree.Display(path.Join(dir, file)), fmt.Errorf("dependency %s: %s", dependency.Name, err.Error()))
		}
	}
	return nil
}

// declaredDependencies prefers the lock file, with no check that it is fresh.
func (c *Chart) declaredDependencies() (declared []manifest.Object, file string, err error) {
	for _, name := range []string{"Chart.lock", "requirements.lock", "requirements.yaml"} {
		if c.files[name] != nil {
			fields, err := c.files[name].DecodeMap()
			return fields.Maps("dependencies"), name, err
		}
	}
	return c.metadata.Maps("dependencies"), chartFile, nil
}

func (c *Chart) subcharts() map[string]bool {
	present := map[string]bool{}
	for name, file := range c.files {
		if unpacked, _ := path.Match("charts/*/"+chartFile, name); unpacked {
			fields, _ := file.DecodeMap() // Helm reports a broken subchart
			present[fields.Text("name")] = true
		} else if packed, _ := path.Match("charts/*.tgz", name); packed {
			if inner, err := unpackChart(file); err == nil {
				present[inner.Name] = true
			}
		}
	}
	return present
}

func (c *Chart) addDependency(tree *source.Tree, dir string, dependency Dependency) error {
	local, isFile := strings.CutPrefix(dependency.Repository, "file://")
	switch scheme, _, _ := strings.Cut(dependency.Repository, "://"); {
	case scheme == "http" || scheme == "https" || scheme == "oci":
		c.Missing = append(c.Missing, dependency)
		return nil
	case !isFile && dependency.Repository != "":
		return fmt.Errorf("Flux cannot use the repository %q; give its URL", dependency.Repository) //nolint:staticcheck // a name
	}
	name := path.Join(dir, cmp.Or(local, "charts/"+dependency.Name))
	if !fs.ValidPath(name) || path.IsAbs(local) {
		return fmt.Errorf("%s is outside the source, where Flux cannot read", dependency.Repository)
	}
	inner, err := readChart(tree, name)
	if file := tree.File(name); file != nil {
		inner, err = unpackChart(file)
		c.uses(file)
	}
	if err != nil {
		return err
	}
	constraint, constraintErr := semver.NewConstraint(cmp.Or(dependency.Version, "*"))
	version, versionErr := semver.NewVersion(inner.Version)
	if constraintErr != nil || versionErr != nil || !constraint.Check(version) {
		return fmt.Errorf("%s has version %s, which does not match %s", name, inner.Version, dependency.Version)
	}
	c.add(inner)
	return nil
}

// add puts a dependency into charts/.
func (c *Chart) add(inner *Chart) {
	dir := path.Join("charts", path.Base(paths.Clean(inner.Name+"-"+inner.Version)))
	for name, file := range inner.files {
		c.files[path.Join(dir, name)] = file
	}
	c.Origins = append(c.Origins, inner.Origins...)
}

// presentDependencies leaves out those that a packaged chart lacks. The helm program refuses such a chart, and helm-controller does not.
func (c *Chart) presentDependencies() []any {
	tree := source.NewTree(c.files)
	entries, _ := tree.ReadDir("charts") // it may have none
	kept := []any{}
	for _, dependency := range c.metadata.Maps("dependencies") {
		name := dependency.Text("name")
		isNamed := func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), name) }
		holdsIt := func(entry fs.DirEntry) bool {
			inner := subchartAt(tree, "charts/"+entry.Name())
			return inner != nil && fieldsOf(inner, chartFile).Text("name") == name
		}
		if slices.ContainsFunc(entries, isNamed) || slices.ContainsFunc(entries, holdsIt) {
			kept = append(kept, map[string]any(dependency))
		}
	}
	return kept
}

// subchartAt reads an entry of charts/. It is nil for a file that is no chart.
func subchartAt(tree *source.Tree, name string) *source.Tree {
	if tree.IsDir(name) {
		return tree.Sub(name)
	}
	data, _ := tree.ReadFile(name)
	unpacked, err := source.Unpack(data)
	if err != nil {
		return nil
	}
	chart, err := packagedChart(unpacked, false)
	if err != nil {
		return nil
	}
	return source.NewTree(chart.files)
}

// fieldsOf is empty for a file of a chart that is missing or broken, which helm reports.
func fieldsOf(chart *source.Tree, name string) manifest.Object {
	if !chart.Has(name) {
		return nil
	}
	fields, _ := chart.File(name).DecodeMap()
	return fields
}

func dependenciesIn(chart *source.Tree) []manifest.Object {
	return slices.Concat(fieldsOf(chart, chartFile).Maps("dependencies"), fieldsOf(chart, "requirements.yaml").Maps("dependencies"))
}

// keysOf lists the keys under which a subchart may get its values.
func keysOf(name string, dependencies []manifest.Object) []string {
	keys := []string{name}
	for _, dependency := range dependencies {
		if dependency.Text("name") == name && dependency.Text("alias") != "" {
			keys = append(keys, dependency.Text("alias"))
		}
	}
	return keys
}
