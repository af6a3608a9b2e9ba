package session

import (
	"context"
	"fmt"
	"serialdeck/core/notify"
	"slices"
	"sync"
	"time"
)

const (
	maxWaiting = 256
	holdLimit  = 30 * time.Second
)

// turn gives the port to one command at a time, first come first served.
type turn struct {
	mu      sync.Mutex
	changed *notify.Signal
	queue   []*ticket // The first one holds the port.
}

type ticket struct {
	who   string
	ready chan struct{}
}

// take waits for the port. A caller whose context ends leaves the queue, and its work is never done.
func (t *turn) take(ctx context.Context, who string) (release func(), err error) {
	mine := &ticket{who, make(chan struct{})}
	t.mu.Lock()
	if len(t.queue) > maxWaiting {
		t.mu.Unlock()
		return nil, fmt.Errorf("%d requests are already waiting for this port", maxWaiting)
	}
	if t.queue = append(t.queue, mine); len(t.queue) == 1 {
		close(mine.ready)
	}
	t.mu.Unlock()
	t.changed.Raise()

	release = func() { t.leave(mine) }
	if _ = notify.Wait(ctx, mine.ready); ctx.Err() != nil {
		release()
		return nil, context.Cause(ctx)
	}
	return release, nil
}

func (t *turn) leave(mine *ticket) {
	defer t.changed.Raise()
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(t.queue, mine)
	if t.queue = slices.Delete(t.queue, i, i+1); i == 0 && len(t.queue) > 0 {
		close(t.queue[0].ready)
	}
}

// Queue names who holds the port, and then who waits for it.
func (p *Port) Queue() []string {
	p.turn.mu.Lock()
	defer p.turn.mu.Unlock()
	names := make([]string, len(p.turn.queue))
	for i, t := range p.turn.queue {
		names[i] = t.who
	}
	return names
}

// startHold keeps polling, auto-send and auto-reply off the line until Resume,
// the client leaves, the port closes or holdLimit passes.
func (t Target) startHold(c *Client) {
	either, cancel := notify.Either(t.link.ctx, c.ctx)
	hold, end := context.WithTimeout(either, holdLimit)
	context.AfterFunc(hold, cancel)
	t.mu.Lock()
	previous := t.endHold
	t.hold, t.endHold = hold, end
	t.mu.Unlock()
	if previous != nil {
		previous()
	}
}

// Resume ends the hold of a send that asked for a pause.
func (p *Port) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.endHold != nil {
		p.endHold()
	}
}

// Held reports whether background work must stay off the line.
func (p *Port) Held() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hold != nil && p.hold.Err() == nil
}
