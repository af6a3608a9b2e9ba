package modbus

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/uart"
	"slices"
	"time"
)

const (
	// shortestGap is the pause between frames that the standard fixes above 19200 baud.
	shortestGap = 1750 * time.Microsecond
	// longestCheck bounds the wait for a read that only serves to clear a doubt.
	longestCheck = 5 * time.Second
	// twinWait is how long after a slave's first reply a second device with its id is listened for.
	twinWait = 200 * time.Millisecond
	// copyWait is the least time for which a reply that may be a copy waits for the real one.
	copyWait = 20 * time.Millisecond
	// jitter is how much the time of a reply varies for reasons other than the slave.
	jitter = 2 * time.Millisecond
	// busyFor bounds the wait for a quiet line before a request.
	busyFor = time.Second
	// turnaround is the pause after a broadcast, in which the slaves carry it out.
	turnaround = 100 * time.Millisecond
)

// Line is a serial line that the master has to itself.
type Line interface {
	Send(ctx context.Context, data []byte) error
	// Receive returns no bytes and no error at the deadline.
	Receive(ctx context.Context, deadline time.Time) ([]byte, error)
	LastByte() time.Time
	Settings() uart.Settings
	RecordSent(frame []byte, meaning string)
	RecordReceived(frame []byte, meaning string)
}

// Options are the bus's settings.
type Options struct {
	Framing Framing
	// Timeout runs from the end of the request to the first byte of the reply. A slow slave gets more.
	Timeout   time.Duration
	LocalEcho bool
	// Probing only asks whether the slave is there. It does not wait for a late reply, and the values mean nothing.
	Probing bool
	// FeedsWrite marks a read whose values will be written back. It is repeated on the least doubt.
	FeedsWrite bool
	// AnySlave allows the ids that the standard reserves, up to 255.
	AnySlave bool
	// Gap is the least silence before the request, for a slave that needs more than the standard's.
	Gap time.Duration
}

// Reply is a slave's answer.
type Reply struct {
	Values []uint16
	// Frame is nil after a broadcast.
	Frame   []byte
	Message Message
	// At is when it arrived, and Took the time since the request was sent.
	At   time.Time
	Took time.Duration
	// Patience is the time-out that the slave gets from now on. It is set with an error too.
	Patience time.Duration
}

// transaction is one call of Do. It may take several exchanges, of which only one writes.
type transaction struct {
	Options
	bus  *Bus
	line Line
}

// Do runs one transaction. A reply counts only if it can belong to no other request. To make sure of that a read may
// be repeated, and other reads made; a write is sent once.
//
// Once a request has gone out, the wait for its reply is not cut short by ctx.
// With an Exception, the reply is the one that carried it.
func (b *Bus) Do(ctx context.Context, line Line, o Options, r Request) (reply Reply, err error) {
	if s := line.Settings(); o.Framing == RTU && (s.DataBits != 8 || s.FlowControl == uart.Software) {
		return Reply{}, coded.Errorf("rtu_frames_need", "RTU frames need 8 data bits and no XON/XOFF, and the port has %s; "+
			"change that, or set modbus_framing to ASCII", s)
	}
	if err := r.CheckFor(o); err != nil {
		return Reply{}, err
	}
	if r.Mask != nil {
		return Reply{}, errors.New("a write of some bits must first be merged with the others")
	}
	t := &transaction{Options: o, bus: b, line: line}
	switch {
	case r.Broadcast:
		return t.broadcast(ctx, r)
	case r.Writes():
		reply, err = t.write(ctx, r)
	default:
		reply, err = t.read(ctx, r)
	}
	reply.Patience = b.Patience(r.Slave, o)
	if err == nil {
		reply.Values, err = r.Result(reply.Message)
	}
	return reply, err
}

func (t *transaction) broadcast(ctx context.Context, r Request) (Reply, error) {
	if err := t.awaitQuiet(ctx, t.quiet()); err != nil {
		return Reply{}, err
	}
	ctx = context.WithoutCancel(ctx)
	frame := t.Framing.Encode(r.Message())
	t.line.RecordSent(frame, r.String())
	done := time.Now().Add(t.line.Settings().WireTime(len(frame)) + turnaround)
	if err := t.line.Send(ctx, frame); err != nil {
		return Reply{}, unconfirmed(err)
	}
	_ = notify.SleepUntil(ctx, done) // The context cannot end.
	return Reply{At: time.Now()}, unconfirmed(t.awaitQuiet(ctx, 0))
}

