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
)

// fieldRows is the editor's list of fields.
type fieldRows struct {
	box     fyne.CanvasObject
	scroll  *container.Scroll
	list    *fyne.Container
	rows    []*fieldRow
	changed func()
}

type fieldRow struct {
	name, at, scale *kit.Entry
	kind            *kit.Select
}

func newFieldRows(fields []frame.Field, changed func()) *fieldRows {
	r := &fieldRows{list: container.NewVBox(), changed: changed}
	r.scroll = container.NewVScroll(r.list)
	r.box = container.NewBorder(kit.Heading(kit.Tr("Fields: name, first byte, type, scale")), nil, nil, nil,
		kit.AtLeast(370, r.scroll))
	for _, field := range fields {
		r.add(field)
	}
	return r
}

// add returns the widget to type in first.
func (r *fieldRows) add(field frame.Field) fyne.Focusable {
	row := &fieldRow{
		name: kit.NewEntry(field.Name, kit.Tr("Name")), at: kit.NewEntry(strconv.Itoa(field.At), ""),
		scale: kit.NewEntry("", "× 1"),
		kind:  kit.SelectAt(slices.Index(frame.FieldTypes, strings.ToLower(field.Type)), frame.FieldTypes...),
	}
	if field.Scale != 0 {
		row.scale.Text = frame.Value{Number: field.Scale}.String()
	}
	onChange := func(string) { r.changed() }
	row.name.OnChanged, row.at.OnChanged, row.scale.OnChanged, row.kind.OnChanged = onChange, onChange, onChange, onChange
	var line fyne.CanvasObject
	remove := kit.QuietButton("", theme.DeleteIcon(), func() {
		r.rows = slices.DeleteFunc(r.rows, func(other *fieldRow) bool { return other == row })
		r.list.Remove(line)
		r.changed()
	})
	line = kit.Stretch(nil, row.name,
		container.NewHBox(kit.AtLeast(45, row.at), row.kind, kit.AtLeast(65, row.scale), remove))
	r.rows = append(r.rows, row)
	r.list.Add(line)
	r.scroll.Refresh()
	r.scroll.ScrollToBottom()
	return row.name
}

// read calls a field with no name after its place.
func (r *fieldRows) read() (fields []frame.Field, err error) {
	for _, row := range r.rows {
		field := frame.Field{
			Name: cmp.Or(strings.TrimSpace(row.name.Text), "byte"+strings.TrimSpace(row.at.Text)), Type: row.kind.Selected,
		}
		field.At, err = whole(field.Name, row.at)
		if err != nil {
			return fields, err
		}
		if text := strings.TrimSpace(row.scale.Text); text != "" {
			field.Scale, _ = codec.Number(text)
			if field.Scale == 0 {
				return fields, errors.New(kit.Tr("%s: the scale must be a number other than 0, such as 0.01.", field.Name))
			}
		}
		fields = append(fields, field)
	}
	return fields, nil
}
