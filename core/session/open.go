package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/config"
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
	// Port, if set, is a closed port to open under Name, which its device may have changed. An open port of that name is used instead.
	Port *Port
}

func (r OpenRequest) intent(c *Client) access.Intent {
	intent := access.Intent{Action: "open the port", Detail: "At " + r.Line.Or(r.Default).Or(c.hub.Config.Values().Line).String()}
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
	ctx, done, err := c.admit(ctx, request.Name, request.intent(c))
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
	p.lifecycle.release()
	if err != nil {
		h.publish(Event{Kind: Opened, Name: request.Name, Message: err.Error(), ClientIP: c.IP})
		return nil, err
	}
	if request.Replace && previous != nil && previous != p && c.mayClose(previous) == nil && !c.isClaimedByAnother(previous) {
		err = c.close(context.WithoutCancel(ctx), previous)
	}
	return p, err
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
	defer p.lifecycle.release()
	p.update(func(s *Status) { s.kept = true })
	return p, nil
}

// claim returns the port for name, tracked from now on, with its lifecycle lock held.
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
				return fmt.Errorf("%d ports are tracked already; close one first", MaxPorts)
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
		if err := p.lifecycle.acquire(ctx); err != nil {
			return nil, err
		}
		if p.tracked.Err() == nil {
			return p, nil
		}
		p.lifecycle.release() // It was closed and forgotten while we waited.
	}
}

// open needs p's lifecycle lock.
func (c *Client) open(ctx context.Context, p *Port, request OpenRequest) error {
	was := p.Status()
	if err := was.busyWithTask(); err != nil {
		return err
	}
	profile := was.Profile
	fromDefaults := was.State == Closed && c.Role() == access.Assistant
	if fromDefaults {
		profile = profileFor(request.Name, c.hub.Config.Values())
		profile.FrameFormat = was.Profile.FrameFormat // These are the engineer's.
		profile.ListenOnly = was.Profile.ListenOnly
		if profile.ListenOnly {
			profile.Lines = was.Profile.Lines
		}
	}
	listed, _ := c.hub.Driver.List() // A port that cannot be listed can still be opened.
	info := port.Describe(listed, request.Name)
	mustListen := was.State == Closed && !was.listenChosen && c.hub.Saved != nil && c.hub.Saved.ListensOnly(info)
	if mustListen {
		profile.ListenOnly, profile.Lines = true, uart.Lines{}
	}
	line := request.Line.Or(profile.Line)
	if request.Default != (uart.Settings{}) && was.State == Closed {
		line = request.Line.Or(request.Default)
	} else if request.Default != (uart.Settings{}) {
		line = request.Line.Or(was.Applied)
	}
	adopt := func(s *Status) {
		if fromDefaults || mustListen {
			s.Profile = profile
		}
		s.Profile.Line = line
		s.OpenedBy = s.OpenedBy.With(c.Role())
		s.kept = s.kept || c.hub.Attended && c.principal.AtTheWindow()
		s.WriteTimeout = cmp.Or(request.WriteTimeout, s.WriteTimeout, defaultWriteTimeout)
	}
	if profile.ListenOnly && line.FlowControl != uart.None {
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
	p.detach("was reopened")
	if was.State.Live() {
		c.publishRelease(p)
	}
	if info.Identity() != was.Identity() {
		p.automations.Stop() // They were meant for another device.
	}
	if err := c.connect(ctx, p, attempt{info, listed, line, profile.Lines, profile.RS485}, adopt); err != nil {
		return err
	}
	c.hub.remember(ctx, p)
	if was.State == Closed && p.Status().CheckCanTransmit() == nil {
		c.adoptAutomations(ctx, p, request)
	}
	return nil
}

// adoptAutomations gives auto-reply only to a port that is alone or takes the active one's place.
func (c *Client) adoptAutomations(ctx context.Context, p *Port, request OpenRequest) {
	besideOthers := slices.ContainsFunc(c.hub.Roster().Ports, func(other *Port) bool {
		return other != p && other.Status().State != Closed
	})
	if err := p.automations.Adopt(ctx, request.Replace || !besideOthers); err != nil && !errors.Is(err, config.ErrNotSaved) {
		p.Note("Auto-send: %v", err)
	}
}

// attempt is a device to open, and how.
type attempt struct {
	info   port.Info
	listed []port.Info
	line   uart.Settings
	lines  uart.Lines
	rs485  bool
}

// connect opens the device and attaches it to p, whose lifecycle lock is held. Close can abandon the wait.
func (c *Client) connect(ctx context.Context, p *Port, a attempt, change func(*Status)) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	p.setAbandonOpen(abandon)
	offset := p.Journal.End()
	device, err := c.openDevice(ctx, a)
	recording, isRecording := device.(Recording)
	if err == nil && isRecording {
		if err = p.load(ctx, recording); err != nil {
			err = errors.Join(err, device.Close())
		}
	}
	p.setAbandonOpen(nil)
	if err != nil {
		p.setLastError(err)
		return err
	}
	canonical := port.Canonical(a.info.Name)
	switch limited, isLimited := device.(port.Limited); {
	case isRecording: // It shows what was recorded, and nothing of today.
	case isLimited && limited.Limits().DataOnly != "":
		p.Note("Opened %s (%s)", a.info.Name, c.Title())
	default:
		p.Note("Opened %s at %s (%s)", a.info.Name, a.line, c.Title())
	}
	p.attach(device, func(s *Status) {
		if s.State == Closed && !isRecording {
			p.reads.position = p.Journal.Position()
		}
		if s.Applied.BaudRate != a.line.BaudRate {
			p.reads.speedSince = p.Journal.Position()
		}
		change(s)
		s.Info, s.canonical = a.info, canonical
		s.Applied, s.OpenedAt = a.line, time.Now()
		s.lookalike = len(sameIdentity(a.listed, a.info)) > 1
	})
	c.hub.publish(Event{
		Kind: Opened, Port: p, Name: a.info.Name, Success: true,
		Message: "Connected to " + a.info.Name, ClientIP: c.IP, Offset: offset,
	})
	return nil
}

