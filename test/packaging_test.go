//go:build packaging

package test

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// These tests read what "make dist" left in dist/.

// withAnEdit is a repository far from this checkout, in which the plugin under test is not on PATH.
func withAnEdit(t *testing.T) *sandbox {
	s := newSandbox(t, map[string]string{"apps/all.yaml": "@hr echo values: {state: before}"})
	s.write(map[string]string{"apps/all.yaml": "@hr echo values: {state: after}"})
	_, others, _ := strings.Cut(os.Getenv("PATH"), ":")
	s.env = append(s.env, "PATH="+s.work+"/bin:"+others)
	return s
}

const theEdit = `+  values: "{\"state\":\"after\"}"`

func inProject(name string) string {
	absolute, _ := filepath.Abs(filepath.Join("..", name))
	return absolute
}

func decodeStrictly(t *testing.T, name string, into any) {
	t.Helper()
	data, err := os.ReadFile(inProject(name))
	if err = cmp.Or(err, yaml.UnmarshalStrict(data, into)); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

// archiveAt checks a manifest's entry against the archive, and returns that if it is this platform's.
func archiveAt(t *testing.T, version, system, arch, url, checksum string) string {
	t.Helper()
	name := inProject("dist/" + path.Base(url))
	archive, err := os.ReadFile(name)
	if err != nil || digestOf(archive) != checksum || !strings.HasSuffix(url, fmt.Sprintf("/v%s/kubectl-flux-local_%[1]s_%s_%s.tar.gz", version, system, arch)) {
		t.Errorf("%s with %s: %v", url, checksum, err)
	}
	if system != runtime.GOOS || arch != runtime.GOARCH {
		return ""
	}
	return name
}

func TestPackagingKrew(t *testing.T) {
	var fields manifest.Object
	decodeStrictly(t, "dist/krew-manifest.yaml", &fields)
	version, own := fields.Text("spec", "version"), ""
	for _, platform := range fields.Maps("spec", "platforms") {
		labels := platform.Map("selector", "matchLabels")
		own += archiveAt(t, version[1:], labels.Text("os"), labels.Text("arch"), platform.Text("uri"), "sha256:"+platform.Text("sha256"))
	}
	s := withAnEdit(t)
	s.env = append(s.env, "KREW_ROOT="+s.work, "KREW_NO_UPGRADE_CHECK=1")
	s.must("kubectl-krew", "install", "--manifest="+inProject("dist/krew-manifest.yaml"), "--archive="+own)
	wantText(t, s.must("kubectl", "flux-local", "diff"), theEdit)
	wantText(t, s.must("kubectl", "flux-local", "version"), version+"\n")
	wantText(t, s.must("kubectl", "flux-local", "--help"), "kubectl flux-local [command]")

	_ = writeFile(s.work+"/bin/kubectl_complete-flux_local", s.must("kubectl", "flux-local", "completion", "kubectl"))
	wantText(t, s.must("kubectl", "__complete", "flux-local", "diff", "hr", ""), "echo\n")
}

func TestPackagingFluxCatalog(t *testing.T) {
	var entry struct {
		APIVersion, Kind, Name, Description, Homepage, Source, Bin string
		Versions                                                   []struct {
			Version   string
			Platforms []struct{ OS, Arch, URL, Checksum, ExtractPath string }
		}
	}
	decodeStrictly(t, "dist/plugins.yaml", &entry)
	if got := fmt.Sprintln(entry.APIVersion, entry.Kind, entry.Name, entry.Bin, len(entry.Versions[0].Platforms)); got != "cli.fluxcd.io/v1beta1 Plugin local flux-local 4\n" {
		t.Error(got)
	}
	s := withAnEdit(t)
	program := filepath.Join(s.work, entry.Bin)
	for _, p := range entry.Versions[0].Platforms {
		if own := archiveAt(t, entry.Versions[0].Version, p.OS, p.Arch, p.URL, p.Checksum); own != "" {
			s.must("tar", "-xzf", own, "-C", s.work, p.ExtractPath)
			s.must("mv", filepath.Join(s.work, p.ExtractPath), program)
		}
	}
	wantText(t, s.must(program, "diff"), theEdit)
	wantText(t, s.must(program, "diff", "--help"), "flux local diff")
	if info, err := buildinfo.ReadFile(program); err != nil || !slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		t.Errorf("it is not static: %v", err)
	}
}

