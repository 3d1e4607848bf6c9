package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/provenance"
)

type lines []byte

func (l *lines) add(format string, args ...any) {
	*l = fmt.Appendln(*l, manifest.Printable(fmt.Sprintf(format, args...)))
}

// TraceFile lists the units and objects that a file feeds.
func TraceFile(feeds []provenance.Feed) []byte {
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

// TraceUnread says that nothing reads a file.
func TraceUnread(file, why string) []byte {
	var out lines
	out.add("nothing reads %s: %s", file, why)
	return out
}

func stateOf(u *model.Unit) string {
	if u.Unrendered() {
		return " (" + u.State.String() + ")"
	}
	return ""
}

// TraceObject gives the files and the owners of each object.
func TraceObject(lineages []provenance.Lineage) []byte {
	var out lines
	for _, l := range lineages {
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
