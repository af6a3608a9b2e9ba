package gui

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/notify"
	"serialdeck/core/plc"
	"slices"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// plcRest keeps fast polling from redrawing numbers faster than they can be read.
const plcRest = 250 * time.Millisecond

var pollIntervals = []time.Duration{0, 100 * time.Millisecond, 500 * time.Millisecond, time.Second, 5 * time.Second, time.Minute}

// plcPanel shows the live table of the tab's port.
type plcPanel struct {
	*Window
	content fyne.CanvasObject
	shown   plc.Map
	rows    []plc.Live
	list    *widget.List
	// items are the row widgets that the list has made, each with the row it shows.
	items map[*plcRow]widget.ListItemID
}

func (p *plcPanel) table() *plc.Table { return p.PLC.Table(p.tab.port) }

func (w *Window) plcPanel() fyne.CanvasObject {
	p := &plcPanel{Window: w, items: map[*plcRow]widget.ListItemID{}}
	w.plc = p
	p.list = widget.NewList(
		func() int { return len(p.rows) },
		func() fyne.CanvasObject { return newPLCRow(p) },
		func(i widget.ListItemID, o fyne.CanvasObject) {
			p.items[o.(*plcRow)] = i
			o.(*plcRow).show(p.rows[i])
		})
	p.list.OnSelected = func(widget.ListItemID) { p.list.UnselectAll() }
	note := paragraph("")
	w.mirror(func() {
		p.showRows()
		text := p.note()
		setLabel(note, text)
		setVisible(note, text != "")
	})
	tools := container.NewHBox(
		widget.NewButtonWithIcon(tr("Add row"), theme.ContentAddIcon(), func() { p.editRow(-1) }), layout.NewSpacer(),
		widget.NewButton(tr("Raw request…"), p.rawRequest), widget.NewButton(tr("Scan…"), p.scan))
	top := container.NewVBox(p.mapBar(), p.slaveBar(), p.pollBar(), widget.NewSeparator())
	// The note comes and goes, so it is below: rows must not move under the mouse.
	p.content = container.NewPadded(container.NewBorder(top, container.NewVBox(note, tools), nil, nil, p.list))
	return p.content
}

func (p *plcPanel) showRows() {
	before := len(p.rows)
	if p.shown, p.rows = p.table().Rows(); before != len(p.rows) {
		p.list.Refresh()
	}
	for item, i := range p.items {
		if i < len(p.rows) && p.content != nil && p.content.Visible() {
			item.show(p.rows[i])
		}
	}
}

func (p *plcPanel) note() string {
	activity := p.table().Activity()
	switch {
	case !p.tab.status().State.Live():
		return tr("Connect to the PLC's port to read its values.")
	case activity.Fault != nil:
		return sentence(activity.Fault)
	case len(p.rows) == 0:
		return tr("This map is empty. Add a row, or import a CSV file.")
	case !slices.ContainsFunc(p.rows, func(r plc.Live) bool { return !r.At.IsZero() }):
		return tr("Read or poll to see the values. Click a value to write it.")
	case activity.Logging:
		return tr("Each reading is being logged to a file.")
	}
	return ""
}

// followPLC mirrors new readings, and their ages once there are any.
func (w *Window) followPLC() {
	for w.ctx.Err() == nil {
		changed := w.PLC.Changed.Next()
		var aged <-chan time.Time
		ageing := make(chan bool, 1)
		w.onUI(func() {
			w.mirrorAll()
			ageing <- slices.ContainsFunc(w.plc.rows, func(r plc.Live) bool { return !r.At.IsZero() })
		})
		if _ = notify.Sleep(w.ctx, plcRest); len(ageing) > 0 && <-ageing {
			aged = time.After(time.Second - plcRest)
		}
		select {
		case <-changed:
		case <-aged:
		case <-w.ctx.Done():
		}
	}
}

