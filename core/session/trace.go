package session

import (
	"context"
	"strings"
	"sync/atomic"
)

// Interference is something that the engineer did to a port.
type Interference int

// The kinds of interference.
const (
	Typed Interference = iota
	ChangedSettings
	Cleared
	interferences
)

type touches [interferences]atomic.Int64

// Touch records that the engineer interfered, for the AI calls that are under way.
func (p *Port) Touch(what Interference) { p.touches[what].Add(1) }

func (c *Client) touch(p *Port, what Interference) {
	if p != nil && c.Name() == EngineerName {
		p.Touch(what)
	}
}

// Trace collects what happened around one call, for its result and the audit log.
type Trace struct {
	Decision Decision
	// hide is called if the call is about to type at a password prompt, so that its arguments are not logged.
	hide func()

	seen [interferences]bool
}

type traceKey struct{}

// WithTrace starts a trace. It is for one goroutine.
func WithTrace(ctx context.Context, hide func()) (context.Context, *Trace) {
	trace := &Trace{hide: hide}
	return context.WithValue(ctx, traceKey{}, trace), trace
}

func traceOf(ctx context.Context) *Trace {
	if trace, ok := ctx.Value(traceKey{}).(*Trace); ok {
		return trace
	}
	return &Trace{hide: func() {}}
}

// watch returns the function that adds what the engineer has done to p since now.
func (t *Trace) watch(p *Port) (stop func()) {
	var before [interferences]int64
	for i := range before {
		before[i] = p.touches[i].Load()
	}
	return func() {
		for i := range before {
			t.seen[i] = t.seen[i] || p.touches[i].Load() != before[i]
		}
	}
}

// Interference says in words what the engineer did during the call, if anything.
func (t *Trace) Interference() string {
	var deeds []string
	for i, deed := range [interferences]string{"typed", "changed settings", "cleared the view"} {
		if t.seen[i] {
			deeds = append(deeds, deed)
		}
	}
	if deeds == nil {
		return ""
	}
	return "During this call the engineer " + strings.Join(deeds, " and ") + "."
}
