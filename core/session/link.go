package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"sync"
	"time"
)

// link is one opening of a device.
type link struct {
	device port.Port
	ctx    context.Context
	// end asks for the link to close. The cause is what pending requests are told.
	end context.CancelCauseFunc
	// released is closed when the handle is free and the port's status says so.
	released chan struct{}
	// writing is held for a whole message, so messages never interleave.
	writing lock
	// interrupting is held for each write to the driver; Ctrl-C needs only this.
	interrupting lock

	routing  sync.Mutex // Guards where received bytes go.
	wire     *Wire
	lastByte time.Time
	lent     notify.Signal // Raised when a protocol takes the line.
}

// lostError is the cause of a link that the device ended.
type lostError struct {
	name  string
	cause error
}

func (e lostError) Error() string {
	return fmt.Sprintf("%v: %s was lost: %v", ErrNotConnected, e.name, e.cause)
}
func (e lostError) Unwrap() []error { return []error{ErrNotConnected, e.cause} }

func (p *Port) lost(cause error) error { return lostError{p.Status().Name, cause} }

// attach makes device the port's link and starts its goroutines.
func (p *Port) attach(device port.Port, change func(*Status)) {
	l := &link{device: device, released: make(chan struct{}), writing: newLock(), interrupting: newLock()}
	l.ctx, l.end = context.WithCancelCause(p.hub.ctx)
	p.update(func(s *Status) {
		change(s)
		s.State, s.LastError = Open, ""
		p.link, p.replyFrom, p.typing = l, p.Journal.Position(), typing{answered: p.typing.answered}
	})
	p.hub.workers.Go(Target{p, l}.run)
}

// run owns the link's goroutines and releases the handle as soon as the link
// ends: Linux renumbers a device that returns while its old handle is open.
func (t Target) run() {
	var workers sync.WaitGroup
	workers.Go(t.read)
	workers.Go(t.autoSend)
	workers.Go(t.autoReply)
	workers.Go(t.emulate)
	<-t.link.ctx.Done()
	_ = t.link.device.Close() // Nothing more can be done for a handle that fails to close.
	workers.Wait()

	lost, wasLost := errors.AsType[lostError](context.Cause(t.link.ctx))
	if wasLost {
		t.Note("%s was lost: %v", lost.name, lost.cause)
	}
	t.update(func(s *Status) {
		t.Port.link, s.State = nil, Disconnected
		if wasLost {
			s.LastError = lost.cause.Error()
		}
	})
	if wasLost {
		message := fmt.Sprintf("%s was lost: %v", lost.name, lost.cause)
		t.hub.publish(Event{Kind: Failed, Port: t.Port, Name: lost.name, Message: message, Offset: t.Journal.End()})
	}
	close(t.link.released)
}

func (t Target) read() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := t.link.device.Read(buffer)
		if n > 0 {
			t.received.Add(int64(n))
			t.route(buffer[:n])
		}
		if err != nil {
			t.link.end(t.lost(err))
			return
		}
	}
}

// detach closes the link, if there is one, and waits until the handle is free.
// It needs no turn, so it is prompt even when a write is stalled.
func (p *Port) detach(why string) {
	if t := p.Target(); t.link != nil {
		t.link.end(fmt.Errorf("%w: %s %s", ErrNotConnected, p.Status().Name, why))
		<-t.link.released
	}
}
