package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"slices"
	"time"
)

const defaultWriteTimeout = time.Second

// OpenRequest asks for a port.
type OpenRequest struct {
	Name string
	// Line holds the settings asked for. Zero fields come from the stored config.
	Line port.Settings
	// Replace closes the port that was active, once the new one is open. If that fails, none is active.
	Replace      bool
	WriteTimeout time.Duration
}

func (r OpenRequest) intent(h *Hub) Intent {
	intent := Intent{Action: "open the port", Detail: "At " + Overlay(h.Config.Values().Line, r.Line).String()}
	if active := h.Roster().Active; r.Replace && active != nil {
		intent.Detail += ", in place of " + active.Status().Name
	}
	return intent
}

// Overlay fills the zero fields of line from base.
func Overlay(base, line port.Settings) port.Settings {
	return port.Settings{
		BaudRate: cmp.Or(line.BaudRate, base.BaudRate), DataBits: cmp.Or(line.DataBits, base.DataBits),
		StopBits: cmp.Or(line.StopBits, base.StopBits), Parity: cmp.Or(line.Parity, base.Parity),
		FlowControl: cmp.Or(line.FlowControl, base.FlowControl),
	}
}

// Open opens a port, or only selects it if it is open with these settings: a
// reopen resets many boards. An AI's port becomes the active one; the
// engineer's does if there is none.
func (c *Client) Open(ctx context.Context, request OpenRequest) (*Port, error) {
	h := c.hub
	if err := Overlay(port.Default, request.Line).Check(); err != nil {
		return nil, BadArgument(err)
	}
	ctx, cancel, err := c.admit(ctx, request.Name, request.intent(h))
	if err != nil {
		return nil, err
	}
	defer cancel()
	p, err := h.claim(ctx, request.Name)
	if err != nil {
		return nil, err
	}
	offset := p.Journal.End()
	failure := c.open(ctx, p, request)
	var previous *Port
	err = h.submit(context.WithoutCancel(ctx), func(r *Roster) error {
		if failure != nil && p.Journal.End() == 0 {
			r.remove(p)
		}
		switch previous = r.Active; {
		case failure == nil && (c.ai || r.Active == nil):
			c.activate(r, p, offset)
		case request.Replace && previous != p: // What follows is meant for the new board, and must not reach the old.
			c.activate(r, nil, 0)
		}
		return failure
	})
	p.lifecycle.release()
	if err != nil {
		h.publish(Event{Kind: Opened, Name: request.Name, Message: err.Error(), ClientIP: c.IP})
		return nil, err
	}
	if request.Replace && previous != nil && previous != p {
		err = c.close(context.WithoutCancel(ctx), previous)
	}
	return p, err
}

