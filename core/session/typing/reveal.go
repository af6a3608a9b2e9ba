package typing

import (
	"bytes"
	"serialdeck/core/access"
	"serialdeck/core/record/journal"
	"slices"
)

// mostHidden bounds the pieces of echo that are kept for a peer. It reads them within moments.
const mostHidden = 256

// hidden is received text that the journal has with stars in it.
type hidden struct {
	position journal.Position
	text     []byte
	author   *access.Principal
}

// keepHidden comes before masked is recorded. It needs the mutex.
func (s *Secrets) keepHidden(masked []byte) {
	if len(s.unmasked) == 0 {
		return
	}
	text := s.unmasked[:len(masked)]
	s.unmasked = s.unmasked[len(masked):]
	if s.author != nil && !bytes.Equal(text, masked) {
		s.hidden = append(s.hidden[max(len(s.hidden)-mostHidden+1, 0):], hidden{s.journal.Position(), text, s.author})
	}
}

// Reveal returns journal text that starts at a position, with the echo of a peer's own secrets put back.
func (s *Secrets) Reveal(peer *access.Principal, text []byte, position journal.Position) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range s.hidden {
		from, to := max(h.position, position), min(h.position.After(h.text), position.After(text))
		if h.author == peer && from < to {
			text = slices.Concat(text[:from-position], h.text[from-h.position:to-h.position], text[to-position:])
		}
	}
	return text
}
