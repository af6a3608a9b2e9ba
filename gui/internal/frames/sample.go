package frames

import (
	"bytes"
	"fmt"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
)

// bytesInRow is how many of a sample's bytes stand side by side.
const bytesInRow = 16

// sampleBytes shows one frame, with a colour for each field. A click on a byte is reported.
type sampleBytes struct {
	termview.Table
	data  []byte
	parts []frame.Value
}

func newSampleBytes(clicked func(at int)) *sampleBytes {
	s := &sampleBytes{}
	s.Table = termview.Table{
		NoSelection: true, Cell: s.cell, Columns: []termview.Column{{Title: kit.Tr("Byte"), Width: 4, Right: true}},
		Empty: kit.Tr("No such frame has been seen. Use Add field."),
		OnCell: func(row, column int) {
			if at := row*bytesInRow + column - 1; column > 0 && at < len(s.data) {
				clicked(at)
			}
		},
	}
	for i := range bytesInRow {
		s.Columns = append(s.Columns, termview.Column{Title: strconv.Itoa(i), Width: 2, Right: true})
	}
	return s
}

func (s *sampleBytes) show(c *frame.Codec, f *frame.Frame) {
	s.data, s.parts = nil, nil
	if f != nil {
		s.data, s.parts = f.Data, c.Parts(f)
	}
	s.Rows = (len(s.data) + bytesInRow - 1) / bytesInRow
}

// partAt returns the index of the part that has a byte, or -1.
func (s *sampleBytes) partAt(at int) int {
	return slices.IndexFunc(s.parts, func(v frame.Value) bool { return at >= v.At && at < v.At+v.Size })
}

// fieldsBefore counts an array once.
func (s *sampleBytes) fieldsBefore(part int) int {
	return len(slices.Collect(frame.Grouped(s.parts[:part+1])))
}

func (s *sampleBytes) cell(row, column int) termview.Cell {
	at := row*bytesInRow + column - 1
	switch {
	case column == 0:
		return termview.Cell{Text: "+" + strconv.Itoa(row*bytesInRow), Style: termview.Faint}
	case at >= len(s.data):
		return termview.Cell{}
	}
	cell := termview.Cell{Text: codec.Hex(s.data[at : at+1])}
	if i := s.partAt(at); i >= 0 && s.parts[i].IsEnvelope() {
		cell.Style = termview.Faint
	} else if i >= 0 {
		cell.Style = vt.Style{FG: vt.Indexed([]int{4, 2, 5}[s.fieldsBefore(i)%3]), Attr: vt.Reverse}
	}
	return cell
}

// typeFor guesses the type of so many marked bytes.
func typeFor(data []byte) (fieldType string, count int) {
	const shortestText = 4
	text := bytes.TrimRight(data, "\x00")
	switch size := len(data); {
	case len(text) > shortestText && !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b > '~' }):
		return frame.StringType, size
	case size == 1:
		return "u8", 0
	case size <= 4 || size == 8:
		return fmt.Sprintf("u%dle", 8*size), 0
	case size%2 == 0 && size/2 <= frame.MaxCount:
		return "u16le", size / 2
	default:
		return frame.BytesType, size
	}
}