// claim returns the port for name, tracked from now on, with its lifecycle lock held.
func (h *Hub) claim(ctx context.Context, name string) (*Port, error) {
	canonical := port.Canonical(name)
	for {
		var p *Port
		err := h.submit(ctx, func(r *Roster) error {
			if p = r.find(name, canonical); p != nil {
				return nil
			}
			if len(r.Ports) >= MaxPorts {
				return fmt.Errorf("%d ports are tracked already; close one first", MaxPorts)
			}
			p = h.newPort(name)
			p.lifecycle <- struct{}{}
			r.Ports = append(r.Ports, p)
			return errNewPort
		})
		if errors.Is(err, errNewPort) {
			return p, nil
		}
		if err == nil {
			err = p.lifecycle.acquire(ctx)
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(h.Roster().Ports, p) {
			return p, nil
		}
		p.lifecycle.release() // It was closed and forgotten while we waited.
	}
}

var errNewPort = errors.New("the port is new, and locked")

func (r *Roster) remove(p *Port) {
	r.Ports = slices.DeleteFunc(r.Ports, func(other *Port) bool { return other == p })
}

func (c *Client) open(ctx context.Context, p *Port, request OpenRequest) error {
	was, stored := p.Status(), c.hub.Values(nil).Profile
	profile := was.Profile
	if was.State == Closed && (c.ai || was.OpenedAt.IsZero()) {
		profile = stored
	}
	profile.Line = Overlay(profile.Line, request.Line)
	adopt := func(s *Status) {
		s.Profile = profile
		s.ByAI, s.ByEngineer = s.ByAI || c.ai, s.ByEngineer || !c.ai
		s.WriteTimeout = cmp.Or(request.WriteTimeout, s.WriteTimeout, defaultWriteTimeout)
	}
	if was.State.Live() && was.Applied == profile.Line && p.Target().Check() == nil {
		p.update(adopt)
		return nil
	}
	c.touch(p, ChangedSettings)
	if p.detach("was reopened"); was.State.Live() {
		c.hub.publish(Event{Kind: Shut, Port: p, Name: was.Name, ClientIP: c.IP, Offset: p.Journal.End()})
	}
	listed, _ := c.hub.Driver.List() // A port that cannot be listed can still be opened.
	info := port.Describe(listed, request.Name)
	if was.State != Closed && info.Identity() != was.Identity() {
		profile.AutoSend = false // It was meant for another device.
	}
	if err := c.connect(p, info, listed, profile, adopt); err != nil {
		return err
	}
	c.hub.remember(ctx, p)
	if was.State == Closed && stored.AutoSend { // Auto-send that was set in advance is for one port only.
		for _, other := range c.hub.Roster().Ports {
			other.update(func(s *Status) { s.Profile.AutoSend = s.Profile.AutoSend && s.State != Closed })
		}
		return c.hub.Config.Set(ctx, config.Must(config.AutoSendKey), "false")
	}
	return nil
}

// connect opens the device and attaches it to p, whose lifecycle lock is held.
func (c *Client) connect(p *Port, info port.Info, listed []port.Info, profile config.Profile, change func(*Status)) error {
	device, err := c.hub.Driver.Open(info.Name, profile.Line, profile.Lines)
	if err != nil {
		p.setLastError(err)
		return err
	}
	canonical, offset := port.Canonical(info.Name), p.Journal.End()
	p.Note("Opened %s at %s (%s)", info.Name, profile.Line, c.Whom())
	p.attach(device, func(s *Status) {
		if s.State == Closed {
			p.reads.position = p.Journal.Position()
		}
		change(s)
		s.lookalike = len(sameIdentity(listed, info)) > 1
		s.Info, s.canonical, s.Applied, s.OpenedAt = info, canonical, profile.Line, time.Now()
	})
	c.hub.publish(Event{
		Kind: Opened, Port: p, Name: info.Name, Success: true,
		Message: "Connected to " + info.Name, ClientIP: c.IP, Offset: offset,
	})
	return nil
}

func sameIdentity(listed []port.Info, info port.Info) []port.Info {
	return slices.DeleteFunc(slices.Clone(listed), func(other port.Info) bool {
		return info.Identity() == "" || other.Identity() != info.Identity()
	})
}

// Close frees the device and stops tracking the port. If it was the active
// port, none is: the next command must not go to another board.
func (c *Client) Close(ctx context.Context, p *Port) error {
	ctx, cancel, err := c.admit(ctx, p.Status().Name, Intent{Action: "close the port"})
	if err != nil {
		return err
	}
	defer cancel()
	return c.close(ctx, p)
}

func (c *Client) close(ctx context.Context, p *Port) error {
	h := c.hub
	if err := p.lifecycle.acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.release()
	was := p.Status()
	if was.State == Closed {
		return nil
	}
	p.detach("was closed by " + c.Whom())
	p.Note("Closed %s (%s)", was.Name, c.Whom())
	p.update(func(s *Status) {
		s.State, s.LastError, s.ByAI, s.ByEngineer, s.WriteTimeout = Closed, "", false, false, 0
		s.Profile.AutoSend = false
	})
	h.publish(Event{Kind: Shut, Port: p, Name: was.Name, ClientIP: c.IP, Offset: p.Journal.End()})
	return h.submit(context.WithoutCancel(ctx), func(r *Roster) error {
		if r.Active == p {
			c.activate(r, nil, 0)
		}
		closed := slices.DeleteFunc(slices.Clone(r.Ports), func(other *Port) bool {
			return other == p || other.Status().State != Closed || len(other.lifecycle) > 0
		})
		if !h.Attended {
			r.remove(p)
		} else if len(closed) >= maxClosed {
			r.remove(closed[0])
		}
		return nil
	})
}

// Whom names the client in a message that someone else will read.
func (c *Client) Whom() string {
	if c.Name() == EngineerName {
		return "the engineer"
	}
	return c.Name()
}

// Forget closes the port and drops its scrollback.
func (c *Client) Forget(ctx context.Context, p *Port) error {
	if err := c.Close(ctx, p); err != nil {
		return err
	}
	return c.hub.submit(ctx, func(r *Roster) error {
		if p.Status().State == Closed && len(p.lifecycle) == 0 {
			r.remove(p)
		}
		return nil
	})
}
