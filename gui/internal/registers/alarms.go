package registers

import (
	"errors"
	"serialdeck/core/bus/event"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// portAlarm is an alarm with its port.
type portAlarm struct {
	event.Alarm
	port *kit.Listed
}

func alarmsOf(h *kit.Host) (all []portAlarm) {
	for _, p := range h.ListedPorts() {
		for _, alarm := range h.PLC.Alarms(p.Port) {
			all = append(all, portAlarm{alarm, p})
		}
	}
	return all
}

// AlarmButton is for the status bar. It shows while any port has an alarm that has not been acknowledged.
func AlarmButton(s *kit.Scope) fyne.CanvasObject {
	button := kit.NewButton("", nil, func() { showAlarms(s.Host) })
	s.Mirror(func() {
		count := len(alarmsOf(s.Host))
		kit.SetButton(button, kit.Tr("▲ Alarms: %d", count), widget.DangerImportance)
		kit.SetVisible(button, count > 0)
	})
	return button
}

func alarmCell(a portAlarm, column int) termview.Cell {
	what := kit.Tr("No answer")
	switch a.Kind {
	case event.TooLow:
		what = kit.Tr("%s too low: %s", a.Name, a.Value)
	case event.TooHigh:
		what = kit.Tr("%s too high: %s", a.Name, a.Value)
	}
	ended := termview.Cell{Text: kit.Tr("not yet"), Style: termview.Bad}
	if !a.EndedAt.IsZero() {
		ended = termview.Cell{Text: kit.ShortTime(a.EndedAt)}
	}
	return []termview.Cell{
		{Text: kit.ShortTime(a.Time)},
		{Text: a.port.Title()},
		{Text: strconv.Itoa(a.Slave)},
		{Text: what},
		{Text: strconv.Itoa(a.Count)},
		ended,
	}[column]
}

// showAlarms acknowledges only what it has shown.
func showAlarms(h *kit.Host) {
	shown := alarmsOf(h)
	table := &termview.Table{
		Columns: []termview.Column{
			{Title: kit.Tr("Began"), Width: 14},
			{Title: kit.Tr("Port"), Width: 10, Grow: 1, Widest: 20},
			{Title: kit.Tr("Slave"), Width: 5, Right: true},
			{Title: kit.Tr("Alarm"), Width: 20, Grow: 3},
			{Title: kit.Tr("Times"), Width: 5, Right: true},
			{Title: kit.Tr("Ended"), Width: 14},
		},
		Rows: len(shown), Cell: func(row, column int) termview.Cell { return alarmCell(shown[row], column) },
	}
	surface, acknowledge := h.DialogTable(table, fyne.NewSize(860, 240)), kit.MainButton(kit.Tr("Acknowledge all"))
	box := h.ShowDialog(kit.Tr("Alarms"), surface, acknowledge)
	box.Dismiss.SetText(kit.Tr("Close"))
	box.Say(kit.Tr("They stay in the history and in reports. One that has not ended stays marked in its table."), nil)
	acknowledge.OnTapped = func() {
		for _, p := range h.ListedPorts() {
			var seen []event.Alarm
			for _, a := range shown {
				if a.port == p {
					seen = append(seen, a.Alarm)
				}
			}
			h.PLC.Acknowledge(p.Port, seen)
		}
		h.Refresh()
		shown = alarmsOf(h)
		table.Rows = len(shown)
		surface.Update()
		if shown == nil {
			box.Hide()
			return
		}
		box.Refuses(errors.New(kit.Tr("There is a new alarm. Look, and press again.")))
	}
}
