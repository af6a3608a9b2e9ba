package share

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"serialdeck/core/session/arbiter"
	"sync/atomic"
	"time"
)

// guest is another program's hold on one opening of the port. It belongs to the goroutine that reads from that program.
type guest struct {
	*share
	client *session.Client
	target session.Target
	ctx    context.Context
	end    context.CancelCauseFunc
	// onLease, if set, is called when the guest has got the port.
	onLease    func(*session.Lease) error
	hasWritten atomic.Bool

	lease      *session.Lease
	noted      map[string]bool
	wasRefused bool
}

func newGuest(s *share, client *session.Client, target session.Target) *guest {
	return &guest{share: s, client: client, target: target, noted: map[string]bool{}}
}

// write drops a watcher's bytes. After any other failure, the caller must let no later byte follow the gap.
func (p *guest) write(data []byte) error {
	lease, err := p.takePort()
	if lease == nil {
		return err
	}
	p.hasWritten.Store(true)
	_, err = lease.Write(data)
	return err
}

// takePort gives nil and no error to a peer that may only watch.
func (p *guest) takePort() (*session.Lease, error) {
	if p.lease != nil {
		return p.lease, nil
	}
	if p.ReadOnly {
		p.noteOnce(coded.New("peer_read_only",
			"Ignoring what %s sends: the share is read-only", p.client.Name()))
		return nil, nil
	}
	lease, err := p.client.Lease(p.ctx, p.target)
	if _, isBusy := errors.AsType[arbiter.BusyError](err); isBusy && !p.wasRefused {
		p.wasRefused = true
		p.awaitHandOver()
		lease, err = p.client.Lease(p.ctx, p.target)
	}
	if busy, isBusy := errors.AsType[arbiter.BusyError](err); isBusy {
		p.noteOnce(coded.New("peer_not_first",
			"Ignoring what %s sends: %s has the port", p.client.Name(), busy.Who))
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	p.lease = lease
	context.AfterFunc(lease.Context(), func() {
		if cause := context.Cause(lease.Context()); !errors.Is(cause, context.Canceled) { // The engineer has stopped it.
			p.end(cause)
		}
	})
	if p.onLease != nil {
		if err := p.onLease(lease); err != nil {
			return nil, err
		}
	}
	return lease, nil
}

// awaitHandOver gives the peer that has the port time to finish its last write, and to turn out to have left.
func (p *guest) awaitHandOver() {
	const longest = 10 * time.Second
	began := time.Now()
	for lastBusy := began; p.target.Leased() != "" && time.Since(lastBusy) < handOverTime && time.Since(began) < longest; {
		if notify.Sleep(p.ctx, time.Millisecond) != nil {
			return
		}
		if p.target.Writing() {
			lastBusy = time.Now()
		}
	}
}

// noteOnce keeps a peer from filling the log with the same note.
func (p *guest) noteOnce(message *coded.Message) {
	const mostNotes = 32
	note := message.Error()
	if !p.noted[note] && len(p.noted) < mostNotes {
		p.noted[note] = true
		p.port.NoteMessage(message)
	}
}
