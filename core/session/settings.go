package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"slices"
)

// Values returns the settings as p sees them. With no port, it returns those that the next port starts from.
func (h *Hub) Values(p *Port) config.Values {
	if p == nil {
		values := h.Config.Values()
		h.showSwitches(nil, &values.PortSettings)
		return values
	}
	return p.Values()
}

// Values returns the settings as the port sees them.
func (p *Port) Values() config.Values {
	values, s := p.hub.Config.Values(), p.Status()
	values.PortSettings = s.Settings
	values.SetView(s.View)
	return values
}

// SetConfig changes one key for p, which may be nil, and stores it for ports opened later.
// Line settings wait for the next open or for Configure.
//
// The change is in effect if the error is config.ErrNotSaved or port.ErrNoModemLines.
func (c *Client) SetConfig(ctx context.Context, p *Port, key config.Key, text string) error {
	ctx, done, err := c.admitSetting(ctx, p, key, text)
	if err != nil {
		return err
	}
	defer done()
	var caveat error
	for _, other := range c.hub.Roster().Ports {
		// With no port, those that have been closed show what the next open will use.
		s := other.Status()
		if key.OfPort() && (other == p || p == nil && s.State == Closed && !s.OpenedAt.IsZero()) {
			caveat = c.changeKey(ctx, other, key, text)
		}
		if caveat != nil && !errors.Is(caveat, port.ErrNoModemLines) {
			return caveat
		}
	}
	if key.Name == config.AutoSendKey && p != nil && p.Status().State != Closed {
		return nil // It is for this device alone.
	}
	defer c.hub.Changed.Raise()
	err = c.hub.store(ctx, key, text)
	for _, other := range c.hub.Roster().Ports {
		other.Journal.SetLimit(c.hub.Config.Values().ScrollbackMB << 20)
	}
	return errors.Join(caveat, err)
}

func (h *Hub) store(granted context.Context, key config.Key, text string) error {
	for _, automation := range h.automations {
		if isOwn, err := automation.Store(granted, access.MandateOf(granted), key, text); isOwn {
			return err
		}
	}
	return h.Config.Set(granted, key, text)
}

// SetPortConfig is SetConfig for p alone: nothing is stored for later ports.
func (c *Client) SetPortConfig(ctx context.Context, p *Port, key config.Key, text string) error {
	if !key.OfPort() {
		return BadArgument(fmt.Errorf("%s is the same for all ports; leave port out", key.Name))
	}
	ctx, done, err := c.admitSetting(ctx, p, key, text)
	if err != nil {
		return err
	}
	defer done()
	return c.changeKey(ctx, p, key, text)
}

func (c *Client) admitSetting(
	ctx context.Context, p *Port, key config.Key, text string,
) (context.Context, func(), error) {
	if err := key.Set(new(config.Values), text); err != nil {
		return nil, nil, BadArgument(err)
	}
	name := ""
	if p != nil {
		name = p.Name()
	}
	return c.admit(ctx, name, access.Intent{
		Action: "change a setting", Detail: describeChange(c.hub.Values(p), key, text),
	})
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

func (c *Client) changeKey(ctx context.Context, p *Port, key config.Key, text string) error {
	if err := p.control.Acquire(ctx); err != nil {
		return err
	}
	defer p.control.Release()
	if key.Name == "line_ending" && c.Role() == access.Assistant { // The window sets both keys itself.
		p.update(func(s *Status) { s.Settings.AutoLineEnding = false })
	}
	if key.Name == "listen_only" {
		p.update(func(s *Status) { s.listenChosen = true })
	}
	if key.Name == config.HistoryKey {
		p.update(func(s *Status) { s.historyChosen = true })
	}
	was := c.hub.Values(p)
	next := was
	if err := key.Set(&next, text); err != nil || next == was {
		return err
	}
	if s := p.Status(); next.ListenOnly && !was.ListenOnly && s.State != Closed && s.Applied.FlowControl != uart.None {
		return errListenWithFlowControl
	}
	if was.ListenOnly && next.Lines != was.Lines && c.Role() == access.Assistant { // The next opening would apply them.
		return p.Status().CheckCanTransmit()
	}
	c.touch(p, ChangedSettings)
	var caveat error
	if t := p.Target(); next.Lines != was.Lines && t.opening != nil {
		if err := c.mayDriveLines(t); err != nil {
			return err
		}
		caveat = t.driveLines(next.Lines)
		if caveat != nil && !errors.Is(caveat, port.ErrNoModemLines) {
			return caveat
		}
	}
	if t := p.Target(); next.RS485 != was.RS485 && t.opening != nil {
		if err := c.mayDriveLines(t); err != nil {
			return err
		}
		if err := t.setRS485(next.RS485); err != nil {
			return err
		}
	}
	isOpen := p.Status().State != Closed
	if next.ListenOnly && !was.ListenOnly {
		p.stopAutomation()
	}
	if next.AutoSend && !was.AutoSend || next.AutoReply && !was.AutoReply {
		if err := p.Status().CheckCanTransmit(); err != nil && isOpen {
			return err
		}
	}
	var automations []Automation
	if isOpen {
		automations = c.hub.automations
	}
	// First, so that no job sends an assistant's text under the engineer's mandate.
	for _, automation := range automations {
		if err := automation.BeforeChange(access.MandateOf(ctx), p, key); err != nil {
			return err
		}
	}
	if isOpen && key.Name == config.HistoryKey && !next.KeepHistory {
		p.NoteCoded("history_off", "History is turned off")
	}
	p.update(func(s *Status) {
		values := config.Values{PortSettings: s.Settings}
		values.SetView(s.View)
		_ = key.Set(&values, text) // Checked above.
		p.setSettings(s, values.PortSettings)
		s.View = values.View()
	})
	if isOpen && key.Name == config.HistoryKey && next.KeepHistory {
		p.NoteCoded("history_on", "History is turned on")
	}
	for _, automation := range automations {
		caveat = errors.Join(caveat, automation.AfterChange(access.MandateOf(ctx), p, key, next))
	}
	return caveat
}

// setSettings notes where history is turned on or off. It is for a change of the status.
func (p *Port) setSettings(s *Status, next config.PortSettings) {
	switch {
	case next.KeepHistory && !s.Settings.KeepHistory:
		s.Unkept = slices.Clone(s.Unkept)
		s.Unkept[len(s.Unkept)-1].To = p.Journal.End()
	case !next.KeepHistory && s.Settings.KeepHistory:
		s.Unkept = append(slices.Clip(s.Unkept), journal.Span{From: p.Journal.End(), To: journal.Everywhere.To})
	}
	s.Settings = next
}
