// Package apiserver runs etcd and kube-apiserver in a private directory, for one client.
// etcd listens on a socket in that directory. The server listens on loopback, and lets in only a token made for it.
package apiserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// Programs are the paths of the two programs.
type Programs struct{ Etcd, APIServer string }

// Server is a running pair. Stop it when it is no longer needed.
type Server struct {
	address string
	token   string
	http    *http.Client

	processes *runner.Runner
	running   sync.WaitGroup
	dir       *tempfs.Dir
	// alive ends when either program does.
	alive context.Context
}

// ServiceRanges are the networks from which Services get their addresses.
const (
	ServiceRange4 = "10.0.0.0/16"
	ServiceRange6 = "fd00::/108"
)

var errPortTaken = errors.New("its port was taken")

// Start returns once the server is ready.
func Start(ctx context.Context, workspace *tempfs.Workspace, programs Programs) (*Server, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		server, err := start(ctx, workspace, programs)
		if !errors.Is(err, errPortTaken) || attempt == attempts {
			return server, err
		}
	}
}

func start(ctx context.Context, workspace *tempfs.Workspace, programs Programs) (*Server, error) {
	dir, err := workspace.NewDir()
	if err != nil {
		return nil, err
	}
	// It has a runner of its own, so that it holds none of the builds' slots. Its data is worthless, so it gets no grace.
	s := &Server{dir: dir, token: rand.Text(), processes: runner.New(runner.Options{Concurrency: 2, Grace: 20 * time.Millisecond})}
	port, portErr := freePort(ctx)
	trusted, keyErr := writeCredentials(dir, s.token)
	if err := errors.Join(portErr, keyErr); err != nil {
		s.Stop()
		return nil, err
	}
	s.address = "https://" + net.JoinHostPort(loopback, port)
	s.http = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true}}
	alive, died := context.WithCancelCause(ctx)
	s.alive = alive
	run := func(program string, args []string) {
		_, err := s.processes.Run(alive, command(dir.Path(), program, args))
		died(whyEnded(program, err))
	}
	s.running.Go(func() { run(programs.Etcd, etcdArgs()) })
	// A first connection that fails is tried again only after a second.
	err = s.Await(func() (bool, error) {
		_, err := os.Stat(filepath.Join(dir.Path(), etcdSocket))
		return err == nil, nil
	})
	if err == nil {
		s.running.Go(func() { run(programs.APIServer, serverArgs(port)) })
		err = s.Await(s.isReady)
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("the API server did not start: %w", err)
	}
	return s, nil
}

// Login is what another client needs.
func (s *Server) Login() (address, token string) { return s.address, s.token }

// Stop ends both programs and removes their files.
func (s *Server) Stop() {
	s.processes.Close()
	s.running.Wait()
	s.dir.Remove()
}

func (s *Server) isReady() (bool, error) {
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"} {
		if answer, err := s.Do(Request{Method: http.MethodGet, Path: path}); err != nil || !answer.OK() {
			return false, nil //nolint:nilerr // it is not listening yet
		}
	}
	return true, nil
}

// Await asks until the answer is yes. The server does much in the background, and gives no other sign.
func (s *Server) Await(isDone func() (bool, error)) error {
	const patience = 2 * time.Minute
	deadline := time.After(patience)
	for {
		if done, err := isDone(); done || err != nil {
			return err
		}
		select {
		case <-s.alive.Done():
			return context.Cause(s.alive)
		case <-deadline:
			return fmt.Errorf("kube-apiserver %w after %s", runner.ErrTimeout, patience)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

const loopback = "127.0.0.1"

func freePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

func whyEnded(program string, err error) error {
	exit, exited := errors.AsType[*runner.ExitError](err)
	if !exited {
		return cmp.Or(err, fmt.Errorf("%s ended", filepath.Base(program)))
	}
	if strings.Contains(exit.Stderr, "address already in use") {
		return errPortTaken
	}
	lines := strings.Split(strings.TrimSpace(exit.Stderr), "\n")
	return fmt.Errorf("%s exited with status %d: %s", exit.Program, exit.Code, lines[len(lines)-1])
}
