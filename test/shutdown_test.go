package test

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// withStubbornFlux returns the flag for a flux whose builds never end, ignore signals, and have a grandchild that holds their pipes.
func withStubbornFlux(s *sandbox) (flag string, pids func() []string) {
	_ = writeFile(s.work+"/flux", "#!/bin/sh\n[ $1 = build ] || exec flux \"$@\"\ntrap '' INT TERM HUP\nsleep 600 &\necho $$ $! >>"+s.work+"/pids\nwait\n")
	return "--flux-bin=" + s.work + "/flux", func() []string { return strings.Fields(s.read("pids")) }
}

// wantNoProcess counts a zombie as dead: in a container, nothing may ever reap it.
func wantNoProcess(s *sandbox, pids []string) {
	s.Helper()
	for _, pid := range pids {
		eventually(s, "process "+pid+" is gone", func() bool {
			state := strings.TrimSpace(s.exec("ps", "-o", "stat=", "-p", pid).stdout)
			return state == "" || state[0] == 'Z'
		})
	}
}

func TestSignalsLeaveNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 3))
	_, s := newFleet(t, 0)
	stubborn, pids := withStubbornFlux(s)
	want := s.must(plugin, "build", "--no-cache")
	for round := range 18 {
		signal := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}[round%3]
		if round%8 == 4 { // only in a round that waits, since Go itself answers it until main has begun
			signal = syscall.SIGQUIT
		}
		args, known := []string{"build", "--no-cache"}, len(pids())
		if round%2 == 0 {
			args = append(args, stubborn)
		}
		process, wait := s.start(plugin, args...)
		if round%4 == 0 {
			eventually(t, "a build started", func() bool { return len(pids()) > known })
		}
		time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
		_ = process.Signal(signal)
		got := wait()
		finishedFirst := got.status == 0 && got.stdout == want
		if !finishedFirst && (got.status != 128+int(signal) || strings.Contains(got.stderr, "error") || strings.Count(got.stderr, "signal") > 1) {
			t.Errorf("round %d, %s: %+v", round, signal, got)
		}
		wantNoProcess(s, pids()[known:])
		s.wantNoLitter()
	}
}

func TestTimeoutLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, nil)
	stubborn, pids := withStubbornFlux(s)
	if got := s.fails("build ks --timeout 3s "+stubborn, "timed out after 3s"); strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("more than the first cause:\n%s", got.stderr)
	}
	wantNoProcess(s, pids())
	s.wantNoLitter()
}

func TestClosedStdoutEndsQuietly(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, map[string]string{"apps/cm.yaml": "@cm large text: " + strings.Repeat("x", 300_000) + "\n@secret s a: b"})
	if got := s.exec("bash", "-o", "pipefail", "-c", plugin+" build | head -n 1"); got.stdout != "---\n" || got.stderr != "" || got.status != 0 {
		t.Errorf("%+v", got)
	}
	s.wantNoLitter()
}

func TestAKilledRunIsSweptAndALiveOneIsNot(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, nil)
	stubborn, pids := withStubbornFlux(s)
	process, wait := s.start(plugin, "build", "--no-cache", stubborn)
	eventually(t, "a build started", func() bool { return len(pids()) > 0 })
	defer s.exec("sh", "-c", "kill -KILL "+strings.Join(pids(), " "))
	live := fingerprint(s.work + "/tmp")
	if s.must(plugin, "build"); live == "" || fingerprint(s.work+"/tmp") != live {
		t.Error("a live run's directory was touched")
	}
	_ = process.Kill()
	wait()
	if runtime.GOOS == "linux" { // only there does a child die with its parent
		wantNoProcess(s, pids()[:1])
	}
	s.must(plugin, "build")
	s.wantNoLitter()
}
