package console

import (
	"errors"
	"serialdeck/core/app/workspace"
	"serialdeck/core/record/lines"
	"serialdeck/gui/internal/kit"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// searchRest is the least time between two searches of what has arrived.
const searchRest = 200 * time.Millisecond

// findRow is the query, its count and the buttons that step. It edits the port's stored choices.
type findRow struct {
	*console
	choices *workspace.Find
	row     *fyne.Container
	query   *kit.Entry
	count   *widget.Label
}

func newFindRow(c *console, step func(direction int), kinds ...string) *findRow {
	f := &findRow{console: c, choices: &c.Choices().Find, count: widget.NewLabel("")}
	f.query = f.entry(&f.choices.Query, kit.Tr("Find"))
	f.query.OnSubmitted = func(string) { step(-1) }
	f.query.OnEscape = f.close
	f.row = kit.Bar(kit.Wide(120, f.query), f.count, f.selector(&f.choices.Kind, kinds...), container.NewHBox(
		kit.NewButton("", theme.MoveUpIcon(), func() { step(-1) }),
		kit.NewButton("", theme.MoveDownIcon(), func() { step(1) }),
		kit.NewButton("", theme.CancelIcon(), f.close)))
	c.Offer(kit.Find, func() { f.openAt(&f.choices.Open, f.query) })
	c.Offer(kit.Filter, func() { c.Run(kit.Find) }) // Microsoft Pinyin takes the chord of Find.
	return f
}

func (f *findRow) openAt(isOpen *bool, entry *kit.Entry) {
	*isOpen = true
	f.Refresh()
	f.Window.Canvas().Focus(entry)
	entry.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func (f *findRow) entry(text *string, hint string) *kit.Entry {
	entry := kit.NewEntry(*text, hint)
	entry.OnEscape, entry.OnFocus = func() { f.Run(kit.Focus) }, func() { f.OnFocus() }
	entry.OnChanged = func(typed string) {
		*text = typed
		f.Refresh()
	}
	f.Mirror(func() {
		if entry.Text != *text {
			entry.SetText(*text)
		}
	})
	return entry
}

func (f *findRow) selector(index *int, options ...string) *kit.Select {
	selector := kit.NewSelect(options...)
	selector.OnChanged = func(string) {
		if !f.Mirroring {
			*index = selector.SelectedIndex()
			f.Refresh()
		}
	}
	f.Mirror(func() { kit.SetSelected(selector, min(max(*index, 0), len(options)-1)) })
	return selector
}

func (f *findRow) close() {
	f.choices.Open = false
	f.Refresh()
	f.Run(kit.Focus)
}

func (f *findRow) showCount(current, total int, fault error) {
	text := kit.Tr("%d found", total)
	switch {
	case fault != nil:
		text = kit.Tr("not valid")
	case f.choices.Query == "":
		text = ""
	case current > 0:
		text = kit.Tr("%d of %d", current, total)
	}
	kit.SetLabel(f.count, text)
}

// terminalFind searches the screen and its scrollback where they are.
type terminalFind struct {
	*findRow
	bar      fyne.CanvasObject
	compiled workspace.Find
	search   *lines.Search
	fault    error
	searched time.Time
}

func newTerminalFind(c *console) *terminalFind {
	f := &terminalFind{}
	f.findRow = newFindRow(c, f.step, kit.Tr("Text"), kit.Tr("Regexp"))
	f.bar = f.row
	c.Mirror(f.follow)
	c.OnTraffic(func() {
		if f.search != nil && time.Since(f.searched) > searchRest {
			f.follow()
		}
	})
	return f
}

func (f *terminalFind) follow() {
	kit.SetVisible(f.bar, f.choices.Open)
	if *f.choices != f.compiled {
		f.compiled, f.search, f.fault = *f.choices, nil, nil
		if f.choices.Open && f.choices.Query != "" {
			kind := min(lines.SearchKind(f.choices.Kind), lines.Regexp)
			f.search, f.fault = lines.NewSearch(kind, f.choices.Query)
		}
	}
	if f.search == nil {
		f.terminal.Find(nil)
	} else {
		f.terminal.Find(f.search.Pattern)
	}
	f.searched = time.Now()
	f.view.Update()
	current, total := f.terminal.Found()
	f.showCount(current, total, f.fault)
}

func (f *terminalFind) step(direction int) {
	f.follow()
	f.Report(describeFault(f.fault))
	f.terminal.Step(direction)
	f.Refresh()
}

func describeFault(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(kit.Tr("This cannot be searched for: %v", err))
}
