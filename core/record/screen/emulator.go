// Package screen keeps a port's emulated terminal screen. It is a cursor on the journal:
// it runs only while someone looks at it, and then catches up.
package screen

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"strings"
	"sync"
)

const (
	// backlog is how much text the emulator goes through when it has fallen behind.
	backlog     = 1 << 20
	mostReplies = 256
)

// Emulator is safe for concurrent use.
type Emulator struct {
	// Painted is raised when the screen changes.
	Painted notify.Signal

	journal  *journal.Journal
	settings func() config.Values
	switched notify.Signal

	mu       sync.Mutex
	screen   *vt.Screen
	decoder  codec.Decoder
	position journal.Position
	// live is set while a window shows the screen. Queries in text from liveFrom on are then answered.
	live     bool
	liveFrom journal.Position
	replies  []byte
}

// New returns an emulator with an empty screen.
func New(j *journal.Journal, settings func() config.Values) *Emulator {
	return &Emulator{journal: j, settings: settings, screen: vt.NewScreen()}
}

// advance feeds the next piece of text. It returns the position reached, and whether there was any.
func (e *Emulator) advance() (position journal.Position, fed bool) {
	values := e.settings()
	e.mu.Lock()
	defer e.mu.Unlock()
	data, start, arrived := e.journal.TimedText(max(e.position, e.journal.Position()-backlog))
	if start < e.liveFrom {
		data = data[:min(journal.Position(len(data)), e.liveFrom-start)]
	}
	e.screen.OnReply = func(reply string) {
		if e.live && start >= e.liveFrom && len(e.replies) < mostReplies {
			e.replies = append(e.replies, reply...)
		}
	}
	e.screen.CRFeeds, e.screen.LFReturns = values.CRBreaks, values.LFReturns
	e.screen.Now, e.decoder.Encoding = arrived, values.Encoding
	e.decoder.Feed(data, func(r rune, _ int) { e.screen.Feed(r) })
	e.position = start.After(data)
	if len(data) > 0 {
		e.Painted.Raise()
	}
	return e.position, len(data) > 0
}

// CatchUp brings the screen up to what has arrived so far.
func (e *Emulator) CatchUp(ctx context.Context) error {
	end := e.journal.Position()
	for ctx.Err() == nil {
		if position, fed := e.advance(); !fed || position >= end {
			break
		}
	}
	return context.Cause(ctx)
}

// Snapshot returns the screen as it stands.
func (e *Emulator) Snapshot() vt.Snapshot {
	values := e.settings()
	e.mu.Lock()
	defer e.mu.Unlock()
	snapshot := e.screen.Snapshot()
	snapshot.Enter = codec.Ending(values.EnterSends)
	if values.BackspaceSends == "BS" {
		snapshot.Backspace = "\b"
	}
	return snapshot
}

// Look gives access to the screen's rows and its scrollback. Nothing is fed meanwhile.
func (e *Emulator) Look(look func(vt.Rows)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	look(e.screen)
}

// ClearScrollback drops the rows above the screen.
func (e *Emulator) ClearScrollback() {
	defer e.Painted.Raise()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.screen.ClearScrollback()
}

// Resize sets the size of the screen.
func (e *Emulator) Resize(columns, rows int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.screen.Resize(columns, rows)
}

// SetLive says whether a window shows the screen.
func (e *Emulator) SetLive(live bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.live != live {
		e.live, e.liveFrom = live, e.journal.Position()
		e.switched.Raise()
	}
}

// Follow keeps a live screen current for one opening, and passes the answers to the device's queries to reply.
func (e *Emulator) Follow(ctx context.Context, from journal.Position, reply func([]byte)) {
	e.mu.Lock()
	e.liveFrom, e.replies = from, nil // An earlier opening's queries are not answered.
	e.mu.Unlock()
	for ctx.Err() == nil {
		grew, switched := e.journal.Grew.Next(), e.switched.Next()
		e.mu.Lock()
		live, replies := e.live, e.replies
		e.replies = nil
		e.mu.Unlock()
		if len(replies) > 0 {
			reply(replies)
		}
		if !live {
			grew = nil
		} else if _, fed := e.advance(); fed {
			continue
		}
		select {
		case <-grew:
		case <-switched:
		case <-ctx.Done():
		}
	}
}

var echoedKeys = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n", "\x7f", "\b \b", "\b", "\b \b")

// EchoLocally shows typed keys, if the port is set to, for a device that does not echo them.
func (e *Emulator) EchoLocally(keys []byte) {
	values := e.settings()
	if !values.LocalEcho {
		return
	}
	text, _ := values.Encoding.Decode(keys)
	defer e.Painted.Raise()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range echoedKeys.Replace(text) {
		e.screen.Feed(r)
	}
}
