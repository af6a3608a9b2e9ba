package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"time"
)

// leaseWait is how long a peer waits for a command or a transfer that is under way.
const leaseWait = 10 * time.Second

// Peer returns a client for a program that has connected to a share.
func (h *Hub) Peer(name string) *Client { return h.clientFor(access.NewPrincipal(access.Peer, name)) }

// MarkShared keeps assistants from closing the port until unmark is called.
func (p *Port) MarkShared() (unmark func()) {
	p.shares.Add(1)
	return func() { p.shares.Add(-1) }
}

// mayClose refuses an assistant that would end the engineer's share, or listen-only.
func (c *Client) mayClose(p *Port) error {
	if c.Role() == access.Assistant && p.shares.Load() > 0 {
		return fmt.Errorf("refused: the engineer is sharing %s with other programs, so only they can close it", p.Name())
	}
	return cmp.Or(c.mayRelease(p), c.mayInterrupt(p))
}

// mayRelease refuses an assistant that would free a listen-only device, which could then be opened to transmit.
func (c *Client) mayRelease(p *Port) error {
	if c.Role() == access.Assistant && p.Status().Profile.ListenOnly {
		return fmt.Errorf("refused: the engineer has set %s to listen only, so only they can release it", p.Name())
	}
	return nil
}

// mayInterrupt refuses an assistant that would take the device away from a peer, or from the engineer's transfer, scan or simulator.
func (c *Client) mayInterrupt(p *Port) error {
	if t := p.Target(); c.Role() == access.Assistant && t.opening != nil && t.opening.arbiter.ReservedAgainstAssistants() {
		return t.opening.arbiter.CheckChange()
	}
	return nil
}

// Context ends with the opening.
func (t Target) Context() context.Context { return t.opening.ctx }

// Leased names the peer or the simulator that has the port, if one has.
func (t Target) Leased() string {
	if t.opening == nil {
		return ""
	}
	return t.opening.arbiter.Lessee()
}

// Writing reports whether a message is on its way to the device.
func (t Target) Writing() bool { return t.opening.arbiter.LineTaken() }

// HasControlLines reports whether the device has DTR and RTS, as far as that is known.
func (t Target) HasControlLines() bool {
	_, err := t.opening.device.Modem()
	isLocal := !port.IsNetwork(t.Name()) // A server may drive the outputs and not report the inputs.
	return t.Limits().DataOnly == "" && (!isLocal || !errors.Is(err, port.ErrNoModemLines))
}

// TextFor is Journal.Text for a peer. The echo of a password is shown to the client that sent it, and as stars to all others.
func (t Target) TextFor(c *Client, position int64) (data []byte, start int64) {
	data, start = t.Journal.Text(position)
	return t.secrets.Reveal(c.principal, data, start), start
}

// Lease is the port in the hands of one peer. Assistants and jobs are refused meanwhile; the engineer can still type.
type Lease struct {
	client *Client
	target Target
	ctx    context.Context
	// ends undoes what taking the lease did.
	ends []func()

	line                     uart.Settings
	lines                    uart.Lines
	changedLines, sendsBreak bool
}

// Lease waits for the turn, and keeps it until End. It is listed as a job.
func (c *Client) Lease(ctx context.Context, t Target) (*Lease, error) {
	const purpose = "another program"
	l := &Lease{client: c, target: t}
	ctx, done, err := c.begin(ctx, t, access.Intent{Action: "use the port"})
	if err != nil {
		return nil, err
	}
	releaseTurn, err := t.takeTurnBy(ctx, time.Now().Add(leaseWait))
	if err != nil {
		done()
		return nil, err
	}
	ctx, unlist, err := access.Track(ctx, "peer writing", t.Port)
	if err != nil {
		releaseTurn()
		done()
		return nil, err
	}
	l.ctx, l.ends = ctx, []func(){t.opening.arbiter.Lease(c.principal, purpose), releaseTurn, unlist, done}
	l.line, l.lines = t.Status().Applied, t.Status().Profile.Lines
	return l, nil
}

// Context ends when the lease is stopped, or the port closes.
func (l *Lease) Context() context.Context { return l.ctx }

// Write sends the peer's bytes, once.
func (l *Lease) Write(data []byte) error {
	m := message{kind: journal.Sent, data: data}
	if l.target.AsksForSecret() { // It may come a key at a time, and is noted once.
		m.kind = journal.Keys
	}
	_, err := l.client.write(l.ctx, l.target, m)
	return err
}

// Configure changes the line settings until End.
func (l *Lease) Configure(line uart.Settings) error {
	release, err := l.target.opening.arbiter.TakeLine(l.ctx)
	if err != nil {
		return err
	}
	defer release()
	return l.client.applyLine(l.ctx, l.target, line)
}

// SetLines changes DTR and RTS until End.
func (l *Lease) SetLines(lines uart.Lines) error {
	l.changedLines = true
	return l.target.setLines(l.ctx, Control{DTR: &lines.DTR, RTS: &lines.RTS})
}

// SetBreak begins or ends a break.
func (l *Lease) SetBreak(on bool) error {
	if err := l.target.Status().CheckCanTransmit(); err != nil && on {
		return err
	}
	l.sendsBreak = on
	if on {
		l.target.Note("Break (%s)", l.client.Title())
	}
	return l.target.opening.device.SetBreak(on)
}

// DiscardUnsent drops what has not yet gone to the device.
func (l *Lease) DiscardUnsent() error { return l.target.opening.device.DiscardUnsent() }

// End puts back what the peer has changed, and frees the port.
func (l *Lease) End() {
	if err := l.restore(); err != nil {
		l.target.Note("The settings that %s changed could not be put back: %v", l.client.Title(), err)
	}
	for _, end := range l.ends {
		end()
	}
}

func (l *Lease) restore() (err error) {
	t := l.target
	if isOpen := t.Check() == nil; !isOpen { // The next opening starts from these.
		t.update(func(s *Status) {
			if t.Port.opening == nil || t.Port.opening == t.opening {
				s.Applied = l.line
			}
			if l.changedLines {
				s.Profile.Lines = l.lines
			}
		})
		return nil
	}
	if l.sendsBreak {
		err = l.SetBreak(false)
	}
	owner := t.hub.clientFor(t.hub.engineer.Delegate("put back after " + l.client.Name()))
	err = errors.Join(err, owner.applyLine(t.opening.ctx, t, l.line))
	if l.changedLines {
		err = errors.Join(err, t.setLines(t.opening.ctx, Control{DTR: &l.lines.DTR, RTS: &l.lines.RTS}))
	}
	return err
}
