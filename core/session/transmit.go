package session

import (
	"bytes"
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"time"
)

// The methods in this file are for whoever has the line.

const (
	writeChunk = 4096
	// driverBuffer is how much a driver may hold before it takes more.
	driverBuffer = 4096
)

var errStalled = coded.Errorf("stalled",
	"the line is stalled; check flow control (the device holds CTS low or sent XOFF)")

// writePaced sends data with the port's pauses, and returns when it has left the driver.
func (t Target) writePaced(ctx context.Context, data cleared) (sent int, err error) {
	settings := t.Status().Settings
	for sent < len(data) {
		piece := data[sent:]
		if settings.CharDelayMs > 0 {
			piece = piece[:1]
		} else if settings.LineDelayMs > 0 {
			piece = piece[:lineLength(piece)]
		}
		n, err := t.transmit(ctx, piece)
		sent += n
		if err != nil {
			return sent, err
		}
		if takenBack, err := t.drain(ctx); err != nil {
			return max(sent-takenBack, 0), err
		}
		pause := notify.Millis(settings.CharDelayMs)
		if endsLine(data, sent) {
			pause += notify.Millis(settings.LineDelayMs)
		}
		// The last pause only protects the next message.
		if err := notify.Sleep(ctx, pause); err != nil && sent < len(data) {
			return sent, err
		}
	}
	return sent, nil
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

// transmit hands data to the driver, a chunk at a time so that an interruption can get in between.
func (t Target) transmit(ctx context.Context, data cleared) (sent int, err error) {
	for sent < len(data) {
		release, err := t.opening.arbiter.TakeDriver(ctx)
		if err != nil {
			return t.giveUp(ctx, sent, err)
		}
		n, err := t.writeToDriver(ctx, data[sent:min(sent+writeChunk, len(data))])
		release()
		sent += n
		if err != nil {
			return t.giveUp(ctx, sent, err)
		}
	}
	return sent, nil
}

// writeToDriver is for whoever has the driver.
func (t Target) writeToDriver(ctx context.Context, chunk cleared) (int, error) {
	s := t.Status()
	if err := s.CheckCanTransmit(); err != nil { // It may have been set during a long write.
		return 0, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.WriteTimeout+s.Applied.WireTime(driverBuffer+writeChunk), errStalled)
	defer cancel()
	n, err := t.opening.device.Write(ctx, chunk)
	t.sent.Add(int64(n))
	return n, err
}

// giveUp takes back what the driver still holds, so that nothing trickles out later, and counts only the rest.
func (t Target) giveUp(ctx context.Context, handedOver int, err error) (sent int, _ error) {
	return max(handedOver-t.discardUnsent(), 0), t.writeFault(ctx, err)
}

// drain waits until the driver has sent everything, so that "sent" is true and a
// close right afterwards loses nothing. It returns the bytes taken back on failure.
func (t Target) drain(ctx context.Context) (int, error) {
	s := t.Status()
	deadline, previous := time.Time{}, 0
	for {
		unsent, err := t.opening.device.Unsent()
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
			if dropped := t.discardUnsent(); t.Check() == nil {
				previous = dropped
			}
			return previous, t.writeFault(ctx, err)
		}
	}
}

func (t Target) discardUnsent() int {
	unsent, _ := t.opening.device.Unsent()
	if t.opening.device.DiscardUnsent() != nil {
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
