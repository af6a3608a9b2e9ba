package session

import (
	"bytes"
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/screen"
	"serialdeck/core/text/vt"
	"time"
)

// escapePause lets a program tell the Escape key from the start of a sequence.
const escapePause = 100 * time.Millisecond

// Screen returns the emulated screen as it stands.
func (p *Port) Screen() vt.Snapshot { return p.emulator.Snapshot() }

// Emulator is the screen itself, with its scrollback.
func (p *Port) Emulator() *screen.Emulator { return p.emulator }

// CatchUp brings the screen up to what has arrived so far.
func (p *Port) CatchUp(ctx context.Context) error { return p.emulator.CatchUp(ctx) }

// SetTerminal says whether a window shows the screen. The device's queries are answered only then.
func (p *Port) SetTerminal(live bool) { p.emulator.SetLive(live) }

// ResizeScreen sets the size of the emulated screen.
func (p *Port) ResizeScreen(columns, rows int) { p.emulator.Resize(columns, rows) }

// HalfTyped reports whether the engineer may have a line begun on the device. Assistants wait while it is true.
func (p *Port) HalfTyped() bool { return p.guard.Begun() }

// HandOver is the engineer's word that no line of theirs is begun.
func (p *Port) HandOver() {
	p.guard.Clear()
	p.announce()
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
func (p *Port) AsksForSecret() bool { return p.secrets.Asked(p.Status().Profile.Encoding) }

// answerQueries sends the screen's answers, such as the cursor's place, on the engineer's behalf.
func (t Target) answerQueries() {
	terminal := t.hub.clientFor(t.hub.engineer.Delegate("terminal"))
	t.emulator.Follow(t.opening.ctx, t.opening.start, func(answer []byte) {
		if t.readState().claimed || t.Leased() != "" { // It would land in a command, or among a peer's bytes.
			return
		}
		ctx, done, err := terminal.begin(t.opening.ctx, t, access.Sending(answer))
		if err == nil {
			defer done()
			_, _ = terminal.write(ctx, t, message{kind: journal.Keys, data: answer, byTerminal: true}) // A failure makes its own note.
		}
	})
}

// Type sends the engineer's key presses. Ctrl-C overtakes a message that is being written.
func (c *Client) Type(ctx context.Context, t Target, keys []byte) error {
	ctx, done, err := c.begin(ctx, t, access.Sending(keys))
	if err != nil {
		return err
	}
	defer done()
	m := message{kind: journal.Keys, data: keys}
	if string(keys) == "\x03" && c.principal.AtTheWindow() {
		return c.interrupt(ctx, t, m)
	}
	_, err = c.write(ctx, t, m)
	return err
}

// Press sends keys, given by name or as literal text, in one turn, and waits until the screen has been still for settle.
func (c *Client) Press(ctx context.Context, t Target, keys []string, settle time.Duration) error {
	const patience = 10 * time.Second
	if err := errors.Join(t.Check(), t.CatchUp(ctx)); err != nil {
		return err
	}
	presses, err := t.encodeKeys(keys)
	if err != nil {
		return BadArgument(err)
	}
	timeout := patience + settle + time.Duration(len(keys))*escapePause
	return c.Converse(ctx, t, access.Sending(bytes.Join(presses, nil)), timeout, func(ctx context.Context, talk *Conversation) error {
		for _, press := range presses {
			if err := talk.Say(ctx, press); err != nil {
				return err
			}
			if string(press) == "\x1b" {
				_ = notify.Sleep(ctx, escapePause) // The next step notices a cancel.
			}
		}
		for giveUp := time.Now().Add(settle + 2*time.Second); time.Now().Before(giveUp); {
			if data, err := talk.Next(ctx, time.Now().Add(settle)); len(data) == 0 {
				return err
			}
		}
		return nil
	})
}

func (p *Port) encodeKeys(keys []string) ([][]byte, error) {
	modes, encoding := p.Screen().Modes, p.Status().Profile.Encoding
	presses := make([][]byte, len(keys))
	for i, key := range keys {
		text, named := modes.Key(key)
		if !named {
			text = key
		}
		press, err := encoding.Encode(text)
		if err != nil {
			return nil, err
		}
		presses[i] = press
	}
	return presses, nil
}
