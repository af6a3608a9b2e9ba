package session

import (
	"cmp"
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"time"
)

// Lend frees the device for another program. Reconnect takes it back, with its settings and scrollback.
func (c *Client) Lend(ctx context.Context, p *Port) error {
	ctx, done, err := c.admit(ctx, p.Name(), access.Intent{Action: "release the port for another program"})
	if err != nil {
		return err
	}
	defer done()
	if err := p.lifecycle.Acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.Release()
	if p.Status().State == Lent {
		return nil
	}
	if err := cmp.Or(p.Target().Check(), c.mayInterrupt(p), c.mayRelease(p)); err != nil {
		return err
	}
	p.detach(p.ended("was lent to another program"))
	p.NoteCoded("lent", "Released %s for another program (%s)", p.Name(), c.Title())
	p.update(func(s *Status) { s.State, s.Fault = Lent, nil })
	c.publishRelease(p)
	return nil
}

// LendTo frees the device for a task. Nobody else can have the port until EndLoan. job must be the task's own context.
func (c *Client) LendTo(job context.Context, p *Port, task string) error {
	if _, err := access.Granted(job); err != nil {
		return err
	}
	if err := p.lifecycle.Acquire(job); err != nil {
		return err
	}
	defer p.lifecycle.Release()
	if err := p.mayLend(); err != nil {
		return err
	}
	p.update(func(s *Status) { s.Task = task })
	p.detach(p.ended("was lent to the task " + task))
	p.NoteCoded("lent_to_task", "Released %s for the task %s (%s)", p.Name(), task, c.Title())
	p.update(func(s *Status) { s.State, s.Fault = Lent, nil })
	c.publishRelease(p)
	return nil
}

// EndLoan follows the attempts to reopen the port, and is told why the last one failed, if it did.
// flashedAt is zero unless the task succeeded.
func (p *Port) EndLoan(flashedAt time.Time, notBack error) {
	p.update(func(s *Status) {
		s.Task = ""
		if !flashedAt.IsZero() {
			s.FlashedAt = flashedAt
		}
		if notBack != nil {
			s.State, s.Fault = Disconnected, notBack
		}
	})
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

func (s Status) busyWithTask() error {
	if s.Task == "" {
		return nil
	}
	return coded.Errorf("task_has_port", "the task %s has %s until it ends; only the engineer can stop it", s.Task, s.Name)
}
