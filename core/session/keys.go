package session

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/record/journal"
)

// HalfTyped reports whether the engineer may have a line begun on the device. Assistants wait while it is true.
func (p *Port) HalfTyped() bool { return p.guard.Begun() }

// HandOver is the engineer's word that no line of theirs is begun.
func (p *Port) HandOver() {
	p.guard.Clear()
	p.Announce()
}

// SetPrivate turns private typing on or off. After a password prompt it is on regardless.
func (p *Port) SetPrivate(on bool) {
	if !on {
		p.secrets.Abandon()
	}
	p.update(func(s *Status) { s.Private = on })
}

// TypingIsPrivate reports whether what the engineer types next will be kept out of the record.
func (p *Port) TypingIsPrivate() bool { return p.Status().Private || p.AsksForSecret() }

// AsksForSecret reports whether the device is waiting for a password.
func (p *Port) AsksForSecret() bool { return p.secrets.Asked(p.Status().Settings.Encoding) }

// Type sends the engineer's key presses. Ctrl-C overtakes a message that is being written.
// show is called just before they are written, unless they are private.
func (c *Client) Type(ctx context.Context, t Target, keys []byte, show func()) error {
	ctx, done, err := c.begin(ctx, t, access.Sending(keys))
	if err != nil {
		return err
	}
	defer done()
	m := message{kind: journal.Keys, data: keys, show: show}
	if string(keys) == "\x03" && c.AtTheWindow() {
		return c.interrupt(ctx, t, m)
	}
	_, err = c.write(ctx, t, m)
	return err
}

// AnswerQuery sends the screen's answer, such as the cursor's place, on the engineer's behalf.
// It is dropped where it would land in a command, or among a peer's bytes. A failure makes its own note.
func (t Target) AnswerQuery(ctx context.Context, answer []byte) {
	if t.readState().claimed || t.Leased() != "" {
		return
	}
	terminal := t.hub.Delegate("terminal")
	ctx, done, err := terminal.begin(ctx, t, access.Sending(answer))
	if err == nil {
		defer done()
		_, _ = terminal.write(ctx, t, message{kind: journal.Keys, data: answer, byTerminal: true})
	}
}
