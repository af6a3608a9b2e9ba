package termview

import (
	"maps"
	"math"
	"serialdeck/core/text/vt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"github.com/charmbracelet/x/ansi"
)

// Column is one column of a Table.
type Column struct {
	Title string
	// Width is the least that it gets, in characters. Spare room is shared by Grow, up to Widest if that is set.
	Width, Grow, Widest int
	// Right aligns it as numbers are.
	Right bool
	// Optional leaves it out where the view is too narrow.
	Optional bool
}

// Cell is what one place in a Table shows.
type Cell struct {
	Text string
	vt.Style
}

// Styles that tables share.
var (
	Faint    = vt.Style{Attr: vt.Faint}
	Bad      = vt.Style{FG: vt.Indexed(1)}
	Good     = vt.Style{FG: vt.Indexed(2)}
	Alert    = vt.Style{FG: vt.Indexed(3), Attr: vt.Bold}
	Reversed = vt.Style{Attr: vt.Reverse}
	// Link marks what can be clicked.
	Link = vt.Style{FG: vt.Indexed(4), Attr: vt.Bold}
)

// Table is rows under a header. It asks only for the cells in sight, so any number of rows costs the same.
type Table struct {
	Columns []Column
	Rows    int
	Cell    func(row, column int) Cell
	// Empty is shown in place of no rows.
	Empty string
	// Follows keeps the last row in sight, until the user scrolls away from it.
	Follows bool
	// NoSelection is for a table whose cells count, and not its rows.
	NoSelection bool

	// The callbacks may be nil. OnHeader and OnCell are for a click, and OnOpen for a double click or Enter.
	OnHeader   func(column int)
	OnCell     func(row, column int)
	OnOpen     func(row int)
	OnSelected func()
	// OnLayout is told the view's width in characters before each painting, and may change Rows.
	OnLayout func(columns int)
	// OnKey reports whether it has used a key. OnShortcut gets those other than Copy and Select all.
	OnKey      func(*fyne.KeyEvent) bool
	OnShortcut func(fyne.Shortcut)

	selected map[int]bool
	// anchor is where a range of rows starts, and pointed the cell of the last click.
	anchor  int
	pointed place
	// top is the first row in sight, and page how many are.
	top, page    int
	scrolledAway bool
	widths       []int
	width        int
}

// place is a cell. Row -1 is the header.
type place struct{ row, column int }

const columnGap = 2

// Selection lists the chosen rows in order.
func (t *Table) Selection() []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.selected)), func(row int) bool { return row >= t.Rows })
}

// Select chooses rows, and brings the first into sight.
func (t *Table) Select(rows ...int) {
	t.selected = map[int]bool{}
	for _, row := range rows {
		t.selected[row] = true
	}
	if len(rows) > 0 {
		t.anchor, t.pointed.row = rows[0], rows[0]
		t.reveal(rows[0])
	}
}

// InSight returns the row in the middle of the view, and whether the view follows the last row.
func (t *Table) InSight() (row int, isFollowing bool) {
	return max(min(t.top+t.page/2, t.Rows-1), 0), t.Follows && !t.scrolledAway
}

// Pointed returns the cell of the last click, with either button.
func (t *Table) Pointed() (row, column int) { return t.pointed.row, t.pointed.column }

// Dropped says that so many rows have gone from the start. What is in sight and what is chosen stay.
func (t *Table) Dropped(count int) {
	if count == 0 {
		return
	}
	selected := map[int]bool{}
	for row := range t.selected {
		if row >= count {
			selected[row-count] = true
		}
	}
	t.selected, t.top, t.anchor, t.pointed.row = selected, t.top-count, max(t.anchor-count, 0), max(t.pointed.row-count, 0)
}

func (t *Table) reveal(row int) {
	t.top = min(max(t.top, row-max(t.page, 1)+1), row)
	t.scrolledAway = true
}

