package access

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// act is one thing that a principal wants done, in steps that each meet the gate.
type act struct {
	// whole says what the steps do together.
	whole string

	mu sync.Mutex
	// allowedUnder is the grant during which the engineer has said yes, and allowed the questions that they were shown.
	allowedUnder *grant
	allowed      []string
}

type actKey struct{}

// AsOneAct makes the gate ask once about the steps under the returned context. The question that comes first shows
// whole too. After a yes only a step that must always be asked about is, so put such a step first.
func AsOneAct(ctx context.Context, whole string) context.Context {
	return context.WithValue(ctx, actKey{}, &act{whole: whole})
}

// actOf returns an act of one step if ctx has none.
func actOf(ctx context.Context) *act {
	if a, ok := ctx.Value(actKey{}).(*act); ok {
		return a
	}
	return &act{}
}

func (a *act) covers(g *grant, step Intent) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.allowedUnder == g && (!step.AlwaysAsk || slices.Contains(a.allowed, step.Action+step.Detail))
}

func (a *act) allow(g *grant, step Intent) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.allowedUnder, a.allowed = g, append(a.allowed, step.Action+step.Detail)
}

// detailOf adds the whole act to what a step says of itself.
func (a *act) detailOf(step Intent) string {
	if strings.Contains(step.Detail, a.whole) {
		return step.Detail
	}
	return step.Detail + "\n" + a.whole
}
