package task

import (
	"cmp"
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"time"
)

const (
	// After a task the port is tried this often, for this long. A USB board may have to enumerate again.
	returnRetry    = 10 * time.Millisecond
	returnPatience = 10 * time.Second
	// returnLinger is how long after a task a USB board that drops off is followed.
	returnLinger = 2 * time.Second
)

// lend starts the job that frees the device, lets the work use it and takes the device back.
// It returns once the port is lent.
func (s *Service) lend(
	ctx context.Context, c *session.Client, p *session.Port, run *Run, detail string, work func(context.Context) error,
) error {
	name := run.Task.Name
	mandate, err := c.Mandate(ctx, p.Name(), access.Intent{Action: "run the task", Subject: name, Detail: detail})
	if err != nil {
		return err
	}
	lent := make(chan error, 1)
	plan := access.Plan{Name: name, Place: p, Uninterruptible: true}
	run.Job, err = s.Hub.StartJobUnder(mandate, plan, func(ctx context.Context, _ *session.Client) error {
		refusal := c.LendTo(ctx, p, name)
		lent <- refusal
		if refusal != nil {
			return refusal
		}
		succeeded := run.perform(ctx, work)
		run.outcome.Offset, run.outcome.Return = s.takeBack(context.WithoutCancel(ctx), p, run.Task, succeeded)
		return cmp.Or(run.outcome.Failure, run.outcome.Return)
	})
	if err != nil {
		return err
	}
	return <-lent
}

// takeBack returns the journal offset at which the new boot log starts.
func (s *Service) takeBack(ctx context.Context, p *session.Port, t Task, succeeded bool) (offset int64, err error) {
	ctx, cancel := notify.Either(ctx, s.Hub.Context())
	defer cancel()
	var flashedAt time.Time
	if succeeded {
		flashedAt = time.Now()
	}
	p.SkipUnread() // What the old firmware said must not answer a wait for the new one.
	offset = p.Journal.End()
	err = reopenWhenBack(ctx, p, t.Name, func(s session.Status) bool { return s.State == session.Lent })
	p.EndLoan(flashedAt, err)
	if err != nil {
		p.Note("%s did not come back after the task: %v", p.Name(), err)
		return offset, err
	}
	target := p.Target()
	noteReturn(target)
	if !succeeded || t.Reset == "" || target.Check() != nil {
		return offset, nil
	}
	if err := s.Hub.Delegate(t.Name).Reset(ctx, target, uart.Wirings[t.Reset]); err != nil {
		p.Note("The board was not reset: %v", err)
		return offset, coded.Errorf("port_back_but", "the port is back, but the board was not reset: %w", err)
	}
	return offset, nil
}

// reopenWhenBack reopens a port as soon as its device is there. It stops trying once isWaiting says no.
func reopenWhenBack(ctx context.Context, p *session.Port, task string, isWaiting func(session.Status) bool) error {
	for deadline := time.Now().Add(returnPatience); ; {
		err := p.ReopenIf(ctx, task, isWaiting)
		if err == nil || time.Now().After(deadline) || notify.Sleep(ctx, returnRetry) != nil {
			return err
		}
	}
}

func noteReturn(target session.Target) {
	if target.Status().Identity() == "" {
		return
	}
	defer target.Announce()
	kept := session.Attached[shelf](target.Port)
	kept.mu.Lock()
	defer kept.mu.Unlock()
	kept.returnedAt = time.Now()
}

// Attach implements session.Feature. It brings back a USB board that was still its bootloader when the task ended,
// and then left the bus, and a port that was lent by hand.
func (*Service) Attach(ctx context.Context, p *session.Port) {
	kept := session.Attached[shelf](p)
	isLost := func(s session.Status) bool { return s.State == session.Disconnected && s.Task == "" }
	for ctx.Err() == nil {
		changed := p.Changed()
		kept.mu.Lock()
		isSoonAfter := time.Since(kept.returnedAt) < returnLinger
		kept.mu.Unlock()
		if isSoonAfter && isLost(p.Status()) {
			_ = reopenWhenBack(ctx, p, "after the task", isLost) // The status keeps the error for the user.
		}
		if s := p.Status(); s.State == session.Lent && s.Task == "" {
			awaitReturn(ctx, p)
			continue
		}
		_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
	}
}
