package registers

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2/container"
)

// rowEditor is the dialog for a new row, or for the chosen ones.
type rowEditor struct {
	*rowTable
	form[regmap.Row]
	dialog *kit.Dialog
	// edited is empty for a new row.
	edited []poll.Live
	within regmap.Map
	// sample is what the slave held at sampled, for the preview of the orders.
	sample  []uint16
	sampled regmap.Point
}

func (t *rowTable) addRow() { t.showEditor(kit.Tr("Add a row"), nil) }

func (t *rowTable) editChosen() {
	switch chosen := t.chosen(); len(chosen) {
	case 0:
	case 1:
		t.showEditor(kit.Tr("Edit the row"), chosen)
	default:
		t.showEditor(kit.Tr("Edit %d rows", len(chosen)), chosen)
	}
}

func withAutomatic(values []string) []kit.Choice {
	return append([]kit.Choice{{Label: kit.Tr("automatic")}}, kit.Choices(values...)...)
}

func (t *rowTable) showEditor(title string, edited []poll.Live) {
	e := &rowEditor{rowTable: t, edited: edited, within: t.currentMap()}
	e.fields, e.values = regmap.RowFields, []regmap.Row{{}}
	if edited != nil {
		e.within, e.sample, e.sampled, e.values = t.maps[edited[0].Map], edited[0].Words, edited[0].Point, nil
	}
	for _, live := range edited {
		e.values = append(e.values, t.maps[live.Map].Rows[live.Index])
	}
	left, right := e.formRows()
	save, try := kit.MainButton(kit.Tr("Save")), kit.NewButton(kit.Tr("Preview"), nil, e.readSample)
	kit.SetEnabled(try, t.Status().State.Live() && len(edited) < 2)
	e.dialog = t.ShowDialog(title,
		kit.AtLeast(700, container.NewGridWithColumns(2, kit.Form(left...), kit.Form(right...))), save, try)
	e.dialog.GuardEdits()
	save.OnTapped = e.save
	e.onChanged = func() { e.dialog.Say(e.describe()) }
	e.onChanged()
	e.dialog.Focus(focusable(left[0]))
}

func (e *rowEditor) formRows() (left, right []kit.Row) {
	if len(e.edited) < 2 {
		brand, _ := regmap.BrandOf(e.within.Brand)
		left = []kit.Row{
			e.entry("name", kit.Tr("Name"), kit.Tr("What the value means")),
			e.entry("address", kit.Tr("Address"), brand.Example),
		}
	}
	left = append(left,
		e.choice("type", kit.Tr("Type"), withAutomatic(modbus.Types)...),
		e.choice("order", kit.Tr("Byte order"), withAutomatic(modbus.Orders)...),
		e.entry("bits", kit.Tr("Bits"), kit.Tr("all; or 3, or 4-7")),
		e.entry("length", kit.Tr("Length"), kit.Tr("registers of a string or BCD")),
		e.entry("scale", kit.Tr("Scale"), ""), e.entry("offset", kit.Tr("Offset"), ""), e.entry("unit", kit.Tr("Unit"), ""),
		e.entry("scale_from", kit.Tr("Scale from"), kit.Tr("a row with a power of ten")),
		e.entry("not_available", kit.Tr("Not available"), kit.Tr("raw values, such as 0x8000")),
		e.entry("description", kit.Tr("Description"), ""))
	return left, []kit.Row{
		e.entry("decimals", kit.Tr("Decimals"), kit.Tr("as needed")),
		e.entry("states", kit.Tr("States"), kit.Tr("0=Stop; 1=Run")),
		e.entry("flags", kit.Tr("Flags"), kit.Tr("0=Ground fault; 3=Too hot")),
		e.choice("show", kit.Tr("Show as"), kit.Choice{Label: kit.Tr("a number")},
			kit.Choice{Label: kit.Tr("hex"), Value: string(regmap.Hex)},
			kit.Choice{Label: kit.Tr("binary"), Value: string(regmap.Binary)}),
		e.entry("own_slave", kit.Tr("Slave"), kit.Tr("the map's")),
		e.entry("poll_ms", kit.Tr("Poll every (ms)"), kit.Tr("as the table")),
		e.entry("alarm_low", kit.Tr("Alarm below"), ""), e.entry("alarm_high", kit.Tr("Alarm above"), ""),
		e.flag("read_only", kit.Tr("Writing"), kit.Tr("allowed"), kit.Tr("read-only")),
		e.entry("min", kit.Tr("Least to write"), ""), e.entry("max", kit.Tr("Most to write"), ""),
	}
}

// point returns the first row as it would be saved.
func (e *rowEditor) point() (regmap.Point, error) {
	row := e.values[0]
	if err := e.apply(&row); err != nil {
		return regmap.Point{}, err
	}
	return e.within.Resolve(row)
}

