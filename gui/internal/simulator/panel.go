// Package simulator is the side panel that plays Modbus slaves, on the port in focus or over TCP.
package simulator

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/simulator"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Panel implements kit.View.
type Panel struct{}

// Name implements kit.View.
func (Panel) Name() string { return "simulator" }

// Title implements kit.View.
func (Panel) Title() string { return kit.Tr("Simulator") }

type panel struct {
	*kit.Scope
	running []*simulator.Simulator
	// shown is nil while none runs.
	shown  *simulator.Simulator
	values []simulator.Value
	writes []simulator.Write
}

// Build implements kit.View.
func (Panel) Build(s *kit.Scope) fyne.CanvasObject {
	p := &panel{Scope: s}
	values := &termview.Table{
		Columns: []termview.Column{
			{Title: kit.Tr("Slave"), Width: 5, Right: true},
			{Title: kit.Tr("Name"), Width: 12, Grow: 3},
			{Title: kit.Tr("Value"), Width: 8, Grow: 1, Right: true},
		},
		Cell: p.valueCell, NoSelection: true, OnCell: func(row, _ int) { p.askValue(p.values[row]) },
	}
	writes := &termview.Table{
		Columns: []termview.Column{{Title: kit.Tr("The master's writes"), Width: 20, Grow: 1}}, Follows: true,
		Cell: func(row, _ int) termview.Cell {
			w := p.writes[row]
			return termview.Cell{
				Text: fmt.Sprintf("%d %s:%d=%s %s", w.Slave, w.Function.Table(), w.Address, codec.List(w.Values),
					w.At.Format(time.TimeOnly)),
			}
		},
	}
	place, summary := kit.NewSelect(), kit.Paragraph("")
	place.OnChanged = func(string) {
		if !s.Mirroring {
			p.shown = p.running[place.SelectedIndex()]
			s.Refresh()
		}
	}
	stop := kit.NewButton(kit.Tr("Stop"), nil, func() { p.shown.Job.Stop(access.ErrStopped) })
	controls := container.NewVBox(kit.Stretch(nil, place, stop), container.NewGridWithColumns(2,
		kit.NewButton(kit.Tr("Set an address…"), nil, func() { p.askValue(simulator.Value{Slave: p.shown.Slaves()[0]}) }),
		kit.NewButton(kit.Tr("Faults…"), nil, p.askBehaviour)))
	s.Mirror(func() {
		kit.SetLabel(summary, p.follow())
		kit.SetVisible(controls, p.shown != nil)
		values.Rows, writes.Rows = len(p.values), len(p.writes)
		p.showPlaces(place)
	})
	tables := container.NewVSplit(s.Table(values, nil), s.Table(writes, nil))
	tables.Offset = 0.7
	s.Mirror(func() { kit.SetVisible(tables, p.shown != nil) })
	s.Go(func(context.Context) { p.followMotion(s.Context()) })
	return container.NewBorder(container.NewVBox(s.Button(kit.Tr("Simulate a slave…"), nil, p.askStart), controls,
		summary), nil, nil, nil, tables)
}

// follow takes a snapshot, and says in words what is going on.
func (p *panel) follow() string {
	p.running, p.values, p.writes = p.Simulators.Running(), nil, nil
	if len(p.running) == 0 {
		p.shown = nil
		return kit.Tr("SerialDeck can play Modbus slaves for a master, on a port or over TCP. " +
			"Their values come from a register map.")
	}
	if !slices.Contains(p.running, p.shown) {
		p.shown = p.running[len(p.running)-1]
	}
	var requests int
	p.values = p.shown.Values()
	requests, p.writes = p.shown.Traffic()
	text := kit.Tr("Slave ids: %s. Requests: %d. Click a value to set it.",
		strings.Trim(fmt.Sprint(p.shown.Slaves()), "[]"), requests)
	for _, id := range p.shown.Slaves() {
		if b := p.shown.Behaviour(id); b.Fault != simulator.NoFault || b.Delay > 0 {
			text += "\n" + kit.Tr("Slave %d: %s, after %v.", id, faultLabels()[slices.Index(simulator.Faults, b.Fault)], b.Delay)
		}
	}
	return text
}

func (p *panel) showPlaces(place *kit.Select) {
	var names []string
	for _, each := range p.running {
		names = append(names, each.Job.Place.Name())
	}
	if !slices.Equal(names, place.Options) {
		place.SetOptions(names)
	}
	kit.SetSelected(place, slices.Index(p.running, p.shown))
}

// followMotion repaints values that move by themselves.
func (p *panel) followMotion(ctx context.Context) {
	for notify.Sleep(ctx, 500*time.Millisecond) == nil {
		changed := p.Simulators.Changed.Next()
		if len(p.Simulators.Running()) == 0 {
			_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
		}
		p.OnUI(p.Refresh)
	}
}

func (p *panel) valueCell(row, column int) termview.Cell {
	const standsOut = 2 * time.Second
	switch value := p.values[row]; {
	case column == 0:
		return termview.Cell{Text: strconv.Itoa(value.Slave)}
	case column == 1:
		return termview.Cell{Text: value.Name}
	case time.Since(value.WrittenAt) < standsOut:
		return termview.Cell{Text: value.Show(value.Words), Style: termview.Alert}
	default:
		return termview.Cell{Text: value.Show(value.Words), Style: termview.Link}
	}
}