// copied returns the chosen rows as a spreadsheet takes them.
func (t *Table) copied() string {
	var text strings.Builder
	for _, row := range t.Selection() {
		var cells []string
		for column := range t.Columns {
			cells = append(cells, t.Cell(row, column).Text)
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	return text.String()
}

func (t *Table) lastTop() int { return max(t.Rows-t.page, 0) }

func (t *Table) layout(columns, rows int) {
	if t.OnLayout != nil {
		t.OnLayout(columns)
	}
	t.page, t.width = max(rows-1, 1), columns
	if t.Follows && !t.scrolledAway {
		t.top = t.lastTop()
	}
	t.top = min(max(t.top, 0), t.lastTop())
	t.widths = t.widths[:0]
	spare := columns + columnGap
	for _, column := range t.Columns {
		t.widths = append(t.widths, column.Width)
		spare -= column.Width + columnGap
	}
	for i, column := range slices.Backward(t.Columns) {
		if spare < 0 && column.Optional {
			t.widths[i], spare = 0, spare+column.Width+columnGap
		}
	}
	for grown := true; grown; {
		grown = false
		for i, column := range t.Columns {
			if more := min(column.Grow, spare); more > 0 && t.widths[i] > 0 &&
				(column.Widest == 0 || t.widths[i] < column.Widest) {
				t.widths[i], spare, grown = t.widths[i]+more, spare-more, true
			}
		}
	}
}

func (t *Table) grid(palette *Palette) [][]vt.Cell {
	heading := func(_, column int) Cell { return Cell{t.Columns[column].Title, vt.Style{Attr: vt.Bold}} }
	grid := [][]vt.Cell{t.line(-1, heading, palette.Heading)}
	if t.Rows == 0 {
		grid = append(grid, nil)
		for line := range strings.Lines(ansi.Wrap(t.Empty, t.width, "")) {
			grid = append(grid, vt.AppendText(nil, strings.TrimSpace(line), Faint))
		}
	}
	for row := t.top; row < min(t.top+t.page, t.Rows); row++ {
		var background vt.Color
		if t.selected[row] {
			background = palette.Selection
		} else if row%2 == 1 {
			background = palette.Stripe
		}
		grid = append(grid, t.line(row, t.Cell, background))
	}
	return grid
}

func (t *Table) line(row int, cellAt func(row, column int) Cell, background vt.Color) []vt.Cell {
	blank := vt.Cell{Rune: ' ', Style: vt.Style{BG: background}}
	line := slices.Repeat([]vt.Cell{blank}, t.width)
	x := 0
	for column, width := range t.widths {
		if width == 0 || x >= t.width {
			continue
		}
		cell := cellAt(row, column)
		if cell.BG == 0 {
			cell.BG = background
		}
		text := clip(vt.AppendText(nil, cell.Text, cell.Style), min(width, t.width-x))
		start := x
		if t.Columns[column].Right {
			start += min(width, t.width-x) - len(text)
		}
		copy(line[start:], text)
		x += width + columnGap
	}
	return line
}

// clip marks where it has cut, so that part of a number never passes for the whole.
func clip(cells []vt.Cell, width int) []vt.Cell {
	if len(cells) <= width {
		return cells
	}
	last := width - 1
	if last > 0 && vt.Width(cells[last-1].Rune) == 2 {
		last--
	}
	return append(cells[:last], vt.Cell{Rune: '…', Style: cells[0].Style})
}

func (t *Table) extent() (top, bottom float64) {
	if t.Rows <= t.page {
		return 0, 1
	}
	return float64(t.top) / float64(t.Rows), float64(t.top+t.page) / float64(t.Rows)
}

func (t *Table) places(int) barMarks { return barMarks{} }

func (t *Table) scroll(rows int) {
	t.top += rows
	t.scrolledAway = t.top < t.lastTop()
}

func (t *Table) scrollTo(share float64) { t.scroll(int(math.Round(share*float64(t.Rows))) - t.top) }

// ScrollToEnd shows the last row.
func (t *Table) ScrollToEnd() { t.top, t.scrolledAway = t.lastTop(), false }

// Spark draws values as a row of bars. NaN leaves a gap.
func Spark(values []float64) string {
	low, high := math.Inf(1), math.Inf(-1)
	values = slices.Clone(values)
	for i, value := range values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			values[i] = math.NaN()
		} else {
			low, high = min(low, value), max(high, value)
		}
	}
	bars, line := []rune("▁▂▃▄▅▆▇"), make([]rune, len(values))
	for i, value := range values {
		switch share := (value/2 - low/2) / (high/2 - low/2); {
		case math.IsNaN(value):
			line[i] = ' '
		case math.IsNaN(share):
			line[i] = bars[0]
		default:
			line[i] = bars[int(math.Round(share*float64(len(bars)-1)))]
		}
	}
	return string(line)
}
