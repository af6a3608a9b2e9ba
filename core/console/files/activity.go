package files

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"slices"
	"sync"
	"time"
)

// ErrStopped is the outcome of a transfer that was cancelled in the window.
var ErrStopped = coded.Errorf("cancelled_here", "the engineer cancelled the transfer")

// Activity is a port's running transfer, or else its last.
type Activity struct {
	Who, Name  string
	Done, Size int64
	// Began is when the file's first byte moved. It is zero during the handshake.
	Began   time.Time
	Elapsed time.Duration
	Running bool
	Err     error
}

// Rate is in bytes a second.
func (a Activity) Rate() int64 { return int64(float64(a.Done) / max(a.Elapsed.Seconds(), 0.001)) }

// transfers keeps the transfers for the window to show.
type transfers struct {
	// Changed is raised as transfers begin, advance and end.
	Changed notify.Signal

	// mu guards every port's list.
	mu sync.Mutex
}

// portTransfers is what a port keeps: those that run or wait, and the last.
type portTransfers struct{ list []*progress }

type progress struct {
	Activity
	all    *transfers
	cancel context.CancelCauseFunc
}

func (t *transfers) begin(ctx context.Context, c *session.Client, p *session.Port) (context.Context, *progress) {
	begun := &progress{Activity: Activity{Who: c.Name(), Running: true}, all: t}
	ctx, begun.cancel = context.WithCancelCause(ctx)
	begun.change(func() {
		kept := transfersOf(p)
		kept.list = append(slices.DeleteFunc(kept.list, func(old *progress) bool { return !old.Running }), begun)
	})
	return ctx, begun
}

func transfersOf(p *session.Port) *portTransfers {
	if p == nil {
		return &portTransfers{}
	}
	return session.Attached[portTransfers](p)
}

func (p *progress) change(edit func()) {
	p.all.mu.Lock()
	edit()
	p.all.mu.Unlock()
	p.all.Changed.Raise()
}

func (p *progress) advance(name string, done, size int64) {
	p.change(func() {
		if p.Began.IsZero() || name != p.Name {
			p.Began = time.Now()
		}
		p.Name, p.Done, p.Size, p.Elapsed = name, done, size, time.Since(p.Began)
	})
}

func (p *progress) end(err error) {
	p.cancel(nil)
	p.change(func() { p.Running, p.Err = false, err })
}

func (p *progress) summary(err error) *coded.Message {
	if err != nil {
		return coded.New("transfer_failed", "Transfer failed: %v", err)
	}
	return coded.New("transfer_complete", "Transfer complete: %d bytes in %.1f s", p.Done, p.Elapsed.Seconds())
}

// Activity returns what to show for a port. Who is empty if there has been no transfer.
func (t *transfers) Activity(p *session.Port) (shown Activity) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, each := range transfersOf(p).list {
		if !shown.Running {
			shown = each.Activity
		}
	}
	return shown
}

// Cancel stops a port's running and waiting transfers, whoever began them.
func (t *transfers) Cancel(p *session.Port) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, each := range transfersOf(p).list {
		each.cancel(ErrStopped)
	}
}
