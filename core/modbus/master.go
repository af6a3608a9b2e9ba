package modbus

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"slices"
	"time"
)

const (
	// shortestGap is the pause between frames that the standard fixes above 19200 baud.
	shortestGap = 1750 * time.Microsecond
	// lateFor is how long after a time-out its reply is still reckoned with.
	lateFor = 3 * time.Second
	// busyFor bounds the wait for a quiet line before a request.
	busyFor = time.Second
)

// Line is a serial line that the master has to itself.
type Line interface {
	Send(ctx context.Context, data []byte) error
	// Receive returns no bytes and no error at the deadline.
	Receive(ctx context.Context, deadline time.Time) ([]byte, error)
	LastByte() time.Time
	Settings() port.Settings
	RecordSent(frame []byte, meaning string)
	RecordReceived(frame []byte, meaning string)
	Note(text string)
}

// Options are the bus's settings.
type Options struct {
	Framing Framing
	// Timeout runs from the end of the request to the first byte of the reply.
	Timeout   time.Duration
	LocalEcho bool
	// Probing leaves out the wait for a late reply. It is safe only when the next request is for another slave.
	Probing bool
}

// Reply is a slave's answer.
type Reply struct {
	Values []uint16
	Frame  []byte
}

// Bus is what the master remembers of one line. The zero value is ready. It is
// used only by whoever has the line.
type Bus struct {
	// echoes is set while the adapter is seen to echo reads, and then guards writes too.
	echoes bool
	// unanswered holds, for each slave, when the requests that timed out were sent.
	unanswered [256][]time.Time
}

// Do runs one transaction. Once the request has gone out, the wait for its reply
// is not cut short by ctx: the next request would otherwise receive that reply.
func (b *Bus) Do(ctx context.Context, line Line, o Options, r Request) (reply Reply, err error) {
	if s := line.Settings(); o.Framing == RTU && (s.DataBits != 8 || s.FlowControl == port.Software) {
		return reply, fmt.Errorf("RTU frames need 8 data bits and no XON/XOFF, and the port has %s; change that, or set modbus_framing to ASCII", s)
	}
	data, err := r.run(o.Framing, func(request []byte) ([]byte, error) {
		reply.Frame, err = b.exchange(ctx, line, o, r, request)
		return reply.Frame, err
	})
	if reply.Values = r.Values; err == nil && !r.Function.Writes() {
		reply.Values = Unpack(r.Function.Table(), data, r.Count)
	}
	if err != nil {
		return Reply{}, err
	}
	return reply, nil
}

func (b *Bus) exchange(ctx context.Context, line Line, o Options, r Request, request []byte) ([]byte, error) {
	settings := line.Settings()
	if err := awaitQuiet(ctx, line, max(settings.WireTime(7)/2, shortestGap), busyFor); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	line.RecordSent(request, r.String())
	sentAt := time.Now().Add(settings.WireTime(len(request)))
	if err := line.Send(ctx, request); err != nil {
		return nil, unconfirmed(r, err)
	}
	l := &listener{
		Request: r, framing: o.Framing, sent: request, record: line.RecordReceived,
		needsEcho: o.LocalEcho || b.echoes && r.Function.Writes(),
	}
	frame, message, err := l.await(ctx, line, sentAt.Add(o.Timeout))
	if owed := b.stillOwed(r.Slave, o); frame != nil && len(owed) > 0 {
		// This may answer an earlier request. If so, the slave is that slow, and ours comes last.
		patience := time.Since(owed[0]) + o.Timeout
		for range owed {
			later, laterMessage, _ := l.await(ctx, line, time.Now().Add(patience))
			if later == nil {
				break
			}
			frame, message = later, laterMessage
		}
		b.unanswered[r.Slave] = nil
	}
	if !r.Function.Writes() && (frame != nil || l.echoed) {
		b.echoes = l.echoed
	}
	if err == nil && frame == nil {
		err = l.failure(o.Timeout.Milliseconds())
		b.afterFailure(ctx, line, o, r, sentAt, err)
	}
	if err != nil {
		return nil, unconfirmed(r, err)
	}
	l.consume(len(l.unread), "noise")
	if message.Function&exceptionFlag != 0 {
		return nil, Exception{r.Slave, message.Data[0]}
	}
	return frame, nil
}

func (b *Bus) stillOwed(slave int, o Options) []time.Time {
	b.unanswered[slave] = slices.DeleteFunc(b.unanswered[slave], func(sent time.Time) bool { return time.Since(sent) > o.Timeout+lateFor })
	return b.unanswered[slave]
}

// afterFailure keeps the line for one more time-out, so that a late reply goes to nobody.
func (b *Bus) afterFailure(ctx context.Context, line Line, o Options, r Request, sentAt time.Time, failure error) {
	if o.Probing {
		return
	}
	line.Note(failure.Error())
	b.unanswered[r.Slave] = append(b.stillOwed(r.Slave, o), sentAt)
	if late, _ := line.Receive(ctx, time.Now().Add(o.Timeout)); len(late) > 0 {
		line.RecordReceived(late, "too late")
		const burstGap = 50 * time.Millisecond
		settings := line.Settings()
		_ = awaitQuiet(ctx, line, burstGap+settings.WireTime(4), busyFor+settings.WireTime(513)) // The next request checks again.
	}
}

func unconfirmed(r Request, err error) error {
	if r.Function.Writes() {
		return fmt.Errorf("%w; the write may have been carried out, and was not repeated", err)
	}
	return err
}

// await returns no frame and no error if the reply does not come in time.
func (l *listener) await(ctx context.Context, line Line, firstByteBy time.Time) ([]byte, Message, error) {
	wholeBy := firstByteBy.Add(line.Settings().WireTime(l.frameLength()) * 3 / 2)
	for final := false; ; {
		if frame, message, ok := l.next(final); ok || final {
			return frame, message, nil
		}
		deadline := firstByteBy
		if l.heard {
			deadline = wholeBy
		}
		data, err := line.Receive(ctx, deadline)
		if err != nil {
			return nil, Message{}, err
		}
		l.unread, final = append(l.unread, data...), len(data) == 0 || time.Now().After(wholeBy)
	}
}

var errBusy = errors.New("nothing was sent: the line never falls quiet; is another master, or a console, on it?")

// awaitQuiet waits until nothing has arrived for gap, and records what does arrive.
func awaitQuiet(ctx context.Context, line Line, gap, limit time.Duration) error {
	for giveUp := time.Now().Add(limit + gap); time.Now().Before(giveUp); {
		last := line.LastByte()
		if err := notify.SleepUntil(ctx, last.Add(gap)); err != nil {
			return err
		}
		stray, err := line.Receive(ctx, time.Time{})
		if len(stray) > 0 {
			line.RecordReceived(stray, "not asked for")
		} else if err != nil || line.LastByte().Equal(last) {
			return err
		}
	}
	return errBusy
}
