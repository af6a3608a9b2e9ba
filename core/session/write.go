package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/journal"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"time"
)

const (
	writeChunk = 4096
	// driverBuffer is how much a driver may hold before it takes more.
	driverBuffer = 4096
)

var errStalled = errors.New("the line is stalled; check flow control (the device holds CTS low or sent XOFF)")

// SendRequest is one message for the device.
type SendRequest struct {
	Data []byte
	// Pause moves the read position to just before the write and holds background work.
	Pause bool
	// Private keeps the message out of the record, as if a password had been asked for.
	Private bool
}

// Send writes a message once, and returns how many bytes were sent. An AI waits
// for its turn. The engineer does not, and so can answer a command that hangs.
func (c *Client) Send(ctx context.Context, t Target, request SendRequest) (int, error) {
	t.hideIfPrompted(ctx)
	ctx, cancel, err := c.begin(ctx, t, Sending(request.Data))
	if err != nil {
		return 0, err
	}
	defer cancel()
	if c.ai {
		release, err := t.turn.take(ctx, c.Name())
		if err != nil {
			return 0, err
		}
		defer release()
	}
	return c.write(ctx, t, request.Data, func() {
		if request.Private {
			t.update(func(*Status) { t.typing.private = true })
		}
		if request.Pause {
			t.startHold(c)
			t.skipUnread()
		}
	})
}

// write sends a whole message with the port's pacing. ready runs when the line is ours.
func (c *Client) write(ctx context.Context, t Target, data []byte, ready func()) (int, error) {
	return c.writeAs(ctx, t, journal.Sent, data, ready)
}

func (c *Client) writeAs(ctx context.Context, t Target, kind journal.Kind, data []byte, ready func()) (int, error) {
	if err := c.acquireBetweenLines(ctx, t, t.link.acquireWriting); err != nil {
		return 0, err
	}
	defer t.link.writing.release()
	if ready != nil {
		ready()
	}
	c.record(ctx, t, kind, data)
	n, err := t.writePaced(ctx, data)
	c.countSent(n)
	if err != nil {
		t.Note("Only %d of %d bytes were sent: %v", n, len(data), err)
		return n, fmt.Errorf("%w (%d of %d bytes were sent, and none will be repeated)", err, n, len(data))
	}
	return n, nil
}

func (t Target) writePaced(ctx context.Context, data []byte) (sent int, err error) {
	profile := t.Status().Profile
	for sent < len(data) && err == nil {
		piece := data[sent:]
		if profile.CharDelayMs > 0 {
			piece = piece[:1]
		} else if profile.LineDelayMs > 0 {
			piece = piece[:lineLength(piece)]
		}
		var n int
		n, err = t.transmit(ctx, piece)
		if sent += n; err == nil {
			n, err = t.drain(ctx)
			sent -= n
		}
		if err == nil && (sent < len(data) || profile.CharDelayMs+profile.LineDelayMs > 0) {
			pause := notify.Millis(profile.CharDelayMs)
			if endsLine(data, sent) {
				pause += notify.Millis(profile.LineDelayMs)
			}
			if err = notify.Sleep(ctx, pause); sent == len(data) {
				return sent, nil // The last pause only protects the next message.
			}
		}
	}
	return max(sent, 0), err
}

func lineLength(data []byte) int {
	i := bytes.IndexAny(data, "\r\n")
	if i < 0 {
		return len(data)
	}
	if !endsLine(data, i+1) {
		return i + 2
	}
	return i + 1
}

// endsLine reports whether data[:n] ends with a whole line ending.
func endsLine(data []byte, n int) bool {
	return data[n-1] == '\n' || data[n-1] == '\r' && (n == len(data) || data[n] != '\n')
}

// transmit hands data to the driver. After a failure it takes back what the
// driver still holds, so nothing trickles out later, and counts only the rest.
func (t Target) transmit(ctx context.Context, data []byte) (sent int, err error) {
	s := t.Status()
	patience := s.WriteTimeout + s.Applied.WireTime(driverBuffer+writeChunk)
	for sent < len(data) && err == nil {
		chunkCtx, cancel := context.WithTimeoutCause(ctx, patience, errStalled)
		if err = t.link.interrupting.acquire(chunkCtx); err == nil {
			var n int
			n, err = t.link.device.Write(chunkCtx, data[sent:min(sent+writeChunk, len(data))])
			t.link.interrupting.release()
			sent += n
		}
		cancel()
	}
	t.sent.Add(int64(sent))
	if err != nil {
		return max(sent-t.takeBack(), 0), t.writeFault(ctx, err)
	}
	return sent, nil
}

// drain waits until the driver has sent everything, so that "sent" is true and a
// close right afterwards loses nothing. It returns the bytes taken back on failure.
func (t Target) drain(ctx context.Context) (int, error) {
	s := t.Status()
	deadline, previous := time.Time{}, 0
	for {
		unsent, err := t.link.device.Unsent()
		if closed := t.Check(); closed != nil && (previous > 0 || err != nil) { // Closing drops what is unsent.
			return previous, closed
		}
		if unsent == 0 && !errors.Is(err, port.ErrGone) { // Some drivers cannot tell.
			return 0, t.report(nil)
		}
		if unsent != previous {
			deadline, previous = time.Now().Add(s.WriteTimeout+s.Applied.WireTime(unsent)), unsent
		}
		if err == nil && time.Now().After(deadline) {
			err = errStalled
		}
		if err == nil {
			err = notify.Sleep(ctx, min(max(s.Applied.WireTime(unsent), time.Millisecond/2), 20*time.Millisecond))
		}
		if err != nil {
			if dropped := t.takeBack(); t.Check() == nil {
				previous = dropped
			}
			return previous, t.writeFault(ctx, err)
		}
	}
}

func (t Target) takeBack() int {
	unsent, _ := t.link.device.Unsent()
	if t.link.device.DiscardUnsent() != nil {
		return 0
	}
	t.sent.Add(-int64(unsent))
	return unsent
}

// writeFault blames the device only if the caller did not give up first.
func (t Target) writeFault(ctx context.Context, err error) error {
	if closed := t.Check(); closed != nil {
		return closed
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return t.report(err)
}

func (c *Client) countSent(n int) {
	if c.ai {
		c.hub.aiSent.Add(int64(n))
	}
}
