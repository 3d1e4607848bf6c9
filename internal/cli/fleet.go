package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/directory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// This file reads the fleet that --fleet names, and makes the user's repository a tenant of it.

// inFleet turns a side of the user's repository into one of the fleet.
func (a *app) inFleet(repo *repository, own *source.Side) (*source.Side, error) {
	if a.options.fleet == "" {
		if len(a.options.tenantSources) > 0 {
			return nil, usagef("--as names a source of a fleet, so it needs --fleet")
		}
		return own, nil
	}
	if repo.named {
		return nil, usagef("--fleet looks for clusters in the whole fleet; choose among them with --cluster, and leave out --path")
	}
	fleet, err := repo.fleet()
	if err != nil {
		return nil, fmt.Errorf("--fleet: %w", err)
	}
	refs := repo.targets
	if branch := cmp.Or(a.job.Target, own.DefaultBranch); len(refs) == 0 && branch != "" {
		refs = []string{"refs/heads/" + branch}
	} else if len(refs) == 0 {
		refs = []string{"refs/heads/main", "refs/heads/master"}
	}
	fleet.Mappings = own.Mappings
	fleet.Tenant = &source.Tenant{Tree: own.Tree, URLs: own.Remotes, Refs: refs, As: a.options.tenantSources}
	return &fleet, nil
}

// splitFleet parts DIR or URL from its @REF. An @ before the host's end belongs to a login.
func splitFleet(text string) (place, ref string) {
	start := 0
	if _, rest, hasScheme := strings.Cut(text, "://"); hasScheme {
		start = len(text) - len(rest) + max(0, strings.Index(rest, "/"))
	} else if host, _, isSCP := strings.Cut(text, ":"); isSCP {
		start = len(host)
	}
	path, ref, _ := strings.Cut(text[start:], "@")
	return text[:start] + path, ref
}

func (a *app) readFleet(ctx context.Context, kit *tools.Kit) (side source.Side, err error) {
	place, ref := a.options.fleet, ""
	if _, err := os.Stat(place); err != nil {
		place, ref = splitFleet(place)
	}
	if _, statErr := os.Stat(place); statErr != nil && source.CanonicalURL(place) != "" {
		side, err = a.fetchFleet(ctx, place, ref)
	} else {
		side, err = a.openFleet(ctx, kit, place, ref)
	}
	if err == nil {
		side.Tree, side.Path = source.AsFleet(side.Tree), "."
	}
	return side, err
}

func (a *app) openFleet(ctx context.Context, kit *tools.Kit, dir, ref string) (side source.Side, err error) {
	if dir, err = realDir("the directory", dir); err != nil {
		return side, err
	}
	if git.Root(dir) != dir && ref == "" {
		side.Tree, err = directory.Read(dir)
		return side, err
	}
	fleet := a.repositoryAt(ctx, kit, dir)
	upstream, err := fleet.upstream()
	if err = cmp.Or(err, fleet.useRevision(ctx, ref)); err != nil {
		return side, err
	}
	side = source.Side{Remotes: upstream.URLs, DefaultBranch: upstream.DefaultBranch}
	side.Tree, err = fleet.workingTree()
	return side, err
}

// fetchFleet takes a ref for a branch first, and then for a tag.
func (a *app) fetchFleet(ctx context.Context, address, ref string) (side source.Side, err error) {
	equipment, err := a.equip(!a.options.noCache)
	if err != nil {
		return side, err
	}
	fetcher := &fetch.Client{Kit: tools.NewKit(equipment), Offline: a.options.offline, Refresh: a.options.refresh, Timeout: a.options.timeout}
	revisions := []manifest.SourceRevision{{Branch: ref}, {Tag: ref}}
	switch isCommit := slices.Contains([]int{40, 64}, len(ref)) && strings.Trim(ref, "0123456789abcdef") == ""; {
	case ref == "" || strings.HasPrefix(ref, "refs/"):
		revisions = []manifest.SourceRevision{{Name: cmp.Or(ref, "HEAD")}}
	case isCommit:
		revisions = []manifest.SourceRevision{{Commit: ref}}
	}
	side.Remotes = []string{address}
	var errs []error
	for _, revision := range revisions {
		spec := manifest.SourceSpec{URL: source.AsGitURL(address), Ref: revision, Ignore: git.KeepEverything}
		if side.Tree, err = git.Fetch(ctx, fetcher, spec, source.Login{}); err == nil {
			return side, nil
		}
		errs = append(errs, err)
	}
	return side, errors.Join(errs...)
}
