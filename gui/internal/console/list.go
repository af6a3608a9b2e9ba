package console

import (
	"serialdeck/gui/internal/kit"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
)

// listEditor is the dialog for a list that the user keeps. Nothing changes until Save, so Cancel undoes a removal.
type listEditor[T any] struct {
	title, hint string
	items       []T
	row         func(T) listRow[T]
	// check, if set, looks at the list as a whole.
	check func([]T) error
	store func([]T)

	box  *fyne.Container
	rows map[fyne.CanvasObject]listRow[T]
}

// listRow is one item's widgets.
type listRow[T any] struct {
	widgets fyne.CanvasObject
	first   fyne.Focusable
	isEmpty func() bool
	read    func() (T, error)
}

func (e *listEditor[T]) add(item T) listRow[T] {
	row := e.row(item)
	var line fyne.CanvasObject
	line = kit.Stretch(nil, row.widgets, container.NewHBox(
		kit.QuietButton("", theme.MoveUpIcon(), func() { e.move(line, -1) }),
		kit.QuietButton("", theme.MoveDownIcon(), func() { e.move(line, 1) }),
		kit.QuietButton("", theme.DeleteIcon(), func() { e.box.Remove(line) })))
	e.rows[line] = row
	e.box.Add(line)
	return row
}

func (e *listEditor[T]) move(line fyne.CanvasObject, step int) {
	lines := e.box.Objects
	from := slices.Index(lines, line)
	to := min(max(from+step, 0), len(lines)-1)
	lines[from], lines[to] = lines[to], lines[from]
	e.box.Refresh()
}

func (e *listEditor[T]) read() (items []T, err error) {
	for _, line := range e.box.Objects {
		if row := e.rows[line]; !row.isEmpty() {
			item, err := row.read()
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	if e.check != nil {
		err = e.check(items)
	}
	return items, err
}

func (e *listEditor[T]) show(s *kit.Scope, owner string) {
	e.box, e.rows = container.NewVBox(), map[fyne.CanvasObject]listRow[T]{}
	for _, item := range e.items {
		e.add(item)
	}
	var blank T
	last := e.add(blank)
	scroll, save := kit.FormScroll(e.box), kit.MainButton(kit.Tr("Save"))
	scroll.SetMinSize(fyne.NewSize(0, 220))
	title := kit.Tr("%s, for all ports without a profile", e.title)
	if owner != "" {
		title = kit.Tr("%s, for %s", e.title, owner)
	}
	var box *kit.Dialog
	box = s.ShowDialog(title, scroll, save, kit.NewButton(kit.Tr("Add row"), theme.ContentAddIcon(), func() {
		box.Focus(e.add(blank).first)
		scroll.ScrollToBottom()
	}))
	box.Say(e.hint, nil)
	box.Focus(last.first)
	box.GuardEdits()
	save.OnTapped = func() {
		if items, err := e.read(); !box.Refuses(err) {
			e.store(items)
			box.Hide()
		}
	}
}
