package xyzmodem

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"strings"
	"time"
)

const (
	soh = 0x01
	stx = 0x02
	eot = 0x04
	ack = 0x06
	nak = 0x15
	can = 0x18
	pad = 0x1A
)

// afterFlush lets rz drop its input, as it does just after each ACK, before the cancel arrives.
const afterFlush = 20 * time.Millisecond

// Cancel tells the other side again to stop.
func Cancel(ctx context.Context, stream Stream) error { return stream.Send(ctx, cancelSequence) }

// cancelSequence stops lrzsz, which ignores Ctrl-C. The backspaces tidy a shell's line if that gets it instead.
var cancelSequence = []byte(strings.Repeat("\x18", 10) + strings.Repeat("\b", 10))

// line is a stream with a read buffer, for the length of one transfer.
type line struct {
	Options
	ctx    context.Context
	stream Stream
	unread []byte
	tries  int
}

func (l *line) send(data ...byte) error { return l.stream.Send(l.ctx, data) }

// fill makes sure that there is something to read.
func (l *line) fill(deadline time.Time) (err error) {
	if len(l.unread) > 0 {
		return nil
	}
	if l.ctx.Err() != nil { // A stream that always has data would never notice.
		return context.Cause(l.ctx)
	}
	l.unread, err = l.stream.Receive(l.ctx, deadline)
	if err == nil && len(l.unread) == 0 {
		return errTimeout
	}
	return err
}

// next returns a byte. The deadline holds even if bytes keep coming.
func (l *line) next(deadline time.Time) (byte, error) {
	if len(l.unread) == 0 && time.Now().After(deadline) {
		return 0, errTimeout
	}
	if err := l.fill(deadline); err != nil {
		return 0, err
	}
	b := l.unread[0]
	l.unread = l.unread[1:]
	return b, nil
}

func (l *line) deadline() time.Time { return time.Now().Add(l.Timeout) }

// within is a short wait, never longer than a part of the time-out.
func (l *line) within(d time.Duration) time.Time { return time.Now().Add(min(d, l.Timeout/2)) }

// quiet reports whether nothing arrives for d. It consumes nothing.
func (l *line) quiet(d time.Duration) (bool, error) {
	err := l.fill(l.within(d))
	if errors.Is(err, errTimeout) {
		return true, nil
	}
	return false, err
}

func recoverable(err error) bool { return errors.Is(err, errTimeout) || errors.Is(err, errDamaged) }

// retry counts a recoverable failure, and returns the error that ends the transfer, if any.
func (l *line) retry(err error) error {
	if !recoverable(err) {
		return err
	}
	l.tries++
	if l.tries >= maxTries {
		return coded.Errorf("gave_up", "gave up after %d tries in a row: %w", maxTries, err)
	}
	return nil
}

// end hands back what was not used, and tells the other side if the transfer failed.
func (l *line) end(err error) error {
	l.stream.Unread(l.unread)
	if err != nil && !errors.Is(err, ErrPeerGone) && !errors.Is(err, ErrCancelled) && !errors.Is(err, ErrSkipped) &&
		!errors.Is(err, ErrNoFile) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(l.ctx), time.Second)
		defer cancel()
		_ = notify.Sleep(ctx, afterFlush)
		_ = l.stream.Send(ctx, cancelSequence) // If the line is dead there is nobody to tell.
	}
	return err
}
