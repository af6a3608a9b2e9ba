package console

import (
	"context"
	"fmt"
	"maps"
	"serialdeck/core/config"
	"serialdeck/core/console/command"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/scripts"
	"time"

	"fyne.io/fyne/v2/widget"
)

const (
	// Hotkeys is how many function keys can send a quick command.
	Hotkeys = 12
	// replyTime is how long a command waits for the reply that it expects.
	replyTime = 2 * time.Second
)

// answer is what has come of a command, in words.
type answer struct {
	text       string
	importance widget.Importance
}

func (a answer) showIn(label *widget.Label) {
	if label.Text != a.text || label.Importance != a.importance {
		label.Importance = a.importance
		label.SetText(a.text)
	}
}

// SendQuick sends a quick command to the scope's port, with the values that its controls show.
func SendQuick(s *kit.Scope, q config.QuickCommand) {
	if q.Script {
		scripts.RunSaved(s, q.Data)
		return
	}
	m := memoryOf(s.Port)
	prepared, err := prepare(s, q, m.valuesOf(q))
	m.answer = answer{}
	if s.Report(err); err == nil {
		sendCommand(s, prepared, func(a answer) { m.answer = answer{q.Name + ": " + a.text, a.importance} })
	}
	s.Refresh()
	s.Run(kit.Focus)
}

// valuesOf has only those of parameters that the command has now, and shows.
func (m *memory) valuesOf(q config.QuickCommand) map[string]string {
	key := keyOf(q)
	if m.values[key] == nil {
		m.values = config.With(m.values, key, map[string]string{})
	}
	return m.values[key]
}

// keyOf changes when a command is edited, so that its first values count again.
func keyOf(q config.QuickCommand) string {
	key := fmt.Sprint(q.Name, q.Data, q.Message)
	for _, p := range q.Parameters {
		key += fmt.Sprint("\n", p.Name, p.Value, p.Show)
	}
	return key
}

// ChosenValues returns a copy of what the boxes and sliders of a port's quick commands show, for a restart.
func ChosenValues(h *kit.Host, p *kit.Listed) (chosen map[string]map[string]string) {
	for _, q := range h.ListsOf(p).Quick {
		if values := memoryOf(p).values[keyOf(q)]; len(values) > 0 {
			chosen = config.With(chosen, keyOf(q), maps.Clone(values))
		}
	}
	return chosen
}

// RestoreValues takes what ChosenValues returned in an earlier run.
func RestoreValues(p *kit.Listed, chosen map[string]map[string]string) { memoryOf(p).values = chosen }

func prepare(s *kit.Scope, q config.QuickCommand, values map[string]string) (command.Command, error) {
	settings := s.Values().PortSettings
	settings.LineEnding = shell.LineEnding(s.Target(), q.Data, settings.LineEnding)
	return command.Prepare(q, values, settings, s.Formats)
}

// sendCommand tells show what has come of a command that expects a reply.
func sendCommand(s *kit.Scope, c command.Command, show func(answer)) {
	target := s.Target()
	if !c.Awaits() {
		transmit(s, func(ctx context.Context) error {
			sent, err := s.Engineer.Send(ctx, target, session.SendRequest{Data: c.Data})
			s.OnUI(func() { show(answer{text: kit.Tr("Sent %d bytes.", sent)}) })
			return err
		})
		return
	}
	expected := c.Expect
	if c.Pattern != nil {
		expected = c.Pattern.String()
	}
	show(answer{text: kit.Tr("Waiting for %s…", expected)})
	s.Refresh()
	transmit(s, func(ctx context.Context) error {
		reply, err := c.Send(ctx, s.Engineer, target, replyTime)
		s.OnUI(func() { show(describeReply(c, expected, reply, err)) })
		return err
	})
}

func describeReply(c command.Command, expected string, reply command.Reply, err error) answer {
	var text string
	switch {
	case err != nil:
		return answer{kit.Sentence(err), widget.DangerImportance}
	case reply.Frame != nil:
		text = c.Codec.Summary(reply.Frame)
	case reply.Line != nil:
		text = reply.Line.Line
	case reply.Bad > 0:
		return answer{kit.Tr("No sound %s came, but %d damaged frames did.", expected, reply.Bad), widget.DangerImportance}
	default:
		return answer{kit.Tr("No %s came within %d s.", expected, replyTime/time.Second), widget.DangerImportance}
	}
	text = fmt.Sprintf("%.1f ms · %s", float64(reply.Took.Microseconds())/1000, text)
	if reply.MayBeLate {
		return answer{kit.Tr("Perhaps the late reply to the command before: %s", text), widget.WarningImportance}
	}
	return answer{text: text} // It may be a refusal, so it is not green.
}
