package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/snapshot"
	"serialdeck/core/config"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// comparer is the dialog that sets a snapshot beside slaves or another snapshot, and lets the user tick rows.
type comparer struct {
	*kit.Scope
	dialog       *kit.Dialog
	saved, other *kit.Select
	slaves       *kit.Entry
	goOn         *kit.Check
	table        termview.Table
	surface      *termview.View
	// stop ends the comparison that is under way. It may be nil.
	stop context.CancelFunc

	// order has what the rows were compared for. It has no slaves if that was another snapshot.
	order snapshot.Order
	rows  []row
}

// row is a difference on any of the slaves.
type row struct {
	snapshot.Difference
	count    int
	isTicked bool
}

// Compare begins with the latest snapshot of a map, beside its slave.
func Compare(s *kit.Scope, m regmap.Map) {
	all := s.Snapshots.All()
	rank := func(saved snapshot.Snapshot) int64 {
		if saved.Map.Name != m.Name {
			return 0
		}
		return saved.Time.UnixNano()
	}
	latest := slices.MaxFunc(all, func(a, b snapshot.Snapshot) int { return cmp.Compare(rank(a), rank(b)) })
	slaveFor := func(saved snapshot.Snapshot) string { // Another map's slave is another kind of device.
		if saved.Map.Name == m.Name {
			return strconv.Itoa(m.Slave)
		}
		return strconv.Itoa(saved.Map.Slave)
	}
	c := &comparer{Scope: s, slaves: kit.NewEntry(slaveFor(latest), kit.Tr("1, or 2-11"))}
	names := s.Snapshots.Names()
	c.saved = kit.SelectAt(slices.Index(names, latest.Name), names...)
	c.other = kit.SelectAt(0, append([]string{kit.Tr("the device")}, names...)...)
	c.saved.PlaceHolder, c.other.PlaceHolder = " ", " " // A long name must not widen the dialog.
	c.goOn = kit.NewCheck(kit.Tr("Go on after a failure"), nil)
	c.table = termview.Table{
		Columns: []termview.Column{
			{Width: 3},
			{Title: kit.Tr("Name"), Width: 16, Grow: 2, Widest: 30},
			{Title: kit.Tr("Saved"), Width: 12, Right: true},
			{Title: kit.Tr("Now"), Width: 12, Right: true},
			{Title: kit.Tr("Unit"), Width: 5},
			{Title: kit.Tr("Note"), Width: 20, Grow: 3},
		},
		Cell: c.cell, OnCell: func(i, _ int) { c.toggle(i) }, OnOpen: c.toggle,
	}
	c.surface = s.DialogTable(&c.table, fyne.NewSize(900, 270))
	restore := kit.MainButton(kit.Tr("Preview the writes…"))
	c.dialog = s.ShowDialog(kit.Tr("Compare and restore"), container.NewVBox(c.form(), c.surface, c.tickBar()), restore,
		kit.NewButton(kit.Tr("Export CSV…"), nil, c.export), kit.NewButton(kit.Tr("Delete…"), nil, c.delete))
	c.dialog.Dismiss.SetText(kit.Tr("Close"))
	c.dialog.OnClosed, restore.OnTapped = c.clear, c.preview
	again := func(string) { c.compare() }
	c.other.OnChanged, c.slaves.OnChanged = again, again
	c.saved.OnChanged = func(name string) {
		if chosen, err := s.Snapshots.Get(name); err == nil && chosen.Map.Name != latest.Map.Name {
			latest = chosen
			c.slaves.SetText(slaveFor(chosen))
		}
		c.compare()
	}
	c.compare()
}

func (c *comparer) form() fyne.CanvasObject {
	return container.NewGridWithColumns(3,
		kit.Form(kit.Labelled(kit.Tr("Snapshot"), c.saved)), kit.Form(kit.Labelled(kit.Tr("Beside"), c.other)),
		kit.Form(kit.Labelled(kit.Tr("Slaves"), kit.Stretch(nil, c.slaves, kit.NewButton(kit.Tr("Read"), nil, c.compare)))))
}

// tickBar never ticks a row that may start a machine, or cut the contact with it.
func (c *comparer) tickBar() fyne.CanvasObject {
	tick := func(label string, cautions ...snapshot.Caution) fyne.CanvasObject {
		return kit.NewButton(label, nil, func() {
			for i := range c.rows {
				r := &c.rows[i]
				r.isTicked = cautions != nil && r.isTicked || c.canTick(r) && slices.Contains(cautions, r.Caution)
			}
			c.show()
		})
	}
	buttons := container.NewHBox(tick(kit.Tr("Tick the settings"), snapshot.Plain),
		tick(kit.Tr("Tick those with unclear names"), snapshot.Unclear), tick(kit.Tr("Tick none")))
	return kit.Stretch(buttons, widget.NewLabel(""), c.goOn)
}

func (c *comparer) canTick(r *row) bool { return c.order.Slaves != nil && r.Obstacle == nil }

func (c *comparer) toggle(i int) {
	c.rows[i].isTicked = !c.rows[i].isTicked && c.canTick(&c.rows[i])
	c.show()
}

func (c *comparer) ticked() (names []string) {
	for _, r := range c.rows {
		if r.isTicked {
			names = append(names, r.Name)
		}
	}
	return names
}

func (c *comparer) show() {
	c.table.Rows = len(c.rows)
	c.surface.Update()
	kit.SetEnabled(c.dialog.Main, c.ticked() != nil)
	kit.SetEnabled(c.slaves, c.other.SelectedIndex() == 0)
}

func valueCell(text string) termview.Cell {
	if text == "" {
		return termview.Cell{Text: "—", Style: termview.Faint}
	}
	return termview.Cell{Text: text}
}

