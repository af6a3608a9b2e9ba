package lines

import (
	"bytes"
	"iter"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
)

// Paints yields each text that a lone CR let the next one overwrite, and then the last, with their offsets.
// A line that was not painted over yields nothing.
func (l Line) Paints(e codec.Encoding) iter.Seq2[int64, string] {
	return func(yield func(int64, string) bool) {
		if l.Kind != journal.Received || bytes.IndexByte(bytes.Trim(l.Data, "\r\n"), '\r') < 0 {
			return
		}
		renderer, offset := vt.NewLineRenderer(e), l.Offset
		for paint := range bytes.SplitAfterSeq(l.Data, []byte("\r")) {
			if text := renderer.Row(paint); text != "" && !yield(offset, text) {
				return
			}
			offset += int64(len(paint))
		}
	}
}
