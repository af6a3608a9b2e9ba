package termview

import (
	"iter"
	"regexp"
	"serialdeck/core/lines"
	"serialdeck/core/vt"
	"sort"
)

// Rule colours the lines that match.
type Rule struct {
	Pattern *regexp.Regexp
	Color   vt.Color
}

// Marks are what a search and the highlight rules add to a log.
type Marks struct {
	Rules []Rule
	// Search is nil if there is none. Found holds its lines, in order.
	Search *lines.Search
	Found  []lines.Span
	// Filter hides all other lines.
	Filter bool
	// Current is the offset of the line that was last stepped to, or -1.
	Current int64
}

func (m *Marks) filtering() bool { return m.Filter && m.Search != nil }

// IndexAt returns the index of the first found line that ends after offset.
func (m *Marks) IndexAt(offset int64) int {
	return sort.Search(len(m.Found), func(i int) bool { return m.Found[i].Next > offset })
}

func (l *Log) scan(from, to int64) iter.Seq[lines.Line] {
	if !l.filtering() {
		return lines.Scan(l.Journal, l.format.Options, from, to)
	}
	return func(yield func(lines.Line) bool) {
		oldest, _ := l.bounds()
		for _, span := range l.Found[l.IndexAt(max(from, oldest)):] {
			if span.Offset >= to {
				return
			}
			for line := range lines.Scan(l.Journal, l.format.Options, span.Offset, span.Offset+1) {
				if !yield(line) {
					return
				}
			}
		}
	}
}

// startBefore is lines.Before among the lines that are shown.
func (l *Log) startBefore(offset int64, n int) int64 {
	if !l.filtering() {
		return lines.Before(l.Journal, l.format.Options, offset, n)
	}
	if len(l.Found) == 0 {
		return offset
	}
	return l.Found[max(l.IndexAt(offset)-n, 0)].Offset
}

// mark colours a line's cells.
func (l *Log) mark(line lines.Line, cells []vt.Cell) {
	if len(l.Rules) == 0 && l.Search == nil {
		return
	}
	text := line.Text()
	for _, rule := range l.Rules {
		if rule.Pattern.MatchString(text) {
			for i := range cells {
				cells[i].FG, cells[i].Attr = rule.Color, vt.Bold
			}
			break
		}
	}
	if l.Search == nil {
		return
	}
	var matches [][]int
	if l.Search.Pattern != nil {
		matches = l.Search.Pattern.FindAllStringIndex(text, -1)
	} else if i := l.IndexAt(line.Offset); i < len(l.Found) && l.Found[i].Offset == line.Offset {
		matches = [][]int{{0, len(text)}}
	}
	for i, at := 0, 0; i < len(cells) && len(matches) > 0; i++ {
		if cells[i].Rune == 0 {
			continue
		}
		if at >= matches[0][0] && at < matches[0][1] {
			if cells[i].BG, cells[i].Attr = matchColor, cells[i].Attr|vt.Underline; line.Offset == l.Current {
				cells[i].Style = vt.Style{Attr: vt.Reverse}
			}
		}
		for at += len(string(cells[i].Rune)); len(matches) > 0 && at >= matches[0][1]; {
			matches = matches[1:]
		}
	}
}

// matchColor stands for the palette's Match until a row is painted.
const matchColor = ^vt.Color(0)

// Reveal steps to a found line and puts it in the middle of the view.
func (l *Log) Reveal(offset int64) {
	l.Current, l.top, l.detached = offset, point{line: offset}, true
	l.scroll(-l.rows / 2)
}
