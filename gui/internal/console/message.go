package console

import (
	"cmp"
	"context"
	"serialdeck/core/config"
	"serialdeck/core/console/command"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"slices"

	"fyne.io/fyne/v2/container"
)

// askMessage is the form for a message of the port's format.
func askMessage(s *kit.Scope) {
	format, err := s.Formats.Get(s.Values().FrameFormat)
	if s.Report(err); err != nil || len(format.Messages) == 0 {
		return
	}
	message, expect := kit.NewSelect(commandsFirst(format)...), expectSelector(format, "")
	form, rows := newParameterForm()
	sendButton, q := kit.MainButton(kit.Tr("Send")), config.QuickCommand{Format: format.Name}
	keep := kit.NewButton(kit.Tr("Keep as a quick command"), nil, nil)
	head := kit.Form(kit.Labelled(kit.Tr("Message name"), message), kit.Labelled(kit.Tr("Expected reply"), expect))
	box := s.ShowDialog(kit.Tr("Send a message"), container.NewVBox(head, rows), sendButton, keep)
	box.Dismiss.SetText(kit.Tr("Close"))
	message.OnChanged = func(name string) {
		q.Name, q.Message = name, name
		box.Say(kit.Tr("Box, Slider and Fixed say how a quick command shows each value."), form.load(s, q))
		i := slices.IndexFunc(format.Messages, func(m frame.Message) bool { return m.Name == name })
		expect.SetSelectedIndex(max(slices.Index(expect.Options, format.Messages[i].Reply), 0))
		if form.first != nil {
			box.Focus(form.first)
		}
	}
	message.SetSelectedIndex(0)
	read := func() (filled config.QuickCommand, prepared command.Command, err error) {
		filled, err = form.read(q)
		if err == nil {
			filled.Expect = expected(expect)
			prepared, err = prepare(s, filled, nil)
		}
		return filled, prepared, err
	}
	sendButton.OnTapped = func() {
		_, prepared, err := read()
		if !box.Refuses(cmp.Or(err, s.Target().Check(), s.Status().CheckCanTransmit())) {
			sendCommand(s, prepared, func(a answer) { box.Say(codec.Hex(prepared.Data)+"\n"+a.text, nil) })
		}
	}
	keep.OnTapped = func() {
		if filled, _, err := read(); !box.Refuses(err) {
			keepCommand(s, filled, format)
			box.Hide()
		}
	}
}

// commandsFirst lists the messages that can be sent. Those that name a reply are surely commands.
func commandsFirst(format frame.Format) (names []string) {
	rank := func(m frame.Message) int {
		return slices.Index([]bool{m.Reply != "" || m.Direction == "tx", m.Direction == "", true}, true)
	}
	for _, m := range slices.SortedStableFunc(slices.Values(format.Messages), func(a, b frame.Message) int {
		return rank(a) - rank(b)
	}) {
		names = append(names, m.Name)
	}
	return names
}

func expectSelector(format frame.Format, chosen string) *kit.Select {
	names := []string{kit.Tr("As the format says")}
	for _, m := range format.Messages {
		names = append(names, m.Name)
	}
	return kit.SelectAt(slices.Index(names, chosen), names...)
}

func expected(selector *kit.Select) string {
	if selector.SelectedIndex() == 0 {
		return ""
	}
	return selector.Selected
}

// keepCommand makes the format the engineer's too, so that no assistant can change what the command sends.
func keepCommand(s *kit.Scope, q config.QuickCommand, format frame.Format) {
	if format.ByAssistant || !slices.Contains(s.Formats.Names(), format.Name) {
		s.Do(kit.SettingsLane, func(ctx context.Context) error { return s.Formats.Save(ctx, format) })
	}
	lists := s.Lists()
	q.Device = lists.Device
	s.SaveLists(lists, func(l *kit.Lists) { l.Quick = append(slices.Clip(l.Quick), q) })
}
