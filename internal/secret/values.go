package secret

import (
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Values are values of Secrets, in order.
type Values []string

// With returns these and more.
func (s Values) With(more ...string) Values { return Values(StandIns(s).With(more...)) }

// FoundIn returns those that some key or string of plain data holds, in any case.
func (s Values) FoundIn(value any) Values {
	if len(s) == 0 {
		return nil
	}
	var found []string
	manifest.EachString(value, func(text string) {
		text = strings.ToLower(text)
		for _, secret := range s {
			if strings.Contains(text, strings.ToLower(secret)) {
				found = append(found, secret)
			}
		}
	})
	return Values(nil).With(found...)
}
