package gui

import (
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/capture"
	"serialdeck/core/session"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// pane shows one view of one port, or nothing yet.
type pane struct {
	w    *Window
	port *kit.Listed
	view string
	// copy tells it from other panes that show the same view of the port.
	copy  int
	scope *kit.Scope
	box   *fyne.Container
	// needsClick says that an assistant's port has taken the place of another.
	// Keys that were meant for that one must not reach it.
	needsClick bool
}

func newPane(w *Window) *pane { return &pane{w: w, box: container.NewStack()} }

func (p *pane) show(shown *kit.Listed, view string) {
	view = viewNamed(view).Name()
	if shown != p.port || view != p.view {
		p.port, p.view = shown, view
		p.copy = p.w.panes.freeCopy(p, 0)
		p.build()
	}
}

func (p *pane) build() {
	if p.scope != nil {
		// A widget that is dropped would keep the keyboard, and send the next keys to a port that is no longer shown.
		if p == p.w.panes.focused && !kit.DialogIsOpen() {
			p.w.frame.Canvas().Unfocus()
		}
		p.scope.Close()
	}
	p.scope = p.w.host.NewScope(p.port)
	p.scope.Copy = p.copy
	p.scope.OnFocus = func() {
		p.needsClick = false
		p.w.panes.noteFocus(p)
	}
	var content fyne.CanvasObject
	if p.port == nil {
		content = p.welcome()
	} else {
		header, view := kit.Measured(p.header()), kit.Measured(viewNamed(p.view).Build(p.scope))
		top := container.NewVBox(header, replayBar(p.scope), history.Bar(p.scope))
		content = container.NewBorder(top, nil, nil, nil, view)
	}
	// A narrow pane scrolls, and does not widen the window.
	p.box.Objects = []fyne.CanvasObject{container.NewScroll(content)}
	p.box.Refresh()
}

// act returns what a click in the pane does: the pane gets the focus, and its fields count first.
func (p *pane) act(do func()) func() {
	return func() {
		if p.w.panes.focused != p {
			p.w.panes.focus(p)
		}
		p.scope.Action(do)()
	}
}

func (p *pane) header() fyne.CanvasObject {
	title := kit.QuietButton("", nil, nil)
	title.OnTapped = func() {
		p.w.panes.focus(p)
		kit.ShowMenuUnder(title, p.portChoices())
	}
	line := kit.QuietButton("", nil, p.act(func() { p.w.showLineDialog(p.port) }))
	connect := kit.NewButton("", nil, p.act(func() {
		p.w.toggleConnection(p.port)
		p.scope.Run(kit.Focus)
	}))
	find := kit.QuietButton("", theme.SearchIcon(), p.act(func() { p.scope.Run(kit.Find) }))
	more := kit.QuietButton("", theme.MoreHorizontalIcon(), nil)
	more.OnTapped = func() {
		p.w.panes.focus(p)
		kit.ShowMenuUnder(more, p.menuItems())
	}
	background := kit.NewSurface("", "")
	p.scope.Mirror(func() {
		status := p.port.Status()
		if icon := stateIcons[status.State]; title.Icon != icon {
			title.SetIcon(icon)
		}
		kit.SetButton(title, shortTitle(p.port, 16), widget.LowImportance)
		kit.SetButton(line, lineText(p.port, status.Settings.Line), widget.LowImportance)
		kit.SetEnabled(line, p.port.HasLine())
		isReplay := capture.IsReplay(p.port.Name())
		kit.SetVisible(connect, !p.port.IsFile() || isReplay || status.State == session.Closed)
		switch {
		case isReplay && status.State != session.Closed:
			kit.SetButton(connect, kit.Tr("Stop"), widget.LowImportance)
		case isReplay:
			kit.SetButton(connect, kit.Tr("Play"), widget.HighImportance)
		case p.port.IsFile():
			kit.SetButton(connect, kit.Tr("Open"), widget.HighImportance)
		case status.State != session.Closed:
			kit.SetButton(connect, kit.Tr("Disconnect"), widget.LowImportance)
		case listingOf(p.port).connecting:
			kit.SetButton(connect, kit.Tr("Cancel"), widget.MediumImportance)
		default:
			kit.SetButton(connect, kit.Tr("Connect"), widget.HighImportance)
		}
		kit.SetEnabled(find, p.scope.Offers(kit.Find))
		var fill fyne.ThemeColorName
		if p == p.w.panes.focused && len(p.w.panes.all()) > 1 {
			fill = kit.ColorChosen
		}
		background.SetFill(fill)
	})
	chooser := viewChooser(views, p.view, func(name string) func() {
		return p.act(func() { p.w.panes.choose(p, p.port, name) })
	})
	row := kit.Bar(title, line, connect, kit.Wide(0, kit.Stretch(nil, chooser, container.NewHBox(find, more))))
	return container.NewStack(background, row)
}

// viewChooser is a row of buttons where they fit, and otherwise a menu.
func viewChooser(views []kit.View, shown string, action func(name string) func()) fyne.CanvasObject {
	buttons := container.New(layout.NewCustomPaddedHBoxLayout(0))
	var items []*fyne.MenuItem
	for _, view := range views {
		choose := action(view.Name())
		button := kit.QuietButton(view.Title(), nil, choose)
		if view.Name() == shown {
			button.Importance = widget.HighImportance
		}
		buttons.Add(button)
		items = append(items, &fyne.MenuItem{Label: view.Title(), Action: choose, Checked: view.Name() == shown})
	}
	menu := kit.MenuButton(views[indexOf(views, shown)].Title(), func() []*fyne.MenuItem { return items })
	return container.New(widestThatFits{}, buttons, menu)
}

// widestThatFits shows the first of two objects if there is room for it, and otherwise the second.
type widestThatFits struct{}

func (widestThatFits) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[1].MinSize() }

