package access

import (
	"context"
	"errors"
	"serialdeck/core/base/notify"
	"sync"
)

// ErrNotGranted refuses work that has not come through the gate.
var ErrNotGranted = errors.New("nothing was sent: this work was not admitted by the gate")

// grant is one stretch of access. The gate's mutex guards work and revoked.
type grant struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	// work counts the operations and jobs that run under the grant.
	work    int
	revoked bool
}

func newGrant(parent context.Context) *grant {
	ctx, cancel := context.WithCancelCause(parent)
	return &grant{ctx: ctx, cancel: cancel}
}

// Mandate is a principal's right to act. It outlives the call that obtained it, and ends when access is taken away.
type Mandate struct {
	gate  *Gate
	owner *Principal
	grant *grant
}

type mandateKey struct{}

// MandateOf returns the mandate under which the gate granted ctx, or nil.
func MandateOf(ctx context.Context) *Mandate {
	mandate, _ := ctx.Value(mandateKey{}).(*Mandate)
	return mandate
}

// Granted returns who acts under ctx, or why nobody may.
func Granted(ctx context.Context) (*Principal, error) {
	mandate := MandateOf(ctx)
	if mandate == nil {
		return nil, ErrNotGranted
	}
	if err := mandate.Err(); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return mandate.owner, nil
}

// Restore returns a mandate for what its owner set up in an earlier run. An assistant gets one only with full access.
func (g *Gate) Restore(owner *Principal) (*Mandate, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mandateFor(owner), owner.role != Assistant || g.mode == Full && !g.paused
}

// mandateFor needs the gate's mutex.
func (g *Gate) mandateFor(who *Principal) *Mandate {
	if who.role == Assistant {
		return &Mandate{g, who, g.assistants}
	}
	return &Mandate{g, who, g.lasting}
}

// Owner is whose mandate it is.
func (m *Mandate) Owner() *Principal { return m.owner }

// Context ends when the mandate does.
func (m *Mandate) Context() context.Context { return m.grant.ctx }

// Err says why the mandate has ended, if it has.
func (m *Mandate) Err() error { return context.Cause(m.grant.ctx) }

// bind returns the context for one piece of work, which the caller has added to the grant's count.
func (m *Mandate) bind(ctx context.Context) (granted context.Context, done func()) {
	granted, cancel := notify.Either(context.WithValue(ctx, mandateKey{}, m), m.grant.ctx)
	return granted, sync.OnceFunc(func() {
		cancel()
		m.gate.mu.Lock()
		defer m.gate.mu.Unlock()
		m.grant.work--
		if m.grant.revoked {
			m.gate.windingDown--
			m.gate.woundDown.Raise()
		}
	})
}
