// Package typing follows what is typed on a port: whether the engineer has a line begun, and what is a secret.
//
// Invariant: a secret, and its echo, are masked before they reach the journal.
package typing

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	ctrlC     = 0x03
	ctrlD     = 0x04
	ctrlU     = 0x15
	ctrlV     = 0x16
	backspace = 0x7F
)

// Guard knows whether the engineer may have a line begun on the device. When it cannot know, it says yes.
// It believes nothing that the device prints. The zero value is ready.
type Guard struct {
	mu sync.Mutex
	// plain counts the characters on the line, for as long as only Backspace has edited it.
	plain int
	// unknown is set by a key whose effect depends on the device, such as Up or Tab.
	unknown bool
	// quoted is set when the next key, even Enter, does not end the line.
	quoted  bool
	pasting bool
}

// Begun reports whether others must wait.
func (g *Guard) Begun() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.plain > 0 || g.unknown
}

// Clear takes the line to be empty.
func (g *Guard) Clear() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.clear()
}

// Doubt follows a write that was cut short, and may have left anything on the line.
func (g *Guard) Doubt() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unknown = true
}

func (g *Guard) clear() { g.plain, g.unknown, g.quoted, g.pasting = 0, false, false, false }

// Sent follows a whole message of the engineer's. It begins no line, but may enter one.
func (g *Guard) Sent(message []byte) {
	if len(message) > 0 && bytes.ContainsAny(message[len(message)-1:], "\r\n\x03") {
		g.Clear()
	}
}

// Pressed follows what one key press or one paste sends.
func (g *Guard) Pressed(keys []byte) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(keys) > 0 {
		r, size := utf8.DecodeRune(keys)
		switch {
		case bytes.HasPrefix(keys, []byte(ansi.BracketedPasteStart)):
			g.pasting, g.unknown = true, true
		case bytes.HasPrefix(keys, []byte(ansi.BracketedPasteEnd)):
			g.pasting = false
		case g.pasting: // A line break in a paste enters nothing.
		case r == ansi.ESC:
			g.unknown = true
			size = min(2, len(keys)) // Alt+Enter is not Enter.
		default:
			g.press(r)
		}
		keys = keys[size:]
	}
}

func (g *Guard) press(r rune) {
	quoted := g.quoted
	g.quoted = !quoted && (r == '\\' || r == ctrlV)
	switch {
	case quoted && (r == '\r' || r == '\n'):
		g.unknown = true
	case r == '\r', r == '\n', r == ctrlC:
		g.clear()
	case r == ctrlD: // It logs out of an empty line, and leaves any other in place.
	case r == ctrlU:
		g.plain = 0
	case r == backspace, r == '\b':
		g.plain = max(g.plain-1, 0)
	case unicode.IsControl(r), r >= utf8.RuneSelf: // Some line editors erase a wide character a byte at a time.
		g.unknown = true
	default:
		g.plain++
	}
}
