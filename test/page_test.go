//go:build packaging

package test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// openPage starts Chromium on a file, and returns a way to call its DevTools protocol.
func openPage(s *sandbox, file string) func(method string, params map[string]any) manifest.Object {
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --remote-debugging-pipe --user-data-dir=` + s.work + "/profile")
	if os.Geteuid() == 0 { // it does not start as root otherwise
		args = append(args, "--no-sandbox")
	}
	theirInput, requests, _ := os.Pipe()
	answers, theirOutput, _ := os.Pipe()
	browser := exec.Command("chromium", args...)
	browser.ExtraFiles, browser.Stderr = []*os.File{theirInput, theirOutput}, io.Discard // with a pipe, Wait waits for its helpers too
	if err := errors.Join(browser.Start(), theirInput.Close(), theirOutput.Close()); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _, _, _ = requests.Close(), browser.Wait(), answers.Close() })

	reader, message := bufio.NewReader(answers), map[string]any{"id": 1}
	call := func(method string, params map[string]any) manifest.Object {
		message["method"], message["params"] = method, params
		request, _ := json.Marshal(message)
		_, _ = requests.Write(append(request, 0))
		for {
			var reply manifest.Object
			data, err := reader.ReadBytes(0)
			if err = cmp.Or(err, json.Unmarshal(bytes.TrimSuffix(data, []byte{0}), &reply)); err != nil {
				s.Fatalf("%s: %v", method, err)
			} else if reply["id"] != nil {
				return reply.Map("result")
			}
		}
	}
	target := call("Target.createTarget", map[string]any{"url": "file://" + file})
	message["sessionId"] = call("Target.attachToTarget", map[string]any{"targetId": target["targetId"], "flatten": true})["sessionId"]
	return call
}

func TestPackagingPageFilters(t *testing.T) {
	s := newSandbox(t, map[string]string{"apps/all.yaml": "@cm alpha a: old\n@cm beta b: old"})
	s.write(map[string]string{"apps/all.yaml": "@cm alpha a: new\n@cm beta b: '</td><img src=x><script>document.title=1</script>'"})
	s.must(plugin, "diff", "-o", "html", "--output-file", s.work+"/diff.html")
	call := openPage(s, s.work+"/diff.html")
	evaluate := func(script string) string {
		return call("Runtime.evaluate", map[string]any{"expression": "String(" + script + ")"}).Text("result", "value")
	}
	const count, visible = `document.getElementById("count")?.textContent`, `[...document.querySelectorAll("section, nav li")].filter(e => e.offsetHeight).map(e => e.textContent.match(/alpha|beta/))`
	eventually(t, "the page's script ran", func() bool { return evaluate(count) == "2 of 2 shown" })
	if got := evaluate("[" + visible + ", document.title, document.images.length]"); got != "alpha,beta,alpha,beta,Flux diff,0" {
		t.Errorf("at first: %s", got)
	}
	evaluate(`document.getElementById("filter").focus()`)
	call("Input.insertText", map[string]any{"text": "BETA"})
	if got := evaluate("[" + visible + "," + count + "]"); got != "beta,beta,1 of 2 shown" {
		t.Errorf("filtered: %s", got)
	}

	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		call("Emulation.setEmulatedMedia", map[string]any{"features": []any{map[string]any{"name": "prefers-color-scheme", "value": scheme}}})
		backgrounds[evaluate("getComputedStyle(document.body).backgroundColor")] = true
	}
	if len(backgrounds) != 2 {
		t.Errorf("light and dark give %v", backgrounds)
	}
}
