package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/port"
	"serialdeck/core/record/journal"
)

// Peer returns a client for a program that has connected to a share.
func (h *Hub) Peer(name string) *Client { return h.clientFor(access.NewPrincipal(access.Peer, name)) }

// MarkShared keeps assistants from closing the port until unmark is called.
func (p *Port) MarkShared() (unmark func()) {
	p.shares.Add(1)
	return func() { p.shares.Add(-1) }
}

// MarkOffered keeps assistants from opening a pty of this app's, by which they would pass for a peer.
func (h *Hub) MarkOffered(device string) (unmark func()) {
	h.offered.Store(device, true)
	return func() { h.offered.Delete(device) }
}

// mayClose refuses an assistant that would end the engineer's share, or listen-only.
func (c *Client) mayClose(p *Port) error {
	if c.Role() == access.Assistant && p.shares.Load() > 0 {
		return fmt.Errorf("refused: the engineer is sharing %s with other programs, so only they can close it", p.Name())
	}
	return cmp.Or(c.mayRelease(p), c.mayInterrupt(p))
}

// mayRelease refuses an assistant that would free a listen-only device, which could then be opened to transmit.
func (c *Client) mayRelease(p *Port) error {
	if c.Role() == access.Assistant && p.Status().Settings.ListenOnly {
		return fmt.Errorf("refused: the engineer has set %s to listen only, so only they can release it", p.Name())
	}
	return nil
}

// mayInterrupt refuses an assistant that would take the device away from a peer, or from the engineer's transfer,
// scan or simulator.
func (c *Client) mayInterrupt(p *Port) error {
	if t := p.Target(); c.Role() == access.Assistant && t.opening != nil && t.opening.arbiter.ReservedAgainstAssistants() {
		return t.opening.arbiter.CheckChange()
	}
	return nil
}

// Context ends with the opening.
func (t Target) Context() context.Context { return t.opening.ctx }

// Leased names the peer or the simulator that has the port, if one has.
func (t Target) Leased() string {
	if t.opening == nil {
		return ""
	}
	return t.opening.arbiter.Lessee()
}

// Writing reports whether a message is on its way to the device.
func (t Target) Writing() bool { return t.opening.arbiter.LineTaken() }

// HasControlLines reports whether the device has DTR and RTS, as far as that is known.
func (t Target) HasControlLines() bool {
	_, err := t.opening.device.Modem()
	isLocal := t.Status().Reach.Host == "" // A server may drive the outputs and not report the inputs.
	return t.Limits().DataOnly == "" && (!isLocal || !errors.Is(err, port.ErrNoModemLines))
}

// Reveal puts the echo of a peer's own password back into received text. All others see stars.
func (t Target) Reveal(c *Client, run journal.Run) []byte {
	return t.secrets.Reveal(c.principal, run.Data, run.Start)
}
