package frames

import (
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"sort"
	"strings"
)

// frameList is a table with a row for each frame.
type frameList struct {
	termview.Table
	codec  *frame.Codec
	frames []*frame.Frame
}

func newFrameList() *frameList {
	l := &frameList{}
	l.Table = termview.Table{Follows: true, Cell: l.cell, Columns: []termview.Column{
		{Title: kit.Tr("Time"), Width: 12},
		{Width: 1},
		{Title: kit.Tr("Check"), Width: 5},
		{Title: kit.Tr("Summary"), Width: 24, Grow: 2},
		{Title: kit.Tr("Bytes"), Width: 23, Grow: 1, Optional: true},
	}}
	return l
}

func (l *frameList) reset(c *frame.Codec) {
	l.codec, l.frames, l.Rows = c, nil, 0
	l.Select()
	l.ScrollToEnd()
}

// add also drops the frames that have left the scrollback.
func (l *frameList) add(more []*frame.Frame, oldest int64) {
	l.frames = append(l.frames, more...)
	gone := sort.Search(len(l.frames), func(i int) bool { return l.frames[i].Offset >= oldest })
	gone = max(gone, len(l.frames)-maxListed)
	clear(l.frames[:gone])
	l.frames = l.frames[gone:]
	l.Rows = len(l.frames)
	l.Dropped(gone)
	if len(l.frames) > 0 {
		l.Columns[0].Width = len(stamp(l.frames[0]))
	}
}

func stamp(f *frame.Frame) string { return kit.ShortTime(f.Time) + f.Time.Format(".000") }

// current is the chosen frame, or else the newest.
func (l *frameList) current() *frame.Frame {
	if chosen := l.Selection(); len(chosen) > 0 {
		return l.frames[chosen[0]]
	}
	if len(l.frames) == 0 {
		return nil
	}
	return l.frames[len(l.frames)-1]
}

func (l *frameList) cell(row, column int) termview.Cell {
	f := l.frames[row]
	switch {
	case column == 0:
		return termview.Cell{Text: stamp(f), Style: termview.Faint}
	case column == 1 && f.Direction() == "tx":
		return termview.Cell{Text: "→", Style: termview.Link}
	case column == 1:
		return termview.Cell{Text: "←"}
	case column == 2 && !f.OK:
		return termview.Cell{Text: kit.Tr("BAD"), Style: termview.Bad}
	case column == 2 && !l.codec.HasChecksum():
		return termview.Cell{Text: "—", Style: termview.Faint}
	case column == 2:
		return termview.Cell{Text: kit.Tr("ok"), Style: termview.Good}
	case column == 3:
		return termview.Cell{Text: l.codec.Summary(f)}
	case l.codec.IsText():
		return termview.Cell{Text: strings.TrimSpace(string(f.Data)), Style: termview.Faint}
	}
	return termview.Cell{Text: codec.Hex(f.Data), Style: termview.Faint}
}
