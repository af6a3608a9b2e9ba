// Package arbiter decides who may use one opening of a port.
//
// There are three things to have, and whoever needs several takes them in this order:
//   - The turn lasts for a whole command and its reply. The engineer needs none.
//   - The line lasts for one message, one change of settings, or one exclusive use by a protocol.
//   - The driver lasts for one write to it. An interruption such as Ctrl-C needs only this.
//
// Each is given first come, first served, and only to a context that the gate has granted.
package arbiter

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"slices"
	"sync"
	"time"
)

// MaxWaiting bounds each queue.
const MaxWaiting = 256

// BusyError refuses what cannot wait for a protocol. Done later, it could land in the middle of something else.
type BusyError struct{ Who, Purpose string }

func (e BusyError) Error() string { return e.Message().Error() }

// Message implements coded.Worded.
func (e BusyError) Message() *coded.Message {
	return coded.New("in_use", "not sent: the port is in use for %s (%s)", coded.Term(e.Purpose), coded.Term(e.Who))
}

// Arbiter is safe for concurrent use.
type Arbiter struct {
	turnsChanged *notify.Signal

	mu                 sync.Mutex
	turn, line, driver queue
	// exclusive is set while a protocol has the line, and divert then takes what arrives.
	exclusive *BusyError
	divert    Sink
	// reserved is set during long work that a change of settings would wreck.
	reserved   *BusyError
	reservedBy access.Role
	// leased is set while a peer or the simulator has the turn. That may be for hours, so nobody waits for it.
	leased   *BusyError
	hold     context.Context
	endHold  context.CancelFunc
	lastByte time.Time
}

// queue is served in order. Its first ticket is the holder's.
type queue []*ticket

type ticket struct {
	who *access.Principal
	// refusal, if set, says when the request must not go on waiting. It runs under the arbiter's mutex.
	refusal func() error
	decided chan error
}

// New returns an arbiter that raises turnsChanged whenever Queue would give another answer.
func New(turnsChanged *notify.Signal) *Arbiter { return &Arbiter{turnsChanged: turnsChanged} }

// TakeTurn waits for the turn. While the port is leased it fails with a BusyError.
func (a *Arbiter) TakeTurn(ctx context.Context) (release func(), err error) {
	return a.take(ctx, &a.turn, a.refuseTurn)
}

// TakeLine waits for the message being written. While a protocol has the line it fails with a BusyError.
func (a *Arbiter) TakeLine(ctx context.Context) (release func(), err error) {
	return a.take(ctx, &a.line, a.refuseMessage)
}

// AwaitLine waits for the line, whoever has it.
func (a *Arbiter) AwaitLine(ctx context.Context) (release func(), err error) {
	return a.take(ctx, &a.line, nil)
}

// TakeSettings waits for the line in order to change it. While the port is reserved it fails.
func (a *Arbiter) TakeSettings(ctx context.Context) (release func(), err error) {
	return a.take(ctx, &a.line, a.refuseChange)
}

// Interrupt takes the driver ahead of the rest of a message. A protocol is never interrupted.
func (a *Arbiter) Interrupt(ctx context.Context) (release func(), err error) {
	return a.take(ctx, &a.driver, a.refuseMessage)
}

// TakeDriver is for whoever has the line. It does not ask the gate again, so that a cancelled protocol can sign off.
func (a *Arbiter) TakeDriver(ctx context.Context) (release func(), err error) {
	return a.wait(ctx, &a.driver, &ticket{})
}

func (a *Arbiter) refuseTurn() error {
	if a.leased == nil {
		return nil
	}
	return *a.leased
}

func (a *Arbiter) refuseMessage() error {
	if a.exclusive == nil {
		return nil
	}
	return *a.exclusive
}

func (a *Arbiter) refuseChange() error {
	if a.reserved == nil {
		return nil
	}
	return coded.Errorf("reserved", "nothing was changed: the port is in use for %s (%s); wait for its end, or stop it",
		coded.Term(a.reserved.Purpose), coded.Term(a.reserved.Who))
}

// take asks the gate again after the wait, since access may have been taken away meanwhile.
func (a *Arbiter) take(ctx context.Context, q *queue, refusal func() error) (release func(), err error) {
	who, err := access.Granted(ctx)
	if err != nil {
		return nil, err
	}
	release, err = a.wait(ctx, q, &ticket{who: who, refusal: refusal})
	if err != nil {
		return nil, err
	}
	if _, err := access.Granted(ctx); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (a *Arbiter) wait(ctx context.Context, q *queue, mine *ticket) (release func(), err error) {
	mine.decided = make(chan error, 1)
	if err := a.join(q, mine); err != nil {
		return nil, err
	}
	release = func() { a.leave(q, mine) }
	select {
	case err = <-mine.decided:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (a *Arbiter) join(q *queue, mine *ticket) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if mine.refusal != nil {
		if err := mine.refusal(); err != nil {
			return err
		}
	}
	if len(*q) > MaxWaiting {
		return coded.Errorf("requests_already_waiting", "%d requests are already waiting for this port", MaxWaiting)
	}
	*q = append(*q, mine)
	if len(*q) == 1 {
		mine.decided <- nil
	}
	a.announce(q)
	return nil
}

func (a *Arbiter) leave(q *queue, mine *ticket) {
	a.mu.Lock()
	defer a.mu.Unlock()
	place := slices.Index(*q, mine)
	if place < 0 {
		return // It was refused while it waited.
	}
	*q = slices.Delete(*q, place, place+1)
	if place == 0 && len(*q) > 0 {
		(*q)[0].decided <- nil
	}
	a.announce(q)
}

func (a *Arbiter) announce(q *queue) {
	if q == &a.turn {
		a.turnsChanged.Raise()
	}
}

// turnAway refuses the waiting requests that must not wait for what has just begun. It needs the mutex.
func (a *Arbiter) turnAway() {
	for _, q := range []*queue{&a.turn, &a.line, &a.driver} {
		for place := len(*q) - 1; place > 0; place-- {
			waiter := (*q)[place]
			if waiter.refusal == nil {
				continue
			}
			if err := waiter.refusal(); err != nil {
				waiter.decided <- err
				*q = slices.Delete(*q, place, place+1)
			}
		}
	}
}

// Queue names who has the turn, and then who waits for it.
func (a *Arbiter) Queue() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	names := make([]string, len(a.turn))
	for i, t := range a.turn {
		names[i] = t.who.Name()
	}
	return names
}
