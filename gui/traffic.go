package gui

import (
	"context"
	"io"
	"serialdeck/core/journal"
	"serialdeck/core/lines"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"serialdeck/core/sim"
	"serialdeck/gui/termview"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// silentAfter is how long an open port may say nothing before the window offers advice.
const silentAfter = 5 * time.Second

func (w *Window) trafficArea() fyne.CanvasObject {
	latest := widget.NewButtonWithIcon(tr("Jump to latest"), theme.MoveDownIcon(), func() {
		w.tab.log.ScrollToEnd()
		w.mirrorAll()
	})
	latest.Importance = widget.HighImportance
	showLatest := func() { setVisible(latest, w.view.ShowsLog() && w.tab.log.Behind()) }
	w.view.OnMoved, w.view.OnCopy = showLatest, w.copySelection
	w.view.OnMenu = func(at fyne.Position) {
		widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", w.viewMenu()...), w.window.Canvas(), at)
	}
	welcome := w.welcome()
	w.mirror(func() {
		values := w.values()
		if w.tab.log != nil {
			w.tab.log.SetFormat(termview.Format{
				Options: session.LineOptions(values), Timestamps: values.ShowTimestamp, Delta: values.DeltaTime, AutoScroll: values.AutoScroll,
			})
			w.tab.log.Rules = w.highlightRules()
		}
		var terminal *termview.Terminal
		if w.inTerminal() {
			terminal = w.tab.terminal
		}
		w.view.Display(w.tab.log, terminal, w.palette(), float32(values.FontSize))
		for _, t := range w.tabs {
			if t.port != nil {
				t.port.SetTerminal(terminal != nil)
			}
		}
		setVisible(welcome, w.tab.log == nil)
		showLatest()
	})
	corner := container.NewVBox(layout.NewSpacer(), container.NewHBox(layout.NewSpacer(), latest))
	return container.NewBorder(w.adviceBar(), nil, nil, nil,
		container.NewStack(w.view, welcome, container.New(layout.NewCustomPaddedLayout(0, 8, 0, 20), corner)))
}

func (w *Window) welcome() fyne.CanvasObject {
	centred := func(text string, bold bool) *widget.Label {
		return widget.NewLabelWithStyle(text, fyne.TextAlignCenter, fyne.TextStyle{Bold: bold})
	}
	demo := func(label, name string) *widget.Button {
		return widget.NewButtonWithIcon(label, theme.MediaPlayIcon(), func() {
			w.OfferDemo()
			w.open(name, port.Settings{})
			if name == sim.PLCPort {
				w.showPanel(plcTab)
			}
		})
	}
	return container.NewCenter(container.NewVBox(
		centred(tr("No port is open in this tab"), true),
		centred(tr("Choose a port at the top and press Connect.\nNo hardware at hand? Try a simulated device."), false),
		container.NewCenter(container.NewHBox(demo(tr("Demo console"), sim.ConsolePort), demo(tr("Demo PLC"), sim.PLCPort))),
	))
}

// advice is what the engineer should know about the tab's port, and perhaps a cure.
func (w *Window) advice() (text, action string, act func()) {
	s, target := w.tab.status(), w.tab.target()
	job := func(work func(context.Context) error) func() { return func() { w.do(settingsLane, work) } }
	reconnect := func(force bool) func() {
		return job(func(ctx context.Context) error { return w.me.Reconnect(ctx, target.Port, force) })
	}
	switch {
	case s.State == session.Disconnected && strings.HasSuffix(s.LastError, session.ErrNotSame.Error()):
		return tr("Not reconnected: %s", strings.TrimSuffix(s.LastError, "; "+session.ErrNotSame.Error())), tr("Use it anyway"), reconnect(true)
	case s.State == session.Lent:
		return tr("The port is free for another program.") + " " + s.LastError, tr("Take it back"), reconnect(false)
	case s.Returning():
		return tr("Waiting for the device to return (%s).", s.LastError), "", nil
	case s.State == session.Disconnected:
		return tr("Not connected: %s.", s.LastError), tr("Reconnect"), reconnect(false)
	case s.State == session.Faulted:
		return tr("The last operation failed: %s", s.LastError), tr("Reconnect"), reconnect(false)
	case s.State == session.Open && s.Applied != s.Profile.Line:
		return tr("The port is open at %s. The settings above wait for the next connect.", s.Applied), tr("Apply now"),
			job(func(ctx context.Context) error { return w.me.Configure(ctx, target, s.Profile.Line, 0) })
	case s.State == session.Open && offersFile(w.tab.port):
		return tr("The board wants to send a file by ZMODEM."), tr("Receive into a folder…"), w.files.acceptOffer
	case s.State == session.Open && w.sample.of == w.tab.port && w.sample.silent && w.sample.hasModem && !s.Profile.Lines.DTR:
		return tr("Nothing received yet. Check the baud rate and wiring. Many USB boards stay silent until DTR is on."), "", nil
	}
	return "", "", nil
}

func (w *Window) adviceBar() fyne.CanvasObject {
	label, button := paragraph(""), widget.NewButton("", nil)
	bar := stretch(container.NewPadded(widget.NewIcon(theme.InfoIcon())), label, container.NewCenter(button))
	w.mirror(func() {
		text, action, act := w.advice()
		setLabel(label, text)
		setButton(button, action, widget.MediumImportance)
		button.OnTapped = act
		setVisible(button, act != nil)
		setVisible(bar, text != "")
	})
	return bar
}

func (w *Window) viewBar() fyne.CanvasObject {
	save := menuButton(tr("Save"), theme.DocumentSaveIcon(), w.saveMenu)
	find := widget.NewButtonWithIcon(tr("Find"), theme.SearchIcon(), func() { w.find.open() })
	clearButton := widget.NewButtonWithIcon(tr("Clear"), theme.ContentClearIcon(), w.clearView)
	ofLog := container.NewHBox(w.keyCheck("show_timestamp", tr("Times")), w.keyCheck("auto_scroll", tr("Auto-scroll")))
	tell := widget.NewButton(tr("Tell the shell this size"), w.tellSize)
	w.mirror(func() {
		for _, button := range []*widget.Button{save, find, clearButton} {
			setEnabled(button, w.tab.log != nil)
		}
		setVisible(ofLog, !w.inTerminal())
		setVisible(clearButton, !w.inTerminal())
		setVisible(tell, w.inTerminal())
	})
	return container.NewHBox(w.modeSelect(), ofLog, tell, w.privateCheck(), layout.NewSpacer(), find, clearButton, save)
}

func (w *Window) viewMenu() []*fyne.MenuItem {
	if !w.view.ShowsLog() {
		return []*fyne.MenuItem{fyne.NewMenuItem(tr("Copy"), w.copySelection), fyne.NewMenuItem(tr("Paste"), w.paste)}
	}
	return []*fyne.MenuItem{
		fyne.NewMenuItem(tr("Copy"), w.copySelection),
		fyne.NewMenuItem(tr("Share with AI"), w.shareSelection),
		fyne.NewMenuItem(tr("Select all"), func() { w.view.TypedShortcut(&fyne.ShortcutSelectAll{}) }),
		fyne.NewMenuItem(tr("Clear"), w.clearView),
	}
}

func (w *Window) clearView() {
	if w.tab.log != nil {
		w.tab.log.Clear()
		w.tab.port.Touch(session.Cleared)
		w.mirrorAll()
	}
}

func (w *Window) copySelection() {
	text, err := w.view.Selected()
	if w.report(err); text != "" {
		w.app.Clipboard().SetContent(text)
	}
}

func (w *Window) saveMenu() []*fyne.MenuItem {
	type exporter func(context.Context, io.Writer, *journal.Journal, lines.Options) error
	item := func(label, extension string, export exporter) *fyne.MenuItem {
		return fyne.NewMenuItem(label, func() {
			if log := w.tab.log; log != nil {
				options := log.Options()
				w.saveFile("traffic-"+time.Now().Format("20060102-150405")+extension, func(ctx context.Context, out io.Writer) error {
					return export(ctx, out, log.Journal, options)
				})
			}
		})
	}
	return []*fyne.MenuItem{
		item(tr("Save as text, with times and senders…"), ".txt", lines.Export),
		item(tr("Save the received bytes…"), ".bin", lines.ExportReceived),
		fyne.NewMenuItem(tr("Start or stop logging to a file…"), w.toggleLogging),
	}
}
