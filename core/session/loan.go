package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/uart"
	"time"
)

const (
	// After a task the port is tried this often, for this long. A USB board may have to enumerate again.
	returnRetry    = 10 * time.Millisecond
	returnPatience = 10 * time.Second
	// returnLinger is how long after a task a USB board that drops off is followed.
	returnLinger = 2 * time.Second
)

// Loan is a task that needs the device to itself.
type Loan struct {
	Name string
	// Detail shows the engineer exactly what will run.
	Detail string
	// Run is the task. It reports whether it succeeded.
	Run func(context.Context) (succeeded bool)
	// Reset, if set, follows a task that succeeded.
	Reset uart.Wiring
	// Returned is told the journal offset at which the new boot log starts, and why the port is not back if it is not.
	Returned func(offset int64, err error)
}

func (s Status) busyWithTask() error {
	if s.Task == "" {
		return nil
	}
	return fmt.Errorf("the task %s has %s until it ends; only the engineer can stop it", s.Task, s.Name)
}

// LendTo frees the device, runs a task as a job, and takes the device back. Nobody can have the port meanwhile.
// Pause does not end the job.
func (c *Client) LendTo(ctx context.Context, p *Port, loan Loan) (*access.Job, error) {
	ctx, done, err := c.admit(ctx, p.Name(), access.Intent{Action: "run the task " + loan.Name, Detail: loan.Detail})
	if err != nil {
		return nil, err
	}
	defer done()
	if err := p.lifecycle.acquire(ctx); err != nil {
		return nil, err
	}
	defer p.lifecycle.release()
	if err := p.mayLend(); err != nil {
		return nil, err
	}
	released := make(chan struct{})
	defer close(released)
	job, err := access.MandateOf(ctx).StartFirm(p.tracked, loan.Name, p, func(ctx context.Context) {
		<-released
		succeeded := loan.Run(ctx)
		c.hub.clientFor(c.hub.engineer.Delegate(loan.Name)).endLoan(p, loan, succeeded)
	})
	if err != nil {
		return nil, err
	}
	p.update(func(s *Status) { s.Task = loan.Name })
	p.detach("was lent to the task " + loan.Name)
	p.Note("Released %s for the task %s (%s)", p.Name(), loan.Name, c.Title())
	p.update(func(s *Status) { s.State, s.LastError = Lent, "" })
	c.publishRelease(p)
	return job, nil
}

// mayLend allows a port that has gone, since many boards leave the bus when they enter their bootloader.
func (p *Port) mayLend() error {
	s, t := p.Status(), p.Target()
	if s.State == Closed {
		return t.Check()
	}
	if err := cmp.Or(s.busyWithTask(), s.CheckCanTransmit()); err != nil || t.opening == nil {
		return err
	}
	return t.opening.arbiter.CheckChange()
}

func (c *Client) endLoan(p *Port, loan Loan, succeeded bool) {
	ctx, ended := p.tracked, time.Now()
	p.skipUnread() // What the old firmware said must not answer a wait for the new one.
	offset := p.Journal.End()
	err := c.reopenWhenBack(ctx, p, func(s Status) bool { return s.State == Lent })
	p.update(func(s *Status) {
		s.Task = ""
		if succeeded {
			s.FlashedAt = ended
		}
		if err != nil {
			s.State, s.LastError = Disconnected, err.Error()
		}
	})
	if err != nil {
		p.Note("%s did not come back after the task: %v", p.Name(), err)
	}
	t := p.Target()
	if t.Check() == nil && succeeded && loan.Reset != nil {
		if fault := c.pulse(ctx, t, loan.Reset); fault != nil {
			p.Note("The board was not reset: %v", fault)
			err = fmt.Errorf("the port is back, but the board was not reset: %w", fault)
		}
	}
	loan.Returned(offset, err)
	if t.opening != nil && p.Status().Identity() != "" {
		c.hub.workers.Go(func() { c.followEnumeration(ctx, t) })
	}
}

// reopenWhenBack reopens a port as soon as its device is there. It stops trying once isWaiting says no.
func (c *Client) reopenWhenBack(ctx context.Context, p *Port, isWaiting func(Status) bool) error {
	for deadline := time.Now().Add(returnPatience); ; {
		if err := p.lifecycle.acquire(ctx); err != nil {
			return err
		}
		var err error
		if isWaiting(p.Status()) {
			err = c.reopen(ctx, p, false)
		}
		p.lifecycle.release()
		if err == nil || time.Now().After(deadline) || notify.Sleep(ctx, returnRetry) != nil {
			return err
		}
	}
}

// followEnumeration brings back a board that was still its bootloader when the task ended, and then left the bus.
func (c *Client) followEnumeration(ctx context.Context, t Target) {
	select {
	case <-t.opening.released:
		if _, wasLost := errors.AsType[lostError](context.Cause(t.opening.ctx)); wasLost {
			isLost := func(s Status) bool { return s.State == Disconnected && s.Task == "" }
			_ = c.reopenWhenBack(ctx, t.Port, isLost) // The status keeps the error for the user.
		}
	case <-time.After(returnLinger):
	case <-ctx.Done():
	}
}
