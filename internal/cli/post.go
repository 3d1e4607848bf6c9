package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/forge"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

// topic gives jobs that look at different parts a comment each.
func (r run) topic() string {
	return fmt.Sprintln(r.repo.path, r.Clusters, r.Selection.Kind, r.Selection.Namespace, r.Selection.Name)
}

func (o *diffOptions) commentOptions() report.Options {
	return report.Options{Fold: !o.noFold, MaxBytes: min(cmp.Or(o.maxBytes, forge.MaxBytes), forge.MaxBytes), AcceptsTrailers: o.acceptTrailers}
}

// post only warns where no comment can be expected.
func (a *app) post(ctx context.Context, topic string, text []byte, hasNews bool) error {
	pull, err := forge.Find(os.Getenv)
	if err == nil {
		pull.Timeout = a.options.timeout
		err = pull.Post(ctx, topic, string(text), hasNews)
	}
	if errors.Is(err, forge.ErrReadOnly) || errors.Is(err, forge.ErrNoRequest) {
		a.console.notice("warning", "no comment was posted: "+err.Error())
		return nil
	}
	return err
}
