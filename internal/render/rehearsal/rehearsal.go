// Package rehearsal applies snapshots to a private API server, as Flux would, and gathers what it says.
// A plan is made from the snapshots alone, then performed, and the replies are judged.
package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Rehearser rehearses the clusters of one run. Each gets a server of its own, one at a time.
type Rehearser struct {
	kit      *tools.Kit
	programs apiserver.Programs
	server   *semver.Version
	schemas  schema.Catalog
	fluxCRDs func() ([]manifest.Object, error)

	// early is the first server, which may be started before it is needed.
	early     func() (*apiserver.Server, error)
	turn      sync.Mutex
	isTaken   bool
	alive     context.Context
	stop      context.CancelFunc
	warmingUp sync.WaitGroup
}

// New finds the programs. It starts a server as soon as a build runs, since new output is unlikely to have its verdicts in the cache.
func New(ctx context.Context, kit *tools.Kit) (*Rehearser, error) {
	etcd, etcdErr := kit.Etcd.Path()
	server, serverErr := kit.APIServer.Path()
	if err := cmp.Or(serverErr, etcdErr); err != nil {
		return nil, err
	}
	version, err := kit.APIServer.SemVer(ctx)
	if err != nil {
		return nil, err
	}
	r := &Rehearser{kit: kit, programs: apiserver.Programs{Etcd: etcd, APIServer: server}, server: version}
	r.alive, r.stop = context.WithCancel(ctx)
	r.fluxCRDs = sync.OnceValues(func() ([]manifest.Object, error) { return fluxCRDs(ctx, kit) })
	r.early = sync.OnceValues(r.start)
	r.warmingUp.Go(func() {
		select {
		case <-kit.Rendering():
			_, _ = r.early() // whoever takes it gets the error
		case <-r.alive.Done():
		}
	})
	return r, nil
}

func (r *Rehearser) start() (*apiserver.Server, error) {
	if err := context.Cause(r.alive); err != nil {
		return nil, err
	}
	r.kit.Log.Debug("starting an API server")
	return apiserver.Start(r.alive, r.kit.Workspace, r.programs)
}

// Close returns when no server is left.
func (r *Rehearser) Close() {
	r.stop()
	r.warmingUp.Wait()
	if server, err := r.early(); err == nil {
		server.Stop()
	}
}

// Rehearse applies a cluster. With a baseline, it applies that first, and gives verdicts only on what the change bears on.
func (r *Rehearser) Rehearse(ctx context.Context, before, after *model.Snapshot) (*model.Rehearsal, error) {
	rehearsal := &model.Rehearsal{Server: r.server.String()}
	borrowed, err := r.borrowedCRDs(ctx, after)
	if err != nil {
		return nil, err
	}
	// What such a server lacks, the cluster lacks.
	isTheClustersVersion := after.KubeVersion.IsStated() && strconv.Itoa(after.KubeVersion.Minor) == strconv.FormatUint(r.server.Minor(), 10)
	for _, destination := range destinations(after) {
		p := newPlan(before, after, stepper{destination, &r.schemas, addressBook{}}, borrowed)
		replies, err := r.replies(ctx, p.script)
		if err != nil {
			return nil, fmt.Errorf("the rehearsal of %s: %w", after.Dir, err)
		}
		j := judge{plan: p, replies: replies, versionChosen: isTheClustersVersion, schemas: &r.schemas}
		rehearsal.Verdicts = append(rehearsal.Verdicts, j.verdicts()...)
		rehearsal.Uncalled = append(rehearsal.Uncalled, p.uncalled...)
	}
	return rehearsal, nil
}

// replies are cached for the script as a whole, since any object may bear on any other.
func (r *Rehearser) replies(ctx context.Context, s script) (replies, error) {
	var got replies
	if len(s.Change.Steps) == 0 {
		return got, nil
	}
	key, err := r.kit.APIServer.ResultKey(ctx, cache.KeyOf("rehearsal", s))
	if err != nil {
		return got, err
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.kit.Recall(key, &got) {
		return got, nil
	}
	start := r.start
	if !r.isTaken {
		start, r.isTaken = r.early, true
	}
	server, err := start()
	if err != nil {
		return got, err
	}
	defer server.Stop()
	if got, err = perform(server, s); err == nil {
		r.kit.Remember(key, got)
	}
	return got, err
}
