package command

import (
	"bytes"
	"fmt"
	"maps"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/session"
	"slices"
	"sync"
	"time"
)

// lateFor is how long after its time-out a reply may still come.
const lateFor = 10 * time.Second

// debt is a reply that a device may still owe.
type debt struct {
	to *Pending
	// from is the offset after which the reply would pay it.
	from int64
	// since is when the doubt began.
	since time.Time
}

// ledger is what a port's commands have taught.
type ledger struct {
	mu sync.Mutex
	// debts has the last one for each kind of reply.
	debts map[string]debt
	// echoFree is the opening on which a reply has come with no echo before it.
	echoFree session.Target
}

// portLedger is a ledger as one opening sees it.
type portLedger struct {
	*ledger
	target session.Target
}

func ledgerOf(t session.Target) portLedger { return portLedger{session.Attached[ledger](t.Port), t} }

func (c Command) replyKind() string { return fmt.Sprint(c.Expect, " ", c.Pattern) }

// enter notes a command that has been written. It returns the earlier debt of its kind, if that is unpaid.
func (l portLedger) enter(p *Pending) *debt {
	if !p.Awaits() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.debts == nil {
		l.debts = map[string]debt{}
	}
	maps.DeleteFunc(l.debts, func(_ string, d debt) bool { return time.Since(d.since) > lateFor })
	earlier, isAny := l.debts[p.replyKind()]
	l.debts[p.replyKind()] = debt{to: p, from: p.written.Offset, since: time.Now()}
	if !isAny || earlier.wasPaidBy(p.written.Offset) {
		return nil
	}
	return &earlier
}

// settle keeps a command's debt if nothing came, or if what came may have been the earlier command's.
func (l portLedger) settle(p *Pending, reply Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	d := l.debts[p.replyKind()]
	if d.to != p {
		return
	}
	switch {
	case !reply.Came():
		d.since = time.Now()
	case reply.MayBeLate && reply.Frame != nil:
		d.from, d.since = reply.Frame.End, p.owed.since
	case reply.MayBeLate:
		d.from, d.since = l.target.Journal.End(), p.owed.since
	default:
		delete(l.debts, p.replyKind())
		return
	}
	p.owed = nil // Or each debt would hold all those before it.
	l.debts[p.replyKind()] = d
}

// wasPaidBy reports whether the reply had come by an offset.
func (d debt) wasPaidBy(offset int64) bool {
	c, j := d.to.Command, d.to.target.Journal
	if c.Codec == nil {
		end := j.PositionAt(offset)
		text := j.TextBefore(end, max(int(end-j.PositionAt(d.from)), 0))
		return c.Pattern.Match(bytes.Replace(text, bytes.TrimSpace(c.Data), nil, 1)) // Its echo pays nothing.
	}
	found, _ := frames.DecodeNow(c.Codec, j, d.from)
	return slices.ContainsFunc(found, func(f frame.Frame) bool {
		return f.Offset < offset && c.isReply(&f) && !d.to.isCopy(&f)
	})
}

func (l portLedger) isEchoFree() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.echoFree == l.target
}

func (l portLedger) noteEchoFree() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.echoFree = l.target
}
