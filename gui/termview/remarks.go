package termview

import (
	"iter"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/vt"
	"slices"
	"sort"
	"strings"
)

// remarkColumns sets the rows of remarks apart from those of their line, and from each other.
const remarkColumns = 1 << 16

// remarksOn yields the remarks on a line, each with the point at which it starts.
func (l *Log) remarksOn(line lines.Line) iter.Seq2[point, string] {
	return func(yield func(point, string) bool) {
		first := sort.Search(len(l.Remarks), func(i int) bool { return l.Remarks[i].Offset >= line.Offset })
		for i, remark := range l.Remarks[first:] {
			if remark.Offset >= line.Next ||
				!yield(point{line.Offset, (i + 1) * remarkColumns}, l.words(remark.Text, remark.Message)) {
				return
			}
		}
	}
}

// addRemarks appends the rows of the remarks on a line.
func (l *Log) addRemarks(rows []row, line lines.Line, indent int) []row {
	for at, text := range l.remarksOn(line) {
		gutter := vt.AppendText(nil, strings.Repeat(" ", indent)+"» ", Alert)
		for cells := range slices.Chunk(vt.AppendText(nil, text, Alert), max(l.columns-len(gutter), 2)) {
			rows = append(rows, row{at, line.Next, gutter, cells})
			gutter = slices.Repeat([]vt.Cell{{Rune: ' '}}, len(gutter))
			at.column += len(cells)
		}
	}
	return rows
}

// selectedRemarks returns those remarks on a line that are at least partly between two points.
func (l *Log) selectedRemarks(line lines.Line, from, to point) (texts []string) {
	for start, text := range l.remarksOn(line) {
		if end := (point{start.line, start.column + remarkColumns}); start.before(to) && from.before(end) {
			texts = append(texts, text)
		}
	}
	return texts
}
