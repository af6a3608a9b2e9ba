package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/journal"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"sync"
	"time"
)

// wireBuffer is how much a protocol may leave unread before the reader waits for it.
const wireBuffer = 1 << 20

// Wire is the line, lent whole to a binary protocol. What arrives goes to the
// protocol alone; whatever it leaves unread returns to the text stream.
type Wire struct {
	// Purpose is what the line is being used for, such as "Modbus".
	Purpose string

	client *Client
	target Target
	// trial is the settings that the protocol has changed the device to, if it has.
	trial port.Settings

	mu      sync.Mutex
	unread  []byte
	changed notify.Signal
}

// BusyError refuses typing while a protocol has the line. It is not queued:
// sent later, it could land in the middle of something else.
type BusyError struct{ Who, Purpose string }

func (e BusyError) Error() string {
	return fmt.Sprintf("not sent: the port is in use for %s (%s)", e.Purpose, e.Who)
}

// Exclusive takes the turn and runs use with the line to itself.
func (c *Client) Exclusive(ctx context.Context, t Target, purpose string, intent Intent, use func(context.Context, *Wire) error) error {
	ctx, cancel, err := c.begin(ctx, t, intent)
	if err != nil {
		return err
	}
	defer cancel()
	release, err := t.turn.take(ctx, c.Name())
	if err != nil {
		return err
	}
	defer release()
	if err := c.acquireBetweenLines(ctx, t, t.link.writing.acquire); err != nil {
		return err
	}
	defer t.link.writing.release()

	w := &Wire{Purpose: purpose, client: c, target: t}
	t.link.routing.Lock()
	t.link.wire = w
	t.link.routing.Unlock()
	t.link.lent.Raise()
	defer w.giveBack()
	return errors.Join(use(ctx, w), w.settle(ctx))
}

// settle leaves nothing in the driver to go out after the result, and puts the port's own settings back.
func (w *Wire) settle(ctx context.Context) error {
	t := w.target
	_, err := t.drain(context.WithoutCancel(ctx))
	if w.trial != (port.Settings{}) && t.Check() == nil {
		return t.report(t.link.device.Configure(t.Status().Applied))
	}
	if errors.Is(err, errStalled) {
		return err
	}
	return nil // The protocol has met any other fault itself, or was done before it.
}

func (w *Wire) giveBack() {
	l := w.target.link
	l.routing.Lock()
	defer l.routing.Unlock()
	l.wire = nil
	w.target.Journal.Append(journal.Received, journal.Source{}, w.take())
}

// route passes bytes from the reader to the protocol that has the line, or else to the journal.
func (t Target) route(data []byte) {
	l := t.link
	l.routing.Lock()
	w := l.wire
	if l.lastByte = time.Now(); w == nil {
		t.maskEcho(data)
		t.Journal.Append(journal.Received, journal.Source{}, data)
	} else {
		w.mu.Lock()
		w.unread = append(w.unread, data...)
		w.mu.Unlock()
	}
	l.routing.Unlock()
	if w != nil {
		w.changed.Raise()
		w.awaitRoom(l.ctx)
	}
}

func (w *Wire) awaitRoom(ctx context.Context) {
	for {
		changed := w.changed.Next()
		w.mu.Lock()
		full := len(w.unread) >= wireBuffer
		w.mu.Unlock()
		if !full || notify.Wait(ctx, changed) != nil {
			return
		}
	}
}

func (w *Wire) take() []byte {
	w.mu.Lock()
	data := w.unread
	w.unread = nil
	w.mu.Unlock()
	if len(data) >= wireBuffer {
		w.changed.Raise()
	}
	return data
}

func (l *link) lentTo() *Wire {
	l.routing.Lock()
	defer l.routing.Unlock()
	return l.wire
}

// acquireWriting waits for the message being written, but not for a protocol.
func (l *link) acquireWriting(ctx context.Context) error {
	for ctx.Err() == nil {
		lent := l.lent.Next()
		if w := l.lentTo(); w != nil {
			return BusyError{w.client.Name(), w.Purpose}
		}
		select {
		case l.writing <- struct{}{}:
			return nil
		case <-lent:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Receive returns what has arrived. It waits for at least one byte, but not past
// deadline, and then returns none.
func (w *Wire) Receive(ctx context.Context, deadline time.Time) ([]byte, error) {
	var timeout <-chan time.Time
	for {
		changed := w.changed.Next()
		if data := w.take(); len(data) > 0 {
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
		case <-w.target.link.ctx.Done():
			return nil, w.target.Check()
		}
	}
}

// Unread puts bytes back in front of those still to be received.
func (w *Wire) Unread(data []byte) {
	w.client.countRead(-len(data))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unread = append(data[:len(data):len(data)], w.unread...)
}

// Send hands data to the driver, without pacing.
func (w *Wire) Send(ctx context.Context, data []byte) error {
	n, err := w.target.transmit(ctx, data)
	w.client.countSent(n)
	if err != nil {
		return err
	}
	return w.target.report(nil)
}

// LastByte is when something last arrived.
func (w *Wire) LastByte() time.Time {
	l := w.target.link
	l.routing.Lock()
	defer l.routing.Unlock()
	return l.lastByte
}

// Settings are what the device is using.
func (w *Wire) Settings() port.Settings { return cmp.Or(w.trial, w.target.Status().Applied) }

// Configure changes them for as long as the protocol has the line.
func (w *Wire) Configure(s port.Settings) error {
	w.trial = s
	return w.target.link.device.Configure(s)
}

// RecordSent shows a frame that is being sent, and its meaning, in the traffic.
func (w *Wire) RecordSent(frame []byte, meaning string) {
	w.target.Journal.Append(journal.FrameOut, journal.Source{Origin: w.client.Name(), Meaning: meaning}, frame)
}

// RecordReceived does the same for bytes that arrived.
func (w *Wire) RecordReceived(frame []byte, meaning string) {
	w.target.Journal.Append(journal.FrameIn, journal.Source{Meaning: meaning}, frame)
}

// Note puts the protocol's own words into the traffic.
func (w *Wire) Note(text string) { w.target.Note("%s", text) }

// SendPaced is Send with the port's pacing, for text that a shell will read.
func (w *Wire) SendPaced(ctx context.Context, data []byte) error {
	n, err := w.target.writePaced(ctx, data)
	w.client.countSent(n)
	return err
}

// TakeUnread consumes the text that nobody has read. With keep, the protocol receives the end of it: it may hold a handshake.
func (w *Wire) TakeUnread(keep bool) {
	t := w.target
	if keep {
		// Taken even if it was read, since an agent looks at the banner before it calls, but
		// only what came after the last thing that was sent.
		const handshake = 256
		var text []byte
		end := t.Journal.End()
		for r := range t.Journal.Records(end-handshake, end) {
			if text = append(text, r.Data...); r.Kind != journal.Received {
				text = nil
			}
		}
		w.client.countRead(len(text))
		w.Unread(text)
	}
	t.skipUnread()
}
