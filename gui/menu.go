package gui

import (
	"runtime"
	"serialdeck/core/config"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// withKey gives an item the platform's chord. Plain Ctrl chords belong to the device.
func withKey(label string, key fyne.KeyName, action func()) *fyne.MenuItem {
	modifier := fyne.KeyModifierControl | fyne.KeyModifierShift
	if runtime.GOOS == "darwin" {
		modifier = fyne.KeyModifierSuper
	}
	return &fyne.MenuItem{Label: label, Action: action, Shortcut: &desktop.CustomShortcut{KeyName: key, Modifier: modifier}}
}

func (w *Window) menu() *fyne.MainMenu {
	zoom := func(step int) func() {
		key := config.Must("font_size")
		return func() { w.setKey(key, strconv.Itoa(min(max(w.values().FontSize+step, int(key.Min)), int(key.Max)))) }
	}
	mode := func(mode int) func() { return func() { w.chooseMode(mode) } }
	quit := withKey(tr("Quit"), fyne.KeyQ, w.app.Quit)
	quit.IsQuit = true
	line := fyne.NewMenuItemSeparator
	return fyne.NewMainMenu(
		fyne.NewMenu(tr("File"), append(append([]*fyne.MenuItem{
			withKey(tr("New tab"), fyne.KeyT, w.newTab), withKey(tr("Close tab"), fyne.KeyW, func() { w.closeTab(w.tab) }), line(),
		}, w.saveMenu()...), line(), quit)...),
		fyne.NewMenu(tr("Edit"),
			withKey(tr("Copy"), fyne.KeyC, w.copySelection), withKey(tr("Paste"), fyne.KeyV, w.paste),
			fyne.NewMenuItem(tr("Share with AI"), w.shareSelection),
			withKey(tr("Find"), fyne.KeyF, w.find.open), withKey(tr("Clear"), fyne.KeyK, w.clearView), line(),
			fyne.NewMenuItem(tr("Quick commands…"), w.editQuickCommands), fyne.NewMenuItem(tr("Highlights…"), w.editHighlights)),
		fyne.NewMenu(tr("Port"), append(w.portActions(), line(), withKey(tr("Pause or resume AI"), fyne.KeyP, w.togglePause))...),
		fyne.NewMenu(tr("View"),
			withKey(tr("Log"), fyne.Key1, mode(logMode)), withKey(tr("Hex"), fyne.Key2, mode(hexMode)), withKey(tr("Terminal"), fyne.Key3, mode(terminalMode)), line(),
			withKey(tr("Larger text"), fyne.KeyEqual, zoom(1)), withKey(tr("Smaller text"), fyne.KeyMinus, zoom(-1)), line(),
			withKey(tr("Side panel"), fyne.KeyB, func() { w.openSide(!w.sideIsOpen()) })),
	)
}
