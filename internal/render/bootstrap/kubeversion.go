package bootstrap

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file finds the version of Kubernetes that Git states for a cluster.

// KubeVersion takes a cluster's own plan to upgrade first, and else the files of whatever installs it. It is zero if nothing states one.
// Of several it takes the highest, since the API server is upgraded first, and a file that nobody updates stays behind.
func KubeVersion(cluster *model.Snapshot, setting *reconcile.Setting) model.KubeVersion {
	stated := versionsInPlans(cluster)
	if len(stated) == 0 {
		stated = versionsInFiles(cluster, setting.Index, setting.Side.Tree)
	}
	if len(stated) == 0 {
		return model.KubeVersion{}
	}
	return slices.MaxFunc(stated, func(a, b model.KubeVersion) int { return semver.MustParse(a.Text).Compare(semver.MustParse(b.Text)) })
}

func versionsInPlans(cluster *model.Snapshot) []model.KubeVersion {
	var stated []model.KubeVersion
	for _, u := range cluster.Select(func(u *model.Unit) bool { return u.Survey != nil && u.Survey.MayStateKubeVersion() && u.Supplies() }) {
		for _, object := range u.Objects {
			if version, ok := model.ParseKubeVersion(plannedVersion(object.Object), object.ID().String()); ok {
				stated = append(stated, version)
			}
		}
	}
	return stated
}

// plannedVersion is the version of Kubernetes to which an object upgrades its cluster, or "".
func plannedVersion(object manifest.Object) string {
	id := object.ID()
	switch {
	case id.Is("tuppr.home-operations.com", manifest.KubernetesUpgrade):
		return object.Text("spec", "kubernetes", "version")
	case id.Is("autopilot.k0sproject.io", manifest.UpgradePlan):
		for _, command := range object.Maps("spec", "commands") {
			if version := command.Text("k0supdate", "version"); version != "" {
				return version
			}
		}
	case id.Is("upgrade.cattle.io", manifest.UpgradePlan):
		return versionOfSystemUpgrade(object.Map("spec"))
	}
	return ""
}

// versionOfSystemUpgrade leaves out the plans for an operating system, whose versions look the same.
func versionOfSystemUpgrade(spec manifest.Object) string {
	upgrade := spec.Map("upgrade")
	command := strings.Join(slices.Concat(upgrade.Texts("command"), upgrade.Texts("args")), " ")
	if match := regexp.MustCompile(`upgrade-k8s\b.*--to[= ]v?(1\.\d+\.\d+)`).FindStringSubmatch(command); match != nil {
		return match[1]
	}
	// An image's tag cannot hold a plus, so the controller takes a dash too.
	version := strings.NewReplacer("-k3s", "+k3s", "-rke2", "+rke2").Replace(spec.Text("version"))
	if regexp.MustCompile(`upgrade-k8s|(k3s|rke2|kubeadm|kubernetes)-upgrade|\+(k3s|rke2)`).MatchString(command + " " + upgrade.Text("image") + " " + version) {
		return version
	}
	return ""
}

func versionsInFiles(cluster *model.Snapshot, index *discover.Index, tree *source.Tree) []model.KubeVersion {
	var stated []model.KubeVersion
	for _, name := range lists.Filter(tree.Names(), mayInstallKubernetes) {
		data, _ := tree.ReadFile(name) // one that cannot be read states nothing
		for _, text := range versionsIn(manifest.UTF8(data)) {
			if version, ok := model.ParseKubeVersion(text, name); ok {
				stated = append(stated, version)
			}
		}
	}
	if len(stated) == 0 {
		return nil
	}
	var dirs []string
	roots, _ := index.Roots(tree, ".") // with none, the cluster is the only one
	for _, root := range roots {
		dirs = append(dirs, root.Dir)
	}
	// What a Kustomization applies describes some other cluster, which this one manages.
	applied := model.FilesRead(cluster)
	return lists.Filter(stated, func(version model.KubeVersion) bool {
		return !applied[version.StatedIn] && belongsTo(version.StatedIn, cluster.Dir, dirs)
	})
}

// mayInstallKubernetes goes by a file's path.
func mayInstallKubernetes(name string) bool {
	isYAML := strings.Contains(name, ".yaml") || strings.Contains(name, ".yml")
	mentions := func(word string) bool { return strings.Contains(name, word) }
	startsWith := func(word string) bool { return strings.HasPrefix(path.Base(name), word) }
	isOfInstaller := isYAML && (slices.ContainsFunc([]string{"talos", "omni/", "kubeadm", "k0sctl", "eksctl"}, mentions) ||
		slices.ContainsFunc([]string{"talconfig.", "talenv.", "controlplane", "machineconfig", "cluster.", "cluster-config"}, startsWith))
	isForTrying := func(step string) bool {
		return strings.HasPrefix(step, ".") || slices.Contains([]string{"archive", "docs", "e2e", "example", "examples", "hack", "testdata", "tests"}, step)
	}
	return isOfInstaller && !slices.ContainsFunc(strings.Split(name, "/"), isForTrying)
}

// versionsIn reads text, since these files are often templates and no YAML.
func versionsIn(text []byte) []string {
	const version = `["']?v?(1\.\d+(?:\.\d+)?(?:\+[\w.]+)?)`
	forms := []string{
		`kubernetesVersion:[ \t]*` + version,                 // talhelper and kubeadm
		`\b(?:kube-apiserver|siderolabs/kubelet):` + version, // Talos
	}
	mentions := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	switch {
	case mentions("eksctl.io/"):
		forms = []string{`^metadata:.*\n(?:[ \t#].*\n|\r?\n)*?[ \t]+version:[ \t]*` + version}
	case mentions("k0sctl.k0sproject.io/"):
		forms = []string{`\bversion:[ \t]*["']?v?(1\.\d+\.\d+\+k0s[.\d]*)`}
	case mentions("kind: Cluster") && mentions("\ntalos:"): // Omni
		forms = []string{`^kubernetes:.*\n(?:[ \t#].*\n|\r?\n)*?[ \t]+version:[ \t]*` + version}
	case !mentions("kube") || mentions("kind.x-k8s.io/"): // that is a cluster for tests
		return nil
	}
	var found []string
	for _, form := range forms {
		for _, match := range regexp.MustCompile(`(?m)^[^#\n]*?`+form).FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
	}
	return found
}

// belongsTo reports whether a file's path fits a cluster's directory better than, or as well as, that of any other.
// Among several clusters it must have some word of the directory that not all of them have.
func belongsTo(file, dir string, all []string) bool {
	others := lists.Without(all, func(other string) bool { return other == dir || paths.Within(dir, other) || paths.Within(other, dir) })
	if len(others) == 0 {
		return true
	}
	everyone := append(slices.Clone(others), dir)
	words := "-" + strings.Join(manifest.Words(file), "-") + "-"
	fit := func(dir string) int {
		count := 0
		for step := range strings.SplitSeq(dir, "/") {
			lacksIt := func(other string) bool { return !slices.Contains(strings.Split(other, "/"), step) }
			name := "-" + strings.Join(manifest.Words(step), "-") + "-"
			if slices.ContainsFunc(everyone, lacksIt) && strings.Contains(words, name) {
				count += len(name)
			}
		}
		return count
	}
	return fit(dir) > 0 && !slices.ContainsFunc(others, func(other string) bool { return fit(other) > fit(dir) })
}
