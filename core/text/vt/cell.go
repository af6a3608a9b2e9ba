// Package vt interprets the escape sequences in a device's text. Sequences only
// ever change what is displayed: none reaches the clipboard or a file.
package vt

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/mattn/go-runewidth"
)

// Color is the default (zero), one of 256 indexed colours, or an RGB value.
type Color uint32

const (
	indexedFlag Color = 1 << 24
	rgbFlag     Color = 1 << 25
)

// Indexed returns colour n of the xterm palette.
func Indexed(n int) Color { return indexedFlag | Color(n&0xFF) }

// RGB returns a true colour.
func RGB(r, g, b int) Color { return rgbFlag | Color(r&0xFF<<16|g&0xFF<<8|b&0xFF) }

// Index returns the palette index, if the colour has one.
func (c Color) Index() (uint8, bool) { return uint8(c), c&indexedFlag != 0 }

// Components returns the channels, if the colour is a true colour.
func (c Color) Components() (r, g, b uint8, ok bool) {
	return uint8(c >> 16), uint8(c >> 8), uint8(c), c&rgbFlag != 0
}

// Attr is a set of text attributes.
type Attr uint8

// The attributes.
const (
	Bold Attr = 1 << iota
	Faint
	Underline
	Reverse
)

// Style is how a cell is drawn.
type Style struct {
	FG, BG Color
	Attr   Attr
}

// Cell is one column of text. The column after a wide character has Rune 0.
type Cell struct {
	Rune rune
	Style
}

// widths ignores the locale, so that box drawing is one column wide everywhere.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

// Width is the number of columns that r takes.
func Width(r rune) int {
	if r >= ' ' && r < 0x7F {
		return 1
	}
	if r > unicode.MaxRune {
		r, _ = utf8.DecodeRuneInString(Cluster(r))
	}
	return widths.RuneWidth(r)
}

// AppendText adds plain text to cells.
func AppendText(cells []Cell, text string, style Style) []Cell {
	for _, r := range text {
		if isMark(r) {
			addMark(cells, len(cells), r)
			continue
		}
		r = Visible(r)
		cells = append(cells, Cell{r, style})
		if Width(r) == 2 {
			cells = append(cells, Cell{0, style})
		}
	}
	return cells
}

// Visible replaces a control character with its picture, such as ␀.
func Visible(r rune) rune {
	switch {
	case r < ' ':
		return '␀' + r
	case r == 0x7F:
		return '␡'
	case r >= 0x80 && r < 0xA0:
		return '\uFFFD'
	}
	return r
}

// Text returns the characters of cells.
func Text(cells []Cell) string {
	var b strings.Builder
	b.Grow(len(cells))
	for _, c := range cells {
		if c.Rune > unicode.MaxRune {
			b.WriteString(Cluster(c.Rune))
		} else if c.Rune != 0 {
			b.WriteRune(c.Rune)
		}
	}
	return b.String()
}

// applySGR carries out a Select Graphic Rendition sequence.
func (s *Style) applySGR(params ansi.Params) {
	if len(params) == 0 {
		*s = Style{}
	}
	for i := 0; i < len(params); i++ {
		switch n := params[i].Param(0); {
		case n == 0:
			*s = Style{}
		case attrOn[n] != 0:
			s.Attr |= attrOn[n]
		case attrOff[n] != 0:
			s.Attr &^= attrOff[n]
		case n >= 30 && n <= 37:
			s.FG = Indexed(n - 30)
		case n >= 40 && n <= 47:
			s.BG = Indexed(n - 40)
		case n >= 90 && n <= 97:
			s.FG = Indexed(n - 90 + 8)
		case n >= 100 && n <= 107:
			s.BG = Indexed(n - 100 + 8)
		case n == 39:
			s.FG = 0
		case n == 49:
			s.BG = 0
		case n == 38, n == 48, n == 58:
			color, used := extendedColor(params[i+1:])
			i += used
			switch n {
			case 38:
				s.FG = color
			case 48:
				s.BG = color
			}
		}
		for i < len(params) && params[i].HasMore() { // Variants such as 4:3, a curly underline.
			i++
		}
	}
}

var (
	attrOn  = map[int]Attr{1: Bold, 2: Faint, 4: Underline, 7: Reverse}
	attrOff = map[int]Attr{22: Bold | Faint, 24: Underline, 27: Reverse}
)

// extendedColor reads 5;n, 2;r;g;b or 2:space:r:g:b.
func extendedColor(p ansi.Params) (color Color, used int) {
	switch {
	case len(p) >= 2 && p[0].Param(0) == 5:
		return Indexed(p[1].Param(0)), 2
	case len(p) >= 5 && p[0].Param(0) == 2 && p[3].HasMore():
		return RGB(p[2].Param(0), p[3].Param(0), p[4].Param(0)), 5
	case len(p) >= 4 && p[0].Param(0) == 2:
		return RGB(p[1].Param(0), p[2].Param(0), p[3].Param(0)), 4
	}
	return 0, len(p)
}

// Plain makes a name from outside safe to print on one line.
func Plain(text string) string { return strings.Map(Visible, text) }
