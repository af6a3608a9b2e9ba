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
	"strings"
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

// valuesOf returns the values that have been chosen for a command's parameters. The caller may add to them.
func (m *memory) valuesOf(q config.QuickCommand) map[string]string {
	key := keyOf(q)
	if m.values[key] == nil {
		m.values = config.With(m.values, key, map[string]string{})
	}
	return m.values[key]
}

// keyOf changes when a command is edited, so that its first values count again.
func keyOf(q config.QuickCommand) string {
	key := strings.Join([]string{q.Name, q.Group, q.Data, q.Format, q.Message}, "\n")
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
// The wait holds up no later write, and only the last command's outcome is shown.
func sendCommand(s *kit.Scope, c command.Command, showAny func(answer)) {
	target, m := s.Target(), memoryOf(s.Port)
	m.commandsSent++
	number := m.commandsSent
	show := func(a answer) {
		if number == m.commandsSent {
			showAny(a)
		}
	}
	if !c.Awaits() {
		transmit(s, func(ctx context.Context) error {
			sent, err := s.Engineer.Send(ctx, target, session.SendRequest{Data: c.Data})
			outcome := answer{text: kit.Tr("Sent %d bytes.", sent)}
			if err != nil {
				outcome = answer{kit.Sentence(err), widget.DangerImportance}
			}
			s.OnUI(func() { show(outcome) })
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
		pending, err := c.Write(ctx, s.Engineer, target)
		if err != nil {
			s.OnUI(func() { show(describeReply(c, expected, command.Reply{}, err)) })
			return err
		}
		s.OnUI(func() {
			var reply command.Reply
			s.DoThen(nil, func(context.Context) (err error) {
				reply, err = pending.Await(ctx, time.Now().Add(replyTime))
				return err
			}, func(err error) { show(describeReply(c, expected, reply, err)) })
		})
		return nil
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
	if reply.MayBeEcho {
		return answer{kit.Tr("Perhaps only the command's echo: %s", text), widget.WarningImportance}
	}
	if reply.MayBeLate {
		return answer{kit.Tr("Perhaps the late reply to the command before: %s", text), widget.WarningImportance}
	}
	return answer{text: text} // It may be a refusal, so it is not green.
}
