package session

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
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

// Reconnect reopens a lost, lent or faulted port with its settings, under a new name if
// its USB serial number has moved. Nothing that was being sent is sent again.
func (c *Client) Reconnect(ctx context.Context, p *Port, force bool) error {
	ctx, done, err := c.admit(ctx, p.Name(), access.Intent{
		Action: "reopen the port", Detail: fmt.Sprintf("force: %t", force),
	})
	if err != nil {
		return err
	}
	defer done()
	if err := p.lifecycle.Acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.Release()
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
	p.detach(p.ended("was reopened"))
	listed, err := c.hub.Driver.List()
	if err != nil {
		return err
	}
	info, err := port.Relocate(was.Info, was.lookalike, listed, force)
	if err != nil {
		p.setFault(err)
		return err
	}
	if force {
		p.stopAutomation() // It may be another device.
	}
	return c.connect(ctx, p, attempt{info, listed, was.Applied, was.Settings.Lines, was.Settings.RS485}, func(*Status) {})
}

// ReopenIf tries once to reopen the port for a job of the engineer's, if that is still wanted when nobody else is
// opening or closing it.
func (p *Port) ReopenIf(ctx context.Context, job string, isWanted func(Status) bool) error {
	if err := p.lifecycle.Acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.Release()
	if !isWanted(p.Status()) {
		return nil
	}
	return p.hub.Delegate(job).reopen(ctx, p, false)
}

// Returning reports whether the port will be reopened by itself.
func (s Status) Returning() bool {
	isPty := strings.HasPrefix(s.Name, "/dev/pts/") // Its number goes to whichever terminal opens next.
	return s.State == Disconnected && s.Task == "" && s.OpenedBy.Has(access.Engineer) && s.Settings.AutoReconnect && !isPty
}

// reconnectWhenLost runs for as long as the port is tracked. A slow device delays no other port.
func (p *Port) reconnectWhenLost() {
	ctx := p.tracked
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
		if notify.Sleep(ctx, pause) != nil {
			return
		}
		_ = p.ReopenIf(ctx, "auto-reconnect", func(s Status) bool { // The status keeps the error for the user.
			isTaken := s.taken != (port.TakenError{}) && s.taken.Lasts()
			return s.Returning() && !isTaken
		})
		pause = min(2*pause, longestRetry)
	}
}
