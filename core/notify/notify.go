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
func Either(ctx, other context.Context) (context.Context, context.CancelFunc) {
	joined, cancel := context.WithCancelCause(ctx)
	if other.Err() != nil {
		cancel(context.Cause(other))
	}
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return joined, func() {
		stop()
		cancel(context.Canceled)
	}
}

// Millis converts the unit that tools and config keys use.
func Millis(ms int) time.Duration { return time.Duration(ms) * time.Millisecond }

// SleepUntil is Sleep for the gaps of a protocol, where a millisecond matters.
func SleepUntil(ctx context.Context, at time.Time) error {
	const coarse = 3 * time.Millisecond
	err := Sleep(ctx, time.Until(at.Add(-coarse)))
	for ; err == nil && time.Now().Before(at); err = context.Cause(ctx) {
		nap(time.Until(at))
	}
	return err
}
