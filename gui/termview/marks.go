package termview

import (
	"iter"
	"regexp"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/vt"
	"slices"
	"sort"
)

// Rule colours the lines that match.
type Rule struct {
	Pattern *regexp.Regexp
	Color   vt.Color
}

// Marks are what a search, a filter and the highlight rules add to a log.
type Marks struct {
	Rules []Rule
	// Search is nil if there is none. Found holds its lines, in order.
	Search *lines.Search
	Found  []lines.Span
	// Narrowed hides all lines but those in Kept.
	Narrowed bool
	Kept     []lines.Span
	// Current is the offset of the line that was last stepped to, or -1.
	Current int64
	// Remarks are shown under their lines. Alarms are the offsets that get a red mark on the scroll bar.
	// Both are in order.
	Remarks []crash.Remark
	Alarms  []int64

	// caretAtReveal tells whether there has been a click since Current was set.
	caretAtReveal point
}

// SpanAt returns the index of the first span that ends after offset.
func SpanAt(spans []lines.Span, offset int64) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].Next > offset })
}

// IndexAt returns the index of the first found line that ends after offset.
func (m *Marks) IndexAt(offset int64) int { return SpanAt(m.Found, offset) }

func (l *Log) scan(from, to int64) iter.Seq[lines.Line] {
	if !l.Narrowed {
		return lines.Scan(l.Journal, l.format.Options, from, to)
	}
	return func(yield func(lines.Line) bool) {
		oldest, _ := l.bounds()
		for _, span := range l.Kept[SpanAt(l.Kept, max(from, oldest)):] {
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
	if !l.Narrowed {
		return lines.Before(l.Journal, l.format.Options, offset, n)
	}
	kept := l.Kept
	if len(kept) == 0 {
		return offset
	}
	return kept[max(SpanAt(kept, offset)-n, 0)].Offset
}

// applyRules colours cells by the first rule that matches them.
func applyRules(rules []Rule, cells []vt.Cell) {
	if len(rules) == 0 {
		return
	}
	text := vt.Text(cells)
	first := slices.IndexFunc(rules, func(rule Rule) bool { return rule.Pattern.MatchString(text) })
	for i := 0; first >= 0 && i < len(cells); i++ {
		cells[i].FG, cells[i].Attr = rules[first].Color, cells[i].Attr&vt.Reverse|vt.Bold
	}
}

// matchingCells returns the start and end of each match that is not empty, as indexes into cells.
func matchingCells(pattern *regexp.Regexp, cells []vt.Cell) (matches [][2]int) {
	index, at := 0, 0
	advanceTo := func(byteOffset int) int {
		for index < len(cells) && (at < byteOffset || cells[index].Rune == 0) {
			if r := cells[index].Rune; r != 0 {
				at += len(vt.Cluster(r))
			}
			index++
		}
		return index
	}
	for _, match := range pattern.FindAllStringIndex(vt.Text(cells), -1) {
		if match[0] < match[1] {
			matches = append(matches, [2]int{advanceTo(match[0]), advanceTo(match[1])})
		}
	}
	return matches
}

func markMatch(cell *vt.Cell, color vt.Color, current bool) {
	cell.BG, cell.Attr = color, cell.Attr&^vt.Reverse|vt.Underline
	if current {
		cell.Style = vt.Style{Attr: vt.Reverse}
	}
}

// mark colours a line's cells.
func (l *Log) mark(line lines.Line, cells []vt.Cell) {
	applyRules(l.Rules, cells)
	for _, match := range l.matchesIn(line, cells) {
		for i := match[0]; i < min(match[1], len(cells)); i++ {
			markMatch(&cells[i], matchColor, line.Offset == l.Current)
		}
	}
}

func (l *Log) matchesIn(line lines.Line, cells []vt.Cell) (matches [][2]int) {
	if l.Search == nil {
		return nil
	}
	if l.Search.Pattern != nil {
		return matchingCells(l.Search.Pattern, cells)
	}
	if i := l.IndexAt(line.Offset); i == len(l.Found) || l.Found[i].Offset != line.Offset {
		return nil
	}
	if !l.format.Hex || line.Kind.Direction() == "note" { // Text does not show which bytes it came from.
		return [][2]int{{0, len(cells)}}
	}
	asText := 3*l.format.RowBytes() + 1
	for i, inMatch := range l.Search.BytesIn(l.Journal, line.Raw) {
		if inMatch {
			matches = append(matches, [2]int{3 * i, 3*i + 2}, [2]int{asText + i, asText + i + 1})
		}
	}
	return matches
}

// matchColor stands for the palette's Match until a row is painted.
const matchColor = ^vt.Color(0)

// Reveal steps to a found line and puts it in the middle of the view.
func (l *Log) Reveal(offset int64) {
	l.Current, l.top, l.detached = offset, point{line: offset}, true
	l.caretAtReveal = l.caret
	l.scroll(-l.rows / 2)
}

// PointAt is Reveal that also marks the line.
func (l *Log) PointAt(offset int64) {
	l.Reveal(offset)
	l.pointedAt, l.isPointing = offset, true
}

// ToggleBookmark marks the line that was last found or clicked if that is in view, and otherwise the last line in view.
func (l *Log) ToggleBookmark() {
	if len(l.visible) == 0 {
		return
	}
	chosen := l.visible[len(l.visible)-1]
	wanted := l.caret.line
	if l.caret == l.caretAtReveal {
		wanted = l.Current
	}
	if i := slices.IndexFunc(l.visible, func(r row) bool { return r.line == wanted }); i >= 0 {
		chosen = l.visible[i]
	}
	if !l.Journal.Unmark(chosen.line, chosen.next) {
		l.Journal.Bookmark(chosen.line)
	}
}

// bookmarks returns those that can be shown.
func (l *Log) bookmarks() []int64 {
	oldest, _ := l.bounds()
	all := l.Journal.Bookmarks()
	gone, _ := slices.BinarySearch(all, oldest)
	return all[gone:]
}

// StepBookmark goes to the next bookmark, or the previous, and round. It reports whether there is any.
func (l *Log) StepBookmark(direction int) bool {
	bookmarks := l.bookmarks()
	if len(bookmarks) == 0 {
		return false
	}
	i, onOne := slices.BinarySearch(bookmarks, l.Current)
	if !onOne || !l.detached {
		i, onOne = slices.BinarySearch(bookmarks, l.top.line)
	}
	if direction < 0 || onOne {
		i += direction
	}
	l.Reveal(bookmarks[(i+len(bookmarks))%len(bookmarks)])
	return true
}

func (l *Log) isBookmarked(line lines.Line) bool {
	bookmarks := l.Journal.Bookmarks()
	i, _ := slices.BinarySearch(bookmarks, line.Offset)
	return i < len(bookmarks) && bookmarks[i] < line.Next
}

func (l *Log) places(height int) (marks barMarks) {
	start, end := l.bounds()
	if end == start || height <= 0 {
		return marks
	}
	heightOf := func(offset int64) int { return int((offset - start) * int64(height) / (end - start)) }
	for i := l.IndexAt(start); i < len(l.Found); {
		y := max(heightOf(l.Found[i].Offset), 0)
		marks.hits = append(marks.hits, y)
		i = max(i+1, l.IndexAt(start+int64(y+markHeight)*(end-start)/int64(height)))
	}
	for _, offset := range l.bookmarks() {
		marks.bookmarks = append(marks.bookmarks, heightOf(offset))
	}
	for _, offset := range l.Alarms {
		if offset >= start {
			marks.alarms = append(marks.alarms, heightOf(offset))
		}
	}
	marks.bookmarks, marks.alarms = slices.Compact(marks.bookmarks), slices.Compact(marks.alarms)
	return marks
}
