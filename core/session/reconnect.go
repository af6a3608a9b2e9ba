package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"slices"
	"strings"
	"time"
)

const (
	// A lost port is tried again after a pause that doubles from the first to the longest.
	firstRetry   = 100 * time.Millisecond
	longestRetry = time.Second
	// listInterval is how often the hub looks for USB adapters that have gone.
	listInterval = 500 * time.Millisecond
)

// ErrNotSame refuses to reconnect to what may be another device.
var ErrNotSame = errors.New("reconnect with force to use it anyway")

func sameIdentity(listed []port.Info, info port.Info) []port.Info {
	return slices.DeleteFunc(slices.Clone(listed), func(other port.Info) bool {
		return info.Identity() == "" || other.Identity() != info.Identity()
	})
}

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
		return here, fmt.Errorf("%s has not come back; %s looks alike, but has no serial number of its own to prove it; open it by name",
			was.Name, alike[0].Name)
	case here.Identity() != was.Identity():
		return here, fmt.Errorf("%s is now a different device (%s:%s, serial number %q); %w",
			was.Name, here.VID, here.PID, here.SerialNumber, ErrNotSame)
	case !unique || was.SerialNumber == "" && here.Socket != was.Socket:
		return here, fmt.Errorf("%s cannot be told apart from other adapters like it; %w", was.Name, ErrNotSame)
	}
	return here, nil
}

// Reconnect reopens a lost, lent or faulted port with its settings, under a new name if
// its USB serial number has moved. Nothing that was being sent is sent again.
func (c *Client) Reconnect(ctx context.Context, p *Port, force bool) error {
	ctx, done, err := c.admit(ctx, p.Name(), access.Intent{Action: "reopen the port", Detail: fmt.Sprintf("force: %t", force)})
	if err != nil {
		return err
	}
	defer done()
	if err := p.lifecycle.acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.release()
	state, err := p.Status().State, p.Target().Check()
	if state == Closed || state == Open && err == nil && !force { // A reopen resets many boards.
		return err
	}
	if err := cmp.Or(p.Status().busyWithTask(), c.mayInterrupt(p)); err != nil {
		return err
	}
	if err := c.mayRelease(p); err != nil && state.Live() { // Opening raises DTR and RTS for a moment.
		return err
	}
	return c.reopen(ctx, p, force)
}

// reopen needs p's lifecycle lock.
func (c *Client) reopen(ctx context.Context, p *Port, force bool) error {
	was := p.Status()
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
	if force {
		p.automations.Stop() // It may be another device.
	}
	return c.connect(ctx, p, attempt{info, listed, was.Applied, was.Profile.Lines, was.Profile.RS485}, func(*Status) {})
}

// Returning reports whether the port will be reopened by itself.
func (s Status) Returning() bool {
	isPty := strings.HasPrefix(s.Name, "/dev/pts/") // Its number goes to whichever terminal opens next.
	return s.State == Disconnected && s.Task == "" && s.OpenedBy.Has(access.Engineer) && s.Profile.AutoReconnect && !isPty
}

// reconnectWhenLost runs for as long as the port is tracked. A slow device delays no other port.
func (p *Port) reconnectWhenLost() {
	ctx, robot := p.tracked, p.hub.clientFor(p.hub.engineer.Delegate("auto-reconnect"))
	pause := firstRetry
	for ctx.Err() == nil {
		changed := p.changed.Next()
		status := p.Status()
		if !status.Returning() {
			_ = notify.Wait(ctx, changed)
			if time.Since(status.OpenedAt) > longestRetry { // A device that drops at once keeps its back-off.
				pause = firstRetry
			}
			continue
		}
		if notify.Sleep(ctx, pause) != nil || p.lifecycle.acquire(ctx) != nil {
			return
		}
		status = p.Status() // It may have been lent or closed meanwhile.
		if isTaken := status.taken != (port.TakenError{}) && status.taken.Lasts(); status.Returning() && !isTaken {
			_ = robot.reopen(ctx, p, false) // The status keeps the error for the user.
		}
		p.lifecycle.release()
		pause = min(2*pause, longestRetry)
	}
}

// ListPorts lists the ports, and notes which tracked USB adapters have gone or have a twin.
func (h *Hub) ListPorts(ctx context.Context) ([]port.Info, error) {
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
		if t.opening != nil && s.Identity() != "" && len(alike) == 0 {
			t.opening.end(t.lost(port.ErrGone))
			if err := notify.Wait(ctx, t.opening.released); err != nil {
				return nil, err
			}
		}
	}
	return listed, nil
}

// watchAdapters notices an unplug that a read does not. It sleeps while no USB adapter is in use.
func (h *Hub) watchAdapters() {
	isAdapter := func(p *Port) bool {
		s := p.Status()
		return s.State != Closed && s.Identity() != ""
	}
	for h.ctx.Err() == nil {
		changed := h.Changed.Next()
		if !slices.ContainsFunc(h.Roster().Ports, isAdapter) {
			_ = notify.Wait(h.ctx, changed)
			continue
		}
		_, _ = h.ListPorts(h.ctx) // A reconnect lists again, and keeps any error for the user.
		_ = notify.Sleep(h.ctx, listInterval)
	}
}
