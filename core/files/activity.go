package files

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/notify"
	"serialdeck/core/session"
	"slices"
	"sync"
	"time"
)

// ErrStopped is the outcome of a transfer that was cancelled in the window.
var ErrStopped = errors.New("the engineer cancelled the transfer")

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

// board keeps the transfers for the window to show.
type board struct {
	// Changed is raised as transfers begin, advance and end.
	Changed notify.Signal

	mu   sync.Mutex
	jobs []*job
}

type job struct {
	Activity
	board  *board
	port   *session.Port
	cancel context.CancelCauseFunc
}

func (b *board) begin(ctx context.Context, c *session.Client, p *session.Port) (context.Context, *job) {
	j := &job{Activity: Activity{Who: c.Name(), Running: true}, board: b, port: p}
	ctx, j.cancel = context.WithCancelCause(ctx)
	j.change(func() {
		b.jobs = append(slices.DeleteFunc(b.jobs, func(old *job) bool {
			return !old.Running && (old.port == p || old.port.Status().State == session.Closed)
		}), j)
	})
	return ctx, j
}

func (j *job) change(edit func()) {
	j.board.mu.Lock()
	edit()
	j.board.mu.Unlock()
	j.board.Changed.Raise()
}

func (j *job) advance(name string, done, size int64) {
	j.change(func() {
		if j.Began.IsZero() || name != j.Name {
			j.Began = time.Now()
		}
		j.Name, j.Done, j.Size, j.Elapsed = name, done, size, time.Since(j.Began)
	})
}

func (j *job) end(err error) {
	j.cancel(nil)
	j.change(func() { j.Running, j.Err = false, err })
}

func (j *job) summary(err error) string {
	if err != nil {
		return fmt.Sprintf("Transfer failed: %v", err)
	}
	return fmt.Sprintf("Transfer complete: %d bytes in %.1f s", j.Done, j.Elapsed.Seconds())
}

// Activity returns what to show for a port. Who is empty if there has been no transfer.
func (b *board) Activity(p *session.Port) (shown Activity) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		if j.port == p && !shown.Running {
			shown = j.Activity
		}
	}
	return shown
}

// Cancel stops a port's running and waiting transfers, whoever began them.
func (b *board) Cancel(p *session.Port) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		if j.port == p {
			j.cancel(ErrStopped)
		}
	}
}
