package termview

import (
	"iter"
	"serialdeck/core/record/journal"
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
		var texts []string
		for _, remark := range l.Remarks[first:] {
			if remark.Offset >= line.Next {
				break
			}
			texts = append(texts, l.words(remark.Text, remark.Message))
		}
		if texts == nil && l.Explain != nil && line.Kind == journal.Received {
			texts = l.Explain(line)
		}
		for i, text := range texts {
			if !yield(point{line.Offset, (i + 1) * remarkColumns}, text) {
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

// textAt returns the line or the remark under a cell of the view, the byte of it that is there, and the line.
func (l *Log) textAt(x, y int) (text string, at int, whole string) {
	p := l.pointAt(x, y)
	for line := range l.scan(p.line, p.line+1) {
		cells := line.Cells
		for start, remark := range l.remarksOn(line) {
			if start.column/remarkColumns == p.column/remarkColumns {
				cells = vt.AppendText(nil, remark, Alert)
			}
		}
		return vt.Text(cells), len(vt.Text(cells[:min(p.column%remarkColumns, len(cells))])), line.Text()
	}
	return "", 0, ""
}
