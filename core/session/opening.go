package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/record/journal"
	"serialdeck/core/session/arbiter"
	"sync"
	"sync/atomic"
)

// opening is one stretch of time for which a device is open.
type opening struct {
	device  port.Device
	arbiter *arbiter.Arbiter
	// start is the journal position at which it began.
	start journal.Position
	ctx   context.Context
	// end asks for the opening to close. The cause is what pending requests are told.
	end context.CancelCauseFunc
	// released is closed when the handle is free and the port's status says so.
	released chan struct{}
	// limitsNoted is what the traffic last said about the device's limits.
	limitsNoted atomic.Pointer[string]
}

// lostError is the cause of an opening that the device ended.
type lostError struct {
	name  string
	cause error
}

func (e lostError) news() *coded.Message {
	return coded.New("lost", "%s was lost: %v", e.name, e.cause)
}

func (e lostError) Error() string           { return fmt.Sprintf("%v: %v", ErrNotConnected, e.news()) }
func (e lostError) Message() *coded.Message { return e.news() }
func (e lostError) Unwrap() []error         { return []error{ErrNotConnected, e.cause} }

func (p *Port) lost(cause error) error { return lostError{p.Name(), cause} }

// attach makes device the port's opening and starts its goroutines.
func (p *Port) attach(device port.Device, change func(*Status)) {
	o := &opening{
		device: device, arbiter: arbiter.New(&p.hub.Changed), start: p.Journal.Position(), released: make(chan struct{}),
	}
	o.ctx, o.end = context.WithCancelCause(p.hub.ctx)
	p.secrets.Abandon()
	p.update(func(s *Status) {
		change(s)
		s.State, s.Fault = Open, nil
		p.opening = o
	})
	Target{p, o}.noteLimits()
	p.hub.workers.Go(Target{p, o}.run)
}

// run owns the opening's goroutines. It releases the handle as soon as the opening ends,
// because Linux renumbers a device that returns while its old handle is open.
func (t Target) run() {
	defer close(t.opening.released)
	var workers sync.WaitGroup
	workers.Go(t.read)
	if recording := t.Recording(); recording != nil {
		workers.Go(func() { recording.Play(t.opening.ctx, t.Journal) })
	}
	<-t.opening.ctx.Done()
	_ = t.opening.device.Close() // Nothing more can be done for a handle that fails to close.
	workers.Wait()
	t.opening.arbiter.Resume()
	t.secrets.Flush()

	lost, wasLost := errors.AsType[lostError](context.Cause(t.opening.ctx))
	if wasLost {
		t.NoteMessage(lost.news())
	}
	t.update(func(s *Status) {
		t.Port.opening = nil
		s.State = Disconnected
		if wasLost {
			s.Fault = lost.cause
			s.taken, _ = errors.AsType[port.TakenError](lost.cause)
		}
	})
	if wasLost {
		t.hub.publish(Event{
			Kind: Failed, Port: t.Port, Name: lost.name, Message: lost.news().Error(), Offset: t.Journal.End(),
		})
	}
}

func (t Target) read() {
	buffer := make([]byte, 64<<10)
	asText := t.secrets.Receive
	for {
		n, err := t.opening.device.Read(buffer)
		if n > 0 {
			t.received.Add(int64(n))
			t.opening.arbiter.Deliver(t.opening.ctx, buffer[:n], asText)
		}
		if err != nil {
			t.opening.end(t.lost(err))
			return
		}
	}
}

// ended is the cause of an opening that the app ends, such as "was reopened".
func (p *Port) ended(why string) error {
	return fmt.Errorf("%w: %s %s", ErrNotConnected, p.Name(), why)
}

// detach ends the opening, if there is one, and waits until the handle is free.
// It needs no turn, so it is prompt even when a write is stalled.
func (p *Port) detach(cause error) {
	if t := p.Target(); t.opening != nil {
		t.opening.end(cause)
		<-t.opening.released
	}
}
