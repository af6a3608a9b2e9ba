package termview

import (
	"image"
	"image/color"
	"image/draw"
	"serialdeck/core/text/vt"
	"slices"
)

// maxTiles bounds the cache of drawn characters; it is emptied when full.
const maxTiles = 8192

// painter draws a grid of cells into one reused image. Fyne's own text objects
// keep a texture for each string, which a serial stream would never stop adding to.
type painter struct {
	fonts   *fonts
	palette *Palette
	margin  int
	image   *image.RGBA
	painted [][]vt.Cell
	tiles   map[vt.Cell]*image.RGBA
	// plain is a faster way to the tiles that most text uses.
	plain [128]*image.RGBA
	// row holds the tiles of the row that is being painted.
	row []*image.RGBA
}

// prepare reports whether the image was started afresh.
func (p *painter) prepare(size image.Point, pixels float32, palette *Palette) bool {
	if p.image != nil && p.image.Rect.Size() == size && pixels == p.fonts.pixels && palette == p.palette {
		return false
	}
	if pixels != p.fonts.pixels || palette != p.palette {
		p.fonts.setSize(pixels)
		p.tiles, p.plain = nil, [128]*image.RGBA{}
	}
	p.palette, p.painted, p.margin = palette, nil, p.fonts.cell.X/2
	p.image = image.NewRGBA(image.Rectangle{Max: size})
	p.fill(p.image.Rect, palette.Background)
	return true
}

func (p *painter) fill(r image.Rectangle, c color.RGBA) {
	draw.Draw(p.image, r, image.NewUniform(c), image.Point{}, draw.Src)
}

// track is the scroll bar's strip at the right edge.
func (p *painter) track() image.Rectangle {
	r := p.image.Rect
	r.Min.X = r.Max.X - p.fonts.cell.X*3/2
	return r
}

// gridSize is how many columns and rows fit.
func (p *painter) gridSize() (columns, rows int) {
	cell := p.fonts.cell
	return max((p.track().Min.X-p.margin)/cell.X, 1), max((p.image.Rect.Dy()-2*p.margin)/cell.Y, 1)
}

// paint draws the rows that differ from last time, and reports whether any did.
func (p *painter) paint(grid [][]vt.Cell) (changed bool) {
	_, rows := p.gridSize()
	p.painted = append(p.painted, make([][]vt.Cell, rows-len(p.painted))...)
	for y := range rows {
		var cells []vt.Cell
		if y < len(grid) {
			cells = grid[y]
		}
		if !slices.Equal(cells, p.painted[y]) {
			p.paintRow(y, cells)
			p.painted[y] = append(p.painted[y][:0], cells...)
			changed = true
		}
	}
	return changed
}

func (p *painter) paintRow(y int, cells []vt.Cell) {
	cell, right := p.fonts.cell, p.track().Min.X
	top := p.margin + y*cell.Y
	if top+cell.Y > p.image.Rect.Dy() {
		return
	}
	x := p.margin
	p.row = p.row[:0]
	for i := 0; i < len(cells); {
		tile := p.tile(cells[i])
		width := tile.Rect.Dx()
		if x+width > right {
			break
		}
		p.row = append(p.row, tile)
		x, i = x+width, i+width/cell.X
	}
	for line := range cell.Y { // Memory is written in order, which is faster than a tile at a time.
		pixels := p.image.Pix[p.image.PixOffset(p.margin, top+line):]
		for _, tile := range p.row {
			pixels = pixels[copy(pixels, tile.Pix[line*tile.Stride:][:tile.Stride]):]
		}
	}
	if was := p.margin + (len(p.painted[y])+1)*cell.X; was > x {
		p.fill(image.Rect(x, top, min(was, right), top+cell.Y), p.palette.Background)
	}
}

func (p *painter) tile(c vt.Cell) *image.RGBA {
	if c.Style == (vt.Style{}) && c.Rune < 128 {
		if p.plain[c.Rune] == nil {
			p.plain[c.Rune] = p.drawTile(c)
		}
		return p.plain[c.Rune]
	}
	tile := p.tiles[c]
	if tile == nil {
		if p.tiles == nil || len(p.tiles) >= maxTiles {
			p.tiles = map[vt.Cell]*image.RGBA{}
		}
		tile = p.drawTile(c)
		p.tiles[c] = tile
	}
	return tile
}

func (p *painter) drawTile(c vt.Cell) *image.RGBA {
	r := max(c.Rune, ' ') // Half of a wide character that was overwritten.
	mask := p.fonts.mask(r, max(vt.Width(r), 1))
	fg, bg := p.palette.resolve(c.Style)
	tile := image.NewRGBA(mask.Rect)
	for y := range mask.Rect.Dy() {
		for x := range mask.Rect.Dx() {
			cover := mask.AlphaAt(x, y).A
			if c.Attr&vt.Bold != 0 {
				cover = max(cover, mask.AlphaAt(x-1, y).A)
			}
			if c.Attr&vt.Underline != 0 && y == int(p.fonts.baseline)+1 {
				cover = 0xFF
			}
			tile.SetRGBA(x, y, mix(bg, fg, cover))
		}
	}
	return tile
}

// scrollBar is the thumb, and the marks of places that are worth going to. An empty thumb is not drawn.
type scrollBar struct {
	thumb image.Rectangle
	barMarks
}

// barMarks holds heights in pixels.
type barMarks struct{ hits, bookmarks, alarms []int }

func (b scrollBar) equal(other scrollBar) bool {
	return b.thumb == other.thumb && slices.Equal(b.hits, other.hits) && slices.Equal(b.bookmarks, other.bookmarks) &&
		slices.Equal(b.alarms, other.alarms)
}

// paintScrollBar puts hits at the right edge, bookmarks at the left and alarms across, so that colour is not the
// only cue.
func (p *painter) paintScrollBar(bar scrollBar) {
	track := p.track()
	p.fill(track, p.palette.Background)
	p.fill(bar.thumb.Inset(track.Dx()/4), p.palette.Thumb)
	middle := track.Min.X + track.Dx()/2
	for _, y := range bar.hits {
		p.fill(image.Rect(middle, y, track.Max.X, y+markHeight), p.palette.ANSI[3])
	}
	for _, y := range bar.bookmarks {
		p.fill(image.Rect(track.Min.X, y, middle, y+2*markHeight), p.palette.ANSI[4])
	}
	for _, y := range bar.alarms {
		p.fill(image.Rect(track.Min.X, y, track.Max.X, y+2*markHeight), p.palette.ANSI[1])
	}
}

const markHeight = 2
