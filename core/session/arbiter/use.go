package arbiter

import (
	"context"
	"serialdeck/core/access"
	"time"
)

// Sink takes what arrives while a protocol has the line.
type Sink interface {
	// Put must not block, nor call the arbiter.
	Put(data []byte)
	// AwaitRoom returns when the sink can take more.
	AwaitRoom(ctx context.Context)
}

// Divert is for a protocol that has the line. Until restore, all that arrives goes to sink, and messages are refused.
// restore runs handBack before any later byte is delivered.
func (a *Arbiter) Divert(who *access.Principal, purpose string, sink Sink) (restore func(handBack func())) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.exclusive, a.divert = &BusyError{who.Name(), purpose}, sink
	a.turnAway()
	return func(handBack func()) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.exclusive, a.divert = nil, nil
		handBack()
	}
}

// Deliver passes received bytes to the protocol that has the line, or else to asText.
func (a *Arbiter) Deliver(ctx context.Context, data []byte, asText func([]byte)) {
	a.mu.Lock()
	a.lastByte = time.Now()
	sink := a.divert
	if sink == nil {
		asText(data)
	} else {
		sink.Put(data)
	}
	a.mu.Unlock()
	if sink != nil {
		sink.AwaitRoom(ctx)
	}
}

// LastByte is when something last arrived.
func (a *Arbiter) LastByte() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.lastByte
}

// Reserve is for long work that has the turn. Until release, changes of settings are refused with its purpose.
func (a *Arbiter) Reserve(who *access.Principal, purpose string) (release func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reserved, a.reservedBy = &BusyError{who.Name(), purpose}, who.Role()
	a.turnAway()
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.reserved = nil
	}
}

// Lease is Reserve for a peer or the simulator.
// Until release, requests for the turn are refused too, and jobs are held.
func (a *Arbiter) Lease(who *access.Principal, purpose string) (release func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.leased = &BusyError{who.Name(), purpose}
	a.reserved, a.reservedBy = a.leased, who.Role()
	a.turnAway()
	a.turnsChanged.Raise()
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.leased, a.reserved = nil, nil
	}
}

// LineTaken reports whether a message is being written.
func (a *Arbiter) LineTaken() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.line) > 0
}

// Lessee names who has the lease, or is empty.
func (a *Arbiter) Lessee() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.leased == nil {
		return ""
	}
	return a.leased.Who
}

// ReservedAgainstAssistants reports whether long work is under way that is not an assistant's own.
func (a *Arbiter) ReservedAgainstAssistants() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reserved != nil && a.reservedBy != access.Assistant
}

// CheckChange says why the line must not be changed now, if it must not.
func (a *Arbiter) CheckChange() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.refuseChange()
}

// Hold asks jobs to stay off the line until hold ends. Resume, or the next Hold, calls end.
func (a *Arbiter) Hold(hold context.Context, end context.CancelFunc) {
	a.mu.Lock()
	previous := a.endHold
	a.hold, a.endHold = hold, end
	a.mu.Unlock()
	if previous != nil {
		previous()
	}
}

// Resume ends any hold.
func (a *Arbiter) Resume() { a.Hold(nil, nil) } //nolint:staticcheck // No context is no hold.

// Held reports whether jobs must stay off the line.
func (a *Arbiter) Held() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.leased != nil || a.hold != nil && a.hold.Err() == nil
}