func (widestThatFits) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	shown, hidden := objects[0], objects[1]
	if shown.MinSize().Width > size.Width {
		shown, hidden = hidden, shown
	}
	if hidden.Visible() {
		hidden.Hide()
	}
	if !shown.Visible() {
		shown.Show()
	}
	shown.Resize(fyne.NewSize(shown.MinSize().Width, size.Height))
	shown.Move(fyne.NewPos(size.Width-shown.MinSize().Width, 0))
}

// portChoices lets the pane show another port, or another view of one that is in sight already.
func (p *pane) portChoices() (items []*fyne.MenuItem) {
	for _, other := range p.w.ports {
		item := fyne.NewMenuItem(fullTitle(other), func() { p.w.panes.choose(p, other, p.freeView(other)) })
		item.Checked = other == p.port
		items = append(items, item)
	}
	return append(items, fyne.NewMenuItem(kit.Tr("Open…"), p.w.showOpenDialog))
}

func (p *pane) freeView(of *kit.Listed) string {
	if of == p.port {
		return p.view
	}
	for _, view := range append([]kit.View{viewNamed(of.Stored.View)}, views...) {
		if p.w.panes.showingAs(of, view.Name()) == nil {
			return view.Name()
		}
	}
	return of.Stored.View
}

func (p *pane) menuItems() []*fyne.MenuItem {
	items := p.w.paneItems()
	if own := p.scope.MenuItems(); len(own) > 0 {
		items = append(append(items, fyne.NewMenuItemSeparator()), own...)
	}
	return items
}

// lineText is the settings or, for a connection that has none, its kind.
func lineText(p *kit.Listed, line uart.Settings) string {
	text := line.String()
	if !p.HasLine() {
		text = p.Kind()
	}
	if p.Status().Settings.ListenOnly && !p.IsFile() {
		return kit.Tr("%s, listening only", text)
	}
	return text
}
