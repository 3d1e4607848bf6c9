package tempfs

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const prefix = "kubectl-flux-local-run-"

// claim creates a workspace's root and locks it. The kernel drops the lock when
// the process dies, which is how Sweep tells a live run from a dead one.
func claim(parent string) (*os.File, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return nil, err
	}
	for {
		name, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		// Another run may sweep the directory before the lock is ours; then make a new one.
		dir, err := os.Open(name)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, errors.Join(err, os.Remove(name))
		}
		// Where locks are not supported, Sweep gets none either and leaves us alone.
		swept := errors.Is(lock(dir), syscall.EWOULDBLOCK)
		if _, err := os.Stat(name); err == nil && !swept {
			return dir, nil
		}
		_ = dir.Close()
	}
}

func lock(dir *os.File) error {
	return syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// Sweep removes the workspaces that this user's dead processes left under
// parent, or under the system's temporary directory. It never touches a live one.
func Sweep(parent string) {
	parent = cmp.Or(parent, os.TempDir())
	entries, _ := os.ReadDir(parent) // what cannot be read cannot be swept
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		dir, err := os.OpenFile(filepath.Join(parent, entry.Name()), os.O_RDONLY|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		var stat syscall.Stat_t
		if syscall.Fstat(int(dir.Fd()), &stat) == nil && int(stat.Uid) == os.Geteuid() && lock(dir) == nil {
			_ = removeAll(dir.Name()) // a later run tries again
		}
		_ = dir.Close()
	}
}
