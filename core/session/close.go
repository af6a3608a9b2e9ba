package session

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"slices"
)

// Close frees the device and stops tracking the port. If it was the active
// port, none is: the next command must not go to another board.
func (c *Client) Close(ctx context.Context, p *Port) error {
	ctx, done, err := c.admit(ctx, p.Name(), access.Intent{Action: "close the port"})
	if err != nil {
		return err
	}
	defer done()
	if err := c.mayClose(p); err != nil {
		return err
	}
	return c.close(ctx, p)
}

func (c *Client) close(ctx context.Context, p *Port) error {
	why := coded.Errorf("closed_by", "%w: %s was closed by %s", ErrNotConnected, p.Name(), c.Title())
	p.mu.Lock()
	abandon, status := p.abandonOpen, p.status
	p.mu.Unlock()
	if err := status.busyWithTask(); err != nil {
		return err
	}
	if abandon != nil {
		abandon(why)
	}
	if err := p.lifecycle.Acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.Release()
	if s := p.Status(); s.State == Closed || s.Task != "" {
		return s.busyWithTask()
	}
	p.detach(why)
	p.stopAutomation()
	if c.AtTheWindow() {
		p.guard.Clear()
	}
	p.NoteCoded("closed", "Closed %s (%s)", p.Name(), c.Title())
	p.update(func(s *Status) {
		s.State, s.Fault = Closed, nil
		s.OpenedBy, s.WriteTimeout = 0, 0
	})
	c.publishRelease(p)
	defer c.hub.retarget(nil, 0)
	return c.hub.submit(context.WithoutCancel(ctx), func(r *Roster) error {
		if r.Active == p {
			r.Active = nil
		}
		closed := slices.DeleteFunc(slices.Clone(r.Ports), func(other *Port) bool {
			isEngineers := other.Status().kept && c.Role() != access.Engineer
			// An empty one costs nothing.
			return other == p || isEngineers || !other.idle() || other.shares.Load() > 0 || other.Journal.IsEmpty()
		})
		if !c.hub.Attended && !p.Status().kept {
			r.remove(p)
		} else if len(closed) >= maxClosed {
			r.remove(closed[0])
		}
		return nil
	})
}

// idle reports whether the port is closed, and nobody is opening it.
func (p *Port) idle() bool { return p.Status().State == Closed && !p.lifecycle.Held() }

func (c *Client) publishRelease(p *Port) {
	c.hub.publish(Event{Kind: Released, Port: p, Name: p.Name(), ClientIP: c.IP, Offset: p.Journal.End()})
}

// Forget closes the port and drops its scrollback.
func (c *Client) Forget(ctx context.Context, p *Port) error {
	if err := c.Close(ctx, p); err != nil {
		return err
	}
	return c.hub.submit(ctx, func(r *Roster) error {
		if p.idle() {
			r.remove(p)
		}
		return nil
	})
}

func (r *Roster) remove(p *Port) {
	r.Ports = slices.DeleteFunc(r.Ports, func(other *Port) bool { return other == p })
	p.forget()
}

// WhileClosed runs work if the port is closed, and keeps it so meanwhile.
func (p *Port) WhileClosed(ctx context.Context, work func()) error {
	if err := p.lifecycle.Acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.Release()
	if p.Status().State == Closed {
		work()
	}
	return nil
}
