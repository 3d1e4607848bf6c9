package engine

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal"
)

// Prepare comes before any command. For a rehearsal, a cluster that states no version is rendered for the server that judges it.
func (e *Engine) Prepare(ctx context.Context) error {
	if !e.settings.Rehearse {
		return nil
	}
	server, err := e.kit.APIServer.SemVer(ctx)
	if err != nil {
		return err
	}
	if version, ok := model.ParseKubeVersion(server.String(), ""); ok {
		e.renderer.AssumeKubeVersion(version)
	}
	return nil
}

// rehearser is nil unless the user asked for a rehearsal. Call stop in either case.
func (e *Engine) rehearser(ctx context.Context) (r *rehearsal.Rehearser, stop func(), err error) {
	if !e.settings.Rehearse {
		return nil, func() {}, nil
	}
	if r, err = rehearsal.New(ctx, e.kit); err != nil {
		return nil, nil, err
	}
	return r, r.Close, nil
}

// rehearseChange renders all of both sides, since any unit may hold a CRD, a policy or a role. It is nil for a cluster that is removed.
func rehearseChange(ctx context.Context, rehearser *rehearsal.Rehearser, cluster *render.Sides, change reach.Change) (*model.Rehearsal, error) {
	whole, err := settle(ctx, cluster, reach.Scope{Change: change, Whole: true})
	if err != nil || whole.After == nil {
		return nil, err
	}
	return rehearser.Rehearse(ctx, whole.Before, whole.After)
}
