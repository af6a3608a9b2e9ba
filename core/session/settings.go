package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/lines"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"time"
)

// Values returns the settings as p sees them. With no port, it returns those that the next port starts from.
func (h *Hub) Values(p *Port) config.Values {
	values := h.Config.Values()
	if p != nil {
		values.Profile = p.Status().Profile
	}
	return values
}

// SetConfig changes one key for p, which may be nil, and stores it for ports
// opened later. Line settings wait for the next open or for Configure.
//
// The change is in effect if the error is config.ErrNotSaved or port.ErrNoModemLines.
func (c *Client) SetConfig(ctx context.Context, p *Port, key config.Key, text string) error {
	h := c.hub
	if err := key.Set(new(config.Values), text); err != nil {
		return BadArgument(err)
	}
	defer h.Changed.Raise()
	var caveat error
	for _, other := range h.Roster().Ports {
		// With no port, the tabs of closed ports show what the next open will use.
		if key.OfPort() && (other == p || p == nil && other.Status().State == Closed) {
			caveat = other.changeProfile(ctx, key, text)
			if caveat != nil && !errors.Is(caveat, port.ErrNoModemLines) {
				return caveat
			}
		}
	}
	if key.Name == config.AutoSendKey && p != nil && p.Status().State != Closed {
		return nil // It is for this device alone.
	}
	err := h.Config.Set(ctx, key, text)
	for _, other := range h.Roster().Ports {
		other.Journal.SetLimit(h.Config.Values().ScrollbackMB << 20)
	}
	return errors.Join(caveat, err)
}

func (p *Port) changeProfile(ctx context.Context, key config.Key, text string) error {
	if err := p.control.acquire(ctx); err != nil {
		return err
	}
	defer p.control.release()
	was := p.hub.Values(p)
	next := was
	if err := key.Set(&next, text); err != nil || next == was {
		return err
	}
	var caveat error
	if t := p.Target(); next.Lines != was.Lines && t.link != nil {
		if caveat = t.driveLines(next.Lines); caveat != nil && !errors.Is(caveat, port.ErrNoModemLines) {
			return caveat
		}
	}
	p.update(func(s *Status) {
		values := config.Values{Profile: s.Profile}
		_ = key.Set(&values, text) // Checked above.
		if replyRuleOf(values.Profile) != replyRuleOf(s.Profile) {
			p.replyFrom = p.Journal.Position()
		}
		s.Profile = values.Profile
	})
	return caveat
}

func (t Target) driveLines(lines port.Lines) error {
	s := t.Status()
	if s.Applied.FlowControl == port.Hardware && lines.RTS != s.Profile.Lines.RTS {
		return errors.New("RTS is driven by RTS/CTS flow control; turn that off to set it by hand")
	}
	err := t.link.device.SetLines(lines)
	if errors.Is(err, port.ErrNoModemLines) {
		return fmt.Errorf("%s: %w, so no signal changed", s.Name, err)
	}
	return t.report(err)
}

// Control is a change of the control lines. Nil fields stay as they are.
type Control struct {
	DTR, RTS *bool
	Break    time.Duration
}

// SetControl drives the lines of an open port, and then sends any break.
func (c *Client) SetControl(ctx context.Context, t Target, control Control) error {
	ctx, cancel, err := t.bind(ctx)
	if err != nil {
		return err
	}
	defer cancel()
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
	if err := t.control.acquire(ctx); err != nil {
		return err
	}
	defer t.control.release()
	lines := t.Status().Profile.Lines
	if control.DTR != nil {
		lines.DTR = *control.DTR
	}
	if control.RTS != nil {
		lines.RTS = *control.RTS
	}
	if err := t.driveLines(lines); err != nil {
		return err
	}
	t.update(func(s *Status) { s.Profile.Lines = lines })
	return nil
}

func (c *Client) sendBreak(ctx context.Context, t Target, length time.Duration) error {
	if err := t.link.acquireWriting(ctx); err != nil {
		return err
	}
	defer t.link.writing.release()
	if err := t.report(t.link.device.SetBreak(true)); err != nil {
		return fmt.Errorf("cannot send a break: %w", err)
	}
	t.Note("Break for %d ms (%s)", length.Milliseconds(), c.Whom())
	err := notify.Sleep(ctx, length)
	return errors.Join(err, t.link.device.SetBreak(false))
}

// Configure applies the non-zero line settings to an open port at once.
func (c *Client) Configure(ctx context.Context, t Target, line port.Settings, writeTimeout time.Duration) error {
	if err := Overlay(port.Default, line).Check(); err != nil {
		return BadArgument(err)
	}
	ctx, cancel, err := t.bind(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	if c.ai { // Another client's command keeps its speed to the end.
		release, err := t.turn.take(ctx, c.Name())
		if err != nil {
			return err
		}
		defer release()
	}
	if err := t.control.acquire(ctx); err != nil {
		return err
	}
	defer t.control.release()
	was := t.Status()
	next := Overlay(was.Applied, line)
	if next != was.Applied {
		if err := t.apply(next); err != nil {
			return err
		}
		t.Note("Changed to %s (%s)", next, c.Whom())
		c.hub.remember(ctx, t.Port)
	}
	t.update(func(s *Status) {
		if s.Profile.Line = Overlay(s.Profile.Line, line); writeTimeout > 0 {
			s.WriteTimeout = writeTimeout
		}
	})
	return nil
}

// apply changes the device's settings, or leaves it with the old ones.
func (t Target) apply(next port.Settings) error {
	was := t.Status()
	if err := t.link.device.Configure(next); err != nil {
		return errors.Join(err, t.report(t.link.device.Configure(was.Applied)))
	}
	t.update(func(s *Status) { s.Applied = next })
	if was.Applied.FlowControl == port.Hardware && next.FlowControl != port.Hardware {
		if err := t.driveLines(was.Profile.Lines); !errors.Is(err, port.ErrNoModemLines) {
			return err
		}
	}
	return nil
}

// Flush drops unread input, unsent output or both. The scrollback is untouched.
func (c *Client) Flush(ctx context.Context, t Target, input, output bool) error {
	if err := errors.Join(t.Check(), context.Cause(ctx)); err != nil {
		return err
	}
	if input {
		t.skipUnread()
	}
	if output {
		// Taken so that a write in progress is never cut short and then reported as sent.
		if err := t.link.writing.acquire(ctx); err != nil {
			return err
		}
		defer t.link.writing.release()
		return t.report(t.link.device.DiscardUnsent())
	}
	return nil
}

// LineOptions says how the settings split traffic into lines.
func LineOptions(v config.Values) lines.Options {
	options := lines.Options{Encoding: v.Encoding, Hex: v.HexMode, BreakOnCR: v.CRBreaks, ShowKeys: v.LocalEcho}
	if v.Aggregate {
		options.Gap = notify.Millis(v.AggregateMs)
	}
	return options
}
