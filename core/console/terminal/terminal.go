// Package terminal gives each port an emulated screen, answers the device's queries, and presses keys by name.
//
// Invariant: a query is answered only while a window shows the screen, and never one from an earlier opening.
package terminal

import (
	"bytes"
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/screen"
	"serialdeck/core/session"
	"sync"
	"time"
)

// escapePause lets a program tell the Escape key from the start of a sequence.
const escapePause = 100 * time.Millisecond

// Feature keeps a live screen current.
type Feature struct{ session.BaseFeature }

// Attach implements session.Feature.
func (Feature) Attach(ctx context.Context, p *session.Port) {
	p.EachOpening(ctx, func(ctx context.Context, t session.Target) {
		Of(p).Follow(ctx, t.StartPosition(), func(answer []byte) { t.AnswerQuery(ctx, answer) })
	})
}

type attachment struct {
	once     sync.Once
	emulator *screen.Emulator
}

// Of returns a port's screen.
func Of(p *session.Port) *screen.Emulator {
	a := session.Attached[attachment](p)
	a.once.Do(func() { a.emulator = screen.New(p.Journal, p.Values) })
	return a.emulator
}

// Type sends the engineer's key presses, and shows them if the port is set to local echo.
func Type(ctx context.Context, c *session.Client, t session.Target, keys []byte) error {
	return c.Type(ctx, t, keys, func() { Of(t.Port).EchoLocally(keys) })
}

// Press sends keys, given by name or as literal text, in one turn, and waits until the screen has been still for
// settle.
func Press(ctx context.Context, c *session.Client, t session.Target, keys []string, settle time.Duration) error {
	const patience = 10 * time.Second
	if err := t.Check(); err != nil {
		return err
	}
	if err := Of(t.Port).CatchUp(ctx); err != nil {
		return err
	}
	presses, err := encodeKeys(t.Port, keys)
	if err != nil {
		return session.BadArgument(err)
	}
	timeout := patience + settle + time.Duration(len(keys))*escapePause
	return c.Converse(ctx, t, access.Sending(bytes.Join(presses, nil)), timeout,
		func(ctx context.Context, talk *session.Conversation) error {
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

func encodeKeys(p *session.Port, keys []string) ([][]byte, error) {
	modes, encoding := Of(p).Snapshot().Modes, p.Status().Settings.Encoding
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
