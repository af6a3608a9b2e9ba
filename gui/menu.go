package gui

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"serialdeck/core/config"
	"serialdeck/core/record/capture"
	"serialdeck/gui/internal/assistant"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// menuState is what the menus were last made from.
type menuState struct {
	built  bool
	quick  []config.QuickCommand
	recent []string
	port   portTraits
}

// portTraits decide what the Port menu has.
type portTraits struct{ isFile, hasNoLine, listensOnly bool }

func traitsOf(p *kit.Listed) portTraits {
	if p == nil {
		return portTraits{}
	}
	return portTraits{p.IsFile(), !p.HasLine(), p.Status().Settings.ListenOnly}
}

func (w *Window) followMenu() {
	focused := w.panes.focused
	wanted := menuState{true, focused.scope.Lists().Quick, w.desk.recent, traitsOf(focused.port)}
	if !reflect.DeepEqual(wanted, w.menu) {
		w.menu = wanted
		w.frame.SetMainMenu(fyne.NewMainMenu(w.fileMenu(), w.editMenu(), w.portMenu(), w.viewMenu(), w.toolsMenu(),
			w.helpMenu()))
	}
}

var separator = fyne.NewMenuItemSeparator

// item does nothing while a dialog is open, since its shortcut would reach past that.
func item(label string, action func()) *fyne.MenuItem {
	return fyne.NewMenuItem(label, func() {
		if !kit.DialogIsOpen() {
			action()
		}
	})
}

func keyed(label string, key fyne.KeyName, action func()) *fyne.MenuItem {
	keyedItem := item(label, action)
	keyedItem.Shortcut = kit.Chord(key)
	return keyedItem
}

// onFocused returns an action for the port in focus.
func (w *Window) onFocused(act func(*kit.Scope)) func() {
	return func() {
		scope := w.panes.focused.scope
		if scope.Port == nil {
			w.message.report(errors.New(kit.Tr("Open a port first.")))
			return
		}
		scope.Action(func() { act(scope) })()
	}
}

// command returns an action that the view in focus carries out.
func (w *Window) command(c kit.Command) func() {
	return w.onFocused(func(s *kit.Scope) {
		if !s.Run(c) {
			w.message.inform(kit.Tr("The %s view does not have that.", viewNamed(w.panes.focused.view).Title()))
		}
	})
}

// clipboardItem gives Copy or Paste to the entry that has the keyboard, in a dialog too, and otherwise to the view.
func (w *Window) clipboardItem(label string, key fyne.KeyName, c kit.Command, shortcut fyne.Shortcut) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, Shortcut: kit.Chord(key), Action: func() {
		entry, typing := w.frame.Canvas().Focused().(interface {
			fyne.Shortcutable
			SelectedText() string
		})
		switch {
		case typing && (c == kit.Paste || entry.SelectedText() != ""):
			entry.TypedShortcut(shortcut)
		case !kit.DialogIsOpen():
			w.command(c)()
		}
	}}
}

func (w *Window) fileMenu() *fyne.Menu {
	recent := &fyne.MenuItem{Label: kit.Tr("Recent ports"), ChildMenu: fyne.NewMenu(""), Disabled: len(w.desk.recent) == 0}
	for _, name := range w.desk.recent {
		recent.ChildMenu.Items = append(recent.ChildMenu.Items, item(name, func() { w.openAsKnown(name) }))
	}
	quit := keyed(kit.Tr("Quit"), fyne.KeyQ, w.quit)
	quit.IsQuit = true
	return fyne.NewMenu(kit.Tr("File"),
		keyed(kit.Tr("Open a port…"), fyne.KeyT, w.showOpenDialog), recent,
		keyed(kit.Tr("Open a capture or log…"), fyne.KeyO, func() {
			w.askRecording(kit.Tr("Open a capture or log"), capture.ShowScheme)
		}),
		item(kit.Tr("Replay a capture or log…"), func() {
			w.askRecording(kit.Tr("Replay a capture or log"), capture.ReplayScheme)
		}),
		item(kit.Tr("Open a device's history…"), func() { history.AskDevice(w.host, w.showHistory) }),
		item(kit.Tr("Save as a profile…"), w.onFocused(func(s *kit.Scope) { w.showProfileDialog(s.Port) })),
		item(kit.Tr("Export a project…"), w.exportProject), item(kit.Tr("Import a project…"), w.importProject), separator(),
		keyed(kit.Tr("Save what is shown…"), fyne.KeyS, w.command(kit.Save)),
		item(kit.Tr("Save as a capture…"), w.onFocused(saveCapture)),
		item(kit.Tr("Save the received bytes…"), w.onFocused(console.SaveReceived)),
		item(kit.Tr("Export a time range…"), w.onFocused(history.AskExport)),
		item(kit.Tr("Write a report…"), w.onFocused(history.AskReport)),
		item(kit.Tr("Start or stop logging to a file…"), w.onFocused(func(s *kit.Scope) {
			w.toggleLogging(s.Port)
		})), separator(),
		quit)
}

