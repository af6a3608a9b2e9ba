package gui

import (
	"context"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// mostWelcomeRows is how many ports, and how many histories, the first screen lists.
const mostWelcomeRows = 5

// welcome is what a pane with no port shows.
func (p *pane) welcome() fyne.CanvasObject {
	open := kit.NewButton(kit.Tr("Open a port…"), theme.ContentAddIcon(), p.act(p.w.showOpenDialog))
	open.Importance = widget.HighImportance
	listed := kit.MenuButton(kit.Tr("Show a listed port"), p.portChoices)
	closePane := kit.NewButton(kit.Tr("Close this pane"), nil, func() { p.w.panes.close(p) })
	p.scope.Mirror(func() {
		kit.SetVisible(listed, len(p.w.ports) > 0)
		kit.SetVisible(closePane, len(p.w.panes.all()) > 1)
	})
	demoButton := func(label, name string) *kit.Button {
		return kit.NewButton(label, theme.MediaPlayIcon(), p.act(func() { p.w.openAsKnown(name) }))
	}
	hint := kit.Clipped(kit.Tr("%s finds any action by its name.", chordText(kit.Chord(paletteKey))))
	hint.Importance = widget.LowImportance
	return container.New(centredColumn{}, container.NewVBox(
		kit.Heading(kit.Tr("Plugged in")), p.pluggedIn(), kit.Bar(open, listed, closePane), p.histories(),
		kit.Heading(kit.Tr("Simulated devices")),
		kit.Bar(demoButton(kit.Tr("Demo console"), demo.ConsolePort), demoButton(kit.Tr("Demo PLC"), demo.PLCPort),
			demoButton(kit.Tr("Demo Modbus bus"), demo.BusPort), demoButton(kit.Tr("Demo sensor"), demo.SensorPort)),
		hint))
}

func (p *pane) choiceRow(icon fyne.Resource, text string, chosen func()) fyne.CanvasObject {
	return newListRow(icon, text, p.act(chosen), func() []*fyne.MenuItem {
		return []*fyne.MenuItem{fyne.NewMenuItem(text, p.act(chosen))}
	})
}

func (p *pane) pluggedIn() fyne.CanvasObject {
	ports := &section[port.Info]{rows: container.NewVBox()}
	ports.box = ports.rows
	none := kit.Clipped(kit.Tr("No port was found. Plug an adapter in, and it appears here."))
	p.scope.Mirror(func() {
		present := realPorts(p.w.sample.listed)
		kit.SetVisible(none, len(present) == 0)
		ports.show(present[:min(len(present), mostWelcomeRows)], func(info port.Info) fyne.CanvasObject {
			return p.choiceRow(theme.LoginIcon(), describePort(info), func() { p.w.openAsKnown(info.Name) })
		})
	})
	return container.NewVBox(none, ports.box)
}

func (p *pane) histories() fyne.CanvasObject {
	box := container.NewVBox(kit.Heading(kit.Tr("With a history")))
	box.Hide()
	var all []recorder.Kept
	p.scope.DoThen(nil, func(ctx context.Context) error {
		all, _ = p.w.History.Devices(ctx) // Those that can be read will do.
		return nil
	}, func(error) {
		for _, kept := range all[:min(len(all), mostWelcomeRows)] {
			text := kit.Tr("%s · until %s · %s of traffic", kept.Name, kit.ShortTime(kept.Last), kit.ByteSize(kept.Held.Size()))
			box.Add(p.choiceRow(theme.HistoryIcon(), text, func() { p.w.showHistory(kept) }))
		}
		if len(all) > mostWelcomeRows {
			box.Add(p.choiceRow(theme.MoreHorizontalIcon(), kit.Tr("and %d more", len(all)-mostWelcomeRows), func() {
				history.AskDevice(p.w.host, p.w.showHistory)
			}))
		}
		kit.SetVisible(box, len(all) > 0)
	})
	return box
}

// realPorts leaves out the simulated ones, and puts USB adapters first.
func realPorts(listed []port.Info) []port.Info {
	var adapters, others []port.Info
	for _, info := range listed {
		switch {
		case strings.HasPrefix(info.Name, demo.Scheme+":"):
		case info.VID != "":
			adapters = append(adapters, info)
		default:
			others = append(others, info)
		}
	}
	return append(adapters, others...)
}

func describePort(info port.Info) string {
	details := []string{info.Name, kit.Term(info.Description), info.SerialNumber}
	return strings.Join(slices.DeleteFunc(details, func(s string) bool { return s == "" }), " · ")
}

// openAsKnown opens a port with the line settings that it last had.
func (w *Window) openAsKnown(name string) { w.open(name, uart.Settings{}, w.message.report) }

// offerNewPorts offers a port that has been plugged in since a sample, unless that is a listed one which has returned.
func (w *Window) offerNewPorts(before sample) {
	for _, info := range realPorts(w.sample.listed) {
		isListed := slices.ContainsFunc(w.ports, func(p *kit.Listed) bool { return p.Stored.Device.Is(info) })
		if !before.hasListed || slices.Contains(before.listed, info) || isListed || w.message.latest.isFault {
			continue
		}
		w.message.keep(kit.Tr("%s has been plugged in.", describePort(info)), offer{kit.Tr("Open"), func() {
			w.message.hide()
			w.openAsKnown(info.Name)
		}})
	}
}

// centredColumn puts its object in the middle, no wider than is good to read.
type centredColumn struct{}

func (centredColumn) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }

func (centredColumn) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	const widest = 600
	column := fyne.NewSize(min(size.Width, widest), objects[0].MinSize().Height)
	objects[0].Resize(column)
	objects[0].Move(fyne.NewPos((size.Width-column.Width)/2, max(size.Height-column.Height, 0)/2))
}