func (c *Client) openDevice(ctx context.Context, a attempt) (port.Device, error) {
	if a.rs485 && a.line.FlowControl == uart.Hardware {
		return nil, errRTSTwice
	}
	ctx, err := c.mayDial(ctx, a.info.Name)
	if err != nil {
		return nil, err
	}
	name, err := c.mayRead(ctx, a.info.Name)
	if err != nil {
		return nil, err
	}
	device, err := port.Open(ctx, c.hub.Driver, name, a.line, a.lines)
	if err != nil || !a.rs485 { // A mode that the board has set up is left alone.
		return device, err
	}
	if err := port.SetRS485(device, true); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", a.info.Name, err), device.Close())
	}
	return device, nil
}

func (p *Port) setAbandonOpen(abandon context.CancelCauseFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.abandonOpen = abandon
}

func (p *Port) setLastError(err error) {
	if p.Status().LastError != err.Error() {
		p.update(func(s *Status) { s.LastError = err.Error() })
	}
}

// remember keeps a USB adapter's line settings for the next time that it is chosen.
func (h *Hub) remember(ctx context.Context, p *Port) {
	s := p.Status()
	if s.Identity() == "" || h.Config.Saved().Devices[s.Identity()] == s.Applied {
		return
	}
	err := h.Config.Update(ctx, func(saved *config.Saved) {
		saved.Devices = config.With(saved.Devices, s.Identity(), s.Applied)
	})
	if err != nil {
		p.Note("The line settings for this adapter: %v", err)
	}
}

// Remembered returns the line settings last used with an adapter, or zero ones.
func (h *Hub) Remembered(info port.Info) uart.Settings {
	wholeAdapter := info
	wholeAdapter.Channel = ""
	for _, identity := range []string{info.Identity(), wholeAdapter.Identity()} {
		if settings := h.Config.Saved().Devices[identity]; settings.Check() == nil {
			return settings
		}
	}
	return uart.Settings{}
}
