package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"time"
)

// Configure applies the non-zero line settings to an open port, between two messages.
// During a transfer or a scan it is refused.
func (c *Client) Configure(ctx context.Context, t Target, line uart.Settings, writeTimeout time.Duration) error {
	if err := line.Or(uart.Default).Check(); err != nil {
		return BadArgument(err)
	}
	ctx, done, err := c.begin(ctx, t,
		access.Intent{Action: "change the line settings", Describe: func(context.Context) string {
			applied := t.Status().Applied
			return fmt.Sprintf("%s → %s", applied, line.Or(applied))
		}})
	if err != nil {
		return err
	}
	defer done()
	if !c.AtTheWindow() { // Another client's command keeps its speed to the end.
		releaseTurn, err := t.opening.arbiter.TakeTurn(ctx)
		if err != nil {
			return err
		}
		defer releaseTurn()
	}
	if err := c.changeLine(ctx, t, line); err != nil {
		return err
	}
	t.update(func(s *Status) {
		s.Settings.Line = line.Or(s.Settings.Line)
		if writeTimeout > 0 {
			s.WriteTimeout = writeTimeout
		}
	})
	c.hub.remember(ctx, t.Port)
	return nil
}

// changeLine changes the device's settings, or leaves it with the old ones.
func (c *Client) changeLine(ctx context.Context, t Target, line uart.Settings) error {
	releaseLine, err := t.opening.arbiter.TakeSettings(ctx)
	if err != nil {
		return err
	}
	defer releaseLine()
	return c.applyLine(ctx, t, line)
}

// applyLine is changeLine for a caller that has the line, or has the port to itself.
func (c *Client) applyLine(ctx context.Context, t Target, line uart.Settings) error {
	if err := t.control.Acquire(ctx); err != nil {
		return err
	}
	defer t.control.Release()
	was := t.Status()
	next := line.Or(was.Applied)
	if next == was.Applied {
		return nil
	}
	if next.FlowControl == uart.Hardware && was.Settings.RS485 {
		return errRTSTwice
	}
	if next.FlowControl != uart.None && was.Settings.ListenOnly {
		return errListenWithFlowControl
	}
	defer t.noteLimits()
	if err := t.opening.device.Configure(next); err != nil {
		return errors.Join(err, t.report(t.opening.device.Configure(was.Applied)))
	}
	c.noteChange(t, next)
	if was.Applied.FlowControl == uart.Hardware && next.FlowControl != uart.Hardware { // RTS is ours again.
		if err := t.driveLines(was.Settings.Lines); !errors.Is(err, port.ErrNoModemLines) {
			return err
		}
	}
	return nil
}

// noteChange records that the device has other settings now.
func (c *Client) noteChange(t Target, next uart.Settings) {
	was := t.Status().Applied
	t.update(func(s *Status) { s.Applied = next })
	c.touch(t.Port, ChangedSettings)
	if was.BaudRate == next.BaudRate {
		t.NoteCoded("line_changed", "Changed to %s (%s)", next, c.Title())
		return
	}
	t.changeReads(func(r *readState) { r.speedSince = t.Journal.Position() })
	t.NoteCoded("speed_changed", "Changed to %s (%s); what is above arrived at %d", next, c.Title(), was.BaudRate)
}

func (t Target) driveLines(lines uart.Lines) error {
	s := t.Status()
	if s.Settings.ListenOnly && lines != s.Settings.Lines { // RTS may turn a transceiver on.
		return s.CheckCanTransmit()
	}
	if s.Applied.FlowControl == uart.Hardware && lines.RTS != s.Settings.Lines.RTS {
		return coded.Errorf("rts_driven_by_flow", "RTS is driven by RTS/CTS flow control; turn that off to set it by hand")
	}
	if s.Settings.RS485 && lines.RTS != s.Settings.Lines.RTS {
		return coded.Errorf("rts_driven_by_rs485",
			"RTS is driven by RS-485 direction control; turn rs485 off to set it by hand")
	}
	defer t.noteLimits()
	err := t.opening.device.SetLines(lines)
	if errors.Is(err, port.ErrNoModemLines) {
		return coded.Errorf("no_signal_changed", "%s: %w, so no signal changed", s.Name, err)
	}
	return t.report(err)
}

var errRTSTwice = coded.Errorf("rts_needed_twice",
	"RS-485 direction control and RTS/CTS flow control both need RTS; turn one off")

func (t Target) setRS485(on bool) error {
	if on && t.Status().Applied.FlowControl == uart.Hardware {
		return errRTSTwice
	}
	return port.SetRS485(t.opening.device, on)
}

// Flush drops unread input, unsent output or both. The scrollback is untouched.
func (c *Client) Flush(ctx context.Context, t Target, input, output bool) error {
	ctx, done, err := c.begin(ctx, t, access.Intent{Action: "drop unread or unsent bytes"})
	if err != nil {
		return err
	}
	defer done()
	if input {
		t.SkipUnread()
	}
	if !output {
		return nil
	}
	if err := c.mayInterrupt(t.Port); err != nil {
		return err
	}
	// With the line, a write in progress is never cut short and then reported as sent.
	release, err := t.opening.arbiter.AwaitLine(ctx)
	if err != nil {
		return err
	}
	defer release()
	return t.report(t.opening.device.DiscardUnsent())
}
