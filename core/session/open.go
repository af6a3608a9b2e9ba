package session

import (
	"cmp"
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"slices"
	"time"
)

const defaultWriteTimeout = time.Second

// OpenRequest asks for a port.
type OpenRequest struct {
	Name string
	// Line holds the settings asked for. A port that is open keeps the others. For one that is not, they come from
	// Default, and else from the stored config.
	Line, Default uart.Settings
	// Replace closes the client's last port once the new one is open, unless another client works on it.
	Replace      bool
	WriteTimeout time.Duration
	// Port, if set, is a closed port to open under Name, which its device may have changed.
	// An open port of that name is used instead.
	Port *Port
}

func (r OpenRequest) intent(c *Client) access.Intent {
	intent := access.Intent{
		Action: "open the port", Detail: "At " + r.Line.Or(r.Default).Or(c.hub.Config.Values().Line).String(),
	}
	if active := c.Port(); r.Replace && active != nil {
		intent.Detail += ", in place of " + active.Name()
	}
	return intent
}

// Open opens a port. One that is open with these settings is only selected, since a reopen resets many boards.
// An assistant's port becomes the active one. The engineer's does if there is none.
func (c *Client) Open(ctx context.Context, request OpenRequest) (*Port, error) {
	h := c.hub
	if err := request.Line.Or(uart.Default).Check(); err != nil {
		return nil, BadArgument(err)
	}
	intent := request.intent(c)
	ctx = access.AsOneAct(ctx, intent.Detail)
	if err := c.askAboutReach(ctx, request.Name); err != nil {
		return nil, err
	}
	ctx, done, err := c.admit(ctx, request.Name, intent)
	if err != nil {
		return nil, err
	}
	defer done()
	p, err := h.claim(ctx, request.Name, request.Port)
	if err != nil {
		return nil, err
	}
	offset := p.Journal.End()
	failure := c.open(ctx, p, request)
	var previous *Port
	err = h.submit(context.WithoutCancel(ctx), func(r *Roster) error {
		previous = c.followOpening(r, p, failure == nil, request.Replace)
		if failure != nil && p.Status().OpenedAt.IsZero() && !p.Status().kept {
			r.remove(p)
		}
		return failure
	})
	h.retarget(p, offset)
	p.lifecycle.Release()
	if err != nil {
		h.publish(Event{Kind: Opened, Name: request.Name, Message: err.Error(), ClientIP: c.IP})
		return nil, err
	}
	if request.Replace && previous != nil && previous != p && c.mayClose(previous) == nil &&
		!c.isClaimedByAnother(previous) {
		err = c.close(context.WithoutCancel(ctx), previous)
	}
	return p, err
}

// askAboutReach comes first in Ask mode, so that one question covers both a foreign host or file, and the opening.
func (c *Client) askAboutReach(ctx context.Context, name string) (err error) {
	mode, _ := c.hub.Gate.Access()
	listed := c.hub.Roster().Named(name)
	if mode != access.Ask || c.Role() != access.Assistant || listed != nil && listed.Status().State.Live() {
		return nil
	}
	switch reach, _ := c.hub.Driver.Reach(name); { // The opening reports a name that is wrong.
	case reach.Host != "":
		_, err = c.hub.Hosts.Permit(ctx, c, name, reach.Host)
	case reach.File != "":
		_, err = c.hub.Roots.Permit(ctx, c, name, "read", reach.File)
	}
	return err
}

