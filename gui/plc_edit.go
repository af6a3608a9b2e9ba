package gui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/codec"
	"serialdeck/core/modbus"
	"serialdeck/core/plc"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

func wholeNumber(text string, low, high float64) (int, error) {
	value, err := codec.Rule{Type: "integer", Min: low, Max: high}.Parse(text)
	if err != nil {
		return 0, fmt.Errorf("the number %w", err)
	}
	return value.(int), nil
}

// rowEditor is the form for one row of the map.
type rowEditor struct {
	*plcPanel
	name, address, scale, offset, unit *widget.Entry
	kind, order                        *widget.Select
	// sample is what the PLC held at sampled, for the preview of the orders.
	sample  []uint16
	sampled plc.Place
}

func (e *rowEditor) point() (plc.Point, error) {
	scale, scaleOK := codec.Number(cmp.Or(strings.TrimSpace(e.scale.Text), "1"))
	offset, offsetOK := codec.Number(cmp.Or(strings.TrimSpace(e.offset.Text), "0"))
	if !scaleOK || !offsetOK || scale == 0 {
		return plc.Point{}, errors.New(tr("Scale and offset must be numbers such as 0.1, and the scale not 0."))
	}
	row := plc.Row{Name: strings.TrimSpace(e.name.Text), Address: strings.TrimSpace(e.address.Text), Unit: strings.TrimSpace(e.unit.Text)}
	row.Format = modbus.Format{Order: modbus.Order(e.order.Selected), Scale: scale, Offset: offset}
	if e.kind.SelectedIndex() > 0 {
		row.Type = modbus.Type(e.kind.Selected)
	}
	return e.shown.Resolve(row)
}

// describe gives the wire address and, once read, the value under each order.
func (e *rowEditor) describe() (string, error) {
	if e.address.Text == "" {
		return "", nil
	}
	point, err := e.point()
	if err != nil {
		return "", err
	}
	text, size := tr("On the wire: %s", placeText(point)), point.Type.Words()
	if e.sampled == point.Place && len(e.sample) >= size && point.Type != modbus.Bit {
		var previews []string
		for _, order := range modbus.Orders {
			point.Order = modbus.Order(order)
			previews = append(previews, order+" "+point.Show(e.sample[:size]))
		}
		text += "\n" + strings.Join(previews[:2], "  ·  ") + "\n" + strings.Join(previews[2:], "  ·  ")
	}
	return text, nil
}