func (w *Window) editMenu() *fyne.Menu {
	clipboard := w.desktop.Clipboard()
	onScope := func(edit func(*kit.Scope)) func() { return func() { edit(w.panes.focused.scope) } }
	return fyne.NewMenu(kit.Tr("Edit"),
		w.clipboardItem(kit.Tr("Copy"), fyne.KeyC, kit.Copy, &fyne.ShortcutCopy{Clipboard: clipboard}),
		w.clipboardItem(kit.Tr("Paste"), fyne.KeyV, kit.Paste, &fyne.ShortcutPaste{Clipboard: clipboard}),
		keyed(kit.Tr("Clear"), fyne.KeyK, w.command(kit.Clear)), separator(),
		keyed(kit.Tr("Find"), fyne.KeyF, w.command(kit.Find)),
		keyed(kit.Tr("Filter"), fyne.KeyG, w.command(kit.Filter)),
		keyed(kit.Tr("Go to a time…"), fyne.KeyH, w.onFocused(history.AskTime)),
		keyed(kit.Tr("Bookmark"), fyne.KeyL, w.command(kit.Bookmark)),
		keyed(kit.Tr("Previous bookmark"), fyne.KeyComma, w.command(kit.PreviousBookmark)),
		keyed(kit.Tr("Next bookmark"), fyne.KeyPeriod, w.command(kit.NextBookmark)), separator(),
		item(kit.Tr("Quick commands…"), onScope(console.EditQuickCommands)),
		item(kit.Tr("Highlights…"), onScope(console.EditHighlights)),
		item(kit.Tr("Triggers…"), w.onFocused(console.EditTriggers)))
}

func (w *Window) paneItems() []*fyne.MenuItem {
	return []*fyne.MenuItem{
		keyed(kit.Tr("Split right"), fyne.KeyR, func() { w.panes.split(false) }),
		keyed(kit.Tr("Split down"), fyne.KeyJ, func() { w.panes.split(true) }),
		keyed(kit.Tr("Close this pane"), fyne.KeyX, func() { w.panes.close(w.panes.focused) }),
	}
}

func (w *Window) viewMenu() *fyne.Menu {
	var items []*fyne.MenuItem
	for i, view := range views {
		choose := w.onFocused(func(s *kit.Scope) { w.panes.choose(w.panes.focused, s.Port, view.Name()) })
		items = append(items, keyed(view.Title(), fyne.KeyName(strconv.Itoa(i+1)), choose))
	}
	zoom := func(step int) func() {
		key := config.Must("font_size")
		return func() {
			w.scope.SetKey(key.Name, strconv.Itoa(min(max(w.scope.Values().FontSize+step, int(key.Min)), int(key.Max))))
		}
	}
	smaller := keyed(kit.Tr("Smaller text"), fyne.KeyDown, zoom(-1)) // Ctrl+Shift+Minus is Ctrl+_, which is the device's.
	items = append(append(items, separator()), w.paneItems()...)
	return fyne.NewMenu(kit.Tr("View"), append(items,
		keyed(kit.Tr("Next pane"), fyne.KeyN, w.panes.focusNext), separator(),
		keyed(kit.Tr("Larger text"), fyne.KeyUp, zoom(1)), smaller,
		keyed(kit.Tr("Side panel"), fyne.KeyB, func() { w.side.toggle(w.side.name) }))...)
}

func (w *Window) toolsMenu() *fyne.Menu {
	var items []*fyne.MenuItem
	for _, panel := range panels {
		items = append(items, item(panel.Title(), func() { w.side.show(panel.Name()) }))
	}
	// Pause works from inside a dialog too.
	items = append(items, separator(),
		&fyne.MenuItem{Label: kit.Tr("Pause or resume AI"), Shortcut: kit.Chord(fyne.KeyP), Action: func() {
			assistant.TogglePause(w.host)
		}})
	for _, q := range w.menu.quick {
		if q.Hotkey >= 1 && q.Hotkey <= console.Hotkeys {
			send := w.onFocused(func(s *kit.Scope) { console.SendQuick(s, q) })
			items = append(items, keyed(kit.Tr("Send %s", q.Name), fyne.KeyName(fmt.Sprint("F", q.Hotkey)), send))
		}
	}
	return fyne.NewMenu(kit.Tr("Tools"), items...)
}

// chordText writes a menu item's shortcut.
func chordText(shortcut fyne.Shortcut) string {
	key := shortcut.(*desktop.CustomShortcut).KeyName
	names := map[fyne.KeyName]string{fyne.KeyPageUp: "PageUp", fyne.KeyPageDown: "PageDown"}
	return kit.ChordPrefix() + cmp.Or(names[key], string(key))
}
