package termview

import (
	"image/color"
	"serialdeck/core/text/vt"
)

// Palette holds the colours of a theme.
type Palette struct {
	Background, Text, Thumb color.RGBA
	ANSI                    [16]color.RGBA
	Selection, Match        vt.Color
	// Heading and Stripe are behind a table's header, and every other row.
	Heading, Stripe vt.Color
}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xFF}
}

func sixteen(hex ...uint32) (colors [16]color.RGBA) {
	for i := range colors {
		colors[i] = rgb(hex[i])
	}
	return colors
}

// Dark and Light are the two palettes. Light's "white" and "yellow" are darkened to stay readable.
var (
	Dark = &Palette{
		Background: rgb(0x101216), Text: rgb(0xDDE1E6), Thumb: rgb(0x4A505A),
		Selection: vt.RGB(0x26, 0x4F, 0x78), Match: vt.RGB(0x6B, 0x55, 0x12),
		Heading: vt.RGB(0x28, 0x2C, 0x34), Stripe: vt.RGB(0x17, 0x1A, 0x1F),
		ANSI: sixteen(0x30343C, 0xF0716B, 0x6CCB7A, 0xE3C05C, 0x62A4F5, 0xCB8CF0, 0x56C8D8, 0xC8CCD2,
			0x7A818C, 0xFF948F, 0x92E39D, 0xF5DA86, 0x8FC1FF, 0xE0B0FF, 0x86E2EE, 0xFFFFFF),
	}
	Light = &Palette{
		Background: rgb(0xFCFCFD), Text: rgb(0x1C2026), Thumb: rgb(0xB4BAC4),
		Selection: vt.RGB(0xB5, 0xD5, 0xFF), Match: vt.RGB(0xFF, 0xE5, 0x8A),
		Heading: vt.RGB(0xE0, 0xE4, 0xEA), Stripe: vt.RGB(0xF2, 0xF4, 0xF7),
		ANSI: sixteen(0x1C2026, 0xC0262D, 0x1A7431, 0x8A6500, 0x1259C3, 0x8A33B8, 0x0B7285, 0x6A707A,
			0x5E6570, 0xD02F37, 0x1F8038, 0x916C00, 0x2568D0, 0x9A43C8, 0x0F7D90, 0x6E747E),
	}
)

func (p *Palette) color(c vt.Color, fallback color.RGBA) color.RGBA {
	if r, g, b, ok := c.Components(); ok {
		return color.RGBA{r, g, b, 0xFF}
	}
	n, ok := c.Index()
	switch {
	case !ok:
		return fallback
	case n < 16:
		return p.ANSI[n]
	case n >= 232:
		grey := 8 + 10*(n-232)
		return color.RGBA{grey, grey, grey, 0xFF}
	}
	levels := [6]uint8{0, 95, 135, 175, 215, 255}
	n -= 16
	return color.RGBA{levels[n/36], levels[n/6%6], levels[n%6], 0xFF}
}

func (p *Palette) resolve(s vt.Style) (fg, bg color.RGBA) {
	fg, bg = p.color(s.FG, p.Text), p.color(s.BG, p.Background)
	if s.Attr&vt.Reverse != 0 {
		fg, bg = bg, fg
	}
	if s.Attr&vt.Faint != 0 {
		fg = mix(bg, fg, 168)
	}
	return fg, bg
}

func mix(from, to color.RGBA, share uint8) color.RGBA {
	blend := func(a, b uint8) uint8 { return uint8((int(a)*(255-int(share)) + int(b)*int(share)) / 255) }
	return color.RGBA{blend(from.R, to.R), blend(from.G, to.G), blend(from.B, to.B), 0xFF}
}
