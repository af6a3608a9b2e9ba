package kit

import (
	"serialdeck/gui/termview"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// DialogTable returns a view of a table for a dialog. Call its Update when the table has changed.
func (h *Host) DialogTable(table *termview.Table, size fyne.Size) *termview.View {
	view := termview.New()
	view.SetMinSize(size)
	table.OnKey = DialogKey
	view.OnClipped = func(whole string) {
		if openDialog != nil {
			openDialog.Say(whole, nil)
		}
	}
	view.OnCopy = func() { h.CopyFrom(view) }
	view.DisplayTable(table, h.Palette(), float32(h.Hub.Config.Values().FontSize))
	return view
}

// Table returns a view that is repainted after the mirrors that came before it. menu, which may be nil, is for a
// right click.
func (s *Scope) Table(table *termview.Table, menu func() []*fyne.MenuItem) *termview.View {
	view := termview.New()
	view.OnFocus = func() { s.OnFocus() }
	view.OnCopy = func() { s.CopyFrom(view) }
	view.OnClipped = func(whole string) { s.Inform(whole) }
	if menu != nil {
		view.OnMenu = func(at fyne.Position) {
			s.Action(func() {
				if items := menu(); len(items) > 0 {
					widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", items...), s.Window.Canvas(), at)
				}
			})()
		}
	}
	s.Mirror(func() { view.DisplayTable(table, s.Palette(), float32(s.Values().FontSize)) })
	return view
}

// CopyFrom puts a view's selection on the clipboard.
func (h *Host) CopyFrom(view *termview.View) {
	text, err := view.Selected()
	h.Report(err)
	if text != "" {
		fyne.CurrentApp().Clipboard().SetContent(text)
	}
}

// MenuItem returns an item that is greyed out unless it can be used.
func MenuItem(label string, usable bool, act func()) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, Action: act, Disabled: !usable}
}

// Submenu returns an item that opens others, and is greyed out if there are none.
func Submenu(label string, items []*fyne.MenuItem) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, ChildMenu: fyne.NewMenu("", items...), Disabled: len(items) == 0}
}

// Menu returns a menu button whose click is an Action.
func (s *Scope) Menu(label string, items func() []*fyne.MenuItem) *Button {
	button := MenuButton(label, items)
	button.OnTapped = s.Action(button.OnTapped)
	s.menus = append(s.menus, func() *fyne.Menu { return fyne.NewMenu(button.Text, items()...) })
	return button
}

// Menus returns what the view's menu buttons offer now.
func (s *Scope) Menus() (menus []*fyne.Menu) {
	for _, menu := range s.menus {
		menus = append(menus, menu())
	}
	return menus
}
