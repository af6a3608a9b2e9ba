package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/uart"
	"time"
)

// Control is a change of the control lines. Nil fields stay as they are.
type Control struct {
	DTR, RTS *bool
	Break    time.Duration
}

func (c Control) intent() access.Intent {
	detail := ""
	if c.DTR != nil {
		detail += fmt.Sprintf("DTR: %t\n", *c.DTR)
	}
	if c.RTS != nil {
		detail += fmt.Sprintf("RTS: %t\n", *c.RTS)
	}
	if c.Break > 0 {
		detail += fmt.Sprintf("Break: %v\n", c.Break)
	}
	return access.Intent{Action: "change the control lines, which may reset the board", Detail: detail}
}

// beginControl admits a change of the control lines.
func (c *Client) beginControl(ctx context.Context, t Target, intent access.Intent) (context.Context, func(), error) {
	ctx, done, err := c.begin(ctx, t, intent)
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(t.Status().CheckCanTransmit(), c.mayDriveLines(t)); err != nil {
		done()
		return nil, nil, err
	}
	return ctx, done, nil
}

// mayDriveLines lets only the engineer reset a board during a transfer: that is how some bootloaders are started.
func (c *Client) mayDriveLines(t Target) error {
	if c.AtTheWindow() {
		return nil
	}
	return t.opening.arbiter.CheckChange()
}

// SetControl drives the lines of an open port, and then sends any break.
func (c *Client) SetControl(ctx context.Context, t Target, control Control) error {
	ctx, done, err := c.beginControl(ctx, t, control.intent())
	if err != nil {
		return err
	}
	defer done()
	c.touch(t.Port, ChangedSettings)
	if control.DTR != nil || control.RTS != nil {
		if err := t.setLines(ctx, control); err != nil {
			return err
		}
	}
	if control.Break > 0 {
		return c.sendBreak(ctx, t, control.Break)
	}
	return nil
}

func (t Target) setLines(ctx context.Context, control Control) error {
	if err := t.control.Acquire(ctx); err != nil {
		return err
	}
	defer t.control.Release()
	lines := t.Status().Settings.Lines
	if control.DTR != nil {
		lines.DTR = *control.DTR
	}
	if control.RTS != nil {
		lines.RTS = *control.RTS
	}
	if err := t.driveLines(lines); err != nil {
		return err
	}
	t.update(func(s *Status) { s.Settings.Lines = lines })
	return nil
}

func (c *Client) sendBreak(ctx context.Context, t Target, length time.Duration) error {
	release, err := c.takeBetweenLines(ctx, t, t.opening.arbiter.TakeLine)
	if err != nil {
		return err
	}
	defer release()
	if err := t.report(t.opening.device.SetBreak(true)); err != nil {
		return coded.Errorf("cannot_send_break", "cannot send a break: %w", err)
	}
	t.noteLimits()
	t.NoteCoded("break_sent", "Break for %d ms (%s)", length.Milliseconds(), c.Title())
	err = notify.Sleep(ctx, length)
	return errors.Join(err, t.opening.device.SetBreak(false))
}

// Reset pulses the lines and puts them back. The port stays open, so the boot log is kept from its first byte.
func (c *Client) Reset(ctx context.Context, t Target, wiring uart.Wiring) error {
	ctx, done, err := c.beginControl(ctx, t, access.Intent{Action: "reset the board"})
	if err != nil {
		return err
	}
	defer done()
	return c.pulse(ctx, t, wiring)
}

// pulse is Reset for a caller that has been admitted.
func (c *Client) pulse(ctx context.Context, t Target, wiring uart.Wiring) (err error) {
	const step = 100 * time.Millisecond
	if err := t.control.Acquire(ctx); err != nil {
		return err
	}
	defer t.control.Release()
	c.touch(t.Port, ChangedSettings)
	for i, lines := range wiring {
		err = t.driveLines(lines)
		if i == 0 && err != nil {
			return err
		}
		if i == 0 {
			t.NoteCoded("reset", "Reset (%s)", c.Title())
		}
		err = errors.Join(err, notify.Sleep(ctx, step))
		if err != nil {
			break
		}
	}
	return errors.Join(err, t.driveLines(t.Status().Settings.Lines))
}
