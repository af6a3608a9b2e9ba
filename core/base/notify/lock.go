package notify

import "context"

// Lock is a mutex that a context can give up on.
type Lock chan struct{}

// NewLock returns one that is free.
func NewLock() Lock { return make(Lock, 1) }

// Acquire waits for the lock, or returns why ctx ended.
func (l Lock) Acquire(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Release frees it.
func (l Lock) Release() { <-l }

// Held reports whether anybody has it.
func (l Lock) Held() bool { return len(l) > 0 }
