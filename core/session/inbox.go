package session

import (
	"context"
	"serialdeck/core/base/notify"
	"slices"
	"sync"
)

// inboxLimit is how much a protocol may leave unread before the reader waits for it.
const inboxLimit = 1 << 20

// inbox holds what has arrived for a protocol. It is the arbiter's Sink.
type inbox struct {
	mu      sync.Mutex
	unread  []byte
	changed notify.Signal
}

func (in *inbox) Put(data []byte) {
	defer in.changed.Raise()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unread = append(in.unread, data...)
}

func (in *inbox) AwaitRoom(ctx context.Context) {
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

func (in *inbox) take() []byte {
	in.mu.Lock()
	data := in.unread
	in.unread = nil
	in.mu.Unlock()
	if len(data) >= inboxLimit {
		in.changed.Raise()
	}
	return data
}

func (in *inbox) putBack(data []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unread = slices.Concat(data, in.unread)
}
