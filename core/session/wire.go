package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/session/arbiter"
	"time"
)

// Wire is the line, given whole to a binary protocol. What arrives goes to the
// protocol alone; whatever it leaves unread returns to the text stream.
type Wire struct {
	// Purpose is what the line is being used for, such as "Modbus".
	Purpose string

	client *Client
	target Target
	inbox  arbiter.Inbox
	// trial is the settings that the protocol has changed the device to, if it has.
	trial uart.Settings
}

// Exclusive takes the turn and runs long work, such as a transfer, with the line to itself.
// It is listed as a job. Typing and changes of settings are refused meanwhile.
func (c *Client) Exclusive(
	ctx context.Context, t Target, purpose string, intent access.Intent, use func(context.Context, *Wire) error,
) error {
	return c.Transact(ctx, t, purpose, intent, func(ctx context.Context, w *Wire) error {
		return c.occupy(ctx, t, purpose, func(ctx context.Context) error { return use(ctx, w) })
	})
}

// Serve is for a job that keeps the line for hours. It is Transact, but others are refused and do not wait.
// The job has been through the gate already.
func (c *Client) Serve(ctx context.Context, t Target, purpose string, use func(context.Context, *Wire) error) error {
	if err := t.Check(); err != nil {
		return err
	}
	if err := t.checkSender(c.Role()); err != nil {
		return err
	}
	return c.Transact(ctx, t, purpose, access.Intent{Observes: true}, func(ctx context.Context, w *Wire) error {
		release := t.opening.arbiter.Lease(c.principal, purpose)
		defer release()
		return use(context.WithValue(ctx, permitKey{}, permit{answers: true}), w)
	})
}

// occupy runs long work that has the turn.
func (c *Client) occupy(
	granted context.Context, t Target, purpose string, work func(context.Context) error,
) (err error) {
	ctx, finish, err := access.Track(granted, purpose, t.Port)
	if err != nil {
		return err
	}
	defer func() { finish(err) }()
	release := t.opening.arbiter.Reserve(c.principal, purpose)
	defer release()
	return work(ctx)
}

// Transact is Exclusive for one short exchange. A change of settings waits for its end.
func (c *Client) Transact(
	ctx context.Context, t Target, purpose string, intent access.Intent, use func(context.Context, *Wire) error,
) error {
	ctx, done, err := c.begin(ctx, t, intent)
	if err != nil {
		return err
	}
	defer done()
	releaseTurn, err := c.takeTurnUnlessHeld(ctx, t)
	if err != nil {
		return err
	}
	defer releaseTurn()
	releaseLine, err := c.takeBetweenLines(ctx, t, t.opening.arbiter.AwaitLine)
	if err != nil {
		return err
	}
	defer releaseLine()

	w := &Wire{Purpose: purpose, client: c, target: t}
	restore := t.opening.arbiter.Divert(c.principal, purpose, &w.inbox)
	defer restore(func() { t.secrets.Receive(w.inbox.Take()) })
	return errors.Join(use(ctx, w), w.settle(ctx))
}

// takeTurnUnlessHeld does not let a client's call, which has no time-out here, wait for hours behind a background job.
func (c *Client) takeTurnUnlessHeld(ctx context.Context, t Target) (release func(), err error) {
	const patience = 5 * time.Second
	if c.Transport == "" {
		return t.opening.arbiter.TakeTurn(ctx)
	}
	if job := c.hub.Gate.ErrandOn(ctx, t.Port); job != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, patience, fmt.Errorf(
			"nothing was sent: the port is busy, and job %d (%s) is running on it; wait for that, or stop it", job.ID, job.Name))
		defer cancel()
	}
	return t.opening.arbiter.TakeTurn(ctx)
}

// settle leaves nothing in the driver to go out after the result, and puts the port's own settings back.
func (w *Wire) settle(ctx context.Context) error {
	t := w.target
	_, err := t.drain(context.WithoutCancel(ctx))
	if w.trial != (uart.Settings{}) && t.Check() == nil {
		return t.report(t.opening.device.Configure(t.Status().Applied))
	}
	if errors.Is(err, errStalled) {
		return err
	}
	return nil // The protocol has met any other fault itself, or was done before it.
}

