package registers

import (
	"fmt"
	"serialdeck/core/bus/regmap"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
)

// form edits the fields of one or more rows, or of a map. Only a field that the user has changed is applied.
type form[T any] struct {
	fields []regmap.Field[T]
	values []T
	inputs []input[T]
	// onChanged may be set once the form is built.
	onChanged func()
}

type input[T any] struct {
	regmap.Field[T]
	label, first string
	text         func() string
}

// shared returns a field, and its text if all the values have the same.
func (f *form[T]) shared(name string) (field regmap.Field[T], text string, same bool) {
	field, _ = regmap.FieldNamed(f.fields, name)
	text = field.Get(f.values[0])
	if slices.ContainsFunc(f.values, func(value T) bool { return field.Get(value) != text }) {
		return field, "", false
	}
	return field, text, true
}

func (f *form[T]) changed(string) {
	if f.onChanged != nil {
		f.onChanged()
	}
}

func (f *form[T]) entry(name, label, hint string) kit.Row {
	field, first, same := f.shared(name)
	if !same {
		hint = kit.Tr("various")
	}
	entry := kit.NewEntry(first, hint)
	entry.OnChanged = f.changed
	f.inputs = append(f.inputs, input[T]{field, label, first, func() string { return strings.TrimSpace(entry.Text) }})
	return kit.Labelled(label, entry)
}

func (f *form[T]) choice(name, label string, choices ...kit.Choice) kit.Row {
	field, first, same := f.shared(name)
	if !same {
		first = "?"
		choices = append([]kit.Choice{{Label: kit.Tr("various"), Value: first}}, choices...)
	}
	selector := kit.SelectAt(kit.IndexOf(choices, first), kit.Labels(choices)...)
	selector.OnChanged = f.changed
	f.inputs = append(f.inputs, input[T]{field, label, first, func() string {
		return choices[selector.SelectedIndex()].Value
	}})
	return kit.Labelled(label, selector)
}

// flag is a choice for a field that is true or empty.
func (f *form[T]) flag(name, label, unset, set string) kit.Row {
	return f.choice(name, label, kit.Choice{Label: unset}, kit.Choice{Label: set, Value: "true"})
}

// apply makes the user's changes to a value.
func (f *form[T]) apply(value *T) error {
	for _, in := range f.inputs {
		if in.text() == in.first {
			continue
		}
		if err := in.Set(value, in.text()); err != nil {
			return fmt.Errorf("%s: %w", in.label, err)
		}
	}
	return nil
}

func focusable(row kit.Row) fyne.Focusable { return row.Widget.(fyne.Focusable) }
