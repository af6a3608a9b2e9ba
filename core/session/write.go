package session

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
	"serialdeck/core/session/typing"
	"time"
)

const (
	// typingWait is how long a write with no deadline of its own waits for a half-typed line.
	typingWait = 5 * time.Second
	holdLimit  = 30 * time.Second
)

var errHalfTyped = errors.New("nothing was sent: the engineer has a half-typed line in the terminal; " +
	"ask them to finish it, or to press Hand over")

// SendRequest is one message for the device.
type SendRequest struct {
	Data []byte
	// Pause moves the read position to just before the write and holds background work.
	Pause bool
	// Private keeps the message out of the record, as if a password had been asked for.
	Private bool
	// Ready, if set, is called just before the first byte is written.
	Ready func()
}

// message is one piece of writing that nothing but Ctrl-C may cut into.
type message struct {
	kind journal.Kind
	data []byte
	// private keeps it out of the record. whole says that no later write continues it.
	private, whole bool
	// byTerminal marks the screen's answer to a query, which is nobody's typing.
	byTerminal bool
	// ready, if set, runs when the line is ours, and show when the message has been recorded in the open.
	ready, show func()
}

// Send writes a message once, and returns how many bytes were sent. The engineer
// needs no turn, and so can answer a command that hangs. All others wait for theirs.
func (c *Client) Send(ctx context.Context, t Target, request SendRequest) (int, error) {
	t.noteIfPrompted(ctx)
	ctx, done, err := c.begin(ctx, t, access.Sending(request.Data))
	if err != nil {
		return 0, err
	}
	defer done()
	if !c.AtTheWindow() {
		release, err := t.opening.arbiter.TakeTurn(ctx)
		if err != nil {
			return 0, err
		}
		defer release()
	}
	m := message{kind: journal.Sent, data: request.Data, private: request.Private, whole: c.AtTheWindow()}
	m.ready = func() {
		if request.Pause {
			c.hold(ctx, t)
			t.SkipUnread()
		}
		if request.Ready != nil {
			request.Ready()
		}
	}
	return c.write(ctx, t, m)
}

// hold keeps jobs off the line until Resume, holdLimit, or the client leaves or loses access.
func (c *Client) hold(granted context.Context, t Target) {
	limited, endLimit := context.WithTimeout(c.ctx, holdLimit)
	hold, end := notify.Either(limited, access.MandateOf(granted).Context())
	t.opening.arbiter.Hold(hold, func() {
		end()
		endLimit()
	})
}

// write waits for the line and sends a message with the port's pacing.
func (c *Client) write(ctx context.Context, t Target, m message) (int, error) {
	release, err := c.takeBetweenLines(ctx, t, t.opening.arbiter.TakeLine)
	if err != nil {
		return 0, err
	}
	defer release()
	return c.writeOnLine(ctx, t, m)
}

// writeOnLine is write for a caller that has the line.
func (c *Client) writeOnLine(ctx context.Context, t Target, m message) (int, error) {
	data, err := t.clear(ctx, m.data)
	if err != nil {
		return 0, err
	}
	if m.ready != nil {
		m.ready()
	}
	written := c.record(ctx, t, m)
	n, err := t.writePaced(ctx, data)
	written(err)
	c.countSent(n)
	if err != nil {
		t.NoteCoded("sent_in_part", "Only %d of %d bytes were sent: %v", n, len(m.data), err)
		return n, coded.Errorf("not_repeated", "%w (%d of %d bytes were sent, and none will be repeated)", err, n,
			len(m.data))
	}
	return n, nil
}

// interrupt sends a key ahead of the rest of the message that is being written.
func (c *Client) interrupt(ctx context.Context, t Target, m message) error {
	data, err := t.clear(ctx, m.data)
	if err != nil {
		return err
	}
	release, err := t.opening.arbiter.Interrupt(ctx)
	if err != nil {
		return err
	}
	defer release()
	written := c.record(ctx, t, m)
	_, err = t.writeToDriver(ctx, data)
	written(err)
	if err != nil {
		return t.writeFault(ctx, err)
	}
	return nil
}

// mustYield reports whether the client has to wait for the engineer to finish a line.
func (c *Client) mustYield(t Target) bool { return c.Role() != access.Engineer && t.guard.Begun() }

// takeBetweenLines takes the line at a moment when the client need not yield.
// The engineer cannot begin a line for as long as it is held.
func (c *Client) takeBetweenLines(
	ctx context.Context, t Target, take func(context.Context) (func(), error),
) (release func(), err error) {
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(typingWait)
	}
	for {
		changed := t.changed.Next()
		release, err = take(ctx)
		if err != nil || !c.mustYield(t) {
			return release, err
		}
		release()
		select {
		case <-changed:
		case <-time.After(time.Until(deadline)):
		case <-ctx.Done():
		}
		if !time.Now().Before(deadline) {
			return nil, errHalfTyped
		}
	}
}

func (c *Client) source(meaning string) journal.Source {
	return journal.Source{Origin: c.Name(), Role: c.Role(), Meaning: meaning}
}

// record comes before the write, so that the reply cannot appear first. Secrets are never recorded at all.
// The caller passes the write's outcome to written.
func (c *Client) record(ctx context.Context, t Target, m message) (written func(error)) {
	if m.byTerminal {
		t.Journal.Append(m.kind, c.source(""), m.data)
		return func(error) {}
	}
	c.touch(t.Port, Typed)
	t.sentAt.Store(int64(t.Journal.Position()))
	byEngineer := c.AtTheWindow()
	w := typing.Write{
		Data: m.data, Prompted: t.AsksForSecret(), Private: m.private || byEngineer && t.Status().Private, Whole: m.whole,
	}
	if c.Role() == access.Peer {
		w.Peer = c.principal
	}
	if m.kind == journal.Sent {
		c.noteSent(t, m.data, w.Secret())
	}
	sent := t.secrets.Sending(w)
	switch {
	case !w.Secret():
		t.Journal.Append(m.kind, c.source(""), m.data)
		if m.show != nil {
			m.show()
		}
	case m.kind != journal.Keys || w.Ends():
		t.Journal.Append(journal.Sent, c.source(""), []byte("(private)"))
	}
	if w.Secret() {
		traceOf(ctx).noteSecret()
	}
	return func(err error) {
		sent()
		if byEngineer {
			t.followTyping(m, err)
		}
	}
}

// followTyping tells the guard what the engineer has sent. Part of a failed write may have arrived.
func (p *Port) followTyping(m message, err error) {
	wasBegun := p.guard.Begun()
	switch {
	case err != nil:
		p.guard.Doubt()
	case m.kind == journal.Keys:
		p.guard.Pressed(m.data)
	default:
		p.guard.Sent(m.data)
	}
	if p.guard.Begun() != wasBegun {
		p.Announce()
	}
}

// noteIfPrompted comes before the gate: a password that is refused must stay out of the audit log too.
func (t Target) noteIfPrompted(ctx context.Context) {
	if t.Port != nil && t.AsksForSecret() {
		traceOf(ctx).noteSecret()
	}
}
