package gui

import (
	"context"
	"errors"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const breakLength = 250 * time.Millisecond

var commonBauds = plainChoices("1200", "2400", "4800", "9600", "19200", "38400", "57600", "74880", "115200",
	"230400", "460800", "921600", "1000000", "1500000", "2000000", "3000000")

func (w *Window) toolbar(panelButton fyne.CanvasObject) fyne.CanvasObject {
	picker := w.portPicker()
	baud := w.keyField("baud_rate").withChoices(func() []choice { return commonBauds })
	actions := menuButton(tr("Port"), theme.MenuDropDownIcon(), w.portActions)
	actions.IconPlacement = widget.ButtonIconTrailingText
	return stretch(nil, atLeast(150, picker), container.NewHBox(
		atLeast(104, baud), w.frameButton(), atLeast(96, w.connectButton(picker)), widget.NewSeparator(),
		w.keyCheck("dtr", "DTR"), w.keyCheck("rts", "RTS"), actions, widget.NewSeparator(), w.accessControls(), panelButton,
	))
}

func (w *Window) portChoices() (choices []choice) {
	for _, p := range w.sample.ports {
		details := slices.DeleteFunc([]string{p.Name, p.Description, p.SerialNumber}, func(s string) bool { return s == "" })
		choices = append(choices, choice{strings.Join(details, " · "), p.Name})
	}
	if len(choices) == 0 {
		return []choice{{label: tr("No ports found. Plug one in, or type its path.")}}
	}
	return choices
}

// portPicker shows the tab's port. In a new tab it suggests the first free one, until the user chooses.
func (w *Window) portPicker() *field {
	picker := newField().withChoices(w.portChoices)
	picker.PlaceHolder = tr("Choose a port, or type its path")
	picker.OnCommit = w.recallSettings
	var shownTab *tab
	suggested := ""
	w.mirror(func() {
		s := w.tab.status()
		name := s.Name
		if w.tab.port == nil {
			name = w.freePort()
		}
		if shownTab != w.tab || s.State != session.Closed || picker.Text == suggested {
			if picker.show(name); picker.Text != name {
				picker.SetText(name)
			}
			shownTab, suggested = w.tab, name
		}
		setEnabled(picker, s.State == session.Closed)
	})
	return picker
}

// recallSettings shows the line settings last used with the adapter that the user has chosen.
func (w *Window) recallSettings(name string) {
	var remembered config.Values
	remembered.Line = w.Hub.Remembered(port.Describe(w.sample.ports, strings.TrimSpace(name)))
	for _, key := range config.Keys {
		if key.Scope == config.OnOpen && remembered.Line != (port.Settings{}) {
			w.setKey(key, key.Text(remembered))
		}
	}
}

func (w *Window) freePort() string {
	for _, p := range w.sample.ports {
		builtIn := p.VID == "" && !strings.HasPrefix(p.Name, "demo:") // Rarely the one that is wanted.
		remembered := w.Hub.Remembered(p)                             // Only choosing a port recalls its settings.
		if !builtIn && session.Overlay(w.values().Line, remembered) == w.values().Line && !slices.ContainsFunc(w.tabs, func(t *tab) bool { return t.status().Name == p.Name }) {
			return p.Name
		}
	}
	return ""
}

func (w *Window) connectButton(picker *field) *widget.Button {
	toggle := func() {
		setVisible(w.banner.box, false)
		name := strings.TrimSpace(picker.Text)
		switch p := w.tab.port; {
		case w.tab.status().State != session.Closed:
			w.do(nil, func(ctx context.Context) error { return w.me.Close(ctx, p) })
		case name == "":
			w.report(errors.New(tr("Choose a port first, or type its path.")))
		default:
			w.open(name, port.Settings{})
		}
	}
	picker.OnSubmitted = func(string) {
		picker.commit()
		toggle()
	}
	button := widget.NewButton("", toggle)
	w.mirror(func() {
		if w.tab.status().State == session.Closed {
			setButton(button, tr("Connect"), widget.HighImportance)
		} else {
			setButton(button, tr("Disconnect"), widget.MediumImportance)
		}
	})
	return button
}

// frameButton shows the character format, such as 8N1, and opens its settings.
func (w *Window) frameButton() fyne.CanvasObject {
	settings := container.NewPadded(form(
		formRow{tr("Data bits"), w.keySelect("data_bits", plainChoices("5", "6", "7", "8")...)},
		formRow{tr("Parity"), w.keySelect("parity", choice{tr("None"), port.None}, choice{tr("Odd"), port.Odd}, choice{tr("Even"), port.Even})},
		formRow{tr("Stop bits"), w.keySelect("stop_bits", plainChoices("1", "2")...)},
		formRow{tr("Flow control"), w.keySelect("flow_control",
			choice{tr("None"), port.None}, choice{"XON/XOFF", port.Software}, choice{"RTS/CTS", port.Hardware})},
	))
	button := widget.NewButtonWithIcon("", theme.MenuDropDownIcon(), nil)
	button.IconPlacement = widget.ButtonIconTrailingText
	button.OnTapped = func() {
		widget.ShowPopUpAtRelativePosition(settings, w.window.Canvas(), fyne.NewPos(0, button.Size().Height), button)
	}
	w.mirror(func() {
		_, frame, _ := strings.Cut(w.values().Line.String(), " ")
		frame, flow, _ := strings.Cut(frame, " ")
		if flow != "" { // The status bar names it.
			frame += "+"
		}
		setButton(button, frame, widget.MediumImportance)
	})
	return button
}