// read asks again after a reply that may be an earlier request's, once that doubt is cleared.
func (t *transaction) read(ctx context.Context, r Request) (Reply, error) {
	l, err := t.exchange(ctx, r, 0)
	if errors.Is(err, errCopy) {
		l, err = t.readAfterCopies(ctx, r)
	}
	if !errors.Is(err, errRival) {
		return l.result(err)
	}
	if t.Probing {
		return Reply{Message: r.Answer(make([]uint16, r.Count))}, nil
	}
	slowest := min(time.Since(l.rival.sentAt)*3/2, longestCheck)
	if err := t.clearDoubt(ctx, r, slowest); err != nil {
		return Reply{}, err
	}
	l, err = t.exchange(ctx, r, 0)
	return l.result(err)
}

// readAfterCopies asks again, once the copies that may be on their way have come.
func (t *transaction) readAfterCopies(ctx context.Context, r Request) (*listener, error) {
	if err := notify.Sleep(ctx, t.bus.slaves[r.Slave].copyLag*3/2); err != nil {
		return nil, err
	}
	return t.exchange(ctx, r, 0)
}

// write first lets a slow slave finish what it owes, since it may not hear the write meanwhile. So it does for a slave
// that may still acknowledge the same write.
func (t *transaction) write(ctx context.Context, r Request) (Reply, error) {
	if slave := &t.bus.slaves[r.Slave]; slave.pace > t.Timeout || slave.owed.has(r) {
		if err := t.clearDoubt(ctx, r, 0); err != nil {
			return Reply{}, coded.Errorf("nothing_written", "nothing was written: %w", err)
		}
	}
	l, err := t.exchange(ctx, r, 0)
	if l == nil {
		return Reply{}, err
	}
	if errors.Is(err, ErrNoResponse) && l.echoed && !l.needsEcho && r.mayBeOwnReply() {
		t.judgeLoneCopy(context.WithoutCancel(ctx), l)
	}
	if l.isAnswered() && !l.slave.disputed { // An acknowledgement that is late is as good as any.
		err = nil
	}
	return l.result(unconfirmed(err))
}

// judgeLoneCopy decides whether the one copy of a write that came back was its echo or its acknowledgement.
// The echo of a read is unlike its reply.
func (t *transaction) judgeLoneCopy(ctx context.Context, l *listener) {
	for tries := 0; tries < 2 && !t.bus.Echo.Known(); tries++ {
		_, _ = t.exchange(ctx, l.slave.checkRead(l.asked.Request, false), 0) // Only its echo matters.
	}
	if t.bus.Echo.Known() && !t.bus.Echo.Present() && !l.wasInDoubt {
		l.asked.answer = &Reply{Frame: l.sent, Message: l.asked.Message(), At: l.echoedAt}
		l.slave.owed.settle(l.asked.Message())
	}
}

// clearDoubt makes a read whose reply is unlike any that the slave owes. Since a slave answers in order, it owes
// nothing once that has come. slowest is the longest that the slave can have taken for a reply that has just come.
func (t *transaction) clearDoubt(ctx context.Context, near Request, slowest time.Duration) error {
	slave := &t.bus.slaves[near.Slave]
	slave.owed.expire(time.Now())
	if t.Framing == TCP || len(slave.owed) == 0 {
		return nil
	}
	began, wasSilent := time.Now(), true
	for _, otherTable := range []bool{false, true} {
		_, err := t.exchange(ctx, slave.checkRead(near, otherTable), slowest)
		if err != nil && !Unanswered(err) {
			return err
		}
		wasSilent = wasSilent && errors.Is(err, ErrNoResponse)
		isDead := slowest == 0 && slave.heardAt.Before(began)
		if len(slave.owed) == 0 || isDead {
			return nil
		}
	}
	// Some slaves ignore every read but those in their manual. This one has had its time, twice over.
	if slowest > 0 && wasSilent && slave.heardAt.Before(began) {
		slave.owed = slices.DeleteFunc(slave.owed, func(d *debt) bool { return d.sentAt.Before(began) })
	}
	return nil
}

func unconfirmed(err error) error {
	if err == nil {
		return nil
	}
	return coded.Errorf("write_unconfirmed", "%w; the write may have been carried out, and was not repeated", err)
}
