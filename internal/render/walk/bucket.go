package walk

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/bucket"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// bucket is skipped, and does not fail, where only the cluster has the means to read it.
func (a asker) bucket(ctx context.Context, object manifest.Object, spec manifest.SourceSpec, depth int) (artifact, error) {
	id := object.ID()
	unfetchable := model.Skip{Cause: model.SourceUnfetchable, Object: id}
	where, err := manifest.Spec[bucket.Spec](object)
	if err != nil {
		return artifact{}, fmt.Errorf("%s: %w", id, err)
	}
	if !slices.Contains([]string{"", "generic", "aws"}, where.Provider) || a.unit.StandIns.In(where.URL()+where.Prefix) {
		return artifact{}, unfetchable
	}
	login := a.login(id, spec)
	credentials := where.Credentials(login)
	raw := a.newArtifact([]any{id.Kind, where}, []artifact{{logins: []fetch.Login{login}}}, func(ctx context.Context) (*source.Tree, error) {
		tree, err := bucket.Fetch(ctx, a.walker.fetcher, where, login)
		if err != nil && !credentials.HasKeys() {
			return nil, unfetchable
		}
		return tree, err
	})
	return a.filtered(ctx, id, spec, depth, raw)
}
