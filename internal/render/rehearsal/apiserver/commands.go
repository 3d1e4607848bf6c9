package apiserver

import (
	"os"
	"runtime"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// The socket's name is relative, since its whole path may be too long for one. etcd wants it to look like an address.
const etcdSocket = "etcd:1"

func etcdArgs() []string {
	const peer = "unix://peer:2"
	return []string{
		"--data-dir=data", "--unsafe-no-fsync", "--log-level=error", "--heartbeat-interval=10", "--election-timeout=50",
		"--listen-client-urls=unix://" + etcdSocket, "--advertise-client-urls=unix://" + etcdSocket,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
	}
}

func serverArgs(port string) []string {
	return []string{
		"--etcd-servers=unix://" + etcdSocket, "--watch-cache=false", "--enable-priority-and-fairness=false", "--profiling=false",
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + port, "--endpoint-reconciler-type=none",
		"--cert-dir=.", "--tls-cert-file=" + certificateFile, "--tls-private-key-file=" + keyFile,
		"--token-auth-file=" + tokenFile, "--anonymous-auth=false", "--authorization-mode=RBAC",
		"--service-account-key-file=" + keyFile, "--service-account-signing-key-file=" + keyFile, "--service-account-issuer=rehearsal",
		// What a cluster is free to choose is as wide as it can be.
		"--service-cluster-ip-range=" + ServiceRange4 + "," + ServiceRange6, "--service-node-port-range=1-65535", "--allow-privileged",
		// The first two would call out. The others wait for controllers that do not run.
		"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount,StorageObjectInUseProtection",
	}
}

// command gives a program none of the user's environment: no kubeconfig, no proxy and no ETCD_ setting.
func command(dir, program string, args []string) runner.Command {
	c := runner.Command{Path: program, Args: args, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "HOME=" + dir}}
	if runtime.GOOS != "linux" { // where the kernel does not end a child with its parent
		const watched = `(while kill -0 $PPID; do sleep 1; done; kill -9 0) >/dev/null 2>&1 & exec "$@"`
		c.Args = append([]string{"-c", watched, "sh", program}, args...)
		c.Path = "/bin/sh"
	}
	return c
}
