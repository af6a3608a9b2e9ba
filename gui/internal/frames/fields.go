package frames

import (
	"cmp"
	"errors"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// fieldRows is the editor's list of fields.
type fieldRows struct {
	dialogs *kit.Dialogs
	scroll  *container.Scroll
	list    *fyne.Container
	rows    []*fieldRow
	changed func()
}

type fieldRow struct {
	// field has what the row has no room for.
	field                 frame.Field
	name, at, scale, unit *kit.Entry
	kind                  *kit.Select
	// value shows the field in the sample frame.
	value *widget.Label
}

func newFieldRows(dialogs *kit.Dialogs, changed func()) *fieldRows {
	r := &fieldRows{dialogs: dialogs, list: container.NewVBox(), changed: changed}
	r.scroll = kit.FormScroll(r.list)
	r.scroll.SetMinSize(fyne.NewSize(0, 120))
	return r
}

func (r *fieldRows) load(fields []frame.Field) {
	r.rows = nil
	r.list.RemoveAll()
	for _, field := range fields {
		r.add(field)
	}
	r.scroll.ScrollToTop()
}

func (r *fieldRows) add(field frame.Field) *fieldRow {
	row := &fieldRow{
		field: field, name: kit.NewEntry(field.Name, kit.Tr("Field name")), at: kit.NewEntry(strconv.Itoa(field.At), ""),
		scale: kit.NumberEntry(field.Scale, "× 1"), unit: kit.NewEntry(field.Unit, kit.Tr("Unit")), value: kit.Clipped(""),
		kind: kit.SelectAt(slices.Index(frame.FieldTypes, strings.ToLower(strings.TrimSpace(field.Type))),
			frame.FieldTypes...),
	}
	onChange := func(string) { r.changed() }
	for _, entry := range []*kit.Entry{row.name, row.at, row.scale, row.unit} {
		entry.OnChanged = onChange
	}
	row.kind.OnChanged = onChange
	var line fyne.CanvasObject
	remove := kit.QuietButton("", theme.DeleteIcon(), func() {
		r.rows = slices.DeleteFunc(r.rows, func(other *fieldRow) bool { return other == row })
		r.list.Remove(line)
		r.changed()
	})
	more := kit.NewButton(kit.Tr("More…"), nil, func() { r.askMore(row) })
	line = kit.Stretch(container.NewHBox(kit.AtLeast(120, row.name), kit.AtLeast(45, row.at), row.kind,
		kit.AtLeast(65, row.scale), kit.AtLeast(55, row.unit), more), row.value, remove)
	r.rows = append(r.rows, row)
	r.list.Add(line)
	r.scroll.Refresh()
	r.scroll.ScrollToBottom()
	return row
}

// read calls a field with no name after its place.
func (row *fieldRow) read() (field frame.Field, err error) {
	field = row.field
	field.Name = cmp.Or(strings.TrimSpace(row.name.Text), "byte"+strings.TrimSpace(row.at.Text))
	field.Type, field.Unit = row.kind.Selected, strings.TrimSpace(row.unit.Text)
	field.At, err = whole(field.Name, row.at)
	field.Scale, _ = codec.Number(strings.TrimSpace(row.scale.Text))
	if err == nil && field.Scale == 0 && strings.TrimSpace(row.scale.Text) != "" {
		err = errors.New(kit.Tr("%s: the scale must be a number other than 0, such as 0.01.", field.Name))
	}
	return field, err
}

func (r *fieldRows) read() (fields []frame.Field, err error) {
	for _, row := range r.rows {
		field, fault := row.read()
		fields, err = append(fields, field), cmp.Or(err, fault)
	}
	return fields, err
}

func (r *fieldRows) showValues(values []frame.Value) {
	for _, row := range r.rows {
		field, _ := row.read() // What is wrong has been shown.
		var items []string
		for _, v := range values {
			if v.Slot != nil && v.Slot.Name == field.Name {
				items = append(items, v.String())
			}
		}
		kit.SetLabel(row.value, strings.Join(items, " "))
	}
}

func (r *fieldRows) askMore(row *fieldRow) {
	f, _ := row.read() // What is wrong has been shown.
	count := kit.NewEntry(numberText(f.Count), kit.Tr("Items of an array, or the length of a string or of bytes"))
	bits := kit.NewEntry(f.Bits, kit.Tr("Such as 3 or 4-7"))
	offset := kit.NumberEntry(f.Offset, kit.Tr("Added after the scale"))
	states, flags := kit.NewEntry(f.States, "0=Idle; 1=Run"), kit.NewEntry(f.Flags, "0=Too hot; 3=Low battery")
	low, high := kit.OptionalEntry(f.Min, kit.Tr("Min")), kit.OptionalEntry(f.Max, kit.Tr("Max"))
	apply := kit.MainButton(kit.Tr("Apply"))
	box := r.dialogs.ShowDialog(f.Name, kit.Form(
		kit.Labelled(kit.Tr("Count"), count), kit.Labelled(kit.Tr("Bits"), bits), kit.Labelled(kit.Tr("Offset"), offset),
		kit.Labelled(kit.Tr("States"), states), kit.Labelled(kit.Tr("Flags"), flags),
		kit.Labelled(kit.Tr("Limits"), container.NewGridWithColumns(2, low, high))), apply)
	box.Say(kit.Tr("States name raw numbers, and flags name bits. The limits are for what is sent."), nil)
	box.Focus(count)
	apply.OnTapped = func() {
		var faults [5]error
		f.Bits, f.States, f.Flags = strings.TrimSpace(bits.Text), strings.TrimSpace(states.Text),
			strings.TrimSpace(flags.Text)
		f.Count, faults[0] = whole(kit.Tr("Count"), count)
		f.Offset, faults[1] = kit.NumberOrZero(kit.Tr("Offset"), offset.Text)
		f.Min, faults[2] = kit.OptionalNumber(kit.Tr("Min"), low.Text)
		f.Max, faults[3] = kit.OptionalNumber(kit.Tr("Max"), high.Text)
		_, faults[4] = f.Check()
		if !box.Refuses(cmp.Or(faults[:]...)) {
			row.field = f
			box.Hide()
			r.changed()
		}
	}
}
