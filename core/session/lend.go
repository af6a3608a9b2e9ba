package session

import (
	"context"
	"errors"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"time"
)

// Lend frees the device for another program. Reconnect takes it back, with its settings and scrollback.
func (c *Client) Lend(ctx context.Context, p *Port) error {
	ctx, cancel, err := c.admit(ctx, p.Status().Name, Intent{Action: "release the port for another program"})
	if err != nil {
		return err
	}
	defer cancel()
	if err := p.lifecycle.acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.release()
	was := p.Status()
	if was.State == Lent {
		return nil
	}
	if err := p.Target().Check(); err != nil {
		return err
	}
	p.detach("was lent to another program")
	p.Note("Released %s for another program (%s)", was.Name, c.Whom())
	p.update(func(s *Status) { s.State, s.LastError = Lent, "" })
	c.hub.publish(Event{Kind: Shut, Port: p, Name: was.Name, ClientIP: c.IP, Offset: p.Journal.End()})
	return nil
}

// Wiring is the states of DTR and RTS that reset a kind of board.
type Wiring []port.Lines

var (
	// Arduino resets through a capacitor when the lines are asserted.
	Arduino = Wiring{{}, {DTR: true, RTS: true}}
	// ESP32 is held in reset while RTS alone is asserted, and runs its program if DTR is off when that ends.
	ESP32 = Wiring{{RTS: true}, {}}
)

// Reset pulses the lines and puts them back. The port stays open, so the boot log is kept from its first byte.
func (c *Client) Reset(ctx context.Context, t Target, wiring Wiring) error {
	const step = 100 * time.Millisecond
	ctx, cancel, err := c.begin(ctx, t, Intent{Action: "reset the board"})
	if err != nil {
		return err
	}
	defer cancel()
	if err := t.control.acquire(ctx); err != nil {
		return err
	}
	defer t.control.release()
	c.touch(t.Port, ChangedSettings)
	for i, lines := range wiring {
		if err = t.driveLines(lines); err != nil && i == 0 {
			return err
		}
		if i == 0 {
			t.Note("Reset (%s)", c.Whom())
		}
		if err = errors.Join(err, notify.Sleep(ctx, step)); err != nil {
			break
		}
	}
	return errors.Join(err, t.driveLines(t.Status().Profile.Lines))
}
