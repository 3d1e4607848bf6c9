package test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestStories runs each file of stories/. Its files may use the shorthands, and %HOST% for the origin's address.
func TestStories(t *testing.T) {
	params := storyParams(gitRoot)
	params.Dir = "stories"
	params.UpdateScripts = *update
	testscript.Run(t, params)
}

func storyParams(root rootKind) testscript.Params {
	return testscript.Params{
		RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error { return setUpStory(env, root) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"start": start, "change": change, "write": write, "commit": commit, "reset": reset, "run": run, "object": object,
			"publish": publish, "requests": requests, "password": password,
		},
	}
}

func setUpStory(env *testscript.Env, root rootKind) error {
	env.Values["root"] = root
	o := newOrigin(env.WorkDir, true)
	env.Defer(o.Close)
	env.Values["origin"] = o
	env.Vars = append(append(env.Vars, sandboxEnv(env.WorkDir)...), "HOST="+o.host(), "SSL_CERT_FILE="+o.certFile())
	var errs []error
	for name, text := range filesIn(env.WorkDir, "") {
		text = root.expand(strings.ReplaceAll(text, "%HOST%", o.host()))
		errs = append(errs, os.Remove(filepath.Join(env.WorkDir, name)))
		if inRepo, isIn := strings.CutPrefix(name, "repo/"); isIn {
			name = filepath.Join("repo", root.dir, inRepo)
		}
		errs = append(errs, writeFile(filepath.Join(env.WorkDir, name), text))
	}
	env.Cd = filepath.Join(env.WorkDir, "repo", root.dir)
	return errors.Join(append(errs, os.MkdirAll(env.Cd, 0o755))...)
}

func originOf(ts *testscript.TestScript) *origin {
	o, _ := ts.Value("origin").(*origin)
	return o
}

// start commits repo/ on main. Unless it is "start bare", the standard files fill in what the story lacks.
func start(ts *testscript.TestScript, _ bool, args []string) {
	for name, text := range standardFiles() {
		if _, err := os.Stat(ts.MkAbs(name)); err != nil && len(args) == 0 {
			ts.Check(writeFile(ts.MkAbs(name), rootOf(ts).expand(text)))
		}
	}
	rootOf(ts).initRepository(ts)
	commit(ts, false, nil)
}

func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "state"))
}

// reset drops all that is not committed.
func reset(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "reset", "-q", "--hard"))
	ts.Check(ts.Exec("git", "clean", "-qfd"))
}

// change copies a directory of the story over the current one.
func change(ts *testscript.TestScript, _ bool, args []string) {
	for name, text := range filesIn(filepath.Join(ts.Getenv("WORK"), args[0]), "") {
		ts.Check(writeFile(ts.MkAbs(name), text))
	}
}

// write FILE LINE... replaces a file.
func write(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.ReplaceAll(strings.Join(args[1:], "\n")+"\n", "%HOST%", ts.Getenv("HOST"))
	ts.Check(writeFile(ts.MkAbs(args[0]), rootOf(ts).expand(text)))
}

// run STATUS ARG... runs the plugin, which must leave the repository as it is and no temporary file.
// "run STATUS same diff ..." also holds that --full gives the same stdout and status.
func run(ts *testscript.TestScript, _ bool, args []string) {
	work := ts.Getenv("WORK")
	once := func(flags ...string) string {
		before, status := fingerprint(filepath.Join(work, "repo")), 0
		if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(plugin, flags...)); ok {
			status = exit.ExitCode()
		}
		if strconv.Itoa(status) != args[0] {
			ts.Fatalf("status %d, want %s", status, args[0])
		}
		if left, _ := os.ReadDir(filepath.Join(work, "tmp")); len(left) > 0 || before != fingerprint(filepath.Join(work, "repo")) {
			ts.Fatalf("the run changed the repository, or left %v", left)
		}
		return ts.ReadFile("stdout")
	}
	if args[1] != "same" {
		once(args[1:]...)
	} else if once(slices.Concat(args[2:], []string{"--full"})...) != once(args[2:]...) {
		ts.Fatalf("--full gives another result")
	}
	rootOf(ts).shortenPaths(ts)
}

// object KIND/NAME [FIELD=VALUE...] holds that stdout has such an object. A field's steps are
// parted by ">", and its value is written as YAML would have it.
func object(ts *testscript.TestScript, negated bool, args []string) {
	objects, err := manifest.Decode([]byte(ts.ReadFile("stdout")))
	ts.Check(err)
	found := slices.ContainsFunc(objects, func(o manifest.Object) bool {
		leaves := map[string]string{}
		o.MapLeaves(func(path []string, leaf any) any {
			leaves[strings.Join(path, ">")] = strings.TrimSpace(string(manifest.Encode(leaf)))
			if text, ok := leaf.(string); ok && strings.HasPrefix(text, "{") {
				leaves[strings.Join(path, ">")] = text
			}
			return leaf
		})
		return o.Kind()+"/"+o.ID().Name == args[0] && !slices.ContainsFunc(args[1:], func(expected string) bool {
			field, value, _ := strings.Cut(expected, "=")
			return leaves[field] != value
		})
	})
	if found == negated {
		ts.Fatalf("object %q: found is %t", args, found)
	}
}

// publish echo VERSION... | chart DIR | artifact DIR TAG | image NAME TAG PLATFORM... A digest goes to $DIGEST.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	o, dir := originOf(ts), filepath.Join(ts.Getenv("WORK"), args[1])
	switch args[0] {
	case "echo":
		for _, version := range args[1:] {
			o.addChart("echo", version, echoChart("echo", version))
		}
	case "chart":
		metadata, err := manifest.DecodeMap([]byte(ts.ReadFile(filepath.Join(dir, "Chart.yaml"))))
		ts.Check(err)
		o.addChart(metadata.Text("name"), metadata.Text("version"), filesIn(dir, metadata.Text("name")+"/"))
	case "image":
		ts.Setenv("DIGEST", o.addImage(args[1], args[2], args[3:]))
	default:
		ts.Setenv("DIGEST", o.push("artifacts/bundle", args[2], "application/vnd.cncf.flux.content.v1.tar+gzip", archiveOf(filesIn(dir, ""))))
	}
}

// requests PART COUNT holds that the origin has had this many requests with PART in their paths.
func requests(ts *testscript.TestScript, _ bool, args []string) {
	if count := originOf(ts).count(args[0]); strconv.Itoa(count) != args[1] {
		ts.Fatalf("%d requests for %s, want %s", count, args[0], args[1])
	}
}

func password(ts *testscript.TestScript, _ bool, args []string) {
	o := originOf(ts)
	o.change(func() { o.password = args[0] })
}
