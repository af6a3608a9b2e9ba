package plot

import (
	"math"
	"serialdeck/core/analyse/series"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"time"
)

// legend lists every series with its figures. A click on a name shows or hides it.
type legend struct {
	termview.Table
	plot *view
	view *termview.View
	rows []*series.Series
	// chosenAtFirst names the series that were chosen when the view was built. They head the list.
	chosenAtFirst []string
}

// The legend's columns.
const (
	nameColumn = iota
	firstColumn
	secondColumn
	differenceColumn
	minColumn
	maxColumn
	meanColumn
	rangeColumn
)

func newLegend(v *view) *legend {
	l := &legend{plot: v, chosenAtFirst: slices.Clone(v.choices.Shown)}
	l.Table = termview.Table{Cell: l.cell, NoSelection: true, OnCell: l.clicked}
	l.view = v.Table(&l.Table, nil)
	return l
}

func (l *legend) update() {
	drawn := l.plot.drawn
	active := series.Active(l.plot.all, usualSeries) // These come first, and stay where they are when they are clicked.
	rank := func(s *series.Series) int {
		if slices.Contains(l.chosenAtFirst, s.Name) {
			return -1
		}
		return -min(slices.Index(active, s), 0)
	}
	l.rows = slices.SortedStableFunc(slices.Values(l.plot.all), func(a, b *series.Series) int { return rank(a) - rank(b) })
	number := func(title string, optional bool) termview.Column {
		return termview.Column{Title: title, Width: 10, Right: true, Optional: optional}
	}
	heading, first, second, difference := kit.Tr("Series in view"), number(kit.Tr("Last"), false), termview.Column{},
		termview.Column{}
	if len(drawn.cursors) > 0 {
		first.Title = "A"
	}
	if len(drawn.cursors) == 2 {
		apart := time.Duration(drawn.cursors[1] - drawn.cursors[0])
		digits := time.Duration(math.Pow(10, max(math.Floor(math.Log10(float64(apart.Abs())))-3, 0)))
		heading, second, difference = kit.Tr("A to B: %v", apart.Round(digits)), number("B", false), number("B − A", false)
	}
	l.Columns = []termview.Column{
		{Title: heading, Width: 18, Grow: 1, Widest: 40},
		first, second, difference,
		number(kit.Tr("Min"), true), number(kit.Tr("Max"), true), number(kit.Tr("Mean"), true),
		{Title: kit.Tr("Range"), Width: 14, Optional: true},
	}
	l.Rows = len(l.rows)
	l.view.Update()
}

func figure(value float64) termview.Cell {
	if math.IsNaN(value) {
		return termview.Cell{Text: "—", Style: termview.Faint}
	}
	text := strconv.FormatFloat(value, 'f', -1, 64)
	for digits := 7; len(text) > 10 && digits > 0; digits-- {
		text = strconv.FormatFloat(value, 'g', digits, 64)
	}
	return termview.Cell{Text: text}
}

// cell gives the figures between the cursors if there are two, and otherwise of what is in view.
func (l *legend) cell(row, column int) termview.Cell {
	s, drawn := l.rows[row], l.plot.drawn
	from, to, a, b := drawn.from, drawn.to, drawn.to, drawn.to
	if len(drawn.cursors) > 0 {
		a = drawn.cursors[0]
	}
	if len(drawn.cursors) == 2 {
		b = drawn.cursors[1]
		from, to = min(a, b), max(a, b)
	}
	switch column {
	case nameColumn:
		if place := slices.Index(drawn.series, s); place >= 0 {
			return termview.Cell{Text: "■ " + s.Name, Style: styleOf(place)}
		}
		return termview.Cell{Text: "□ " + s.Name, Style: termview.Faint}
	case firstColumn:
		return figure(s.At(a).Value)
	case secondColumn:
		return figure(s.At(b).Value)
	case differenceColumn:
		return figure(s.At(b).Value - s.At(a).Value)
	case rangeColumn:
		if fixed, isFixed := drawn.ranges[l.plot.axisOf(s)]; isFixed {
			return termview.Cell{Text: figure(fixed[0]).Text + " … " + figure(fixed[1]).Text, Style: termview.Link}
		}
		return termview.Cell{Text: kit.Tr("auto"), Style: termview.Link}
	}
	all := s.Between(from, to)
	if all.Count == 0 {
		return figure(math.NaN())
	}
	return figure([]float64{all.Min, all.Max, all.Mean()}[column-minColumn])
}

func (l *legend) clicked(row, column int) {
	v := l.plot
	if row >= len(l.rows) {
		return
	}
	if column == rangeColumn {
		v.askRange(l.rows[row])
		return
	}
	name, isDrawn := l.rows[row].Name, slices.Contains(v.drawn.series, l.rows[row])
	without := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
	}
	switch {
	case isDrawn:
		v.choices.Shown, v.choices.Hidden = without(v.choices.Shown), append(without(v.choices.Hidden), name)
	case len(v.drawn.series) >= mostSeries:
		v.Inform(kit.Tr("%d series can be drawn at once. Hide one first.", mostSeries))
	default:
		v.choices.Shown, v.choices.Hidden = append(without(v.choices.Shown), name), without(v.choices.Hidden)
	}
	v.Refresh()
}
