package gui

import (
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/manual"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"
)

func (w *Window) helpMenu() *fyne.Menu {
	return fyne.NewMenu(kit.Tr("Help"), keyed(kit.Tr("Find an action…"), paletteKey, w.showPalette),
		item(kit.Tr("Manual"), func() { manual.Show(w.host) }), keyed(kit.Tr("Shortcuts"), fyne.KeySlash, w.showShortcuts),
		item(kit.Tr("About SerialDeck"), w.showAbout))
}

// shortcuts lists keys and what they do: those of the menus, and then those of the views.
func (w *Window) shortcuts() (all [][2]string) {
	for _, menu := range w.frame.MainMenu().Items {
		for _, entry := range menu.Items {
			if entry.Shortcut != nil {
				all = append(all, [2]string{chordText(entry.Shortcut), entry.Label})
			}
		}
	}
	return append(all, [][2]string{
		{"Ctrl+C", kit.Tr("Interrupt the device")},
		{"Shift+PageUp", kit.Tr("Scroll back in the terminal")},
		{"Ctrl+Insert", kit.Tr("Copy")},
		{"Shift+Insert", kit.Tr("Paste")},
		{kit.Tr("Middle click"), kit.Tr("Paste")},
		{kit.Tr("Shift+drag"), kit.Tr("Select, when a program has the mouse")},
	}...)
}

func (w *Window) showShortcuts() {
	all := w.shortcuts()
	half := (len(all) + 1) / 2
	columns := container.NewHBox()
	for _, part := range [][][2]string{all[:half], all[half:]} {
		keys, meanings := container.New(layout.NewCustomPaddedVBoxLayout(-5)),
			container.New(layout.NewCustomPaddedVBoxLayout(-5))
		for _, shortcut := range part {
			keys.Add(kit.Heading(shortcut[0]))
			meanings.Add(widget.NewLabel(shortcut[1]))
		}
		columns.Objects = append(columns.Objects, keys, meanings)
	}
	w.host.ShowDialog(kit.Tr("Shortcuts"), columns, nil)
}

func (w *Window) showAbout() {
	text := kit.Tr("SerialDeck %s\nA serial terminal.\nIts settings are in %s", w.desktop.Metadata().Version,
		w.Hub.Config.Dir())
	w.host.ShowDialog(kit.Tr("About SerialDeck"), widget.NewLabel(text), nil)
}
