// Package telnet is the telnet protocol (RFC 854) and its com port option (RFC 2217), for both ends. It does no I/O.
package telnet

import (
	"bytes"
	"fmt"
)

// The commands.
const (
	subEnd   = 240
	subBegin = 250
	will     = 251
	wont     = 252
	do       = 253
	dont     = 254
	// IAC begins a command. Twice in a row, it is the data byte 255.
	IAC = 255
)

// Option is something that the two ends may agree on.
type Option byte

// The options that SerialDeck knows.
const (
	Binary    Option = 0
	Echo      Option = 1
	NoGoAhead Option = 3
	ComPort   Option = 44
)

// LongestOption bounds the text of one subnegotiation.
const LongestOption = 1024

// ErrTooLong ends a connection whose other end does not finish a subnegotiation.
var ErrTooLong = fmt.Errorf("a telnet option was longer than %d bytes", LongestOption)

// Handler takes what a stream holds, in its order. Slices are valid only during the call. An error stops the parser.
type Handler interface {
	Data(data []byte) error
	Negotiate(verb byte, option Option) error
	Subnegotiate(option Option, text []byte) error
}

type state uint8

const (
	inData state = iota
	afterIAC
	afterVerb
	inSub
	afterIACInSub
)

// Parser splits a stream, however it arrives. The zero value is ready.
type Parser struct {
	state state
	verb  byte
	data  []byte
	sub   []byte
}

// Feed takes the next bytes.
func (p *Parser) Feed(stream []byte, h Handler) error {
	for len(stream) > 0 {
		if p.state == inData {
			plain, rest, found := bytes.Cut(stream, []byte{IAC})
			p.data, stream = append(p.data, plain...), rest
			if found {
				p.state = afterIAC
			}
			continue
		}
		if err := p.step(stream[0], h); err != nil {
			return err
		}
		stream = stream[1:]
	}
	return p.flush(h)
}

func (p *Parser) flush(h Handler) error {
	data := p.data
	p.data = p.data[:0]
	if len(data) == 0 {
		return nil
	}
	return h.Data(data)
}

func (p *Parser) step(b byte, h Handler) error {
	was := p.state
	p.state = inData
	switch {
	case was == afterVerb:
		return h.Negotiate(p.verb, Option(b))
	case was == inSub && b == IAC:
		p.state = afterIACInSub
	case was == inSub, was == afterIACInSub && b == IAC:
		p.state, p.sub = inSub, append(p.sub, b)
		if len(p.sub) > LongestOption {
			return ErrTooLong
		}
	case was == afterIACInSub && b == subEnd && len(p.sub) > 0:
		return h.Subnegotiate(Option(p.sub[0]), p.sub[1:])
	case b == IAC:
		p.data = append(p.data, IAC)
	case b >= will:
		p.state, p.verb = afterVerb, b
		return p.flush(h)
	case b == subBegin:
		p.state, p.sub = inSub, p.sub[:0]
		return p.flush(h)
	}
	return nil // Other commands, such as "no operation", mean nothing to a serial line.
}

// Escape makes data safe to send.
func Escape(data []byte) []byte {
	if bytes.IndexByte(data, IAC) < 0 {
		return data
	}
	return bytes.ReplaceAll(data, []byte{IAC}, []byte{IAC, IAC})
}

// BareCR undoes the NUL that an end puts after each lone CR if it is not in binary mode. The zero value is ready.
type BareCR struct{ afterCR bool }

// Strip takes the next data, and changes it in place.
func (c *BareCR) Strip(data []byte) []byte {
	kept := data[:0]
	for _, b := range data {
		if b != 0 || !c.afterCR {
			kept = append(kept, b)
		}
		c.afterCR = b == '\r'
	}
	return kept
}
