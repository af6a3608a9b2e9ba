package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"slices"
	"strings"
	"time"
)

const watchInterval = 500 * time.Millisecond

// ErrNotSame refuses to reconnect to what may be another device.
var ErrNotSame = errors.New("reconnect with force to use it anyway")

// locate finds a lost port's device among those listed. It never guesses.
func locate(was Status, listed []port.Info, force bool) (port.Info, error) {
	here, alike := port.Describe(listed, was.Name), sameIdentity(listed, was.Info)
	unique := len(alike) == 1 && !was.lookalike
	switch {
	case unique && was.SerialNumber != "" && here.Identity() != was.Identity():
		return alike[0], nil
	case force, here.Identity() == "" && was.Identity() == "":
		return here, nil
	case here.Identity() == "" && len(alike) == 0:
		return here, fmt.Errorf("%s has not come back: %w", was.Name, port.ErrNotFound)
	case here.Identity() == "":
		return here, fmt.Errorf("%s has not come back; %s looks alike, but has no serial number of its own to prove it; open it by name", was.Name, alike[0].Name)
	case here.Identity() != was.Identity():
		return here, fmt.Errorf("%s is now a different device (%s:%s, serial number %q); %w", was.Name, here.VID, here.PID, here.SerialNumber, ErrNotSame)
	case !unique || was.SerialNumber == "" && here.Socket != was.Socket:
		return here, fmt.Errorf("%s cannot be told apart from other adapters like it; %w", was.Name, ErrNotSame)
	}
	return here, nil
}

// Reconnect reopens a lost, lent or faulted port with its settings, under a new name if
// its USB serial number has moved. Nothing that was being sent is sent again.
func (c *Client) Reconnect(ctx context.Context, p *Port, force bool) error {
	ctx, cancel, err := c.admit(ctx, p.Status().Name, Intent{Action: "reopen the port", Detail: fmt.Sprintf("force: %t", force)})
	if err != nil {
		return err
	}
	defer cancel()
	return c.reconnect(ctx, p, force, func(Status) bool { return true })
}

// reconnect asks wanted again once it holds the port, which may have been lent meanwhile.
func (c *Client) reconnect(ctx context.Context, p *Port, force bool, wanted func(Status) bool) error {
	if err := p.lifecycle.acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.release()
	was := p.Status()
	if was.State == Closed {
		return p.Target().Check()
	}
	if !wanted(was) || was.State == Open && p.Target().Check() == nil && !force {
		return nil // A reopen resets many boards.
	}
	p.detach("was reopened")
	listed, err := c.hub.Driver.List()
	if err != nil {
		return err
	}
	info, err := locate(was, listed, force)
	if err != nil {
		p.setLastError(err)
		return err
	}
	profile := was.Profile
	profile.Line = was.Applied
	return c.connect(p, info, listed, profile, func(s *Status) {
		s.Profile.AutoSend = s.Profile.AutoSend && !force // It may be another device.
	})
}

func (p *Port) setLastError(err error) {
	if p.Status().LastError != err.Error() {
		p.update(func(s *Status) { s.LastError = err.Error() })
	}
}

// Survey lists the ports, and notes which tracked USB adapters have gone or have a twin.
func (h *Hub) Survey(ctx context.Context) ([]port.Info, error) {
	var targets []Target // Taken first, so that a port opened meanwhile is not missed in the list.
	for _, p := range h.Roster().Ports {
		targets = append(targets, p.Target())
	}
	listed, err := h.Driver.List()
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		s := t.Status()
		alike := sameIdentity(listed, s.Info)
		if len(alike) > 1 && !s.lookalike {
			t.update(func(s *Status) { s.lookalike = true })
		}
		if t.link != nil && s.Identity() != "" && len(alike) == 0 {
			t.link.end(t.lost(port.ErrGone))
			if err := notify.Wait(ctx, t.link.released); err != nil {
				return nil, err
			}
		}
	}
	return listed, nil
}

// Returning reports whether the port will be reopened by itself.
func (s Status) Returning() bool {
	// The number of a pty goes to whichever terminal opens next.
	return s.State == Disconnected && s.ByEngineer && s.Profile.AutoReconnect && !strings.HasPrefix(s.Name, "/dev/pts/")
}

// watch follows plugging and unplugging, and sleeps while no port depends on it.
func (h *Hub) watch() {
	robot := h.Robot("auto-reconnect")
	needsWatching := func(p *Port) bool {
		s := p.Status()
		return s.Returning() || s.State != Closed && s.Identity() != ""
	}
	for h.ctx.Err() == nil {
		if changed := h.Changed.Next(); !slices.ContainsFunc(h.Roster().Ports, needsWatching) {
			_ = notify.Wait(h.ctx, changed)
			continue
		}
		_, _ = h.Survey(h.ctx) // Reconnect lists again, and keeps any error for the user.
		for _, p := range h.Roster().Ports {
			if p.Status().Returning() {
				_ = robot.reconnect(h.ctx, p, false, Status.Returning)
			}
		}
		_ = notify.Sleep(h.ctx, watchInterval)
	}
}

// remember keeps a USB adapter's line settings for the next time that it is chosen.
func (h *Hub) remember(ctx context.Context, p *Port) {
	s := p.Status()
	if s.Identity() == "" || h.Config.Saved().Devices[s.Identity()] == s.Applied {
		return
	}
	err := h.Config.Update(ctx, func(saved *config.Saved) { saved.Devices = config.With(saved.Devices, s.Identity(), s.Applied) })
	if err != nil {
		p.Note("The line settings for this adapter: %v", err)
	}
}

// Remembered returns the line settings last used with an adapter, or zero ones.
func (h *Hub) Remembered(info port.Info) port.Settings {
	if settings := h.Config.Saved().Devices[info.Identity()]; settings.Check() == nil {
		return settings
	}
	return port.Settings{}
}
