package modbus

import (
	"cmp"
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/uart"
	"time"
)

// exchange sends a request once, and waits for at least so long. It gives no listener if nothing was sent.
func (t *transaction) exchange(ctx context.Context, r Request, atLeast time.Duration) (*listener, error) {
	slave := &t.bus.slaves[r.Slave]
	if err := cmp.Or(t.awaitTwin(ctx, slave, r), t.awaitQuiet(ctx, t.quiet())); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	l, err := t.send(ctx, r)
	if err != nil {
		return l, err
	}
	patience := max(slave.patience(t.Timeout), atLeast)
	err = l.await(ctx, l.asked.sentAt, patience, func() bool {
		return l.isAnswered() || l.copies != nil || l.rival != nil && !r.Writes()
	})
	if err == nil && l.copies != nil {
		err = t.judgeCopy(ctx, l)
	}
	if err != nil {
		return l, err
	}
	t.learnEcho(l)
	if l.isAnswered() {
		err = t.awaitSecondReply(ctx, l)
	} else {
		err = t.giveUp(ctx, l, patience)
	}
	l.dropNoise(len(l.unread), "noise")
	return l, err
}

func (t *transaction) send(ctx context.Context, r Request) (*listener, error) {
	l := &listener{transaction: t, asked: &debt{Request: r}, slave: &t.bus.slaves[r.Slave], began: time.Now()}
	message := r.Message()
	if t.Framing == TCP {
		t.bus.transaction++
		message.Transaction, l.asked.transaction = t.bus.transaction, t.bus.transaction
	} else {
		l.needsEcho = t.LocalEcho || t.bus.Echo.Present() && r.mayBeOwnReply()
	}
	l.sent = t.Framing.Encode(message)
	l.asked.sentAt = l.began.Add(t.line.Settings().WireTime(len(l.sent)))
	l.wasInDoubt = r.Writes() && l.slave.owed.has(r)
	l.slave.owed.add(l.asked)
	t.bus.stray = nil
	t.line.RecordSent(l.sent, r.String())
	if err := t.line.Send(ctx, l.sent); err != nil {
		return l, err
	}
	if t.Framing == TCP { // The write may have had to connect first.
		l.asked.sentAt = time.Now().Add(l.asked.sentAt.Sub(l.began))
	}
	return l, nil
}

// learnEcho draws only on what cannot be a damaged echo: a clean one, silence, or a reply with nothing before it.
func (t *transaction) learnEcho(l *listener) {
	switch {
	case t.Framing == TCP:
	case l.echoed && (l.isAnswered() || !l.asked.mayBeOwnReply()):
		t.bus.Echo.Seen()
	case !l.echoed && !l.sawNoise && len(l.unread) == 0:
		t.bus.Echo.Missed()
	}
}

// judgeCopy waits the slave's usual time for a reply that can be no copy. If none comes, the one that may be counts,
// since many registers hold the same value. But with any further sign of a copy, a read fails with errCopy.
func (t *transaction) judgeCopy(ctx context.Context, l *listener) error {
	wait := l.slave.patience(t.Timeout)
	if l.slave.doubles == 0 {
		wait = min(2*l.slave.pace+copyWait, wait)
	}
	if err := l.await(ctx, l.asked.sentAt, wait, l.isAnswered); err != nil || l.isAnswered() {
		return err
	}
	last := l.copies[len(l.copies)-1]
	onWire := t.line.Settings().WireTime(len(last.Frame))
	isTooSoon := last.At.Sub(l.asked.sentAt)-onWire < l.slave.quickest*3/4-jitter
	l.noteCopies(l.copies[:len(l.copies)-1])
	if l.asked.Writes() || t.Probing || l.slave.doubles == 0 && !isTooSoon && !t.FeedsWrite {
		t.bus.hear(last, onWire)
		return nil
	}
	l.slave.owed.settle(last.Message)
	l.slave.remember(l.asked.Request, last.Message) // If it comes again, it is no copy.
	return badResponse(l.asked.Slave, errCopy)
}

// awaitTwin comes before a slave's second request. A second device with its id may still answer the first.
func (t *transaction) awaitTwin(ctx context.Context, slave *record, next Request) error {
	if t.Framing == TCP || slave.replies != 1 || slave.last.Function != next.Function || next.SameAs(slave.last.Request) {
		return nil
	}
	return notify.SleepUntil(ctx, slave.last.sentAt.Add(min(t.Timeout, twinWait)))
}

// awaitSecondReply keeps the line for a slave that has answered twice before.
func (t *transaction) awaitSecondReply(ctx context.Context, l *listener) error {
	if l.slave.doubles == 0 || t.Framing == TCP {
		return nil
	}
	wait := max(min(t.Timeout, twinWait), l.slave.copyLag*3/2)
	if err := l.await(ctx, l.asked.answer.At, wait, func() bool { return l.asked.wasRepeated }); err != nil {
		return err
	}
	if l.slave.disputed {
		return badResponse(l.asked.Slave, coded.Errorf("two_different_replies",
			"two different replies came; two devices may have this id"))
	}
	return nil
}

// giveUp keeps the line for one more time-out, so that a late reply does not collide with the next request.
func (t *transaction) giveUp(ctx context.Context, l *listener, waited time.Duration) error {
	failure := l.failure(waited)
	if l.rival != nil {
		return failure
	}
	l.slave.wasSilent()
	isLoneCopy := l.echoed && !l.needsEcho && l.asked.mayBeOwnReply()
	if t.Probing || t.Framing == TCP || isLoneCopy {
		return failure
	}
	if err := l.await(ctx, time.Now(), t.Timeout, l.isAnswered); err != nil {
		return failure // The next request meets the line's fault.
	}
	if l.isAnswered() {
		return coded.Errorf("slow_answered_after",
			"%w: it is slow, and answered after %d ms; it gets %d ms from now on", failure,
			l.asked.answer.At.Sub(l.asked.sentAt).Milliseconds(), l.slave.patience(t.Timeout).Milliseconds())
	}
	return failure
}

// result is the reply, unless there is an error.
func (l *listener) result(err error) (Reply, error) {
	if err != nil {
		return Reply{}, err
	}
	reply := *l.asked.answer
	reply.Took = max(reply.At.Sub(l.began), 0)
	return reply, nil
}

// Silence is the pause that must come before a frame.
func (f Framing) Silence(s uart.Settings) time.Duration {
	if f == TCP {
		return 0
	}
	return max(s.WireTime(7)/2, shortestGap)
}

func (t *transaction) quiet() time.Duration { return max(t.Framing.Silence(t.line.Settings()), t.Gap) }

var errBusy = coded.Errorf("nothing_sent_line",
	"nothing was sent: the line never falls quiet; is another master, or a console, on it?")

// awaitQuiet waits until nothing has arrived for gap, and accounts for what does arrive.
func (t *transaction) awaitQuiet(ctx context.Context, gap time.Duration) error {
	limit := busyFor + gap + t.line.Settings().WireTime(longestFrame)
	for giveUp := time.Now().Add(limit); time.Now().Before(giveUp); {
		last := t.line.LastByte()
		if err := notify.SleepUntil(ctx, last.Add(gap)); err != nil {
			return err
		}
		stray, err := t.line.Receive(ctx, time.Time{})
		if len(stray) > 0 {
			t.line.RecordReceived(stray, "not asked for")
			t.bus.Overhear(t.Options, stray, t.line.LastByte())
		} else if err != nil || t.line.LastByte().Equal(last) {
			return err
		}
	}
	return errBusy
}
