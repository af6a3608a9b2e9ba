package access

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"sync"
)

// Mode is how much assistants may do. No tool can change it.
type Mode string

// The modes.
const (
	Full     Mode = "full"
	Ask      Mode = "ask"
	ReadOnly Mode = "read-only"
)

// Refusals.
var (
	ErrPaused   = coded.Errorf("paused", "the engineer has paused AI access; wait until they resume it")
	ErrReadOnly = coded.Errorf("read_only", "refused: the engineer has set AI access to read-only")
	errAskFirst = errors.New("the engineer now wants to be asked first; call again")
)

// GateOptions configure a gate.
type GateOptions struct {
	Mode Mode
	// Attended reports whether there is a window, in which the engineer answers questions.
	Attended func() bool
	// Changed is raised when the mode, the questions or the jobs change.
	Changed *notify.Signal
}

// Gate admits work, and takes it back. Its mutex is never held while other code runs.
type Gate struct {
	attended func() bool
	changed  *notify.Signal
	// lasting is the grant that only the end of the app revokes.
	lasting *grant
	workers sync.WaitGroup

	mu         sync.Mutex
	mode       Mode
	paused     bool
	assistants *grant
	// windingDown counts the work that has been cancelled and has not yet returned.
	windingDown int
	woundDown   notify.Signal
	questions   []*Question
	jobs        []*Job
	results     []Result
	lastJobID   int
}

// NewGate returns a gate whose grants all end with ctx.
func NewGate(ctx context.Context, o GateOptions) *Gate {
	lasting := newGrant(ctx)
	return &Gate{
		attended: o.Attended, changed: o.Changed, mode: o.Mode, lasting: lasting, assistants: newGrant(lasting.ctx),
	}
}

// Wait returns when every job has ended. Call it after the gate's context has.
func (g *Gate) Wait() { g.workers.Wait() }

// Access returns the mode, and whether assistants are paused.
func (g *Gate) Access() (mode Mode, paused bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mode, g.paused
}

// SetAccess is the engineer's. A change that takes access away cancels all that assistants have running or queued.
// It does not wait for that work to end; AwaitWindDown does.
func (g *Gate) SetAccess(mode Mode, paused bool) {
	g.mu.Lock()
	if cause := g.restriction(mode, paused); cause != nil {
		g.assistants.cancel(cause)
		g.assistants.revoked = true
		g.windingDown += g.assistants.work
		g.assistants = newGrant(g.lasting.ctx)
	}
	g.mode, g.paused = mode, paused
	g.mu.Unlock()
	g.changed.Raise()
}

// restriction returns what cancelled work is told, or nil if the change takes no access away.
func (g *Gate) restriction(mode Mode, paused bool) error {
	switch {
	case paused && !g.paused:
		return ErrPaused
	case mode == g.mode || mode == Full:
		return nil
	case mode == Ask:
		return errAskFirst
	}
	return ErrReadOnly
}

// AwaitWindDown returns when all cancelled work has ended, so that none of it transmits afterwards.
func (g *Gate) AwaitWindDown(ctx context.Context) error {
	for {
		woundDown := g.woundDown.Next()
		g.mu.Lock()
		left := g.windingDown
		g.mu.Unlock()
		if left == 0 {
			return nil
		}
		if err := notify.Wait(ctx, woundDown); err != nil {
			return err
		}
	}
}

// Admit is the one way to a granted context. That context ends when access is taken away.
// The caller must call done when its work has ended.
func (g *Gate) Admit(
	ctx context.Context, who *Principal, port string, intent Intent,
) (granted context.Context, done func(), err error) {
	g.mu.Lock()
	mandate := g.mandateFor(who)
	mode, paused := g.mode, g.paused
	mandate.grant.work++
	g.mu.Unlock()

	granted, done = mandate.bind(ctx)
	if who.role != Assistant {
		return granted, done, nil
	}
	decision, err := g.decide(granted, mandate, mode, paused, port, intent)
	if log, ok := ctx.Value(decisionKey{}).(*Decision); ok {
		*log = decision
	}
	if err != nil {
		done()
		return nil, nil, err
	}
	return granted, done, nil
}

func (g *Gate) decide(
	ctx context.Context, m *Mandate, mode Mode, paused bool, port string, intent Intent,
) (Decision, error) {
	switch {
	case paused:
		return "refused: paused", ErrPaused
	case intent.Observes, mode == Full && !intent.AlwaysAsk:
		return "allowed", nil
	case mode != Ask && mode != Full:
		return "refused: read-only", ErrReadOnly
	case m.owner.trustedUnder.Load() == m.grant && !intent.AlwaysAsk:
		return AllowClient, nil
	}
	whole := actOf(ctx)
	if whole.covers(m.grant, intent) {
		return AllowOnce, nil
	}
	if intent.Describe != nil {
		intent.Detail = intent.Describe(ctx)
	}
	question := Question{
		Who: m.owner.Name(), Port: port, Action: intent.Action, Subject: intent.Subject,
		Detail: whole.detailOf(intent), Lasting: !intent.AlwaysAsk,
	}
	decision, err := g.ask(ctx, &question)
	if err == nil {
		whole.allow(m.grant, intent)
	}
	if decision == AllowClient && question.Lasting {
		m.owner.trustedUnder.Store(m.grant)
	}
	return decision, err
}

type decisionKey struct{}

// NoteDecision makes the gate store in log what it decides under the returned context.
func NoteDecision(ctx context.Context, log *Decision) context.Context {
	return context.WithValue(ctx, decisionKey{}, log)
}
