package plot

import (
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/numbers"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// previewLines is how many of the newest lines a pattern is tried on.
const previewLines = 200

// askPattern shows, at each key, what the newest lines would give.
func (v *view) askPattern() {
	pattern := kit.NewEntry(v.choices.Pattern, "T={temp} H={humidity}")
	prefix := kit.NewEntry(v.choices.Prefix, kit.Tr("Such as DATA:"))
	var rows [][2]string
	table := &termview.Table{
		Follows: true, Empty: kit.Tr("Nothing has arrived yet."),
		Columns: []termview.Column{
			{Title: kit.Tr("Line"), Width: 30, Grow: 1},
			{Title: kit.Tr("Values"), Width: 30, Grow: 1},
		},
		Cell: func(row, column int) termview.Cell {
			return termview.Cell{Text: rows[row][column], Style: []vt.Style{{}, termview.Good}[column]}
		},
	}
	table.OnOpen = func(row int) { pattern.SetText(rows[row][0]) }
	preview, apply := v.DialogTable(table, fyne.NewSize(760, 220)), kit.MainButton(kit.Tr("Apply"))
	form := kit.Form(kit.Labelled(kit.Tr("Pattern"), pattern), kit.Labelled(kit.Tr("Only after"), prefix))
	box := v.ShowDialog(kit.Tr("Line pattern"), container.NewVBox(form, preview), apply)
	chosen := func() numbers.Choice {
		return numbers.Choice{Prefix: strings.TrimSpace(prefix.Text), Pattern: strings.TrimSpace(pattern.Text)}
	}
	changed := func(string) {
		fault := chosen().Check()
		box.Say(kit.Tr("Double-click a line, and put {name} in place of each number. * stands for anything, "+
			"and {id} for what tells sensors apart. A regular expression with groups works too. "+
			"With no pattern, the numbers are found by themselves."), fault)
		if fault == nil {
			rows = v.tryOnNewest(chosen())
			table.Rows = len(rows)
			preview.Update()
		}
	}
	pattern.OnChanged, prefix.OnChanged = changed, changed
	changed("")
	box.Focus(pattern)
	apply.OnTapped = func() {
		if !box.Refuses(chosen().Check()) {
			v.choices.Choice = chosen()
			box.Hide()
			v.Refresh()
		}
	}
}

// tryOnNewest returns each line with its values.
func (v *view) tryOnNewest(choice numbers.Choice) (rows [][2]string) {
	j, options, parser := v.Port.Journal, lines.Options{Encoding: v.Values().Encoding}, choice.NewParser(nil)
	for line := range lines.Scan(j, options, lines.Before(j, options, j.End(), previewLines), j.End()) {
		if line.Kind != journal.Received {
			continue
		}
		var values []string
		for _, value := range parser.Parse(line.Text()) {
			values = append(values, value.Name+"="+figure(value.Number).Text)
		}
		rows = append(rows, [2]string{line.Text(), strings.Join(values, "  ")})
	}
	return rows
}
