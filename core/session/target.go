package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
)

// Target is a port and the opening of it that a request was submitted to.
type Target struct {
	*Port
	opening *opening
}

// Target pins a request to the port as it is open now.
func (p *Port) Target() Target {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Target{p, p.opening}
}

// Check says why the target cannot be used, if it cannot.
func (t Target) Check() error {
	if t.Port == nil {
		return coded.Errorf("no_port", "%w: open a port first", ErrNotConnected)
	}
	if t.opening != nil {
		return context.Cause(t.opening.ctx)
	}
	s := t.Status()
	if err := s.busyWithTask(); err != nil {
		return fmt.Errorf("%w: %w", ErrNotConnected, err)
	}
	if s.State == Disconnected && s.Fault != nil {
		return coded.Errorf("disconnected", "%w: %s is disconnected (%v); reconnect it first", ErrNotConnected, s.Name,
			s.Fault)
	}
	return coded.Errorf("not_open", "%w: %s is %s", ErrNotConnected, s.Name, coded.Term(s.State))
}

// Modem reads the status inputs. A USB driver may take milliseconds to answer.
func (t Target) Modem(ctx context.Context) (uart.Modem, error) {
	if err := errors.Join(t.Check(), ctx.Err()); err != nil {
		return uart.Modem{}, err
	}
	return t.opening.device.Modem()
}

// report records how an operation on the device went, and returns err.
func (t Target) report(err error) error {
	if errors.Is(err, port.ErrGone) {
		t.opening.end(t.lost(err))
		return t.Check()
	}
	// The port is as good as it was.
	if errors.Is(err, port.ErrNoSettings) || errors.Is(err, port.ErrNoBreak) || errors.Is(err, ErrCannotTransmit) {
		return err
	}
	state, message := Open, ""
	if err != nil {
		state, message = Faulted, err.Error()
	}
	was := t.Status()
	if was.State == state && was.FaultText() == message {
		return err
	}
	t.update(func(s *Status) {
		if t.Port.opening == t.opening {
			s.State, s.Fault = state, err
		}
	})
	if err != nil {
		t.hub.publish(Event{Kind: Failed, Port: t.Port, Name: was.Name, Message: message, Offset: t.Journal.End()})
	}
	return err
}

// Queue names who has the port's turn, and then who waits for it.
func (p *Port) Queue() []string {
	if t := p.Target(); t.opening != nil {
		return t.opening.arbiter.Queue()
	}
	return nil
}

// Held reports whether jobs must stay off the line, because a send has asked for a pause.
func (p *Port) Held() bool {
	t := p.Target()
	return t.opening != nil && t.opening.arbiter.Held()
}

// Resume ends that hold.
func (p *Port) Resume() {
	if t := p.Target(); t.opening != nil {
		t.opening.arbiter.Resume()
	}
}

// Limits says what the open device cannot do, or has not confirmed.
func (t Target) Limits() port.Limits {
	if t.opening == nil {
		return port.Limits{}
	}
	if limited, ok := t.opening.device.(port.Limited); ok {
		return limited.Limits()
	}
	return port.Limits{}
}

// noteLimits puts them into the traffic when they change.
func (t Target) noteLimits() {
	note := t.Limits().Note
	if last := t.opening.limitsNoted.Swap(&note); note != "" && (last == nil || *last != note) {
		t.Note("%s", note)
	}
}

// StartPosition is where the opening's text begins.
func (t Target) StartPosition() journal.Position { return t.opening.start }

// Released is closed when the opening has ended, its last bytes are in the journal, and the device is free.
func (t Target) Released() <-chan struct{} { return t.opening.released }

// AwaitRelease is for a port that is ending. It returns when its last bytes are in the journal.
func (p *Port) AwaitRelease() {
	if t := p.Target(); t.opening != nil {
		<-t.opening.released
	}
}