// Track returns the port for a name without opening it, so that the window can show it and hold its settings.
func (c *Client) Track(ctx context.Context, name string) (*Port, error) {
	ctx, done, err := c.admit(ctx, name, access.Intent{Action: "list the port"})
	if err != nil {
		return nil, err
	}
	defer done()
	p, err := c.hub.claim(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	defer p.lifecycle.Release()
	p.update(func(s *Status) { s.kept = true })
	return p, nil
}

// claim returns the port for name, tracked from now on, with its lifecycle notify.Lock held.
func (h *Hub) claim(ctx context.Context, name string, preferred *Port) (*Port, error) {
	canonical := port.Canonical(name)
	for {
		var p *Port
		isNew := false
		err := h.submit(ctx, func(r *Roster) error {
			p = r.find(name, canonical)
			if slices.Contains(r.Ports, preferred) && preferred.idle() && (p == nil || p.idle()) {
				p = preferred
			}
			if p != nil {
				return nil
			}
			if len(r.Ports) >= MaxPorts {
				return coded.Errorf("ports_tracked_already", "%d ports are tracked already; close one first", MaxPorts)
			}
			p, isNew = h.newPort(name), true
			p.update(func(s *Status) { s.canonical = canonical })
			p.lifecycle <- struct{}{}
			r.Ports = append(r.Ports, p)
			return nil
		})
		if err != nil || isNew {
			return p, err
		}
		if err := p.lifecycle.Acquire(ctx); err != nil {
			return nil, err
		}
		if p.tracked.Err() == nil {
			return p, nil
		}
		p.lifecycle.Release() // It was closed and forgotten while we waited.
	}
}

// open needs p's lifecycle lock.
func (c *Client) open(ctx context.Context, p *Port, request OpenRequest) error {
	was := p.Status()
	if err := was.busyWithTask(); err != nil {
		return err
	}
	settings := was.Settings
	fromDefaults := was.State == Closed && c.Role() == access.Assistant
	if fromDefaults {
		settings = settingsFor(was.Reach, c.hub.Config.Values())
		settings.FrameFormat = was.Settings.FrameFormat // These are the engineer's.
		settings.BootPattern = was.Settings.BootPattern
		settings.ListenOnly = was.Settings.ListenOnly
		if settings.ListenOnly {
			settings.Lines = was.Settings.Lines
		}
	}
	listed, _ := c.hub.Driver.List() // A port that cannot be listed can still be opened.
	info := port.Describe(listed, request.Name)
	mustListen := was.State == Closed && !was.listenChosen && c.hub.Saved.ListensOnly(info)
	if mustListen {
		settings.ListenOnly, settings.Lines = true, uart.Lines{}
	}
	if was.State == Closed && !was.historyChosen && c.hub.Saved.KeepsNoHistory(info) {
		p.update(func(s *Status) {
			unkept := s.Settings
			unkept.KeepHistory = false
			p.setSettings(s, unkept)
		})
	}
	line := request.Line.Or(settings.Line)
	if request.Default != (uart.Settings{}) && was.State == Closed {
		line = request.Line.Or(request.Default)
	} else if request.Default != (uart.Settings{}) {
		line = request.Line.Or(was.Applied)
	}
	adopt := func(s *Status) {
		if fromDefaults || mustListen {
			settings.KeepHistory = s.Settings.KeepHistory
			s.Settings = settings
		}
		s.Settings.Line = line
		s.OpenedBy = s.OpenedBy.With(c.Role())
		s.kept = s.kept || c.hub.Attended && c.AtTheWindow()
		s.WriteTimeout = cmp.Or(request.WriteTimeout, s.WriteTimeout, defaultWriteTimeout)
	}
	if settings.ListenOnly && line.FlowControl != uart.None {
		return errListenWithFlowControl
	}
	if t := p.Target(); t.Check() == nil {
		if was.Applied == line {
			p.update(adopt)
			return nil
		}
		if err := cmp.Or(t.opening.arbiter.CheckChange(), c.mayRelease(p)); err != nil {
			return err
		}
	}
	c.touch(p, ChangedSettings)
	p.detach(p.ended("was reopened"))
	if was.State.Live() {
		c.publishRelease(p)
	}
	if info.Identity() != was.Identity() {
		p.stopAutomation() // They were meant for another device.
	}
	if err := c.connect(ctx, p, attempt{info, listed, line, settings.Lines, settings.RS485}, adopt); err != nil {
		return err
	}
	c.hub.remember(ctx, p)
	if was.State == Closed && p.Status().CheckCanTransmit() == nil {
		c.startAutomation(ctx, p, request)
	}
	return nil
}

func (c *Client) startAutomation(ctx context.Context, p *Port, request OpenRequest) {
	besideOthers := slices.ContainsFunc(c.hub.Roster().Ports, func(other *Port) bool {
		return other != p && other.Status().State != Closed
	})
	for _, automation := range c.hub.automations {
		automation.Opened(ctx, p, request.Replace || !besideOthers)
	}
}
