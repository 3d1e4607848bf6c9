package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Decode reads what review -o json wrote: one result, or several in a row, as cat joins them.
func Decode(data []byte) ([]Review, error) {
	const byteOrderMark = "\ufeff" // JSON has it only in strings, where it means nothing
	decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(manifest.UTF8(data), []byte(byteOrderMark), nil)))
	decoder.UseNumber()
	var parts []Review
	for {
		var part Review
		switch err := decoder.Decode(&part); {
		case errors.Is(err, io.EOF) && len(parts) > 0:
			return parts, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it is empty, as when its job did not finish")
		case err != nil:
			return nil, fmt.Errorf("it is not a result of review -o json: %w", err)
		case part.Version != review.Version || part.Diff.Version != diff.Version:
			return nil, errors.New("it is not a result of review -o json")
		}
		parts = append(parts, part)
	}
}

// Merge makes one result of those of several jobs, and one policy of theirs.
// isWanted says which of the clusters that they expect must have a result.
func Merge(parts []Review, isWanted func(cluster string) bool) (review.Result, Policy) {
	var results []review.Result
	var policy Policy
	for _, part := range parts {
		results = append(results, part.Result)
		policy = policy.And(part.Gates)
	}
	return review.Merge(results, isWanted), policy
}