func TestPackagingTaskfile(t *testing.T) {
	s := withAnEdit(t)
	s.env = sandboxEnv(s.work)
	s.write(map[string]string{"Taskfile.yml": "{version: '3', includes: {flux: " + inProject("Taskfile.yml") + "}}"})
	for _, args := range [][]string{
		{"diff"}, {"diff", "--exit-code", "-l", "a notin (b, c)"}, {"diff", "--base", "nowhere"}, {"build", "hr"}, {"test"},
		{"get", "ks"}, {"tree"}, {"trace", "apps/all.yaml"}, {"tools"}, {"cache", "info"},
	} {
		want, got := s.exec(plugin, args...), s.exec("task", append([]string{"-x", "flux:" + args[0], "--"}, args[1:]...)...)
		if got.stdout != want.stdout || got.status != want.status || want.stdout == "" && want.status == 0 {
			t.Errorf("%q gives %+v, want %+v", args, got, want)
		}
	}
}

func TestPackagingShellCompletion(t *testing.T) {
	s := withAnEdit(t)
	s.env = sandboxEnv(s.work)
	wantText(t, s.must("fish", "-c", plugin+" completion fish | source; complete -C '"+plugin+" diff hr e'"), "echo")
	wantText(t, s.must("bash", "-c", `eval "$(`+plugin+` completion bash)"; complete -p `+plugin), "__start_"+plugin)
	wantText(t, s.must("zsh", "-c", "autoload compinit; compinit -uD; source <("+plugin+" completion zsh); echo $_comps["+plugin+"]"), "_"+plugin)
}

func TestPackagingDemo(t *testing.T) {
	wantText(t, newSandbox(t, nil).must(inProject("scripts/demo.sh"), plugin), "! deletes PersistentVolumeClaim", "1.27.0 -> 1.28.0", "(HelmRelease ")
}

// actionlint does not read a composite action's steps, so each is given to it as a workflow.
func TestPackagingWorkflows(t *testing.T) {
	s := newSandbox(t, filesIn(inProject(".github"), ".github/"))
	for _, name := range []string{"diff", "review", "setup", "test"} {
		var action manifest.Object
		decodeStrictly(t, "action/"+name+"/action.yml", &action)
		inputs := map[string]any{}
		for input := range action.Map("inputs") {
			inputs[input] = map[string]any{"type": "string"}
			if input != "python-version" {
				wantText(t, fmt.Sprint(action["runs"]), "inputs."+input+" ")
			}
		}
		for _, step := range action.Maps("runs", "steps") {
			if strings.Contains(step.Text("run"), "${{") {
				t.Errorf("%s: an expression reaches the shell in %s", name, step.Text("run"))
			}
		}
		workflow := manifest.Object{}.With(inputs, "on", "workflow_call", "inputs").
			With(map[string]any{"runs-on": "ubuntu-latest", "steps": action.List("runs", "steps")}, "jobs", name)
		s.write(map[string]string{".github/workflows/as-" + name + ".yaml": string(manifest.Encode(workflow))})
	}
	for name, page := range filesIn(inProject("docs"), "") {
		for i, recipe := range regexp.MustCompile("(?s)```yaml\n(name: .*?)```").FindAllStringSubmatch(page, -1) {
			s.write(map[string]string{fmt.Sprintf(".github/workflows/%s-%d.yaml", path.Base(name), i): recipe[1]})
		}
	}
	s.must("actionlint")
}
