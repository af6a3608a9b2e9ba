package session

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"time"
)

// leaseWait is how long a peer waits for a command or a transfer that is under way.
const leaseWait = 10 * time.Second

// Lease is the port in the hands of one peer. Assistants and jobs are refused meanwhile; the engineer can still type.
type Lease struct {
	client *Client
	target Target
	ctx    context.Context
	// ends undoes what taking the lease did.
	ends []func()
	// tail is the end of what the peer has written.
	tail []byte

	line                                  uart.Settings
	lines                                 uart.Lines
	changedLine, changedLines, sendsBreak bool
}

// Lease waits for the turn, and keeps it until End. It is listed as a job.
func (c *Client) Lease(ctx context.Context, t Target) (*Lease, error) {
	l, err := c.LeaseFor(ctx, t, "another program")
	if err != nil {
		return nil, err
	}
	ctx, unlist, err := access.Track(l.ctx, "peer writing", t.Port)
	if err != nil {
		l.End()
		return nil, err
	}
	l.ctx, l.ends = ctx, append(l.ends, func() { unlist(nil) })
	return l, nil
}

// LeaseFor is Lease for work that is a job already.
func (c *Client) LeaseFor(ctx context.Context, t Target, purpose string) (*Lease, error) {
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
	l.ctx, l.ends = ctx, []func(){t.opening.arbiter.Lease(c.principal, purpose), releaseTurn, done}
	l.line, l.lines = t.Status().Applied, t.Status().Settings.Lines
	return l, nil
}

// Context ends when the lease is stopped, or the port closes.
func (l *Lease) Context() context.Context { return l.ctx }

// Write sends the peer's bytes, once, and returns how many have left.
func (l *Lease) Write(data []byte) (int, error) {
	if err := l.judgeSeam(data); err != nil {
		return 0, err
	}
	m := message{kind: journal.Sent, data: data}
	if l.target.AsksForSecret() { // It may come a key at a time, and is noted once.
		m.kind = journal.Keys
	}
	return l.client.write(l.ctx, l.target, m)
}

// judgeSeam refuses the piece that would complete a forbidden frame. A line hands over its bytes in pieces of any size.
func (l *Lease) judgeSeam(data []byte) error {
	const reach = 256
	joined := append(l.tail, data[:min(len(data), reach)]...)
	if len(l.tail) > 0 {
		refusal := l.target.judge(l.ctx, l.client.Role(), joined).Refusal
		if refusal != nil && l.target.judge(l.ctx, l.client.Role(), l.tail).Refusal == nil {
			return refusal
		}
	}
	if len(data) > reach {
		joined = data
	}
	l.tail = append(l.tail[:0], joined[max(len(joined)-reach, 0):]...)
	return nil
}

// Configure changes the line settings until End.
func (l *Lease) Configure(line uart.Settings) error {
	release, err := l.target.opening.arbiter.TakeLine(l.ctx)
	if err != nil {
		return err
	}
	defer release()
	l.changedLine = true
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
		l.target.NoteCoded("peer_break", "Break (%s)", l.client.Title())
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
			if l.changedLine && (t.Port.opening == nil || t.Port.opening == t.opening) {
				s.Applied = l.line
			}
			if l.changedLines {
				s.Settings.Lines = l.lines
			}
		})
		return nil
	}
	if l.sendsBreak {
		err = l.SetBreak(false)
	}
	if l.changedLine {
		owner := t.hub.Delegate("put back after " + l.client.Name())
		err = errors.Join(err, owner.applyLine(t.opening.ctx, t, l.line))
	}
	if l.changedLines {
		err = errors.Join(err, t.setLines(t.opening.ctx, Control{DTR: &l.lines.DTR, RTS: &l.lines.RTS}))
	}
	return err
}
