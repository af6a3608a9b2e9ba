package arbiter

import (
	"context"
	"serialdeck/core/base/notify"
	"slices"
	"sync"
)

// inboxLimit is how much a protocol may leave unread before the reader waits for it.
const inboxLimit = 1 << 20

// Inbox holds what has arrived for a protocol. It implements Sink.
type Inbox struct {
	mu      sync.Mutex
	unread  []byte
	changed notify.Signal
}

// Put implements Sink.
func (in *Inbox) Put(data []byte) {
	defer in.changed.Raise()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unread = append(in.unread, data...)
}

// AwaitRoom implements Sink.
func (in *Inbox) AwaitRoom(ctx context.Context) {
	for {
		changed := in.changed.Next()
		in.mu.Lock()
		full := len(in.unread) >= inboxLimit
		in.mu.Unlock()
		if !full || notify.Wait(ctx, changed) != nil {
			return
		}
	}
}

// Changed returns a channel that is closed at the next arrival.
func (in *Inbox) Changed() <-chan struct{} { return in.changed.Next() }

// Take returns all that is unread.
func (in *Inbox) Take() []byte {
	in.mu.Lock()
	data := in.unread
	in.unread = nil
	in.mu.Unlock()
	if len(data) >= inboxLimit {
		in.changed.Raise()
	}
	return data
}

// PutBack puts bytes in front of those that are unread.
func (in *Inbox) PutBack(data []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unread = slices.Concat(data, in.unread)
}
