package console

import (
	"cmp"
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/console/command"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/scripts"
	"slices"
	"strings"

	"fyne.io/fyne/v2/container"
)

// EditQuickCommands opens the list that applies to the scope's port.
func EditQuickCommands(s *kit.Scope) {
	lists := s.Lists()
	editor := listEditor[config.QuickCommand]{
		title: kit.Tr("Quick commands"), items: lists.Quick,
		hint: kit.Tr("Each row becomes a button, and each group a menu. Text gets the line ending. With escapes, " +
			"such as \\x03 or \\r, nothing is added. For a script, give its name. " +
			"Write {name} for a parameter; More… has its limits, and the expected reply."),
		row: func(q config.QuickCommand) listRow[config.QuickCommand] {
			if q.Name == "" && s.Port != nil { // A new row starts in the port's send format.
				q.Device = lists.Device
				q.Hex = s.Port.Stored.SendHex || s.Port.Stored.SendFrame
				if s.Port.Stored.SendFrame {
					q.Checksum = config.Framed
				}
			}
			return quickRow(s, q)
		},
		check: func(commands []config.QuickCommand) error {
			for i, q := range commands {
				if q.Hotkey > 0 &&
					slices.ContainsFunc(commands[:i], func(other config.QuickCommand) bool { return other.Hotkey == q.Hotkey }) {
					return errors.New(kit.Tr("Two commands have the key F%d.", q.Hotkey))
				}
			}
			return nil
		},
		store: func(commands []config.QuickCommand) {
			s.SaveLists(lists, func(l *kit.Lists) { l.Quick = commands })
		},
	}
	owner := ""
	if s.Port != nil {
		owner = s.Port.Title()
	}
	editor.show(s, owner)
}

func quickRow(s *kit.Scope, q config.QuickCommand) listRow[config.QuickCommand] {
	const plain, withEscapes, hex, runsScript = 0, 1, 2, 3
	name, data := kit.NewEntry(q.Name, kit.Tr("Name")), kit.NewEntry(q.Data, kit.Tr("What to send"))
	group := kit.NewEntry(q.Group, kit.Tr("Group"))
	chosen := plain
	switch {
	case q.Hex:
		chosen = hex
	case q.Escapes:
		chosen = withEscapes
	case q.Script:
		chosen = runsScript
	}
	format := kit.SelectAt(chosen, kit.Tr("Text"), kit.Tr("Escapes"), kit.Tr("Hex"), kit.Tr("Script"))
	checksums := append(slices.Clone(config.Checksums), config.Framed)
	checksum := kit.SelectAt(slices.Index(checksums, q.Checksum), kit.Tr("No checksum"), "Modbus CRC", "XOR",
		kit.Tr("Sum"), kit.Tr("In a frame"))
	format.OnChanged = func(string) { kit.SetEnabled(checksum, format.SelectedIndex() != runsScript) }
	format.OnChanged("")
	if q.Message != "" {
		data.PlaceHolder = q.Format + ": " + q.Message
		data.Disable()
		format.Disable()
		checksum.Disable()
	}
	keys := []string{kit.Tr("No key")}
	for n := range Hotkeys {
		keys = append(keys, fmt.Sprint(kit.ChordPrefix(), "F", n+1))
	}
	hotkey := kit.SelectAt(q.Hotkey, keys...)
	edited := func() config.QuickCommand {
		q.Name, q.Data, q.Group = strings.TrimSpace(name.Text), data.Text, strings.TrimSpace(group.Text)
		q.Hotkey, q.Checksum = hotkey.SelectedIndex(), checksums[checksum.SelectedIndex()]
		q.Hex, q.Escapes, q.Script = format.SelectedIndex() == hex, format.SelectedIndex() == withEscapes,
			format.SelectedIndex() == runsScript
		q.Parameters = slices.DeleteFunc(slices.Clone(q.Parameters), func(p config.Parameter) bool {
			return q.Message == "" && !slices.Contains(command.Placeholders(q.Data), p.Name)
		})
		return q
	}
	wasData := q.Data
	more := kit.NewButton(kit.Tr("More…"), nil, func() {
		askDetails(s, edited(), func(changed config.QuickCommand) { q = changed })
	})
	return listRow[config.QuickCommand]{
		widgets: kit.Stretch(kit.AtLeast(100, name), kit.AtLeast(150, data),
			container.NewHBox(format, checksum, kit.AtLeast(70, group), hotkey, more)),
		first:   name,
		isEmpty: func() bool { return name.Text == "" && data.Text == "" && q.Message == "" },
		read:    func() (config.QuickCommand, error) { return checkRow(s, edited(), data.Text != wasData) },
	}
}

// checkRow takes braces that were stored earlier for text, as they were meant.
func checkRow(s *kit.Scope, q config.QuickCommand, isNewData bool) (config.QuickCommand, error) {
	switch {
	case q.Name == "":
		return q, errors.New(kit.Tr("Every row needs a name."))
	case q.Script:
		q.Checksum, q.Parameters, q.Expect = "", nil, ""
		return q, scripts.CheckName(s, q.Data)
	case isNewData && len(command.Placeholders(q.Data)) > len(q.Parameters):
		return q, errors.New(kit.Tr("%s has a parameter. Press More… to give it a first value.", q.Name))
	}
	if err := checkCommand(s, q); err != nil {
		return q, fmt.Errorf("%s: %w", q.Name, err)
	}
	return q, nil
}

// askDetails edits what a quick command's row has no room for.
func askDetails(s *kit.Scope, q config.QuickCommand, changed func(config.QuickCommand)) {
	form, rows := newParameterForm()
	fault := form.load(s, q)
	format, _ := s.Formats.Get(cmp.Or(q.Format, s.Values().FrameFormat)) // With none there are no messages.
	pattern, message := kit.NewEntry(q.Expect, kit.Tr("A pattern, such as OK|ERROR")), expectSelector(format, q.Expect)
	isFrame := q.Message != "" || q.Checksum == config.Framed
	pattern.Hidden, message.Hidden = isFrame, !isFrame
	device := s.Lists().Device
	everywhere := kit.NewCheck(kit.Tr("Show it on every port that has no profile"), nil)
	everywhere.Checked, everywhere.Hidden = q.Device == "", device == ""
	apply := kit.MainButton(kit.Tr("Apply"))
	box := s.ShowDialog(cmp.Or(q.Name, kit.Tr("Quick command")), container.NewVBox(rows,
		kit.Form(kit.Labelled(kit.Tr("Expected reply"), container.NewStack(pattern, message))), everywhere), apply)
	box.Say(kit.Tr("A name in braces in what is sent is a parameter, as in: gain {value}"), fault)
	if form.first != nil {
		box.Focus(form.first)
	}
	apply.OnTapped = func() {
		next, err := form.read(q)
		next.Expect, next.Device = pattern.Text, device
		if isFrame {
			next.Expect = expected(message)
		}
		if everywhere.Checked {
			next.Device = ""
		}
		if !box.Refuses(cmp.Or(fault, err, checkCommand(s, next))) {
			changed(next)
			box.Hide()
		}
	}
}

// checkCommand tries it with its first values. A payload is not wrapped, since a format may be chosen later.
func checkCommand(s *kit.Scope, q config.QuickCommand) error {
	if q.Checksum == config.Framed {
		q.Checksum, q.Expect = "", ""
	}
	_, err := prepare(s, q, nil)
	return err
}
