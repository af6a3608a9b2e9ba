package termview

import (
	"bytes"
	"image"
	"image/draw"
	"io"
	"log"
	"math"
	"serialdeck/core/text/vt"
	"sync"

	"fyne.io/fyne/v2/theme"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
	"golang.org/x/image/vector"
)

// All views share the fonts. They are used on the Fyne thread only.
var (
	monospace = sync.OnceValue(func() *font.Face {
		face, err := font.ParseTTF(bytes.NewReader(theme.DefaultTextMonospaceFont().Content()))
		if err != nil {
			panic(err) // The font is compiled in.
		}
		return face
	})
	// systemFonts is loaded at the first character that needs it.
	systemFonts = sync.OnceValue(func() *fontscan.FontMap {
		system := fontscan.NewFontMap(log.New(io.Discard, "", 0))
		_ = system.UseSystemFonts("") // Without any, the character is drawn as a box.
		system.SetQuery(fontscan.Query{Families: []string{fontscan.Monospace}})
		return system
	})
)

// fonts draws characters with Fyne's monospace font, and with system fonts for what that lacks.
type fonts struct {
	main *font.Face

	pixels   float32
	cell     image.Point
	baseline float32
}

func newFonts() *fonts { return &fonts{main: monospace()} }

func (f *fonts) setSize(pixels float32) {
	scale := pixels / float32(f.main.Upem())
	extents, _ := f.main.FontHExtents()
	m, _ := f.main.NominalGlyph('M')
	whole := func(units float32) int { return max(int(math.Round(float64(units*scale))), 1) }
	const leading = 1.1
	f.pixels, f.baseline = pixels, float32(whole(extents.Ascender*leading))
	f.cell = image.Pt(whole(f.main.HorizontalAdvance(m)), int(f.baseline)+whole(-extents.Descender*leading))
}

func (f *fonts) outline(r rune) (face *font.Face, glyph font.GID, shape font.GlyphOutline, ok bool) {
	face = f.main
	glyph, ok = face.NominalGlyph(r)
	if !ok {
		face = systemFonts().ResolveFace(r)
		if face != nil {
			glyph, ok = face.NominalGlyph(r)
		}
	}
	if ok {
		shape, ok = face.GlyphData(glyph).(font.GlyphOutline)
	}
	return face, glyph, shape, ok
}

// mask returns the coverage of r in a box so many cells wide.
func (f *fonts) mask(r rune, cells int) *image.Alpha {
	mask := image.NewAlpha(image.Rect(0, 0, cells*f.cell.X, f.cell.Y))
	box := mask.Rect.Size()
	if r >= '␀' && r <= '␡' { // Few fonts have control pictures, and those are too small to read.
		f.drawCode(mask, r)
		return mask
	}
	cluster := []rune(vt.Cluster(r))
	for _, mark := range cluster[1:] {
		f.drawMark(mask, mark)
	}
	face, glyph, shape, ok := f.outline(cluster[0])
	if !ok {
		face, glyph, shape, _ = f.outline('□')
	}
	scale := f.pixels / float32(face.Upem())
	advance := face.HorizontalAdvance(glyph) * scale
	scaleX := scale
	joins := r >= 0x2500 && r <= 0x259F // Box drawing must reach its neighbours.
	if joins || advance > float32(box.X)+1 {
		scaleX, advance = scale*float32(box.X)/advance, float32(box.X)
	}
	if joins {
		scale *= 1.15
	}
	fill(mask, shape, scaleX, scale, (float32(box.X)-advance)/2, f.baseline)
	return mask
}

// drawMark centres a combining mark in the box, at the height that its font gives it.
func (f *fonts) drawMark(mask *image.Alpha, mark rune) {
	face, glyph, shape, ok := f.outline(mark)
	if !ok {
		return
	}
	scale := f.pixels / float32(face.Upem())
	extents, _ := face.GlyphExtents(glyph)
	middle := (extents.XBearing + extents.Width/2) * scale
	fill(mask, shape, scale, scale, float32(mask.Rect.Dx())/2-middle, f.baseline)
}

// drawCode draws a control character's two hex digits, one above the other.
func (f *fonts) drawCode(mask *image.Alpha, picture rune) {
	code := picture - '␀'
	if picture == '␡' {
		code = 0x7F
	}
	scale, height := f.pixels/float32(f.main.Upem()), float32(f.cell.Y)
	for i, digit := range []rune{code >> 4, code & 0xF} {
		_, _, shape, _ := f.outline(rune("0123456789ABCDEF"[digit]))
		fill(mask, shape, scale*0.8, scale*0.6, float32(f.cell.X)*0.1, height*(0.47+0.47*float32(i)))
	}
}

func fill(mask *image.Alpha, shape font.GlyphOutline, scaleX, scaleY, left, baseline float32) {
	raster := vector.NewRasterizer(mask.Rect.Dx(), mask.Rect.Dy())
	raster.DrawOp = draw.Over
	for _, segment := range shape.Segments {
		var x, y [3]float32
		for i, p := range segment.Args {
			x[i], y[i] = left+p.X*scaleX, baseline-p.Y*scaleY
		}
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			raster.ClosePath()
			raster.MoveTo(x[0], y[0])
		case opentype.SegmentOpLineTo:
			raster.LineTo(x[0], y[0])
		case opentype.SegmentOpQuadTo:
			raster.QuadTo(x[0], y[0], x[1], y[1])
		case opentype.SegmentOpCubeTo:
			raster.CubeTo(x[0], y[0], x[1], y[1], x[2], y[2])
		}
	}
	raster.ClosePath()
	raster.Draw(mask, mask.Rect, image.Opaque, image.Point{})
}
