package snapshots

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/bus/snapshot"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
)

// restorer is the dialog that shows what would be written, writes it once, and shows what came of it.
type restorer struct {
	*comparer
	order   snapshot.Order
	dialog  *kit.Dialog
	table   termview.Table
	surface *termview.View
	lines   [][]termview.Cell
}

func (c *comparer) preview() {
	r := &restorer{comparer: c, order: c.order}
	r.order.Rows, r.order.GoOn = c.ticked(), c.goOn.Checked
	r.table = termview.Table{
		Columns: []termview.Column{
			{Title: kit.Tr("Slave"), Width: 5, Right: true},
			{Title: kit.Tr("Name"), Width: 16, Grow: 2, Widest: 34},
			{Title: kit.Tr("Before"), Width: 12, Right: true},
			{Title: kit.Tr("New"), Width: 12, Right: true},
			{Title: kit.Tr("Note"), Width: 20, Grow: 3},
		},
		Cell: func(row, column int) termview.Cell { return r.lines[row][column] },
	}
	r.table.OnCell = func(row, _ int) { r.dialog.Say(r.lines[row][4].Text, nil) } // A long reason is cut in the table.
	r.surface = c.DialogTable(&r.table, fyne.NewSize(860, 300))
	write := kit.MainButton(kit.Tr("Write"))
	write.Disable()
	r.dialog = c.ShowDialog(kit.Tr("Restore %.40s on %s", r.order.Snapshot.Name, c.Port.Title()), r.surface, write)
	r.run(true, func(planned snapshot.Result, err error) {
		if err == nil && planned.Failed != nil && !r.order.GoOn {
			err = errors.New(kit.Tr("Some cannot be written. Untick those, or tick \"Go on after a failure\"."))
		}
		r.dialog.Say(kit.Tr("Nothing has been written yet. Writes to be made: %d. Each is read back.",
			len(planned.Written)), err)
		kit.SetEnabled(write, err == nil && planned.Written != nil)
		armedAt := time.Now().Add(kit.ArmTime)
		write.OnTapped = func() {
			if time.Now().After(armedAt) {
				r.write()
			}
		}
	})
}

func (r *restorer) write() {
	r.dialog.Main.Disable() // One confirmation is one restore.
	r.dialog.Main = nil
	r.dialog.Dismiss.SetText(kit.Tr("Stop"))
	r.run(false, func(done snapshot.Result, err error) {
		summary := kit.Tr("Written and read back: %d. Failed: %d. Not tried: %d.", len(done.Written), len(done.Failed),
			len(done.NotTried))
		if done.NotReached != nil {
			summary += " " + kit.Tr("Slaves not reached: %d.", len(done.NotReached))
		}
		if err != nil || done.Failed != nil {
			err = errors.Join(errors.New(summary), err)
		}
		r.dialog.Say(summary, err)
		r.dialog.Dismiss.SetText(kit.Tr("Close"))
		r.dialog.Dismiss.OnTapped = func() {
			r.dialog.Hide()
			r.compare()
		}
	})
}

// run lets the dismiss button stop a restore without closing the dialog, which has to say how far it got.
func (r *restorer) run(isPreview bool, then func(snapshot.Result, error)) {
	order, target, result := r.order, r.Target(), snapshot.Result{}
	order.Preview = isPreview
	ctx, stop := context.WithCancelCause(r.Context())
	r.dialog.OnClosed = func() { stop(access.ErrStopped) }
	r.dialog.Say(kit.Tr("reading…"), nil)
	if !isPreview {
		r.dialog.Dismiss.OnTapped = r.dialog.OnClosed
		r.dialog.Say(kit.Tr("Writing…"), nil)
	}
	r.UsePort(nil, func(context.Context) (err error) {
		defer stop(nil)
		result, err = r.Snapshots.Restore(ctx, r.Engineer, target, order)
		return err
	}, func(err error) {
		r.list(result, isPreview)
		then(result, err)
	})
}

// list has the failures first.
func (r *restorer) list(result snapshot.Result, isPreview bool) {
	r.lines = nil
	add := func(step snapshot.Step, note termview.Cell) {
		r.lines = append(r.lines, []termview.Cell{
			{Text: strconv.Itoa(step.Slave)}, {Text: step.Name}, valueCell(step.Now), valueCell(step.Saved), note,
		})
	}
	for _, step := range result.Failed {
		add(step, termview.Cell{Text: "✕ " + kit.Sentence(step.Err), Style: termview.Bad})
	}
	for _, step := range result.Written {
		if isPreview {
			add(step, termview.Cell{Text: kit.Term(step.Caution), Style: termview.Alert})
		} else {
			add(step, termview.Cell{Text: kit.Tr("Written. Read back: %s", step.After), Style: termview.Good})
		}
	}
	for _, step := range result.NotTried {
		add(step, termview.Cell{Text: kit.Tr("not tried"), Style: termview.Faint})
	}
	r.table.Rows = len(r.lines)
	r.surface.Update()
}
