package frames

import (
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// segment is some of a frame's bytes, with a name above them and a value below.
type segment [3]string

// detail shows one frame's fields over its bytes.
type detail struct {
	termview.Table
	segments []segment
	isBad    bool
	// lines has three for each row of segments.
	lines []string
}

func newDetail() *detail {
	d := &detail{}
	d.Table = termview.Table{
		Columns: []termview.Column{{Width: 1, Grow: 1}}, NoSelection: true, OnLayout: d.wrap,
		Cell: d.cell,
	}
	return d
}

func (d *detail) cell(row, _ int) termview.Cell {
	styles := [3]vt.Style{termview.Link, {}, termview.Good}
	if d.isBad {
		styles[2] = termview.Bad
	}
	return termview.Cell{Text: d.lines[row], Style: styles[row%3]}
}

func (d *detail) show(c *frame.Codec, f *frame.Frame) {
	d.segments, d.Columns[0].Title = nil, ""
	if f == nil {
		return
	}
	d.Columns[0].Title = kit.Tr("%d bytes at %s", len(f.Data), f.Time.Format("15:04:05.000"))
	if f.Origin != "" {
		d.Columns[0].Title += " · " + kit.Term(f.Origin)
	}
	if !f.OK {
		d.Columns[0].Title += " · " + kit.Tr("BAD") + " · " + c.Summary(f)
	}
	d.segments, d.isBad = segmentsOf(c, f), !f.OK
}

func segmentsOf(c *frame.Codec, f *frame.Frame) (segments []segment) {
	const bytesInSegment = 8
	write := codec.Hex
	if c.IsText() {
		write = func(data []byte) string { return vt.Plain(string(data)) }
	}
	next := 0
	unnamed := func(to int) {
		for data := range slices.Chunk(f.Data[next:max(to, next)], bytesInSegment) {
			segments = append(segments, segment{"", write(data), ""})
		}
	}
	for _, part := range c.Parts(f) {
		if part.Size > 0 {
			unnamed(part.At)
			next = max(next, part.At+part.Size)
		}
		segments = append(segments, segment{part.Name, write(f.Data[min(part.At, len(f.Data)):][:part.Size]), part.Shown()})
	}
	unnamed(len(f.Data))
	return segments
}

func (d *detail) wrap(columns int) {
	const gap = 2
	d.lines = nil
	used := columns
	for _, s := range d.segments {
		width := max(ansi.StringWidth(s[0]), ansi.StringWidth(s[1]), ansi.StringWidth(s[2])) + gap
		if used+width > columns {
			d.lines, used = append(d.lines, "", "", ""), 0
		}
		for i, text := range s {
			d.lines[len(d.lines)-len(s)+i] += text + strings.Repeat(" ", width-ansi.StringWidth(text))
		}
		used += width
	}
	d.Rows = len(d.lines)
}
