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
		return values
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	values.ByAI = h.authority.autoByAI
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
	name := ""
	if p != nil {
		name = p.Status().Name
	}
	ctx, cancel, err := c.admit(ctx, name, Intent{Action: "change a setting", Detail: describeChange(h.Values(p), key, text)})
	if err != nil {
		return err
	}
	defer cancel()
	defer h.Changed.Raise()
	if key.OfPort() {
		c.touch(p, ChangedSettings)
	}
	var caveat error
	for _, other := range h.Roster().Ports {
		// With no port, the tabs of closed ports show what the next open will use.
		if key.OfPort() && (other == p || p == nil && other.Status().State == Closed) {
			caveat = other.changeProfile(ctx, key, text, c.ai)
			if caveat != nil && !errors.Is(caveat, port.ErrNoModemLines) {
				return caveat
			}
		}
	}
	if key.Name == config.AutoSendKey && p != nil && p.Status().State != Closed {
		return nil // It is for this device alone.
	}
	h.mu.Lock()
	h.authority.autoByAI.Note(key, c.ai)
	replyByAI := h.authority.autoByAI.Reply
	h.mu.Unlock()
	if replyByAI != h.Config.Saved().ReplyByAI {
		_ = h.Config.Update(ctx, func(s *config.Saved) { s.ReplyByAI = replyByAI }) // If it fails, it is saved with the key.
	}
	err = h.Config.Set(ctx, key, text)
	for _, other := range h.Roster().Ports {
		other.Journal.SetLimit(h.Config.Values().ScrollbackMB << 20)
	}
	return errors.Join(caveat, err)
}

// describeChange also shows what an automatic send would transmit.
func describeChange(v config.Values, key config.Key, text string) string {
	detail := fmt.Sprintf("%s: %q → %q", key.Name, key.Text(v), text)
	switch key.Name {
	case config.AutoSendKey:
		detail += fmt.Sprintf("\nIt sends %q every %d ms.", v.AutoSendPayload, v.AutoSendIntervalMs)
	case config.AutoReplyKey:
		detail += fmt.Sprintf("\nIt answers %q with %q.", v.AutoReplyPattern, v.AutoReplyResponse)
	}
	return detail
}

func (p *Port) changeProfile(ctx context.Context, key config.Key, text string, byAI bool) error {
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
		if ctx.Err() != nil { // Paused meanwhile, and this lock orders us with the pause.
			caveat = context.Cause(ctx)
			return
		}
		_ = key.Set(&values, text) // Checked above.
		values.ByAI.Note(key, byAI)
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

// Configure applies the non-zero line settings to an open port at once.
func (c *Client) Configure(ctx context.Context, t Target, line port.Settings, writeTimeout time.Duration) error {
	if err := Overlay(port.Default, line).Check(); err != nil {
		return BadArgument(err)
	}
	ctx, cancel, err := c.begin(ctx, t, Intent{Action: "change the line settings", Describe: func(context.Context) string {
		return fmt.Sprintf("%s → %s", t.Status().Applied, Overlay(t.Status().Applied, line))
	}})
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
		c.touch(t.Port, ChangedSettings)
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
	ctx, cancel, err := c.begin(ctx, t, Intent{Action: "drop unread or unsent bytes"})
	if err != nil {
		return err
	}
	defer cancel()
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