// Receive returns what has arrived. It waits for at least one byte, but not past
// deadline, and then returns none.
func (w *Wire) Receive(ctx context.Context, deadline time.Time) ([]byte, error) {
	var timeout <-chan time.Time
	for {
		changed := w.inbox.Changed()
		if data := w.inbox.Take(); len(data) > 0 {
			w.client.countRead(len(data))
			return data, nil
		}
		if timeout == nil {
			if !time.Now().Before(deadline) {
				return nil, context.Cause(ctx)
			}
			timeout = time.After(time.Until(deadline))
		}
		select {
		case <-changed:
		case <-timeout:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-w.target.opening.ctx.Done():
			return nil, w.target.Check()
		}
	}
}

// Unread puts bytes back in front of those still to be received.
func (w *Wire) Unread(data []byte) {
	w.client.countRead(-len(data))
	w.inbox.PutBack(data)
}

// PassText gives received bytes that are not the protocol's, such as a log line, to the text stream at once.
func (w *Wire) PassText(data []byte) {
	if len(data) > 0 {
		w.target.secrets.Receive(data)
	}
}

// Send hands data to the driver, without pacing.
func (w *Wire) Send(ctx context.Context, data []byte) error {
	leaving, err := w.target.clear(ctx, data)
	if err != nil {
		return err
	}
	n, err := w.target.transmit(ctx, leaving)
	w.client.countSent(n)
	if err != nil {
		return err
	}
	return w.target.report(nil)
}

// LastByte is when something last arrived.
func (w *Wire) LastByte() time.Time { return w.target.opening.arbiter.LastByte() }

// Settings are what the device is using.
func (w *Wire) Settings() uart.Settings { return cmp.Or(w.trial, w.target.Status().Applied) }

// Configure changes them for as long as the protocol has the line.
func (w *Wire) Configure(s uart.Settings) error {
	was := w.Settings()
	w.trial = s
	err := w.target.opening.device.Configure(s)
	if err != nil && w.target.opening.device.Configure(was) == nil {
		w.trial = was
	}
	return err
}

// Keep makes the settings that the protocol has changed to the port's own.
func (w *Wire) Keep(ctx context.Context) {
	line := w.Settings()
	w.trial = uart.Settings{}
	if line == w.target.Status().Applied {
		return
	}
	w.client.noteChange(w.target, line)
	w.target.update(func(s *Status) { s.Settings.Line = line })
	w.client.hub.remember(ctx, w.target.Port)
}

// Target is the port that the line belongs to.
func (w *Wire) Target() Target { return w.target }

// RecordSent shows a frame that is being sent, and its meaning, in the traffic.
func (w *Wire) RecordSent(frame []byte, meaning string) {
	if w.target.Status().CheckCanTransmit() == nil {
		w.target.Journal.Append(journal.FrameOut, w.client.source(meaning), frame)
	}
}

// RecordReceived does the same for bytes that arrived.
func (w *Wire) RecordReceived(frame []byte, meaning string) {
	w.target.Journal.Append(journal.FrameIn, journal.Source{Meaning: meaning}, frame)
}

// Type sends text that a person might have typed, with the port's pacing. At a password prompt it is refused,
// since a protocol records what it hears as it is.
func (w *Wire) Type(ctx context.Context, text []byte, meaning string) error {
	if w.target.AsksForSecret() {
		traceOf(ctx).noteSecret()
		return coded.Errorf("nothing_sent_device", "nothing was sent: the device is asking for a password")
	}
	w.RecordSent(text, meaning)
	return w.SendPaced(ctx, text)
}

// Note puts the protocol's own words into the traffic.
func (w *Wire) Note(text string) { w.target.Note("%s", text) }

// SendPaced is Send with the port's pacing, for text that a shell will read.
func (w *Wire) SendPaced(ctx context.Context, data []byte) error {
	leaving, err := w.target.clear(ctx, data)
	if err != nil {
		return err
	}
	n, err := w.target.writePaced(ctx, leaving)
	w.client.countSent(n)
	return err
}

// TakeUnread consumes the text that nobody has read.
// With keep, the protocol receives the end of it: it may hold a handshake.
func (w *Wire) TakeUnread(keep bool) {
	t := w.target
	if keep {
		// Taken even if it was read, since an agent looks at the banner before it calls, but
		// only what came after the last thing that was sent.
		const handshake = 256
		var text []byte
		end := t.Journal.End()
		for r := range t.Journal.Records(end-handshake, end) {
			text = append(text, r.Data...)
			if r.Kind != journal.Received {
				text = nil
			}
		}
		w.client.countRead(len(text))
		w.Unread(text)
	}
	t.SkipUnread()
}
