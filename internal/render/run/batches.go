package run

import (
	"math"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
)

// This file shares builds out among processes.

const (
	// maxBatch bounds the memory and the output of one process.
	maxBatch = 64
	// Starting a process takes about as long as building this many documents.
	documentsPerStart = 30
	// Any document, however short, takes about as long as this much text.
	bytesPerDocument = 2500
)

// batches groups builds by what is global to a process, and spreads each group over as many processes as pay.
func batches(builds []queued, processes int) [][]queued {
	type settings struct{ isStrict, hasEmptySchema bool }
	var all [][]queued
	groups := map[settings][]queued{}
	documents := map[settings]int{}
	for _, b := range builds {
		build := b.build()
		if !kustomize.FitsBatch(build.Survey) {
			all = append(all, []queued{b})
			continue
		}
		own := settings{build.IsStrict(), build.EmptySchema}
		groups[own] = append(groups[own], b)
		documents[own] += len(build.Survey.Documents)
	}
	for own, group := range groups {
		waves := (len(group)-1)/(processes*maxBatch) + 1
		count := min(processes, documents[own]/documentsPerStart+1) * waves
		all = append(all, dealOut(group, count)...)
	}
	// The slowest go first, so that no process is left to run alone at the end.
	slices.SortStableFunc(all, func(a, b []queued) int { return totalWeight(b) - totalWeight(a) })
	return all
}

// dealOut gives each build, the slowest first, to the batch that has the least to do.
func dealOut(builds []queued, count int) [][]queued {
	slices.SortStableFunc(builds, func(a, b queued) int { return b.weight - a.weight })
	all := make([][]queued, min(count, len(builds)))
	weights := make([]int, len(all))
	for _, b := range builds {
		lightest := slices.Index(weights, slices.Min(weights))
		all[lightest] = append(all[lightest], b)
		weights[lightest] += b.weight
		if len(all[lightest]) == maxBatch {
			weights[lightest] = math.MaxInt
		}
	}
	return all
}

// weightOf goes by text, since most of a build's time is spent on reading and writing YAML.
func weightOf(build job.Build) int {
	weight := len(build.Survey.Documents) * bytesPerDocument
	for _, file := range build.Survey.Staged {
		data, _ := file.Read() // staging reports one that cannot be read
		weight += len(data)
	}
	if build.NameFiles {
		return 2 * weight
	}
	return weight
}

func totalWeight(batch []queued) (weight int) {
	for _, b := range batch {
		weight += b.weight
	}
	return weight
}

func documentsIn(builds []task) (count int) {
	for _, t := range builds {
		count += len(t.build().Survey.Documents)
	}
	return count
}
