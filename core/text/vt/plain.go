package vt

import (
	"bytes"
	"serialdeck/core/text/codec"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Row is the one way from a device's line to the plain text that patterns, prompts and results see. It is what the
// log shows: escape sequences, backspaces and erasing have been carried out. Tabs and other control characters stay.
func (l *LineRenderer) Row(raw []byte) string {
	raw = bytes.TrimRight(raw, "\r\n")
	l.isVerbatim = isPrintable(raw)
	if l.isVerbatim {
		return string(raw)
	}
	l.plain, l.decoder = true, codec.Decoder{Encoding: l.decoder.Encoding}
	l.parser.escapes.Reset()
	defer func() { l.plain = false }()
	return Text(l.Render(raw))
}

// RawLength is how many bytes of the last Row it took to draw the first length bytes of its text.
func (l *LineRenderer) RawLength(length int) (used int) {
	if l.isVerbatim {
		return length
	}
	for _, c := range l.cells {
		if length <= 0 {
			break
		}
		if c.Rune > unicode.MaxRune {
			length -= len(Cluster(c.Rune))
		} else if c.Rune != 0 {
			length -= utf8.RuneLen(c.Rune)
		}
		used = max(used, int(c.FG))
	}
	return used
}

func isPrintable(raw []byte) bool {
	for _, b := range raw {
		if b < ' ' || b > '~' {
			return false
		}
	}
	return true
}

// PlainRow is Row for a caller that has only one.
func PlainRow(e codec.Encoding, raw []byte) string {
	raw = bytes.TrimRight(raw, "\r\n")
	if isPrintable(raw) {
		return string(raw)
	}
	return NewLineRenderer(e).Row(raw)
}

// PlainText is Row for text of several rows. Each ends in one line feed, whether it had CR, LF or both.
func PlainText(e codec.Encoding, raw []byte) string {
	var text strings.Builder
	for len(raw) > 0 {
		end := bytes.IndexAny(raw, "\r\n")
		if end < 0 {
			return text.String() + PlainRow(e, raw)
		}
		text.WriteString(PlainRow(e, raw[:end]) + "\n")
		raw = bytes.TrimPrefix(bytes.TrimLeft(raw[end:], "\r"), []byte("\n"))
	}
	return text.String()
}

// LastRow is the unfinished row that plain text ends in.
func LastRow(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

// IsVerbatim reports whether the last Row was printable ASCII, and so its own text.
func (l *LineRenderer) IsVerbatim() bool { return l.isVerbatim }

// Shown makes the control characters of plain text visible, except tabs.
func Shown(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return Visible(r)
	}, text)
}
