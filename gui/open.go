package gui

import (
	"context"
	"errors"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app/workspace"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
)

// lineForm holds line settings in a dialog. They count only when the dialog's button reads them.
type lineForm struct {
	baud    *kit.Entry
	selects []*kit.Select
	rows    []kit.Row
}

func newLineForm(line uart.Settings) *lineForm {
	f := &lineForm{baud: kit.NewEntry("", "")}
	f.baud.OfferChoices(f.baud, kit.Bauds, func() {})
	f.rows = []kit.Row{kit.Labelled(kit.Tr("Speed"), f.baud)}
	for _, key := range kit.LineKeys() {
		selector := kit.NewSelect(kit.Labels(key.Choices)...)
		f.selects, f.rows = append(f.selects, selector), append(f.rows, kit.Labelled(key.Label, selector))
	}
	f.show(line)
	return f
}

func (f *lineForm) show(line uart.Settings) {
	values := config.Values{PortSettings: config.PortSettings{Line: line}}
	f.baud.SetText(config.Must("baud_rate").Text(values))
	for i, key := range kit.LineKeys() {
		f.selects[i].SetSelectedIndex(kit.IndexOf(key.Choices, config.Must(key.Name).Text(values)))
	}
}

func (f *lineForm) setEnabled(enabled bool) {
	kit.SetEnabled(f.baud, enabled)
	for _, selector := range f.selects {
		kit.SetEnabled(selector, enabled)
	}
}

func (f *lineForm) read() (uart.Settings, error) {
	var values config.Values
	if config.Must("baud_rate").Set(&values, f.baud.Text) != nil {
		return uart.Settings{}, errors.New(kit.Tr("The speed must be a whole number from 1 to %d.", uart.MaxBaud))
	}
	for i, key := range kit.LineKeys() {
		if err := config.Must(key.Name).Set(&values, key.Choices[f.selects[i].SelectedIndex()].Value); err != nil {
			return uart.Settings{}, err
		}
	}
	return values.Line, nil
}

func (w *Window) showLineDialog(p *kit.Listed) {
	form, apply := newLineForm(p.Status().Settings.Line), kit.MainButton(kit.Tr("Apply"))
	box := w.host.ShowDialog(kit.Tr("Line settings of %s", p.Title()), kit.Form(form.rows...), apply)
	box.Focus(form.baud)
	form.baud.TypedShortcut(&fyne.ShortcutSelectAll{})
	apply.OnTapped = func() {
		line, err := form.read()
		if box.Refuses(err) {
			return
		}
		w.host.DoThen(kit.SettingsLaneOf(p), func(ctx context.Context) error {
			return w.SetLine(ctx, p.Port, line)
		}, func(err error) {
			if !box.Refuses(err) {
				box.Hide()
			}
		})
	}
}

// portChoices lists the ports that are plugged in, and then others that were used lately.
func (w *Window) portChoices() (choices []kit.Choice) {
	for _, p := range w.sample.listed {
		choices = append(choices, kit.Choice{Label: describePort(p), Value: p.Name})
	}
	for _, name := range w.desk.recent {
		if kit.IndexOf(choices, name) < 0 {
			choices = append(choices, kit.Choice{Label: name + " · " + kit.Tr("used lately"), Value: name})
		}
	}
	if len(choices) == 0 {
		return []kit.Choice{{Label: kit.Tr("No ports found. Plug one in, or type its path.")}}
	}
	return choices
}

// freePort suggests a USB adapter that is not open. A built-in port is rarely the one that is wanted.
func (w *Window) freePort() string {
	for _, info := range w.sample.listed {
		inUse := slices.ContainsFunc(w.ports, func(p *kit.Listed) bool {
			return p.Name() == info.Name && p.Status().State != session.Closed
		})
		if info.VID != "" && !inUse {
			return info.Name
		}
	}
	return ""
}

// knownLine returns the line settings that go with a name, or zero ones: the listed port's, or those last used with
// its adapter.
func (w *Window) knownLine(name string) uart.Settings {
	if i := slices.IndexFunc(w.ports, func(p *kit.Listed) bool { return p.Name() == name }); i >= 0 {
		return w.ports[i].Status().Settings.Line
	}
	if i := slices.IndexFunc(w.sample.listed, func(info port.Info) bool { return info.Name == name }); i >= 0 {
		return w.Hub.Remembered(w.sample.listed[i])
	}
	return uart.Settings{}
}

func (w *Window) showOpenDialog() {
	name, connect := kit.NewEntry("", kit.Tr("Choose a port, or type a path, tcp://, rfc2217:// or modbus://")),
		kit.MainButton(kit.Tr("Connect"))
	form := newLineForm(w.Hub.Values(nil).Line)
	name.OfferChoices(name, w.portChoices, func() {})
	suggested, _ := form.read()
	name.OnChanged = func(text string) {
		reach, _ := w.Hub.Driver.Reach(strings.TrimSpace(text)) // Connect reports a name that is wrong.
		form.setEnabled(reach.DataOnly == "" && reach.File == "")
		known := w.knownLine(strings.TrimSpace(text))
		if shown, _ := form.read(); shown == suggested && known != (uart.Settings{}) { // What the user has chosen stays.
			suggested = known
			form.show(known)
		}
	}
	name.SetText(w.freePort())
	box := w.host.ShowDialog(kit.Tr("Open a port"),
		kit.Form(append([]kit.Row{kit.Labelled(kit.Tr("Port"), name)}, form.rows...)...), connect)
	box.OnDropped = name.SetText
	box.Focus(name)
	name.TypedShortcut(&fyne.ShortcutSelectAll{})
	connect.OnTapped = func() {
		line, err := form.read()
		path := kit.CleanPath(name.Text)
		if path == "" {
			err = errors.New(kit.Tr("Choose a port first, or type its path."))
		}
		if box.Refuses(err) {
			return
		}
		connect.Disable()
		box.Say(kit.Tr("Connecting…"), nil)
		box.OnClosed = w.open(path, line, func(err error) {
			connect.Enable()
			if !box.Refuses(err) {
				box.Hide()
			}
		})
	}
}

// open connects to a port and brings it into view. Zero fields of line are the ones known for it.
// done runs first, with the outcome.
func (w *Window) open(name string, line uart.Settings, done func(error)) (abandon func()) {
	ctx, abandon := context.WithCancel(w.host.Lifetime())
	var p *session.Port
	w.host.DoThen(nil, func(context.Context) (err error) {
		defer abandon()
		p, err = w.Open(ctx, name, line)
		return err
	}, func(err error) {
		done(err)
		if p != nil {
			w.panes.reveal(w.entryFor(p))
		}
	})
	return abandon
}

// showHistory lists a device that has a history, and does not connect to it.
func (w *Window) showHistory(kept recorder.Kept) {
	var p *session.Port
	var device workspace.Device
	w.host.DoThen(nil, func(ctx context.Context) (err error) {
		p, device, err = w.ListHistory(ctx, kept)
		return err
	}, func(err error) {
		w.message.report(err)
		if p == nil {
			return
		}
		entry := w.entryFor(p)
		if p.Status().OpenedAt.IsZero() {
			entry.Stored.Device = device
		}
		w.panes.reveal(entry)
	})
}