// change applies an edit to a copy of the map and saves it. A brand's default
// group gets a name at its first edit of a row, so that no work is lost.
func (p *plcPanel) change(edit func(*plc.Map), namesIt bool) error {
	m := p.table().Map()
	m.Rows = slices.Clone(m.Rows)
	if edit(&m); m.Name == "" && namesIt {
		m.Name = p.PLC.FreeName(m.Brand)
	}
	err := p.table().SetMap(m)
	if err == nil && m.Name != "" {
		p.PLC.ShareRows(m)
		p.do(settingsLane, func(ctx context.Context) error { return p.PLC.Save(ctx, m) })
	}
	p.mirrorAll()
	return err
}

func (p *plcPanel) slaveBar() fyne.CanvasObject {
	brand := selectOf(plc.BrandNames()...)
	brand.OnChanged = func(name string) {
		if p.mirroring {
			return
		}
		p.report(p.change(func(m *plc.Map) {
			if chosen, _ := plc.BrandOf(name); m.Name == "" {
				*m = plc.Preset(chosen, m.Slave)
			}
			m.Brand = name
		}, false))
	}
	number := func(set func(*plc.Map, int)) *field {
		f := newField()
		f.OnCommit = func(text string) {
			n, err := wholeNumber(text, 0, 0xFFFF)
			if err == nil {
				err = p.change(func(m *plc.Map) { set(m, n) }, false)
			}
			p.report(err)
			p.mirrorAll()
		}
		return f
	}
	slave, holdStart := number(func(m *plc.Map, n int) { m.Slave = n }), number(func(m *plc.Map, n int) { m.HoldStart = n })
	siemens := stretch(widget.NewLabel(tr("Registers start at VB")), holdStart, nil)
	p.mirror(func() {
		m := p.table().Map()
		setSelected(brand, slices.Index(brand.Options, m.Brand))
		slave.show(strconv.Itoa(m.Slave))
		holdStart.show(strconv.Itoa(m.HoldStart))
		setVisible(siemens, m.Brand == "Siemens")
	})
	return container.NewVBox(stretch(nil, brand, container.NewHBox(widget.NewLabel(tr("Slave")), atLeast(56, slave))), siemens)
}

func (p *plcPanel) pollBar() fyne.CanvasObject {
	read := widget.NewButtonWithIcon(tr("Read"), theme.ViewRefreshIcon(), func() {
		table, target := p.table(), p.tab.target()
		p.do(table, func(ctx context.Context) error { return table.Refresh(ctx, p.me, target) })
	})
	labels := []string{tr("non-stop")}
	for _, interval := range pollIntervals[1:] {
		labels = append(labels, tr("every %g s", interval.Seconds()))
	}
	every := selectOf(labels...)
	every.SetSelectedIndex(2)
	poll := widget.NewCheck(tr("Poll"), nil)
	apply := func() {
		switch {
		case p.mirroring:
		case poll.Checked:
			p.table().Poll(pollIntervals[every.SelectedIndex()])
		default:
			p.table().StopPolling()
		}
	}
	poll.OnChanged, every.OnChanged = func(bool) { apply() }, func(string) { apply() }
	p.mirror(func() {
		activity := p.table().Activity()
		if poll.SetChecked(activity.Polling); activity.Polling {
			setSelected(every, slices.Index(pollIntervals, activity.Interval))
		}
		setEnabled(read, p.tab.status().State.Live())
		setEnabled(poll, p.tab.status().State.Live() || poll.Checked)
	})
	return stretch(container.NewHBox(read, poll), every, nil)
}

func (p *plcPanel) mapBar() fyne.CanvasObject {
	name := clipped("")
	name.TextStyle.Bold = true
	p.mirror(func() {
		brand, _ := plc.BrandOf(p.shown.Brand)
		setLabel(name, cmp.Or(p.shown.Name, fmt.Sprintf("%s %s", brand.Name, brand.Model)))
	})
	button := menuButton(tr("Map"), theme.MenuDropDownIcon(), p.mapMenu)
	button.IconPlacement = widget.ButtonIconTrailingText
	return stretch(nil, name, button)
}
