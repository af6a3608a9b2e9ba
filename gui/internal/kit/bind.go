package kit

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/config"
	"serialdeck/core/session"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
)

// Bind ties a config key to a widget. show receives the key's value, and the
// returned function takes the user's. Neither triggers the other.
func (s *Scope) Bind(name string, show func(value string)) (change func(value string)) {
	key := config.Must(name)
	s.unsettled[name] += 0 // This marks the key as having a widget.
	s.Mirror(func() {
		if s.unsettled[name] == 0 {
			show(key.Text(s.Values()))
		}
	})
	return func(value string) {
		if !s.Mirroring {
			s.SetKey(name, value)
		}
	}
}

// Binds reports whether a key has a widget in the scope.
func (s *Scope) Binds(name string) bool {
	_, bound := s.unsettled[name]
	return bound
}

// SetKey changes a setting of the scope's port, or of the app.
// Unlike an assistant's, the engineer's line settings apply at once.
func (s *Scope) SetKey(name, value string) {
	key, p, target := config.Must(name), s.Port, s.Target()
	if !key.OfPort() {
		p = nil
	}
	s.unsettled[name]++
	s.DoThen(SettingsLaneOf(p), func(ctx context.Context) error {
		if p == nil {
			return s.Engineer.SetConfig(ctx, nil, key, value)
		}
		return s.setPortKey(ctx, target, key, value)
	}, func(err error) {
		s.unsettled[name]--
		s.Report(err)
	})
}

func (s *Scope) setPortKey(ctx context.Context, target session.Target, key config.Key, value string) error {
	var only config.Values
	if key.Scope == config.OnOpen && target.Check() == nil && key.Set(&only, value) == nil {
		return s.Engineer.Configure(ctx, target, only.Line, 0)
	}
	return s.Engineer.SetPortConfig(ctx, target.Port, key, value)
}

// KeyCheck returns a box for a key that is on or off.
func (s *Scope) KeyCheck(name, label string) *Check {
	check := NewCheck(label, nil)
	change := s.Bind(name, func(value string) { check.SetChecked(value == "true") })
	check.OnChanged = func(on bool) {
		if s.Mirroring {
			return
		}
		if err := s.CommitFields(s.Port); err != nil && on { // Switching something off is never blocked.
			s.Report(err)
			s.Refresh()
			return
		}
		change(strconv.FormatBool(on))
	}
	return check
}

// KeySelect offers values under labels. With none, it offers the key's own choices.
func (s *Scope) KeySelect(name string, choices ...Choice) *Select {
	if choices == nil {
		choices = Choices(config.Must(name).Choices...)
	}
	selector := NewSelect(Labels(choices)...)
	change := s.Bind(name, func(value string) { SetSelected(selector, IndexOf(choices, value)) })
	selector.OnChanged = func(string) { change(choices[selector.SelectedIndex()].Value) }
	return selector
}

// Labels returns how each choice is shown.
func Labels(choices []Choice) (labels []string) {
	for _, c := range choices {
		labels = append(labels, c.Label)
	}
	return labels
}

// IndexOf returns the place of the choice with a value, or -1.
func IndexOf(choices []Choice, value string) int {
	return slices.IndexFunc(choices, func(c Choice) bool { return c.Value == value })
}

// KeyField returns a field for a key that is typed.
func (s *Scope) KeyField(label, name string) *Field {
	f := s.Field(label, func(text string) error {
		if _, err := config.Must(name).Parse(text); err != nil {
			return errors.New("the value " + err.Error())
		}
		s.SetKey(name, text)
		return nil
	})
	s.Bind(name, f.ShowValue)
	return f
}

// KeyRow returns a form's row with whichever control suits the key.
func (s *Scope) KeyRow(label, name string, choices ...Choice) Row {
	var control fyne.CanvasObject
	if choices != nil || config.Must(name).Choices != nil {
		control = s.KeySelect(name, choices...)
	} else {
		control = s.KeyField(label, name)
	}
	return Row{label, control}
}

// LineEndingSelect offers the line endings, and Auto for the one that the device's prompt needs.
func (s *Scope) LineEndingSelect() *Select {
	choices := append([]Choice{{Label: Tr("Auto")}, {Label: Tr("None"), Value: "None"}}, Choices("CR", "LF", "CRLF")...)
	selector := NewSelect(Labels(choices)...)
	changeAuto := s.Bind(config.AutoEndingKey, func(string) {})
	changeEnding := s.Bind("line_ending", func(value string) {
		if s.unsettled[config.AutoEndingKey] > 0 {
			return
		}
		if s.Values().AdaptsLineEnding() {
			value = ""
		}
		SetSelected(selector, IndexOf(choices, value))
	})
	selector.OnChanged = func(string) {
		value := choices[selector.SelectedIndex()].Value
		changeEnding(cmp.Or(value, "CRLF"))
		changeAuto(strconv.FormatBool(value == ""))
	}
	return selector
}
