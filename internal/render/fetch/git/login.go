package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// This file is about reaching a Git server: logging in, and trying again.

// loginEnv returns the variables that hand the login to git. file stores a private file and returns its path.
func (r remoteGit) loginEnv(file func(name, content string) string) []string {
	var env []string
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // the user's own settings come first
	if r.login.Untrusted {
		count = 0
	}
	set := func(key, value string) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	for pair := range slices.Chunk(r.settings, 2) {
		set(pair[0], pair[1])
	}
	parsed, _ := url.Parse(r.url) // checkURL has parsed it
	origin := parsed.Scheme + "://" + parsed.Host
	switch login := r.login; {
	case parsed.Scheme == "ssh" && login.Identity != "" && login.Password == "":
		args := []string{"-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-i", file("identity", login.Identity)}
		if login.KnownHosts != "" {
			args = append(args, "-o", "UserKnownHostsFile="+file("known_hosts", login.KnownHosts))
		}
		env = append(env, "GIT_SSH_COMMAND="+runner.Command{Path: "ssh", Args: args}.String())
	case login.BearerToken != "":
		set("http.extraHeader", "Authorization: Bearer "+oneLine(login.BearerToken))
		set("http.followRedirects", "false") // git would send the header on to the new host
	case cmp.Or(login.Username, login.Password) != "":
		set("credential.helper", "") // the user's helpers must not store this login
		set("credential."+origin+".helper", `!f() { printf 'username=%s\npassword=%s\n' "$SOURCE_USERNAME" "$SOURCE_PASSWORD"; }; f`)
		env = append(env, "SOURCE_USERNAME="+oneLine(login.Username), "SOURCE_PASSWORD="+oneLine(login.Password))
	}
	if r.login.CA != "" {
		env = append(env, "GIT_SSL_CAINFO="+file("ca.crt", r.login.CA))
	} else if trusted := os.Getenv("SSL_CERT_FILE"); trusted != "" && os.Getenv("GIT_SSL_CAINFO") == "" {
		env = append(env, "GIT_SSL_CAINFO="+trusted)
	}
	if r.login.Cert != "" {
		env = append(env, "GIT_SSL_CERT="+file("tls.crt", r.login.Cert), "GIT_SSL_KEY="+file("tls.key", r.login.Key))
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

func oneLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}

// retried runs a command again, with back-off, while the server answers 429 or 5xx.
func (r remoteGit) retried(ctx context.Context, git gitDir, args ...string) (string, error) {
	for wait := 250 * time.Millisecond; ; wait *= 2 {
		out, err := git.text(ctx, args...)
		if err == nil || wait > 2*time.Second || !regexp.MustCompile(`(error:|HTTP) (429|5\d\d)`).MatchString(err.Error()) {
			return out, err
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

// isRefusal tells a server that would not serve a request from one that could not be reached.
func isRefusal(err error) bool {
	exit, ok := errors.AsType[*runner.ExitError](err)
	return ok && !strings.Contains(exit.Stderr, "unable to access")
}
