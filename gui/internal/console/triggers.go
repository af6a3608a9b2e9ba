package console

import (
	"errors"
	"serialdeck/core/automate/trigger"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/scripts"
	"slices"

	"fyne.io/fyne/v2/container"
)

// EditTriggers opens the table of the scope's port.
func EditTriggers(s *kit.Scope) {
	p := s.Port
	editor := listEditor[trigger.Trigger]{
		title: kit.Tr("Triggers"), items: trigger.Of(p.Port),
		hint: kit.Tr("When the device prints a match of the regular expression, the action follows. " +
			"Send exactly reads escapes such as \\x03. For a script, give its name."),
		row: func(t trigger.Trigger) listRow[trigger.Trigger] { return triggerRow(s, t) },
		check: func(triggers []trigger.Trigger) error {
			if len(triggers) > trigger.MaxTriggers {
				return errors.New(kit.Tr("A port may have %d triggers.", trigger.MaxTriggers))
			}
			return nil
		},
		store: func(triggers []trigger.Trigger) {
			s.Report(trigger.Set(p.Port, triggers))
			s.SaveToProfile(p, trigger.Feature{})
		},
	}
	editor.show(s, p.Title())
}

func triggerRow(s *kit.Scope, t trigger.Trigger) listRow[trigger.Trigger] {
	on := kit.NewCheck(kit.Tr("On"), nil)
	on.Checked = !t.Off
	pattern, text := kit.NewEntry(t.Pattern, kit.Tr("Regexp")), kit.NewEntry(t.Text, kit.Tr("Text or script"))
	action := kit.SelectAt(slices.Index(trigger.Actions, t.Action),
		kit.Tr("Send a line"), kit.Tr("Send exactly"), kit.Tr("Bookmark"), kit.Tr("Notify"), kit.Tr("Run a script"))
	chosen := func() trigger.Action { return trigger.Actions[action.SelectedIndex()] }
	action.OnChanged = func(string) { kit.SetEnabled(text, chosen() != trigger.Bookmark) }
	action.OnChanged("")
	return listRow[trigger.Trigger]{
		widgets: kit.Stretch(on, kit.AtLeast(220, pattern), container.NewHBox(action, kit.AtLeast(190, text))),
		first:   pattern,
		isEmpty: func() bool { return pattern.Text == "" && text.Text == "" },
		read: func() (trigger.Trigger, error) {
			t := trigger.Trigger{Pattern: pattern.Text, Action: chosen(), Text: text.Text, Off: !on.Checked}
			if t.Action == trigger.Bookmark {
				t.Text = ""
			}
			err := t.Check(s.Values().PortSettings)
			if err == nil && t.Action == trigger.RunScript {
				err = scripts.CheckName(s, t.Text)
			}
			return t, err
		},
	}
}
