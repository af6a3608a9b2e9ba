// Package notify holds the small waiting tools that the other packages share.
package notify

import (
	"context"
	"sync"
	"time"
)

// Signal wakes any number of waiters and never blocks the sender. Take Next
// before looking at the state, and no change is missed. The zero value is ready.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that is closed at the next Raise.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Raise wakes everyone who is waiting.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Wait blocks until event fires, or returns why ctx ended.
func Wait[T any](ctx context.Context, event <-chan T) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Sleep waits for d, or returns why ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return context.Cause(ctx)
	}
	return Wait(ctx, time.After(d))
}

// Either returns a child of ctx that also ends, with other's cause, when other does.
// Its Err knows at once. Its Done channel, and contexts derived from it, may learn a moment later.
func Either(ctx, other context.Context) (context.Context, context.CancelFunc) {
	child, cancel := context.WithCancelCause(ctx)
	joined := &either{child, [2]context.Context{ctx, other}, cancel}
	joined.catchUp()
	stop := context.AfterFunc(other, joined.catchUp)
	return joined, func() {
		stop()
		cancel(context.Canceled)
	}
}

type either struct {
	context.Context
	parents [2]context.Context
	cancel  context.CancelCauseFunc
}

// Err does not wait for AfterFunc's goroutine: until that ran, revoked work could still reach the wire.
func (e *either) Err() error {
	e.catchUp()
	return e.Context.Err()
}

func (e *either) catchUp() {
	for _, parent := range e.parents {
		if cause := context.Cause(parent); cause != nil {
			e.cancel(cause)
		}
	}
}

// Millis converts the unit that tools and config keys use.
func Millis(ms int) time.Duration { return time.Duration(ms) * time.Millisecond }

// SleepUntil is Sleep for the gaps of a protocol, where a millisecond matters.
func SleepUntil(ctx context.Context, at time.Time) error {
	const coarse = 3 * time.Millisecond
	if err := Sleep(ctx, time.Until(at.Add(-coarse))); err != nil {
		return err
	}
	if left := time.Until(at); left > 0 {
		nap(left)
	}
	return Sleep(ctx, time.Until(at)) // Something is left only if the nap was cut short.
}

// Fired reports whether event has fired, without waiting.
func Fired(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}
