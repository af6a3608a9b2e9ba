package gui

import (
	"cmp"
	"serialdeck/core/config"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// The side panel's tabs, and their names in the config file.
const (
	plcTab = iota
	plotTab
	filesTab
	aiTab
)

var panelNames = []string{"plc", "plot", "files", "ai", "settings"}

// build makes all the widgets.
func (w *Window) build(layout config.Layout) {
	w.mirrors, w.side = nil, nil
	w.banner = newBanner()
	traffic := w.trafficArea()
	main := container.NewBorder(w.tabStrip(), container.NewVBox(w.findBar(), w.viewBar(), w.quickBar(), w.inputBar()), nil, nil, traffic)
	w.side = container.NewAppTabs(
		container.NewTabItem("PLC", w.plcPanel()),
		container.NewTabItem(tr("Plot"), w.plotPanel()),
		container.NewTabItem(tr("Files"), w.filesPanel()),
		container.NewTabItem("AI", w.aiPanel()),
		container.NewTabItem(tr("Settings"), w.settingsPanel()),
	)
	w.side.SelectIndex(slices.Index(panelNames, cmp.Or(layout.Panel, panelNames[aiTab])))
	w.side.OnSelected = func(*container.TabItem) { w.mirrorAll() }
	w.split = container.NewHSplit(main, w.side)
	w.split.Offset = cmp.Or(layout.Split, 0.68)
	w.body = container.NewStack(w.split)
	panel := widget.NewButtonWithIcon(tr("Panel"), theme.ListIcon(), func() { w.openSide(!w.sideIsOpen()) })
	w.window.SetContent(container.NewBorder(container.NewVBox(w.toolbar(panel), w.banner.box), w.statusBar(), nil, nil, w.body))
	w.window.SetMainMenu(w.menu())
	w.window.Resize(fyne.NewSize(cmp.Or(layout.Width, 1200), cmp.Or(layout.Height, 800)))
	w.mirror(w.followQuestions)
	w.openSide(!layout.PanelHidden)
}

func (w *Window) layout() config.Layout {
	size := w.window.Canvas().Size()
	return config.Layout{
		Width: size.Width, Height: size.Height, Split: w.split.Offset, Panel: panelNames[w.side.SelectedIndex()], PanelHidden: !w.sideIsOpen(),
	}
}

func (w *Window) sideIsOpen() bool { return w.body.Objects[0] == w.split }

func (w *Window) openSide(open bool) {
	if w.body.Objects[0] = w.split; !open {
		w.body.Objects[0] = w.split.Leading
	}
	w.body.Refresh()
	w.mirrorAll()
}

func (w *Window) showPanel(index int) {
	w.side.SelectIndex(index)
	w.openSide(true)
}
