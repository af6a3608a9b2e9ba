package session

import (
	"context"
	"serialdeck/core/access"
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
	if p != nil && c.AtTheWindow() {
		p.Touch(what)
	}
}

// Trace collects what happened around one call, for its result and the audit log.
type Trace struct {
	Decision access.Decision
	// Secret says that the call answered a password prompt, or was about to. OnSecret, if set, is told at once.
	Secret   bool
	OnSecret func()
	// Port is the one that the call was for, if it had one.
	Port *Port
	// ReachedPort says that the call was admitted to an open port. OnPort, if set, is told at once.
	ReachedPort bool
	OnPort      func()

	isNamed bool
	seen    [interferences]bool
}

type traceKey struct{}

// StartTrace starts a trace. It is for one goroutine.
func StartTrace(ctx context.Context) (context.Context, *Trace) {
	trace := &Trace{}
	ctx = access.NoteDecision(ctx, &trace.Decision)
	return context.WithValue(ctx, traceKey{}, trace), trace
}

func traceOf(ctx context.Context) *Trace {
	if trace, ok := ctx.Value(traceKey{}).(*Trace); ok {
		return trace
	}
	return &Trace{}
}

func (t *Trace) noteSecret() {
	t.Secret = true
	if t.OnSecret != nil {
		t.OnSecret()
	}
}

// watch returns the function that adds what the engineer has done to p since now.
func (t *Trace) watch(p *Port) (stop func()) {
	t.ReachedPort = true
	if t.OnPort != nil {
		t.OnPort()
	}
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
