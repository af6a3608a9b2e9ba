package history

import (
	"context"
	"fmt"
	"serialdeck/core/firmware/boots"
	"serialdeck/core/record/journal"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"sort"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// bootList shows a port's boots, and two of them side by side.
type bootList struct {
	*kit.Scope
	box               fyne.CanvasObject
	table, comparison termview.Table
	verdict           *widget.Label

	survey *survey
	// odd is nil if no boot stands out. judged is what it was last looked for in.
	odd    *boots.Odd
	judged bootsKey
	// pair is the two boots that rows compares. shown is those rows that are in the table.
	pair        pairKey
	rows, shown []boots.Row
	showsSame   bool
}

// bootsKey tells one list of boots from another that differs in more than the length of the last.
type bootsKey struct {
	count, crashes int
	first          int64
	// settled turns true when the last boot has had time to show how it goes.
	settled bool
}

type pairKey struct {
	first, second journal.Span
}

func newBootList(s *kit.Scope) *bootList {
	const restFactor = 10
	l := &bootList{Scope: s, verdict: kit.Clipped("")}
	l.table = termview.Table{
		Follows: true, Cell: l.cell, OnSelected: s.Refresh,
		OnOpen: func(row int) { s.ShowLine(s.Port, l.all()[row].From) },
		Columns: []termview.Column{
			{Title: "#", Width: 3, Right: true},
			{Title: kit.Tr("Time"), Width: 8},
			{Title: kit.Tr("Reset by"), Width: 12, Grow: 2, Widest: 34},
			{Title: kit.Tr("Uptime"), Width: 10, Right: true},
			{Title: kit.Tr("Crash"), Width: 12, Grow: 2},
			{Title: kit.Tr("Firmware"), Width: 12, Grow: 1, Optional: true},
		},
	}
	l.comparison = termview.Table{
		Cell: l.comparedCell, OnOpen: l.showCompared,
		Columns: []termview.Column{{Width: 1}, {Width: 12, Grow: 1}, {Width: 12, Grow: 1}},
	}
	s.Mirror(l.follow)
	followSurvey(s, restFactor, s.Refresh)
	pattern := s.KeyField(kit.Tr("A boot's first line"), "boot_pattern")
	pattern.PlaceHolder = kit.Tr("Your own first line of a boot")
	same := kit.NewCheck(kit.Tr("Equal lines too"), func(on bool) {
		l.showsSame = on
		s.Refresh()
	})
	tableView, comparisonView := s.Table(&l.table, nil), s.Table(&l.comparison, nil)
	s.Offer(kit.Copy, tableView.OnCopy)
	parts := container.NewVSplit(tableView,
		container.NewBorder(kit.Stretch(nil, l.verdict, same), nil, nil, nil, comparisonView))
	parts.Offset = 0.55
	l.box = container.NewBorder(nil, pattern, nil, nil, parts)
	return l
}

func (l *bootList) all() []boots.Boot {
	if l.survey == nil {
		return nil
	}
	return l.survey.boots
}

func (l *bootList) follow() {
	l.survey = surveyOf(l.Port)
	all := l.all()
	l.table.Rows, l.table.Empty = len(all), kit.Tr("Looking for boots…")
	if l.survey != nil {
		l.table.Empty = kit.Tr("No boot has been seen. Those of ESP32, ESP8266, Zephyr, U-Boot, Linux and MicroPython are " +
			"recognised. For other firmware, type a part of its first line below.")
	}
	if len(all) > 0 {
		l.table.Columns[0].Width = len(fmt.Sprint(len(all))) + 2
		l.table.Columns[1].Width = len(kit.ShortTime(all[0].Time))
	}
	l.followOdd()
	l.followPair()
}

func (l *bootList) followOdd() {
	const settleTime = 10 * time.Second
	all, key := l.all(), bootsKey{}
	if len(all) > 0 {
		key = bootsKey{len(all), len(l.survey.crashes), all[0].From, all[len(all)-1].Uptime > settleTime}
	}
	if key == l.judged {
		return
	}
	if key.first != l.judged.first || key.count < l.judged.count { // The boots have other numbers now.
		l.odd = nil
		l.table.Select()
	}
	l.judged = key
	finder, past := l.survey.finder, l.Port.Past()
	var odd *boots.Odd
	l.DoThen(l, func(context.Context) (err error) {
		odd, err = finder.FindOdd(l.Context(), past, all)
		return err
	}, func(err error) {
		if l.Report(err); l.judged == key {
			l.odd = odd
		}
	})
}

// chosenPair returns the boots to compare: two that are chosen, one with a usual one, or else the odd one.
func (l *bootList) chosenPair() (first, second int, isAny bool) {
	chosen := l.table.Selection()
	switch {
	case len(chosen) >= 2:
		return chosen[0], chosen[len(chosen)-1], true
	case l.odd != nil && (len(chosen) == 0 || chosen[0] == l.odd.Usual):
		return l.odd.Usual, l.odd.Index, true
	case l.odd != nil:
		return l.odd.Usual, chosen[0], true
	case len(chosen) == 1 && chosen[0] > 0:
		return chosen[0] - 1, chosen[0], true
	case len(chosen) == 1 && len(l.all()) > 1:
		return 0, 1, true
	}
	return 0, 0, false
}

func (l *bootList) followPair() {
	all := l.all()
	first, second, isAny := l.chosenPair()
	l.showVerdict()
	if !isAny {
		l.pair, l.comparison.Rows = pairKey{}, 0
		l.comparison.Columns[1].Title, l.comparison.Columns[2].Title = "", ""
		l.comparison.Empty = kit.Tr("Click a boot to compare it. Ctrl-click a second one to choose both. " +
			"A double click shows a line in the log.")
		return
	}
	l.comparison.Columns[1].Title, l.comparison.Columns[2].Title = kit.Tr("Boot %d", first+1), kit.Tr("Boot %d", second+1)
	l.comparison.Empty = kit.Tr("They differ only in times, addresses and numbers that vary anyway.")
	if key := (pairKey{all[first].Span, all[second].Span}); key != l.pair {
		if key.first.From != l.pair.first.From || key.second.From != l.pair.second.From {
			l.rows, l.comparison.Empty = nil, "…"
		}
		l.pair = key
		l.compare(first, second)
	}
	l.shown = slices.DeleteFunc(slices.Clone(l.rows), func(r boots.Row) bool {
		return r.Difference == boots.Same && !l.showsSame
	})
	l.comparison.Rows = len(l.shown)
}

func (l *bootList) compare(first, second int) {
	key, all, finder, past := l.pair, l.all(), l.survey.finder, l.Port.Past()
	var rows []boots.Row
	l.DoThen(l, func(context.Context) (err error) {
		rows, err = finder.Compare(l.Context(), past, all, first, second)
		return err
	}, func(err error) {
		if l.Report(err); l.pair == key {
			l.rows = rows
		}
	})
}

func (l *bootList) showVerdict() {
	text := ""
	switch {
	case l.survey != nil && l.survey.badPattern != nil:
		text = kit.Tr("Your own first line is not used: %v", l.survey.badPattern)
	case l.odd != nil && l.odd.Others != nil:
		text = kit.Tr("Boot %d is the oddest, of %d that are marked.", l.odd.Index+1, len(l.odd.Others)+1)
	case l.odd != nil:
		text = kit.Tr("Boot %d is the odd one.", l.odd.Index+1)
	case len(l.all()) > 2:
		text = kit.Tr("No one boot stands out.")
	}
	kit.SetLabel(l.verdict, text)
}

func (l *bootList) cell(row, column int) termview.Cell {
	b := l.all()[row]
	isOdd := l.odd != nil && (l.odd.Index == row || slices.Contains(l.odd.Others, row))
	switch {
	case column == 0 && isOdd:
		return termview.Cell{Text: fmt.Sprint("▶ ", row+1), Style: termview.Alert}
	case column == 0:
		return termview.Cell{Text: fmt.Sprint(row + 1), Style: termview.Faint}
	case column == 1:
		return termview.Cell{Text: kit.ShortTime(b.Time)}
	case column == 2:
		return reasonCell(b)
	case column == 3:
		return termview.Cell{Text: uptime(b)}
	case column == 4 && len(b.Crashes) > 1:
		return termview.Cell{Text: fmt.Sprintf("%d× %s", len(b.Crashes), b.Crashes[0].Cause), Style: termview.Bad}
	case column == 4 && len(b.Crashes) == 1:
		return termview.Cell{Text: b.Crashes[0].Cause, Style: termview.Bad}
	case column == 5:
		return termview.Cell{Text: b.FirmwareText(), Style: termview.Faint}
	}
	return termview.Cell{}
}

func reasonCell(b boots.Boot) termview.Cell {
	isUsual := b.Kind == "" || b.Kind == boots.PowerOn
	b.Kind = map[string]string{
		boots.BrownOut: kit.Tr("brown-out"), boots.Watchdog: kit.Tr("watchdog"), boots.PowerOn: kit.Tr("power-on"),
		boots.Crashed: kit.Tr("a crash"),
	}[b.Kind]
	if isUsual {
		return termview.Cell{Text: b.Reason()}
	}
	return termview.Cell{Text: b.Reason(), Style: termview.Alert}
}

func uptime(b boots.Boot) string {
	precision := time.Minute
	if b.Uptime < time.Hour {
		precision = time.Second
	}
	if b.Uptime < time.Minute {
		precision = 100 * time.Millisecond
	}
	text := b.Uptime.Round(precision).String()
	if precision == time.Minute {
		text = strings.TrimSuffix(text, "0s")
	}
	if b.IsOpenEnded {
		return "≥ " + text
	}
	return text
}

func (l *bootList) comparedCell(row, column int) termview.Cell {
	r := l.shown[row]
	cell := termview.Cell{Text: []string{[]string{" ", "−", "+", "≠"}[r.Difference], r.First.Text, r.Second.Text}[column]}
	cell.Text = strings.ReplaceAll(cell.Text, "\t", " ")
	switch r.Difference {
	case boots.Same:
		cell.Style = termview.Faint
	case boots.Changed:
		cell.Style = termview.Alert
	}
	return cell
}

func (l *bootList) showCompared(row int) {
	r := l.shown[row]
	if _, column := l.comparison.Pointed(); r.Difference == boots.OnlyInFirst ||
		column == 1 && r.Difference != boots.OnlyInSecond {
		l.ShowLine(l.Port, r.First.Offset)
	} else {
		l.ShowLine(l.Port, r.Second.Offset)
	}
}

// goTo chooses the boot that an offset is in.
func (l *bootList) goTo(offset int64) {
	if all := l.all(); len(all) > 0 {
		l.table.Select(sort.Search(len(all)-1, func(i int) bool { return all[i].To > offset }))
	} else {
		l.ShowLine(l.Port, offset)
	}
}

func (l *bootList) timeInView() time.Time {
	if chosen := l.table.Selection(); len(chosen) > 0 {
		return l.all()[chosen[0]].Time
	}
	return time.Time{}
}
