package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// writtenList names the files of the last run with their hashes, so that the next removes those and no others.
const writtenList = ".flux-local-files"

func writeDirectory(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	old, _ := root.ReadFile(writtenList) // the first run has none
	for line := range strings.Lines(string(old)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if data, _ := root.ReadFile(name); files[name] == nil && cache.Fingerprint(string(data)) == sum {
			err = errors.Join(err, root.Remove(name))
			_ = root.Remove(path.Dir(name)) // only if it is empty
		}
	}
	var list []byte
	for _, name := range manifest.SortedKeys(files) {
		err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o750), root.WriteFile(name, files[name], 0o600))
		list = fmt.Appendf(list, "%s %s\n", cache.Fingerprint(string(files[name])), name)
	}
	return errors.Join(err, root.WriteFile(writtenList, list, 0o600))
}
