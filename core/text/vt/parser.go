package vt

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// Parser separates escape sequences from decoded text.
type Parser struct{ escapes *ansi.Parser }

// NewParser returns a parser that reports sequences to handler.
func NewParser(handler ansi.Handler) Parser {
	p := new(ansi.Parser)
	p.SetParamsSize(parser.MaxParamsSize)
	p.SetDataSize(1) // Titles, clipboard requests and other strings are dropped.
	p.SetHandler(handler)
	return Parser{p}
}

// InSequence reports whether a sequence has begun and not ended.
func (p Parser) InSequence() bool { return p.escapes.State() != parser.GroundState }

// Feed takes one character and reports whether it is text or a plain control
// character, not part of a sequence.
func (p Parser) Feed(r rune) bool {
	switch {
	case !p.InSequence() && r != ansi.ESC:
		return true
	case r == '\n': // Line noise can open a string; it must not swallow all that follows.
		p.escapes.Reset()
		return true
	case r < utf8.RuneSelf:
		return p.escapes.Advance(byte(r)) == parser.ExecuteAction && r != ansi.ESC
	case p.escapes.State() == parser.OscStringState:
		return false
	}
	p.escapes.Reset()
	return true
}
