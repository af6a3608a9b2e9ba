package session

import (
	"bytes"
	"context"
	"errors"
	"serialdeck/core/codec"
	"serialdeck/core/journal"
	"serialdeck/core/notify"
	"serialdeck/core/vt"
	"strings"
	"sync"
	"time"
)

const (
	// screenBacklog is how much text the emulator goes through when it has fallen behind.
	screenBacklog = 1 << 20
	// escapePause lets a program tell the Escape key from the start of a sequence.
	escapePause = 100 * time.Millisecond
)

// emulator is a port's screen. It runs only while someone looks at it, and then catches up from the journal.
type emulator struct {
	mu       sync.Mutex
	screen   *vt.Screen
	decoder  codec.Decoder
	position int64
	// live is set in terminal mode. Queries in text from liveFrom on are then answered.
	live     bool
	liveFrom int64
	replies  []byte
}

// advance feeds the next piece of text, and reports whether there was any.
func (p *Port) advance() bool {
	e, values := &p.emulator, p.hub.Values(p)
	e.mu.Lock()
	defer e.mu.Unlock()
	data, start := p.Journal.Text(max(e.position, p.Journal.Position()-screenBacklog))
	if start < e.liveFrom {
		data = data[:min(int64(len(data)), e.liveFrom-start)]
	}
	const mostReplies = 256
	e.screen.OnReply = func(reply string) {
		if e.live && start >= e.liveFrom && len(e.replies) < mostReplies {
			e.replies = append(e.replies, reply...)
		}
	}
	e.screen.CRFeeds, e.screen.LFReturns, e.decoder.Encoding = values.CRBreaks, values.LFReturns, values.Encoding
	e.decoder.Feed(data, func(r rune, _ int) { e.screen.Feed(r) })
	if e.position = start + int64(len(data)); len(data) > 0 {
		p.Painted.Raise()
	}
	return len(data) > 0
}

// Screen returns the emulated screen as it stands.
func (p *Port) Screen() vt.Snapshot {
	p.emulator.mu.Lock()
	defer p.emulator.mu.Unlock()
	return p.emulator.screen.Snapshot()
}

func (p *Port) fullScreen() bool {
	p.emulator.mu.Lock()
	defer p.emulator.mu.Unlock()
	return p.emulator.screen.Alternate()
}

// CatchUp brings the screen up to what has arrived so far.
func (p *Port) CatchUp(ctx context.Context) error {
	for end := p.Journal.Position(); ctx.Err() == nil && p.advance(); {
		p.emulator.mu.Lock()
		reached := p.emulator.position >= end
		p.emulator.mu.Unlock()
		if reached {
			break
		}
	}
	return context.Cause(ctx)
}

// SetTerminal turns terminal mode on or off.
func (p *Port) SetTerminal(live bool) {
	e := &p.emulator
	e.mu.Lock()
	changed := e.live != live
	if changed {
		e.live, e.liveFrom = live, p.Journal.Position()
	}
	e.mu.Unlock()
	if changed {
		p.changed.Raise()
	}
}

// ResizeScreen sets the size of the emulated screen.
func (p *Port) ResizeScreen(columns, rows int) {
	p.emulator.mu.Lock()
	defer p.emulator.mu.Unlock()
	p.emulator.screen.Resize(columns, rows)
}

// emulate keeps the screen current in terminal mode, and answers the device's queries.
func (t Target) emulate() {
	ctx, e, robot := t.link.ctx, &t.emulator, t.hub.Robot("terminal")
	e.mu.Lock()
	e.liveFrom, e.replies = t.Journal.Position(), nil // An earlier opening's queries are not answered.
	e.mu.Unlock()
	for ctx.Err() == nil {
		grew, changed := t.Journal.Grew.Next(), t.changed.Next()
		e.mu.Lock()
		live, replies := e.live, e.replies
		e.replies = nil
		e.mu.Unlock()
		if len(replies) > 0 && !t.readState().claimed { // During a command they would become its input.
			_, _ = robot.writeAs(ctx, t, journal.Keys, replies, nil) // A failed write makes its own note.
		}
		if !live {
			grew = nil
		} else if t.advance() {
			continue
		}
		select {
		case <-grew:
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Type sends the engineer's key presses. Ctrl-C overtakes a message that is being written.
func (c *Client) Type(ctx context.Context, t Target, keys []byte) error {
	ctx, cancel, err := c.begin(ctx, t, Sending(keys))
	if err != nil {
		return err
	}
	defer cancel()
	if string(keys) == "\x03" && t.link.lentTo() == nil {
		c.record(ctx, t, journal.Keys, keys)
		_, err = t.transmit(ctx, keys)
		return err
	}
	_, err = c.writeAs(ctx, t, journal.Keys, keys, nil)
	return err
}

// echoLocally shows typed keys on the screen, for a device that does not echo them.
func (p *Port) echoLocally(keys []byte) {
	values := p.hub.Values(p)
	if !values.LocalEcho {
		return
	}
	text, _ := values.Encoding.Decode(keys)
	p.emulator.mu.Lock()
	for _, r := range strings.NewReplacer("\r", "\r\n", "\x7f", "\b \b").Replace(text) {
		p.emulator.screen.Feed(r)
	}
	p.emulator.mu.Unlock()
	p.Painted.Raise()
}

// Press sends keys, given by name or as literal text, in one turn, and waits until the screen has been still for settle.
func (c *Client) Press(ctx context.Context, t Target, keys []string, settle time.Duration) error {
	const patience = 10 * time.Second
	if err := errors.Join(t.Check(), t.CatchUp(ctx)); err != nil {
		return err
	}
	presses, modes, encoding := make([][]byte, len(keys)), t.Screen().Modes, t.Status().Profile.Encoding
	for i, key := range keys {
		text, named := modes.Key(key)
		if !named {
			text = key
		}
		var err error
		if presses[i], err = encoding.Encode(text); err != nil {
			return BadArgument(err)
		}
	}
	return c.Converse(ctx, t, Sending(bytes.Join(presses, nil)), patience+settle+time.Duration(len(keys))*escapePause, func(ctx context.Context, talk *Conversation) error {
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
