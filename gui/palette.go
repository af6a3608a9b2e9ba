package gui

import (
	"serialdeck/core/protocol/uart"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

const paletteKey = fyne.KeyA

// action is one thing that the palette can do. place says where else it is found.
type action struct {
	label, place, chord string
	act                 func()
}

// actionsOf lists the items of a menu that can be used now, its submenus' too.
func actionsOf(place string, items []*fyne.MenuItem) (all []action) {
	for _, each := range items {
		switch {
		case each.Disabled, each.IsSeparator:
		case each.ChildMenu != nil:
			all = append(all, actionsOf(each.Label, each.ChildMenu.Items)...)
		case each.Action != nil && each.Shortcut != nil:
			all = append(all, action{each.Label, place, chordText(each.Shortcut), each.Action})
		case each.Action != nil:
			all = append(all, action{label: each.Label, place: place, act: each.Action})
		}
	}
	return all
}

// actions lists what the menus, the view in focus and the port list offer.
func (w *Window) actions() (all []action) {
	for _, menu := range w.frame.MainMenu().Items {
		all = append(all, actionsOf(menu.Label, menu.Items)...)
	}
	for _, own := range w.panes.focused.actions() {
		if !slices.ContainsFunc(all, func(earlier action) bool { return earlier.label == own.label }) {
			own.act = w.panes.focused.act(own.act)
			all = append(all, own)
		}
	}
	for _, p := range w.ports {
		all = append(all, action{label: p.Title(), place: kit.Tr("Show a listed port"), act: func() { w.panes.reveal(p) }})
	}
	for _, profile := range w.Profiles.All() {
		open := func() { w.openProfile(profile.Name, uart.Settings{}) }
		all = append(all, action{label: profile.Name, place: kit.Tr("Open a profile"), act: open})
	}
	return all
}

func (p *pane) actions() (all []action) {
	if p.port == nil {
		return nil
	}
	all = actionsOf(viewNamed(p.view).Title(), p.scope.MenuItems())
	for _, menu := range p.scope.Menus() {
		all = append(all, actionsOf(menu.Label, menu.Items)...)
	}
	for _, q := range p.scope.Lists().Quick {
		send := func() { console.SendQuick(p.scope, q) }
		all = append(all, action{label: kit.Tr("Send %s", q.Name), place: kit.Tr("Quick commands"), act: send})
	}
	return all
}

// matching keeps the actions that have all the words. Those whose own name has them come first, the shortest on top.
func matching(all []action, typed string) (found []action) {
	words := strings.Fields(strings.ToLower(typed))
	hasAll := func(text string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(text), word) })
	}
	var byPlace []action
	for _, a := range all {
		if hasAll(a.label + " " + kit.InEnglish(a.label)) { // The manual has the English names.
			found = append(found, a)
		} else if hasAll(a.place + " " + a.label) {
			byPlace = append(byPlace, a)
		}
	}
	if len(words) > 0 {
		slices.SortStableFunc(found, func(a, b action) int { return len(a.label) - len(b.label) })
	}
	return append(found, byPlace...)
}

func (w *Window) showPalette() {
	all := w.actions()
	var found []action
	table := &termview.Table{
		Columns: []termview.Column{
			{Title: kit.Tr("Action"), Width: 30, Grow: 1},
			{Title: kit.Tr("Found under"), Width: 18},
			{Title: kit.Tr("Keys"), Width: 19},
		},
		Empty: kit.Tr("No action has those words."),
		Cell: func(row, column int) termview.Cell {
			if column == 0 {
				return termview.Cell{Text: found[row].label}
			}
			return termview.Cell{Text: []string{found[row].place, found[row].chord}[column-1], Style: termview.Faint}
		},
	}
	view := w.host.DialogTable(table, fyne.NewSize(700, 300))
	entry := kit.NewEntry("", kit.Tr("Type some words of its name"))
	box := w.host.ShowDialog(kit.Tr("Find an action"), container.NewVBox(entry, view), nil)
	run := func(row int) {
		box.Hide()
		w.panes.focus(w.panes.focused)
		found[row].act()
	}
	table.OnCell = func(row, _ int) { run(row) }
	box.Main = kit.NewButton("", nil, func() { // It is not shown, and takes Enter.
		if chosen := table.Selection(); len(chosen) > 0 {
			run(chosen[0])
		}
	})
	entry.OnChanged = func(typed string) {
		found = matching(all, typed)
		table.Rows = len(found)
		table.Select(0)
		view.Update()
	}
	entry.OnArrow = view.TypedKey
	entry.OnChanged("")
	box.Focus(entry)
}
