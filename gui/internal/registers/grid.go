package registers

import (
	"context"
	"fmt"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// flashTime is how long a value that has changed stands out.
const flashTime = 900 * time.Millisecond

var tables = []modbus.Table{modbus.Holding, modbus.Input, modbus.Coil, modbus.Discrete}

// notation is a way to show the grid's registers.
type notation struct {
	label  string
	format modbus.Format
	// pattern, if set, prints the bare register.
	pattern       string
	width, across int
}

func notations() []notation {
	word := modbus.Format{Type: modbus.U16}
	return []notation{
		{kit.Tr("unsigned"), word, "", 6, 10},
		{kit.Tr("signed"), modbus.Format{Type: "i16"}, "", 6, 10},
		{kit.Tr("hex"), word, "%04X", 6, 10},
		{kit.Tr("binary"), word, "%016b", 16, 4},
		{kit.Tr("float ABCD"), modbus.Format{Type: "f32", Order: "ABCD"}, "", 14, 5},
		{kit.Tr("float CDAB"), modbus.Format{Type: "f32", Order: "CDAB"}, "", 14, 5},
		{kit.Tr("text"), modbus.Format{Type: modbus.String}, "", 6, 10},
	}
}

// exploration is what the grid shows.
type exploration struct {
	regmap.Range
	notation int
}

// grid shows a range of addresses, for a device that has no map yet.
type grid struct {
	*view
	termview.Table
	box    fyne.CanvasObject
	values []poll.Live
	// shown is the notation that the values are in.
	shown notation
	// chosen is the place of the value that was clicked, or nil.
	chosen *regmap.Place
}

func newGrid(v *view) *grid {
	g := &grid{view: v}
	g.Table = termview.Table{Cell: g.cell, NoSelection: true}
	g.OnCell = func(row, column int) {
		g.chosen = nil
		if value := g.valueAt(row, column); value != nil {
			g.chosen = new(value.Place)
		}
		v.Refresh()
	}
	g.OnOpen = func(int) {
		if value := g.valueAt(g.Pointed()); value != nil {
			clicked := *value // It is the one that the user saw.
			v.Action(func() { g.makeRow(clicked) })()
		}
	}
	v.Mirror(g.follow)
	hint := kit.Clipped("")
	v.Mirror(func() { kit.SetLabel(hint, g.hint()) })
	g.box = container.NewBorder(g.bar(), hint, nil, nil, v.Table(&g.Table, g.cellMenu))
	return g
}

func (g *grid) hint() string {
	if i := slices.IndexFunc(g.values, func(value poll.Live) bool { return value.Err != nil }); i >= 0 {
		return fmt.Sprintf("× %s: %s", g.values[i].Place, kit.Words(g.values[i].Err))
	}
	if g.chosen != nil {
		return kit.Tr("%s: double-click to make it a row of the table; right-click to write it.", g.chosen)
	}
	return kit.Tr("Addresses are as on the wire, from 0. Double-click a value to make it a row; right-click to write it.")
}

// apply gives the port's grid the range, and reads it.
func (g *grid) apply() error {
	if g.explored.Count == 0 {
		g.explored.Range = regmap.Range{Slave: g.currentMap().Slave, Table: modbus.Holding, Count: 100}
	}
	err := g.PLC.Grid(g.Session()).SetMap(g.explored.Map(notations()[g.explored.notation].format))
	if err == nil && g.Status().State.Live() {
		g.readOnce()
	}
	g.Refresh()
	return err
}

func (g *grid) bar() fyne.CanvasObject {
	number := func(name string, at *int, parse func(string) (int, error)) fyne.CanvasObject {
		field := g.Field(name, func(text string) error {
			n, err := parse(text)
			if err != nil {
				return err
			}
			*at = n
			return g.apply()
		})
		g.Mirror(func() { field.ShowValue(strconv.Itoa(*at)) })
		return container.NewHBox(widget.NewLabel(name), kit.AtLeast(64, field))
	}
	within := func(low, high float64) func(string) (int, error) {
		return func(text string) (int, error) { return kit.WholeNumber(text, low, high) }
	}
	choice := func(labels []string, get func() int, set func(int)) *kit.Select {
		selector := kit.NewSelect(labels...)
		selector.OnChanged = func(string) {
			if chosen := selector.SelectedIndex(); !g.Mirroring {
				g.Action(func() {
					set(chosen)
					g.Report(g.apply())
				})()
			}
		}
		g.Mirror(func() { kit.SetSelected(selector, get()) })
		return selector
	}
	var labels []string
	for _, n := range notations() {
		labels = append(labels, n.label)
	}
	at := &g.explored
	as := choice(labels, func() int { return at.notation }, func(i int) { at.notation = i })
	g.Mirror(func() { kit.SetEnabled(as, !at.Table.HoldsBits()) })
	return kit.Bar(number(kit.Tr("Slave"), &at.Slave, g.slaveID),
		choice(tableLabels(), func() int {
			return max(slices.Index(tables, at.Table), 0)
		}, func(i int) { at.Table = tables[i] }),
		number(kit.Tr("From"), &at.Address, within(0, 0xFFFF)), number(kit.Tr("Count"), &at.Count, within(1, regmap.MaxRows)),
		as, g.Button(kit.Tr("Find ranges…"), nil, g.findRanges))
}

func tableLabels() []string {
	return []string{kit.Tr("holding"), kit.Tr("input"), kit.Tr("coil"), kit.Tr("discrete")}
}

func (g *grid) follow() {
	if !g.exploring {
		g.values, g.Rows = nil, 0
		return
	}
	g.values, g.shown = g.PLC.Grid(g.Session()).AppendRows(g.values[:0]), notations()[g.explored.notation]
	if g.explored.Table.HoldsBits() {
		g.shown = notations()[0]
	}
	g.Columns = []termview.Column{{Title: kit.Tr("Address"), Width: 13}}
	for i := range g.shown.across {
		g.Columns = append(g.Columns, termview.Column{
			Title: fmt.Sprint("+", i*g.shown.format.Size()), Width: g.shown.width, Right: true,
		})
	}
	g.Rows = (len(g.values) + g.shown.across - 1) / g.shown.across
}

func (g *grid) valueAt(row, column int) *poll.Live {
	if i := row*g.shown.across + column - 1; row >= 0 && column > 0 && i < len(g.values) {
		return &g.values[i]
	}
	return nil
}

func (g *grid) cell(row, column int) termview.Cell {
	if column == 0 {
		address := g.valueAt(row, 1).Place.Address
		return termview.Cell{Text: fmt.Sprintf("%5d 0x%04[1]X", address), Style: termview.Faint}
	}
	value := g.valueAt(row, column)
	switch {
	case value == nil:
		return termview.Cell{}
	case value.Err != nil:
		return termview.Cell{Text: "×", Style: termview.Bad}
	case value.Words == nil:
		return termview.Cell{Text: "—", Style: termview.Faint}
	}
	cell := termview.Cell{Text: value.Value(value.Words)}
	if g.shown.pattern != "" {
		cell.Text = fmt.Sprintf(g.shown.pattern, value.Words[0])
	}
	if !value.Current {
		cell.Style = termview.Faint
	} else if time.Since(value.ChangedAt) < flashTime {
		cell.Style = vt.Style{BG: g.Palette().Match, Attr: vt.Bold}
	}
	if g.chosen != nil && *g.chosen == value.Place {
		cell.BG = g.Palette().Selection
	}
	return cell
}

func (g *grid) cellMenu() []*fyne.MenuItem {
	pointed := g.valueAt(g.Pointed())
	if pointed == nil {
		return nil
	}
	value := *pointed
	return []*fyne.MenuItem{
		fyne.NewMenuItem(kit.Tr("Make %s a row", value.Name), func() { g.makeRow(value) }),
		kit.MenuItem(kit.Tr("Write…"), value.Writable(), func() { g.writeValue(value) }),
	}
}

// makeRow adds a value to a map that is shown for its slave, or else to a new one.
func (g *grid) makeRow(value poll.Live) {
	if slices.ContainsFunc(g.rows.all, func(row poll.Live) bool {
		return row.SlaveID == value.SlaveID && row.Place == value.Place && row.Type == value.Type && row.BitCount == 0
	}) {
		g.Inform(kit.Tr("%s is in the table already.", value.Name))
		return
	}
	place := slices.IndexFunc(g.table().Maps(), func(m regmap.Map) bool { return m.Slave == value.SlaveID })
	if place >= 0 {
		g.current = place
	} else if err := g.showEmpty(value.SlaveID); err != nil {
		g.Report(err)
		return
	}
	err := g.changeCurrent(func(m *regmap.Map) { appendRows(m, value.Row) })
	g.Report(err)
	if err == nil {
		g.Inform(kit.Tr("%s is now a row of the map %s.", value.Name, g.currentMap().Name))
	}
}

// findRanges looks for the addresses that the slave lets a master read.
func (g *grid) findRanges() {
	var found []regmap.Range
	from, to, step := kit.NewEntry("0", ""), kit.NewEntry("9999", ""), kit.NewEntry("10", "")
	results := &termview.Table{
		Columns: []termview.Column{{Title: kit.Tr("Readable (click to show)"), Width: 50}}, Empty: kit.Tr("Nothing yet"),
		Cell: func(row, _ int) termview.Cell {
			r := found[row]
			return termview.Cell{
				Text: kit.Tr("%s %d to %d (0x%04X)", r.Table, r.Address, r.Address+r.Count-1, r.Address), Style: termview.Link,
			}
		},
	}
	surface, search := g.DialogTable(results, fyne.NewSize(480, 160)), newSearch(g.view)
	search.show(kit.Tr("Find the readable ranges of slave %d", g.explored.Slave), surface,
		kit.Labelled(kit.Tr("Addresses from, to"), container.NewGridWithColumns(2, from, to)),
		kit.Labelled(kit.Tr("Try every"), step))
	search.dialog.Say(kit.Tr("It only reads, in both tables of registers or of bits. "+
		"A range shorter than the step may be missed."), nil)
	results.OnCell = func(row, _ int) {
		g.explored.Range = found[row]
		g.explored.Count = min(g.explored.Count, regmap.MaxRows)
		search.dialog.Hide()
		g.Report(g.apply())
	}
	search.prepare = func() (func(context.Context) error, error) {
		scan, err := rangeScan(g.explored.Range, from.Text, to.Text, step.Text)
		target := g.Target()
		return func(ctx context.Context) error {
			return g.PLC.FindRangesInPair(ctx, g.Engineer, target, scan, func(share float64, all []regmap.Range) {
				g.OnUI(func() {
					found, results.Rows = all, len(all)
					search.progress.Set(share)
					surface.Update()
				})
			})
		}, err
	}
	search.outcome = func() string { return kit.Tr("Ranges found: %d", len(found)) }
}

func rangeScan(in regmap.Range, from, to, step string) (scan poll.RangeScan, err error) {
	scan.Range = in
	scan.Address, err = kit.WholeNumber(from, 0, 0xFFFF)
	if err != nil {
		return scan, err
	}
	last, err := kit.WholeNumber(to, float64(scan.Address), 0xFFFF)
	if err != nil {
		return scan, err
	}
	scan.Count = last - scan.Address + 1
	scan.Step, err = kit.WholeNumber(step, 1, 0xFFFF)
	return scan, err
}
