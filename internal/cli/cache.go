package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
)

func (a *app) cacheCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cache", Short: "Inspect or empty the cache of renders and downloads", Args: cobra.ArbitraryArgs, RunE: showHelp,
		Example: a.examples("Where is it, and how large?", "cache info"),
	}
	withStore := func(do func(dir string, store *store.Store) error) func(*cobra.Command, []string) error {
		return func(*cobra.Command, []string) error {
			dir, err := a.cacheDir()
			if err != nil {
				return err
			}
			return do(dir, store.Open(dir))
		}
	}
	command.AddCommand(&cobra.Command{
		Use: "info", Short: "Show where the cache is, and what it holds", Args: takes(0, 0),
		RunE: withStore(func(dir string, store *store.Store) error {
			out := fmt.Appendf(nil, "directory: %s\n", dir)
			for _, usage := range store.Usage() {
				out = fmt.Appendf(out, "%s: %d entries, %.1f MiB\n", usage.Section, usage.Entries, float64(usage.Bytes)/(1<<20))
			}
			return a.print(out)
		}),
	}, &cobra.Command{
		Use: "clean", Short: "Remove everything from the cache", Args: takes(0, 0),
		RunE: withStore(func(_ string, store *store.Store) error { return store.Clean() }),
	})
	return command
}
