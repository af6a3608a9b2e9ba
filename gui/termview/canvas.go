package termview

import (
	"image"
	"image/color"
	"image/draw"
	"serialdeck/core/text/vt"
)

// Canvas is an image with the traffic's font, for a view that draws more than rows of text.
// It belongs to the Fyne thread.
type Canvas struct{ painter painter }

// Begin returns the image, cleared. It is reused while its size stays the same.
func (c *Canvas) Begin(size image.Point, fontPixels float32, palette *Palette) *image.RGBA {
	if c.painter.fonts == nil {
		c.painter.fonts = newFonts()
	}
	if !c.painter.prepare(size, fontPixels, palette) {
		c.Fill(c.painter.image.Rect, palette.Background)
	}
	return c.painter.image
}

// Cell is the size of one character.
func (c *Canvas) Cell() image.Point { return c.painter.fonts.cell }

// Fill paints a rectangle.
func (c *Canvas) Fill(r image.Rectangle, with color.RGBA) { c.painter.fill(r, with) }

// Text draws from a top left corner, and returns where the text ends.
func (c *Canvas) Text(at image.Point, text string, style vt.Style) image.Point {
	for _, cell := range vt.AppendText(nil, text, style) {
		if cell.Rune != 0 { // The second half of a wide character.
			tile := c.painter.tile(cell)
			draw.Draw(c.painter.image, tile.Rect.Add(at), tile, image.Point{}, draw.Src)
			at.X += tile.Rect.Dx()
		}
	}
	return at
}
