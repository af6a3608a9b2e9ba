package console

import (
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/scripts"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Hotkeys is how many function keys can send a quick command.
const Hotkeys = 12

// SendQuick sends a quick command to the scope's port.
func SendQuick(s *kit.Scope, q config.QuickCommand) {
	if q.Script {
		scripts.RunSaved(s, q.Data)
		return
	}
	data, err := quickBytes(s, q)
	if err != nil {
		s.Report(err)
		return
	}
	send(s, s.Target(), session.SendRequest{Data: data})
	s.Run(kit.Focus)
}

func quickBytes(s *kit.Scope, q config.QuickCommand) ([]byte, error) {
	profile := s.Values().PortSettings
	if q.Checksum != config.Framed {
		profile.LineEnding = shell.LineEnding(s.Target(), q.Data, profile.LineEnding)
		return q.Bytes(profile)
	}
	format, err := s.Formats.CodecFor(profile)
	if err != nil {
		return nil, err
	}
	payload, err := payloadOf(q, profile)
	if err != nil {
		return nil, err
	}
	return format.Wrap(payload)
}

// payloadOf returns a command's own bytes, with no frame and no line ending.
func payloadOf(q config.QuickCommand, profile config.PortSettings) ([]byte, error) {
	q.Checksum, profile.LineEnding = "", "None"
	return q.Bytes(profile)
}

// quickBar has a button for each quick command, and a menu for each group of them.
func (c *console) quickBar() fyne.CanvasObject {
	buttons := container.NewHBox()
	bar := container.NewHScroll(buttons)
	var shown []config.QuickCommand
	c.Mirror(func() {
		if commands := c.Lists().Quick; !slices.Equal(commands, shown) {
			shown, buttons.Objects = commands, c.quickButtons(commands)
			bar.Refresh()
		}
		kit.SetVisible(bar, len(shown) > 0)
	})
	return bar
}

func (c *console) quickButtons(commands []config.QuickCommand) (buttons []fyne.CanvasObject) {
	groups := map[string][]*fyne.MenuItem{}
	for _, q := range commands {
		act := c.Action(func() { SendQuick(c.Scope, q) })
		if q.Group == "" {
			buttons = append(buttons, kit.NewButton(q.Name, nil, act))
			continue
		}
		if groups[q.Group] == nil {
			buttons = append(buttons, kit.MenuButton(q.Group, func() []*fyne.MenuItem { return groups[q.Group] }))
		}
		groups[q.Group] = append(groups[q.Group], fyne.NewMenuItem(q.Name, act))
	}
	return buttons
}

// EditQuickCommands opens the list that applies to the scope's port.
func EditQuickCommands(s *kit.Scope) {
	lists := s.Lists()
	editor := listEditor[config.QuickCommand]{
		title: kit.Tr("Quick commands"), items: lists.Quick,
		hint: kit.Tr("Each row becomes a button, and each group a menu. Text gets the line ending. With escapes, " +
			"such as \\x03 or \\r, nothing is added. For a script, give its name."),
		row: func(q config.QuickCommand) listRow[config.QuickCommand] {
			if q.Name == "" && s.Port != nil { // A new row starts in the port's send format.
				q.Hex = s.Port.Stored.SendHex || s.Port.Stored.SendFrame
				if s.Port.Stored.SendFrame {
					q.Checksum = config.Framed
				}
			}
			return quickRow(q, s.Values().PortSettings, func(name string) error { return scripts.CheckName(s, name) })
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
			s.SaveLists(lists.Profile, func(l *kit.Lists) { l.Quick = commands })
		},
	}
	editor.show(s, lists.Profile)
}

func quickRow(
	q config.QuickCommand, profile config.PortSettings, checkScript func(name string) error,
) listRow[config.QuickCommand] {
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
	keys := []string{kit.Tr("No key")}
	for n := range Hotkeys {
		keys = append(keys, fmt.Sprint(kit.ChordPrefix(), "F", n+1))
	}
	hotkey := kit.SelectAt(q.Hotkey, keys...)
	return listRow[config.QuickCommand]{
		widgets: kit.Stretch(kit.AtLeast(110, name), kit.AtLeast(170, data),
			container.NewHBox(format, checksum, kit.AtLeast(80, group), hotkey)),
		first:   name,
		isEmpty: func() bool { return name.Text == "" && data.Text == "" },
		read: func() (config.QuickCommand, error) {
			q := config.QuickCommand{
				Name: strings.TrimSpace(name.Text), Data: data.Text, Group: strings.TrimSpace(group.Text),
				Hotkey: hotkey.SelectedIndex(),
				Hex:    format.SelectedIndex() == hex, Escapes: format.SelectedIndex() == withEscapes,
				Script: format.SelectedIndex() == runsScript, Checksum: checksums[checksum.SelectedIndex()],
			}
			if q.Name == "" {
				return q, errors.New(kit.Tr("Every row needs a name."))
			}
			if q.Script {
				q.Checksum = ""
				return q, checkScript(q.Data)
			}
			if _, err := payloadOf(q, profile); err != nil {
				return q, fmt.Errorf("%s: %w", q.Name, err)
			}
			return q, nil
		},
	}
}
