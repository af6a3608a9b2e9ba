package gui

import (
	"context"
	"serialdeck/core/config"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// values returns the settings of the tab in view.
func (w *Window) values() config.Values { return w.Hub.Values(w.tab.port) }

// bind ties a config key to a widget. show receives the key's value, and the
// returned function takes the user's. Neither triggers the other.
func (w *Window) bind(name string, show func(value string)) (change func(value string)) {
	key := config.Must(name)
	w.bound[name] += 0 // Its presence tells a test that the key has a widget.
	w.mirror(func() {
		if w.bound[name] == 0 {
			show(key.Text(w.values()))
		}
	})
	return func(value string) {
		if !w.mirroring {
			w.setKey(key, value)
		}
	}
}

// setKey changes a setting. Unlike an AI's, the engineer's line settings apply at once.
func (w *Window) setKey(key config.Key, value string) {
	p, target := w.tab.port, w.tab.target()
	w.bound[key.Name]++
	w.doThen(settingsLane, func(ctx context.Context) error {
		var only config.Values
		if key.Scope == config.OnOpen && target.Check() == nil && key.Set(&only, value) == nil {
			if err := w.me.Configure(ctx, target, only.Line, 0); err != nil {
				return err
			}
		}
		return w.me.SetConfig(ctx, p, key, value)
	}, func(err error) {
		w.bound[key.Name]--
		w.report(err)
	})
}

func (w *Window) keyCheck(name, label string) *widget.Check {
	check := widget.NewCheck(label, nil)
	change := w.bind(name, func(value string) { check.SetChecked(value == "true") })
	check.OnChanged = func(on bool) { change(strconv.FormatBool(on)) }
	return check
}

// keySelect offers values under labels. With no labels, it offers the key's own choices.
func (w *Window) keySelect(name string, choices ...choice) *widget.Select {
	if choices == nil {
		choices = plainChoices(config.Must(name).Choices...)
	}
	labels := make([]string, len(choices))
	for i, c := range choices {
		labels[i] = c.label
	}
	selector := selectOf(labels...)
	change := w.bind(name, func(value string) {
		setSelected(selector, slices.IndexFunc(choices, func(c choice) bool { return c.value == value }))
	})
	selector.OnChanged = func(string) { change(choices[selector.SelectedIndex()].value) }
	return selector
}

func (w *Window) keyField(name string) *field {
	f := newField()
	f.OnCommit = w.bind(name, f.show)
	return f
}

func plainChoices(values ...string) (choices []choice) {
	for _, value := range values {
		choices = append(choices, choice{value, value})
	}
	return choices
}

func (w *Window) keyRow(label, name string) formRow {
	var control fyne.CanvasObject
	if config.Must(name).Choices != nil {
		control = w.keySelect(name)
	} else {
		control = w.keyField(name)
	}
	return formRow{label, control}
}
