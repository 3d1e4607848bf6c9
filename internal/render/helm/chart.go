package helm

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const (
	chartFile  = "Chart.yaml"
	valuesFile = "values.yaml"
)

// Chart is the files of a chart, as source-controller would package them.
type Chart struct {
	Name    string
	Version string // as written, before any stamp
	// Origins are the files of this repository that went into it.
	Origins []string
	// Missing are the dependencies that still have to be fetched.
	Missing []Dependency

	files    map[string]*source.File
	metadata manifest.Object
	// isPackaged is true if it came from an archive, to which Helm applies no ignore rules.
	isPackaged bool
	// sum is the hash of the files, once Load has finished with them.
	sum cache.Key
}

// packagedChart returns the chart in an artifact: at its top, or in its one directory.
// isDirectory is true for files of this machine that stand for an archive, from which packaging would leave some out.
func packagedChart(tree *source.Tree, isDirectory bool) (*Chart, error) {
	dir := "."
	if entries, _ := tree.ReadDir("."); tree.File(chartFile) == nil { // the top of a tree can always be listed
		at := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return tree.File(path.Join(entry.Name(), chartFile)) != nil })
		if at < 0 {
			return nil, errors.New("the artifact is not a Helm chart: it has no Chart.yaml")
		}
		dir = entries[at].Name()
	}
	chart, err := readChart(tree, dir)
	if err == nil && !isDirectory {
		chart.isPackaged = true
	}
	return chart, err
}

// chartAt returns the chart at a path of a Git or Bucket artifact: a directory, or an archive.
func chartAt(tree *source.Tree, name string) (*Chart, error) {
	name = paths.Clean(name)
	if _, err := tree.Stat(name); err != nil {
		return nil, fmt.Errorf("chart %s: %w", name, errors.Unwrap(err))
	}
	if tree.IsDir(name) {
		chart, err := readChart(tree, name)
		if err != nil {
			return nil, err
		}
		return chart, chart.addLocalDependencies(tree, name)
	}
	chart, err := unpackChart(tree.File(name))
	if err != nil {
		return nil, manifest.InFile(tree.Display(name), err)
	}
	chart.uses(tree.File(name))
	return chart, nil
}

func unpackChart(file *source.File) (*Chart, error) {
	archive, err := file.Read()
	if err != nil {
		return nil, err
	}
	tree, err := source.Unpack(archive)
	if err != nil {
		return nil, err
	}
	return packagedChart(tree, false)
}

func readChart(tree *source.Tree, dir string) (*Chart, error) {
	chart := &Chart{files: tree.Files(dir)}
	if chart.files[chartFile] == nil {
		return nil, fmt.Errorf("%s is not a Helm chart: it has no Chart.yaml", dir)
	}
	var err error
	if chart.metadata, err = chart.files[chartFile].DecodeMap(); err != nil {
		return nil, manifest.InFile(tree.Display(path.Join(dir, chartFile)), err)
	}
	chart.Name, chart.Version = chart.metadata.Text("name"), manifest.Scalar(chart.metadata["version"])
	for _, file := range chart.files {
		chart.uses(file)
	}
	return chart, nil
}

func (c *Chart) uses(file *source.File) {
	if file.Origin != "" {
		c.Origins = append(c.Origins, file.Origin)
	}
}

// Tree is the chart as a HelmChart's artifact holds it.
func (c *Chart) Tree() *source.Tree {
	files := map[string]*source.File{}
	for name, file := range c.files {
		files[path.Join(paths.Clean(c.Name), name)] = file
	}
	return source.NewTree(files)
}

func (c *Chart) hash() cache.Key {
	sums := make(map[string]cache.Key, len(c.files))
	for name, file := range c.files {
		sums[name] = file.Sum()
	}
	return cache.KeyOf("chart", sums)
}

// useValuesFiles replaces the chart's defaults with the merged files, and reports whether it did.
// They are found in tree, or in the chart itself if tree is nil.
func (c *Chart) useValuesFiles(spec manifest.ChartSpec, tree *source.Tree) (bool, error) {
	if len(spec.ValuesFiles) == 0 || slices.Equal(spec.ValuesFiles, []string{valuesFile}) {
		return false, nil
	}
	if c.files[valuesFile] == nil {
		return false, fmt.Errorf("valuesFiles: the chart %s has no values.yaml to replace", c.Name)
	}
	if tree == nil {
		tree = source.NewTree(c.files)
	}
	merged := map[string]any{}
	for _, name := range spec.ValuesFiles {
		name = paths.Clean(name)
		if _, err := tree.ReadFile(name); errors.Is(err, fs.ErrNotExist) && spec.IgnoreMissingValuesFiles {
			continue
		} else if err != nil {
			return false, fmt.Errorf("valuesFiles: %s: %w", name, errors.Unwrap(err))
		}
		values, err := tree.File(name).DecodeMap()
		if err != nil {
			return false, manifest.InFile(tree.Display(name), err)
		}
		merged = manifest.Merge(merged, values)
		c.uses(tree.File(name))
	}
	c.files[valuesFile] = source.NewFile(manifest.Encode(merged))
	return true, nil
}

// stamp replaces the build metadata of the version that templates see.
func (c *Chart) stamp(metadata string) error {
	version, err := semver.NewVersion(c.Version)
	if err != nil {
		return fmt.Errorf("the version %q of chart %s is not a semantic version", c.Version, c.Name)
	}
	stamped, err := version.SetMetadata(metadata)
	if err == nil {
		c.files[chartFile] = source.NewFile(manifest.Encode(c.metadata.With(stamped.String(), "version")))
	}
	return err
}

// checkTag refuses a tag that looks like a version but is not the chart's, as helm-controller does.
func (c *Chart) checkTag(tag string) error {
	tagged, tagErr := semver.NewVersion(strings.ReplaceAll(tag, "_", "+"))
	own, ownErr := semver.NewVersion(c.Version)
	if tagErr == nil && ownErr == nil && !tagged.Equal(own) {
		return fmt.Errorf("the tag %s does not match the version %s of chart %s", tag, c.Version, c.Name)
	}
	return nil
}

// Origin returns the path in this repository of one of the chart's files, or "".
func (c *Chart) Origin(name string) string {
	if file := c.files[name]; file != nil {
		return file.Origin
	}
	return ""
}

func isTemplate(name string) bool { return strings.HasPrefix(manifest.InOwnChart(name), "templates/") }