// editRow edits the row at index, or adds one if that is negative.
func (p *plcPanel) editRow(index int) {
	brand, _ := plc.BrandOf(p.shown.Brand)
	live, title := plc.Live{}, tr("Add a row")
	if index >= 0 {
		live, title = p.rows[index], tr("Edit the row")
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	e := &rowEditor{
		plcPanel: p, sample: live.Words, sampled: live.Place,
		name: entryWith(live.Name, tr("What the value means")), address: entryWith(live.Address, brand.Example),
		scale: entryWith(number(cmp.Or(live.Scale, 1)), ""), offset: entryWith(number(live.Offset), ""), unit: entryWith(live.Unit, ""),
		kind:  widget.NewSelect(append([]string{tr("automatic")}, modbus.Types...), nil),
		order: widget.NewSelect(modbus.Orders, nil),
	}
	e.kind.SetSelectedIndex(1 + slices.Index(modbus.Types, string(live.Type)))
	e.order.SetSelected(string(cmp.Or(live.Order, brand.Order)))
	save, remove, try := primaryButton(tr("Save")), widget.NewButton(tr("Remove row"), nil), widget.NewButton(tr("Preview"), nil)
	setEnabled(remove, index >= 0)
	setEnabled(try, p.tab.status().State.Live())
	s := p.showSheet(title, form(
		formRow{tr("Name"), e.name}, formRow{tr("Address"), e.address}, formRow{tr("Type"), e.kind},
		formRow{tr("Byte order"), stretch(nil, e.order, try)},
		formRow{tr("Scale, offset"), container.NewGridWithColumns(2, e.scale, e.offset)}, formRow{tr("Unit"), e.unit},
	), remove, save)
	update := func(string) { s.say(e.describe()) }
	e.address.OnChanged, e.scale.OnChanged, e.offset.OnChanged, e.kind.OnChanged = update, update, update, update
	update("")
	table := p.table()
	finish := func(edit func(*plc.Map)) {
		if table != p.table() { // An AI has opened a port, and its tab came into view.
			s.say("", errors.New(tr("Another tab is in view now. Close this and go back to the row's tab.")))
		} else if err := p.change(edit, true); err != nil {
			s.say("", err)
		} else {
			s.Hide()
		}
	}
	try.OnTapped = func() { e.readSample(s) }
	remove.OnTapped = func() { finish(func(m *plc.Map) { m.Rows = slices.Delete(m.Rows, index, index+1) }) }
	save.OnTapped = func() {
		point, err := e.point()
		if s.say("", err); err == nil && index < 0 {
			finish(func(m *plc.Map) { m.Rows = append(m.Rows, point.Row) })
		} else if err == nil {
			finish(func(m *plc.Map) { m.Rows[index] = point.Row })
		}
	}
	e.address.OnSubmitted = func(string) { save.OnTapped() }
	p.window.Canvas().Focus(e.name)
}

func (e *rowEditor) readSample(s *sheet) {
	point, err := e.point()
	if s.say("", err); err != nil {
		return
	}
	e.readPoint(point, func(words []uint16, err error) {
		e.sample, e.sampled = words, point.Place
		if s.say(e.describe()); err != nil {
			s.say("", err)
		}
	})
}

// pointReader returns a function that reads point from the slave and port that are in view now.
func (p *plcPanel) pointReader(point plc.Point) func(context.Context) ([]uint16, error) {
	target, slave := p.tab.target(), p.shown.Slave
	return func(ctx context.Context) ([]uint16, error) {
		readings, err := p.PLC.Read(ctx, p.me, target, slave, []plc.Point{point})
		if err != nil {
			return nil, err
		}
		return readings[0].Words, readings[0].Err
	}
}

func (p *plcPanel) readPoint(point plc.Point, then func([]uint16, error)) {
	var words []uint16
	read := p.pointReader(point)
	p.doThen(nil, func(ctx context.Context) (err error) {
		words, err = read(ctx)
		return err
	}, func(err error) { then(words, err) })
}

// writeValue shows the value as it is now and as it will be, writes it once, and shows the read-back.
func (p *plcPanel) writeValue(point plc.Point) {
	target, slave, readBack := p.tab.target(), p.shown.Slave, p.pointReader(point)
	if err := target.Check(); err != nil || !point.Place.Table.Writable() {
		p.report(cmp.Or(err, errors.New(tr("%s is an input, and can only be read.", point.Name))))
		return
	}
	old, write := widget.NewLabel(tr("reading…")), primaryButton(tr("Write"))
	value := entryWith("", tr("New value"))
	var input fyne.CanvasObject = stretch(nil, value, widget.NewLabel(point.Unit))
	state := widget.NewRadioGroup([]string{tr("off"), tr("on")}, nil)
	if point.Type == modbus.Bit {
		state.Horizontal, state.Required, input = true, true, state
		state.OnChanged = func(chosen string) { value.SetText(strconv.Itoa(slices.Index(state.Options, chosen))) }
	}
	s := p.showSheet(tr("Write %.40s", point.Name), form(
		formRow{tr("Where"), widget.NewLabel(tr("%s: slave %d, %s", point.Address, slave, placeText(point)))},
		formRow{tr("Now"), old}, formRow{tr("New"), input},
	), write)
	write.Disable()
	value.OnChanged = func(text string) {
		request, err := point.WriteRequest(slave, text)
		if setEnabled(write, err == nil); err == nil {
			s.say(tr("%s will be sent as %04X.", valueText(point, request.Values), request.Values), nil)
		} else {
			s.say("", err)
		}
	}
	p.readPoint(point, func(words []uint16, err error) {
		if err != nil {
			old.SetText(tr("unknown"))
			s.say("", err)
			return
		}
		if old.SetText(valueText(point, words)); point.Type == modbus.Bit && state.Selected == "" {
			state.SetSelected(state.Options[1-words[0]])
		}
	})
	write.OnTapped = func() {
		request, err := point.WriteRequest(slave, value.Text)
		if err != nil || write.Disabled() {
			return
		}
		for _, control := range []fyne.Disableable{write, value, state} { // One confirmation is one write.
			control.Disable()
		}
		s.dismiss.SetText(tr("Close"))
		var after []uint16
		var readErr error
		p.doThen(nil, func(ctx context.Context) error {
			_, err := p.PLC.Do(ctx, p.me, target, request)
			if err == nil {
				after, readErr = readBack(ctx)
			}
			return err
		}, func(err error) {
			if err == nil {
				s.say(writeOutcome(point, request.Values, after, readErr))
			} else {
				s.say("", err)
				p.report(err) // The dialog may be closed by now.
			}
		})
	}
	value.OnSubmitted = func(string) { write.OnTapped() }
	if point.Type != modbus.Bit {
		p.window.Canvas().Focus(value)
	}
}

func writeOutcome(point plc.Point, written, after []uint16, readErr error) (string, error) {
	switch {
	case readErr != nil:
		return "", errors.New(tr("The write was acknowledged, but reading it back failed: %v", readErr))
	case !slices.Equal(written, after):
		return "", errors.New(tr("The write was acknowledged, but the PLC now holds %s. Its program may set this value.", valueText(point, after)))
	}
	return tr("Written. Read back: %s", valueText(point, after)), nil
}
