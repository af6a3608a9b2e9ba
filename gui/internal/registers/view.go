// Package registers is the view that reads, polls and writes the values of the Modbus slaves on a port.
package registers

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

var pollIntervals = []time.Duration{
	0, 100 * time.Millisecond, 500 * time.Millisecond, time.Second, 5 * time.Second, time.Minute,
}

// View implements kit.View.
type View struct{}

// Name implements kit.View.
func (View) Name() string { return "registers" }

// Title implements kit.View.
func (View) Title() string { return kit.Tr("Registers") }

// memory is what the view keeps for its port while it is out of sight.
type memory struct {
	exploring bool
	// current is the place of the map that the Slave field and the Map menu are about.
	current int
	search  string
	sorting sorting
	// folded holds the slaves whose rows are out of sight.
	folded []int
	// undo holds, for each edit, the maps that it changed as they were before.
	undo     [][]regmap.Map
	explored exploration
	// found is what the last scan found.
	found []poll.Found
}

// view shows the live table of one port, or its grid.
type view struct {
	*kit.Scope
	*memory
	rows *rowTable
	grid *grid
}

func (v *view) table() *poll.Table { return v.PLC.Table(v.Session()) }

// shownTable is the one that Read and Poll work on.
func (v *view) shownTable() *poll.Table {
	if v.exploring {
		return v.PLC.Grid(v.Session())
	}
	return v.table()
}

// Build implements kit.View.
func (View) Build(s *kit.Scope) fyne.CanvasObject {
	v := &view{Scope: s, memory: kit.State[memory](s.Port)}
	v.rows, v.grid = newRowTable(v), newGrid(v)
	note := kit.Clipped("")
	s.Mirror(func() {
		kit.SetVisible(v.rows.box, !v.exploring)
		kit.SetVisible(v.grid.box, v.exploring)
		kit.SetLabel(note, v.note())
	})
	s.Go(func(context.Context) { v.followAges(s.Context()) })
	s.Offer(kit.Focus, func() { v.Window.Canvas().Focus(v.rows.surface) })
	s.Offer(kit.Copy, v.rows.surface.OnCopy)
	s.Offer(kit.Find, func() {
		v.explore(false)
		v.Window.Canvas().Focus(v.rows.searchEntry)
	})
	s.Offer(kit.Save, v.saveValues)
	why := kit.QuietButton(kit.Tr("Why no answer?"), nil, v.showFindings)
	s.Mirror(func() {
		isSilent := func(row poll.Live) bool { return modbus.Unanswered(row.Err) }
		kit.SetVisible(why, slices.ContainsFunc(v.rows.all, isSilent) && !v.exploring)
	})
	read, polling := v.pollControls()
	top := kit.Bar(v.modeBar(), read, polling, kit.Wide(0, note), why, s.Menu(kit.Tr("Bus"), v.busMenu))
	return container.NewBorder(top, nil, nil, nil, container.NewStack(v.rows.box, v.grid.box))
}

func (v *view) note() string {
	activity := v.shownTable().Activity()
	switch {
	case !v.Status().State.Live():
		return kit.Tr("Connect to read the values.")
	case v.Status().CheckCanTransmit() != nil:
		return kit.Tr("The values are overheard; nothing is sent.")
	case activity.Fault != nil:
		return kit.Sentence(activity.Fault)
	case v.table().Activity().Logging:
		return kit.Tr("The values are being logged to a file.")
	}
	return ""
}

// followAges keeps "5 s ago" true, and ends the flash of a change, once there are readings.
func (v *view) followAges(ctx context.Context) {
	for notify.Sleep(ctx, time.Second) == nil {
		changed := v.PLC.Changed.Next()
		ageing := make(chan bool, 1)
		v.OnUI(func() {
			v.Refresh()
			wasRead := func(r poll.Live) bool { return !r.At.IsZero() }
			ageing <- slices.ContainsFunc(v.rows.all, wasRead) || slices.ContainsFunc(v.grid.values, wasRead)
		})
		if len(ageing) == 0 || !<-ageing {
			_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
		}
	}
}

func (v *view) modeBar() fyne.CanvasObject {
	table := v.Button(kit.Tr("Table"), nil, func() { v.explore(false) })
	explore := v.Button(kit.Tr("Explore"), nil, func() { v.explore(true) })
	v.Mirror(func() {
		chosen, other := table, explore
		if v.exploring {
			chosen, other = explore, table
		}
		kit.SetButton(chosen, chosen.Text, widget.HighImportance)
		kit.SetButton(other, other.Text, widget.LowImportance)
	})
	return container.NewHBox(table, explore, widget.NewSeparator())
}

// explore switches between the grid and the table. A grid that is out of sight is not polled.
func (v *view) explore(on bool) {
	v.exploring = on
	if on {
		v.Report(v.grid.apply())
	} else {
		v.PLC.Grid(v.Session()).StopPolling()
	}
	v.Refresh()
}

func (v *view) readOnce() {
	table, target := v.shownTable(), v.Target()
	v.UsePort(table, func(ctx context.Context) error { return table.Refresh(ctx, v.Engineer, target) }, v.Report)
}

func (v *view) pollControls() (once, polling fyne.CanvasObject) {
	read := v.Button(kit.Tr("Read"), theme.ViewRefreshIcon(), v.readOnce)
	labels := []string{kit.Tr("non-stop")}
	for _, interval := range pollIntervals[1:] {
		labels = append(labels, kit.Tr("every %g s", interval.Seconds()))
	}
	every, poll := kit.SelectAt(2, labels...), kit.NewCheck(kit.Tr("Poll"), nil)
	apply := func() {
		switch interval := pollIntervals[every.SelectedIndex()]; {
		case v.Mirroring:
		case poll.Checked:
			v.Action(func() { v.shownTable().Poll(interval) })()
			v.Refresh()
		default:
			v.shownTable().StopPolling()
		}
	}
	poll.OnChanged, every.OnChanged = func(bool) { apply() }, func(string) { apply() }
	v.Mirror(func() {
		activity := v.shownTable().Activity()
		poll.SetChecked(activity.Polling)
		if activity.Polling {
			kit.SetSelected(every, slices.Index(pollIntervals, activity.Interval))
		}
		canAsk := v.Status().State.Live() && v.Status().CheckCanTransmit() == nil
		kit.SetEnabled(read, canAsk)
		kit.SetEnabled(poll, canAsk || poll.Checked)
	})
	return read, container.NewHBox(poll, every)
}
