package run

import (
	"reflect"
	"slices"
	"testing"
)

func TestDealOut(t *testing.T) {
	ones := func(count int) []int { return slices.Repeat([]int{1}, count) }
	for name, test := range map[string]struct {
		sizes []int
		count int
		want  [][]int
	}{
		"by weight, and not by number": {[]int{1, 2, 6, 3}, 2, [][]int{{6}, {3, 2, 1}}},
		"no batch is empty":            {[]int{5}, 3, [][]int{{5}}},
		"a full batch gets no more":    {append(ones(maxBatch+1), 999), 2, [][]int{{999, 1}, ones(maxBatch)}},
	} {
		var tasks []queued
		for _, size := range test.sizes {
			tasks = append(tasks, queued{weight: size})
		}
		var got [][]int
		for _, batch := range dealOut(tasks, test.count) {
			var sizes []int
			for _, own := range batch {
				sizes = append(sizes, own.weight)
			}
			got = append(got, sizes)
		}
		if !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