func (c *comparer) cell(i, column int) termview.Cell {
	r := &c.rows[i]
	var tick, note termview.Cell
	if c.canTick(r) {
		tick = termview.Cell{Text: map[bool]string{false: "[ ]", true: "[x]"}[r.isTicked], Style: termview.Link}
		note = termview.Cell{Text: kit.Term(r.Caution), Style: termview.Alert}
	} else if c.order.Slaves != nil {
		note = termview.Cell{Text: kit.Words(r.Obstacle), Style: termview.Faint}
	}
	if len(c.order.Slaves) > 1 {
		note.Text = strings.TrimSpace(fmt.Sprintf("%d/%d %s", r.count, len(c.order.Slaves), note.Text))
	}
	return []termview.Cell{tick, {Text: r.Name}, valueCell(r.Saved), valueCell(r.Now), {Text: r.Unit}, note}[column]
}

// parseSlaves reads ids and ranges, such as "1, 4-6".
func parseSlaves(text string) (slaves []int, err error) {
	for part := range strings.SplitSeq(strings.NewReplacer("，", ",", "–", "-", "~", "-").Replace(text), ",") {
		first, last, isRange := strings.Cut(part, "-")
		if !isRange {
			last = first
		}
		from, badFrom := kit.WholeNumber(first, 0, modbus.LastAnySlave)
		to, badTo := kit.WholeNumber(last, 0, modbus.LastAnySlave)
		if badFrom != nil || badTo != nil || to < from {
			return nil, errors.New(kit.Tr("Write the slaves as 1, as 2-11, or as 1, 4, 7."))
		}
		for id := from; id <= to; id++ {
			slaves = append(slaves, id)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slaves))), nil
}

// clear drops the rows, since they were for other choices.
func (c *comparer) clear() {
	if c.stop != nil {
		c.stop()
	}
	c.rows, c.order, c.table.Empty = nil, snapshot.Order{}, ""
	c.show()
}

func (c *comparer) compare() {
	c.clear()
	saved, err := c.Snapshots.Get(c.saved.Selected)
	if c.dialog.Refuses(err) {
		return
	}
	c.order.Snapshot = saved
	if c.other.SelectedIndex() == 0 {
		c.compareWithSlaves(saved)
		return
	}
	other, err := c.Snapshots.Get(c.other.Selected)
	comparison, unsound := c.Snapshots.Compare(saved, other)
	c.take([]snapshot.Comparison{comparison}, cmp.Or(err, unsound))
}

// compareWithSlaves waits a moment, since an id may be half typed.
func (c *comparer) compareWithSlaves(saved snapshot.Snapshot) {
	const pause = 400 * time.Millisecond
	slaves, err := parseSlaves(c.slaves.Text)
	target := c.Target()
	if c.dialog.Refuses(cmp.Or(err, target.Check())) {
		return
	}
	ctx, stop := context.WithCancel(c.Context())
	c.stop = stop
	c.dialog.Say(kit.Tr("reading…"), nil)
	var comparisons []snapshot.Comparison
	c.UsePort(nil, func(context.Context) (faults error) {
		_ = notify.Sleep(ctx, pause) // The loop's condition notices a cancel.
		for i := 0; i < len(slaves) && ctx.Err() == nil; i++ {
			comparison, err := c.Snapshots.CompareWith(ctx, c.Engineer, target, saved, slaves[i])
			if err != nil {
				faults = errors.Join(faults, fmt.Errorf("%s: %w", kit.Tr("Slave %d", slaves[i]), err))
				continue
			}
			comparisons = append(comparisons, comparison)
		}
		return faults
	}, func(err error) {
		if ctx.Err() == nil {
			c.order.Slaves = slaves
			c.take(comparisons, err)
		}
		stop()
	})
}

// take joins the slaves' differences by name. A row keeps the caution of any, and can be ticked if one can take it.
func (c *comparer) take(comparisons []snapshot.Comparison, err error) {
	for _, comparison := range comparisons {
		for _, d := range comparison.Differences {
			i := slices.IndexFunc(c.rows, func(r row) bool { return r.Name == d.Name })
			if i < 0 {
				c.rows = append(c.rows, row{Difference: d, count: 1})
				continue
			}
			r := &c.rows[i]
			r.count++
			r.Caution = snapshot.Graver(r.Caution, d.Caution)
			if r.Now != d.Now {
				r.Now = kit.Tr("various")
			}
			if d.Obstacle == nil {
				r.Obstacle = nil
			}
		}
	}
	if comparisons != nil {
		c.table.Empty = kit.Tr("Nothing differs.")
	}
	c.show()
	saved := c.order.Snapshot
	c.dialog.Say(kit.Tr("Saved from slave %d at %s. %d of %d rows differ. Click a row to tick it.", saved.Map.Slave,
		saved.Time.Local().Format(time.DateTime), len(c.rows), len(saved.Values)), err)
}

func (c *comparer) export() {
	saved, err := c.Snapshots.Get(c.saved.Selected)
	if !c.dialog.Refuses(err) {
		c.SaveFile(kit.Tr("Export CSV"), config.FileWord(saved.Name)+".csv", func(_ context.Context, out io.Writer) error {
			return saved.ExportCSV(out)
		})
	}
}

func (c *comparer) delete() {
	name := c.saved.Selected
	c.Confirm(kit.Tr("Delete this snapshot?"), kit.Clipped(name), kit.Tr("Delete"), func() {
		c.dialog.Hide()
		c.Do(kit.SettingsLane, func(ctx context.Context) error { return c.Snapshots.Delete(ctx, name) })
	})
}
