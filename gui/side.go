package gui

import (
	"serialdeck/core/config"
	"serialdeck/gui/internal/kit"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
)

// sidePanel shows one panel beside the panes, for the port in focus.
type sidePanel struct {
	*Window
	// name is the panel that is shown, or was last.
	name string
	// scope is nil while the panel is closed.
	scope *kit.Scope
	area  *fyne.Container
	box   *fyne.Container
	split *container.Split
}

// around returns the panes with the panel beside them, if the layout has it open.
func (s *sidePanel) around(panes fyne.CanvasObject, layout config.Layout) fyne.CanvasObject {
	s.box = container.NewStack()
	s.split = container.NewHSplit(panes, s.box)
	s.split.Offset = min(firstPositive(layout.Split, 0.74), 1)
	s.area = container.NewStack(panes)
	s.name = panels[max(indexOf(panels, layout.Panel), 0)].Name()
	s.drop()
	if !layout.PanelHidden && indexOf(panels, layout.Panel) >= 0 {
		s.build()
	}
	return s.area
}

func (s *sidePanel) layout() config.Layout {
	return config.Layout{Split: s.split.Offset, Panel: s.name, PanelHidden: s.scope == nil}
}

func (s *sidePanel) shows(name string) bool { return s.scope != nil && s.name == name }

func (s *sidePanel) show(name string) {
	if !s.shows(name) {
		s.name = name
		s.build()
	}
	s.refresh()
}

func (s *sidePanel) toggle(name string) {
	if !s.shows(name) {
		s.show(name)
		return
	}
	s.drop()
	s.area.Objects = []fyne.CanvasObject{s.split.Leading}
	s.split.Leading.Move(fyne.Position{})
	s.area.Refresh()
	s.panes.focus(s.panes.focused)
}

func (s *sidePanel) drop() {
	if s.scope != nil {
		s.scope.Close()
		s.scope = nil
	}
}

func (s *sidePanel) followFocus() {
	if s.scope != nil && s.scope.Port != s.panes.focused.port {
		s.build()
	}
}

func (s *sidePanel) build() {
	s.drop()
	s.scope = s.host.NewScope(s.panes.focused.port)
	tabs := viewChooser(panels, s.name, func(name string) func() { return func() { s.show(name) } })
	header := kit.Stretch(nil, tabs, kit.QuietButton("", theme.CancelIcon(), func() { s.toggle(s.name) }))
	s.box.Objects = []fyne.CanvasObject{
		container.NewBorder(header, nil, nil, nil, panels[indexOf(panels, s.name)].Build(s.scope)),
	}
	s.area.Objects = []fyne.CanvasObject{s.split}
	s.area.Refresh()
}
