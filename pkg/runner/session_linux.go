package runner

import "syscall"

// ownSession replaces go-cmd's attributes whole, since Setsid cannot join its Setpgid.
// Pdeathsig is the backstop for our own death by SIGKILL.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
