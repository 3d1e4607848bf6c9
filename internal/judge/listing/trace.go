package listing

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/provenance"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

type lines []string

func (l *lines) add(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

// TraceFile lists the units and objects that a file feeds, or says why nothing reads it.
func TraceFile(clusters []*model.Snapshot, file string) []string {
	feeds := provenance.OfFile(clusters, file)
	if len(feeds) == 0 {
		return []string{"nothing reads " + file + ": " + provenance.WhyUnread(clusters, file)}
	}
	var out lines
	for _, feed := range feeds {
		unit := feed.Unit.ID.String() + stateOf(feed.Unit)
		switch {
		case feed.Uncertain:
			out.add("%s: may be read by %s", feed.Cluster, unit)
		case feed.Through == manifest.ID{}:
			out.add("%s: read by %s", feed.Cluster, unit)
		default:
			out.add("%s: feeds %s, through %s", feed.Cluster, unit, feed.Through)
		}
		for _, id := range feed.Objects {
			out.add("  %s", id)
		}
	}
	return out
}

func stateOf(u *model.Unit) string {
	if u.Unrendered() {
		return " (" + u.State.String() + ")"
	}
	return ""
}

// TraceObject gives the files and the owners of each object that has this kind and name.
func TraceObject(clusters []*model.Snapshot, wanted manifest.ID) []string {
	var out lines
	for _, l := range provenance.OfObject(clusters, wanted) {
		origin := l.Object.Origin
		out.add("%s in %s", l.Object.ID(), l.Cluster)
		if l.Unit.IsRelease() && origin.File == "" {
			out.add("  from        %s of chart %s %s", origin.Template, l.Unit.Chart.Name, l.Unit.Chart.Version)
		} else if file := cmp.Or(origin.File, l.Unit.File); file != "" {
			out.add("  from        %s", file)
		}
		for _, file := range l.Shaping {
			out.add("  and         %s", file)
		}
		for _, owner := range l.Unit.Lineage() {
			out.add("  applied by  %s", strings.TrimSuffix(fmt.Sprintf("%s (%s)", owner.ID, owner.File), " ()"))
		}
	}
	return out
}
