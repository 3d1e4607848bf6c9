//go:build !linux

package runner

import "syscall"

// ownSession replaces go-cmd's attributes whole, since Setsid cannot join its Setpgid.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}
