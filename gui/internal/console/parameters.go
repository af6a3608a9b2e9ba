package console

import (
	"cmp"
	"errors"
	"serialdeck/core/config"
	"serialdeck/core/console/command"
	"serialdeck/core/protocol/frame"
	"serialdeck/gui/internal/kit"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

var waysToShow = []string{config.AsBox, config.AsSlider, ""}

// slotsOf returns the parameters of a quick command's message.
func slotsOf(s *kit.Scope, q config.QuickCommand) ([]*frame.Slot, error) {
	c, err := s.Formats.CodecFor(config.PortSettings{FrameFormat: q.Format})
	if err != nil {
		return nil, err
	}
	return c.Parameters(q.Message)
}

// slotOf is nil for free text, and for a parameter that is at fault. Sending says why.
func slotOf(s *kit.Scope, q config.QuickCommand, p config.Parameter) *frame.Slot {
	if q.Message == "" {
		if slot, err := command.SlotOf(q, p); err == nil {
			return slot
		}
		return nil
	}
	slots, _ := slotsOf(s, q)
	if i := slices.IndexFunc(slots, func(slot *frame.Slot) bool { return slot.Name == p.Name }); i >= 0 {
		return slots[i]
	}
	return nil
}

// newValueEntry says what it takes, and offers the states of a field that has them.
func newValueEntry(slot *frame.Slot, value string) *kit.Entry {
	entry := kit.NewEntry(value, "")
	if slot == nil {
		return entry
	}
	entry.PlaceHolder = slot.Takes()
	if slot.Choices() != nil && !slot.IsArray() {
		entry.OfferChoices(entry, func() []kit.Choice { return kit.Choices(slot.Choices()...) }, func() {})
	}
	return entry
}

// parameterForm has a row for each parameter of a quick command.
type parameterForm struct {
	box  *fyne.Container
	rows []func() (config.Parameter, error)
	// first is the widget to type in first, or nil.
	first fyne.Focusable
}

func newParameterForm() (*parameterForm, fyne.CanvasObject) {
	f := &parameterForm{box: kit.Form()}
	scroll := kit.FormScroll(f.box)
	scroll.SetMinSize(fyne.NewSize(680, 170))
	return f, scroll
}

func ownParameter(q config.QuickCommand, name string) config.Parameter {
	if i := slices.IndexFunc(q.Parameters, func(p config.Parameter) bool { return p.Name == name }); i >= 0 {
		return q.Parameters[i]
	}
	return config.Parameter{Name: name, Show: config.AsBox}
}

// load makes the rows anew: those of the command's message, or else of the names in braces in its data.
func (f *parameterForm) load(s *kit.Scope, q config.QuickCommand) (err error) {
	f.box.Objects, f.rows, f.first = nil, nil, nil
	var slots []*frame.Slot
	if q.Message != "" {
		slots, err = slotsOf(s, q)
	}
	for _, slot := range slots {
		f.addField(slot, ownParameter(q, slot.Name))
	}
	for _, name := range command.Placeholders(q.Data) {
		f.addPlaceholder(q, ownParameter(q, name))
	}
	f.box.Refresh()
	return err
}

func (f *parameterForm) add(name string, value *kit.Entry, others fyne.CanvasObject,
	read func() (config.Parameter, error),
) {
	f.box.Objects = append(f.box.Objects, widget.NewLabel(name), kit.Stretch(nil, value, others))
	f.rows = append(f.rows, read)
	if f.first == nil {
		f.first = value
	}
}

func showSelector(p config.Parameter) *kit.Select {
	return kit.SelectAt(slices.Index(waysToShow, p.Show), kit.Tr("Box"), kit.Tr("Slider"), kit.Tr("Fixed"))
}

func checkSlider(p config.Parameter, slot *frame.Slot) error {
	if p.Show == config.AsSlider && !canSlide(slot) {
		return errors.New(kit.Tr("A slider needs one number with a min and a max, and %s is not that.", p.Name))
	}
	return nil
}

func (f *parameterForm) addField(slot *frame.Slot, p config.Parameter) {
	value, show := newValueEntry(slot, p.Value), showSelector(p)
	f.add(slot.Name, value, show, func() (config.Parameter, error) {
		p.Value, p.Show = value.Text, waysToShow[show.SelectedIndex()]
		return p, checkSlider(p, slot)
	})
}

func (f *parameterForm) addPlaceholder(q config.QuickCommand, p config.Parameter) {
	value, show := kit.NewEntry(p.Value, kit.Tr("First value")), showSelector(p)
	low, high := kit.OptionalEntry(p.Min, kit.Tr("Min")), kit.OptionalEntry(p.Max, kit.Tr("Max"))
	stepName := kit.Tr("Step")
	if q.Hex { // The bytes count steps.
		stepName = kit.Tr("Scale")
	}
	step := kit.NumberEntry(p.Step, stepName)
	kind := kit.SelectAt(slices.Index(frame.FieldTypes, p.Type), frame.FieldTypes...)
	kind.Hidden = !q.Hex
	others := container.NewHBox(kit.AtLeast(70, low), kit.AtLeast(70, high), kit.AtLeast(70, step), kind, show)
	f.add(p.Name, value, others, func() (config.Parameter, error) {
		var faults [4]error
		p.Value, p.Show, p.Type = value.Text, waysToShow[show.SelectedIndex()], ""
		p.Min, faults[0] = kit.OptionalNumber(kit.Tr("Min"), low.Text)
		p.Max, faults[1] = kit.OptionalNumber(kit.Tr("Max"), high.Text)
		p.Step, faults[2] = kit.NumberOrZero(stepName, step.Text)
		if q.Hex {
			p.Type = kind.Selected
		}
		var slot *frame.Slot
		slot, faults[3] = command.SlotOf(q, p)
		if err := cmp.Or(faults[:]...); err != nil {
			return p, err
		}
		if p.Show == config.AsSlider && p.Step != 0 && !q.Hex && (p.Min == nil || p.Max == nil) {
			slot = nil // Its range would be that of 64 bits.
		}
		return p, checkSlider(p, slot)
	})
}

// read leaves out a message's field that has no value, since another with the same bits may have one.
func (f *parameterForm) read(q config.QuickCommand) (config.QuickCommand, error) {
	q.Parameters = nil
	for _, read := range f.rows {
		p, err := read()
		if err != nil {
			return q, err
		}
		if p.Value != "" || q.Message == "" {
			q.Parameters = append(q.Parameters, p)
		}
	}
	return q, nil
}