// describe gives the wire address and, once read, the value under each order.
func (e *rowEditor) describe() (string, error) {
	if len(e.edited) > 1 {
		return kit.Tr("Only the fields that you change are applied."), nil
	}
	if row := e.values[0]; e.apply(&row) == nil && row.Address == "" {
		return "", nil
	}
	point, err := e.point()
	if err != nil {
		return "", err
	}
	text := kit.Tr("On the wire: %s", placeText(point))
	fitsSample := e.sampled.Place == point.Place && e.sampled.Power == point.Power &&
		(e.sampled.Size() == point.Size() || e.sampled.Size() > point.Size() && !point.HasPower())
	if fitsSample && e.sample != nil && point.Type != modbus.Bit {
		var previews []string
		for _, order := range modbus.Orders {
			point.Order = modbus.Order(order)
			previews = append(previews, order+" "+point.Show(e.sample))
		}
		text += "\n" + strings.Join(previews, "  ·  ")
	}
	return text, nil
}

func placeText(p regmap.Point) string { return fmt.Sprintf("%s (0x%04X)", p.Where(), p.Place.Address) }

func (e *rowEditor) readSample() {
	point, err := e.point()
	if e.dialog.Refuses(err) {
		return
	}
	e.readPoint(point, e.within.Slave, func(words []uint16, err error) {
		e.sample, e.sampled = words, point
		if !e.dialog.Refuses(err) {
			e.onChanged()
		}
	})
}

func (e *rowEditor) save() {
	point, err := e.point()
	if e.dialog.Refuses(err) {
		return
	}
	if e.edited == nil {
		row := regmap.Row{}
		_ = e.apply(&row) // point has checked it.
		row.Name = point.Name
		err = e.changeCurrent(func(m *regmap.Map) { m.Rows = append(m.Rows, row) })
	} else {
		err = e.saveEdited()
	}
	if e.dialog.Refuses(err) {
		return
	}
	e.dialog.Hide()
	if e.edited == nil {
		e.choose(e.current, len(e.currentMap().Rows)-1)
	}
}

func (e *rowEditor) saveEdited() error {
	for i, live := range e.edited {
		if live.Map >= len(e.maps) || slices.Index(e.maps[live.Map].Rows, e.values[i]) != live.Index {
			return errors.New(kit.Tr("The map was changed meanwhile. Choose the rows again."))
		}
	}
	return e.changeChosen(e.edited, func(m *regmap.Map, indexes []int) {
		for _, i := range indexes {
			oldName := m.Rows[i].Name
			_ = e.apply(&m.Rows[i]) // point has checked it.
			for n := range m.Rows {
				if oldName != "" && strings.EqualFold(m.Rows[n].ScaleFrom, oldName) {
					m.Rows[n].ScaleFrom = m.Rows[i].Name
				}
			}
		}
	})
}

// pointReader returns a function that reads a point on the port as it is open now.
func (v *view) pointReader(point regmap.Point, slave int) func(context.Context) ([]uint16, error) {
	target := v.Target()
	return func(ctx context.Context) ([]uint16, error) {
		return v.PLC.ReadOne(ctx, v.Engineer, target, slave, point)
	}
}

func (v *view) readPoint(point regmap.Point, slave int, then func([]uint16, error)) {
	var words []uint16
	read := v.pointReader(point, slave)
	v.UsePort(nil, func(ctx context.Context) (err error) {
		words, err = read(ctx)
		return err
	}, func(err error) { then(words, err) })
}

// addRange adds a row for each of some neighbouring values.
func (t *rowTable) addRange() {
	within := t.currentMap()
	brand, _ := regmap.BrandOf(within.Brand)
	f := form[regmap.Row]{fields: regmap.RowFields, values: []regmap.Row{{}}}
	first, count, add := f.entry("address", kit.Tr("First address"), brand.Example), kit.NewEntry("10", ""),
		kit.MainButton(kit.Tr("Add"))
	box := t.ShowDialog(kit.Tr("Add a range"), kit.Form(first, kit.Labelled(kit.Tr("Rows"), count),
		f.choice("type", kit.Tr("Type"), withAutomatic(modbus.Types)...),
		f.choice("order", kit.Tr("Byte order"), withAutomatic(modbus.Orders)...)), add)
	box.Focus(focusable(first))
	add.OnTapped = func() {
		var row regmap.Row
		rows, err := kit.WholeNumber(count.Text, 1, regmap.MaxRows)
		if box.Refuses(errors.Join(err, f.apply(&row))) {
			return
		}
		point, err := within.Resolve(row)
		if box.Refuses(err) {
			return
		}
		all := regmap.Range{
			Table: point.Place.Table, Address: point.Place.Address, Count: rows * point.Size(),
		}.Map(point.Format)
		if !box.Refuses(t.changeCurrent(func(m *regmap.Map) { appendRows(m, all.Rows...) })) {
			box.Hide()
		}
	}
}
