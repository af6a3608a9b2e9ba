package history

import (
	"context"
	"errors"
	"io"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/when"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Summary says whether a port is being recorded, and how much is kept. It is empty for one that keeps nothing.
func Summary(p *kit.Listed) string {
	switch status := recorder.StatusOf(p.Port); {
	case !status.HasDevice:
		return ""
	case status.Fault != nil:
		return kit.Tr("✕ History is NOT being written")
	case status.IsRecording:
		return kit.Tr("● Recording, %s", kit.ByteSize(status.Size))
	case !p.Status().Settings.KeepHistory:
		return kit.Tr("○ History is off")
	default:
		return kit.Tr("History: %s", kit.ByteSize(status.Size))
	}
}

func timeEntry() *kit.Entry {
	return kit.NewEntry("", kit.Tr("Such as 02:00, 2026-03-01 02:00 or -10m"))
}

func badTime(text string) error {
	return errors.New(kit.Tr("%q is not a time. Write it as 02:00, 2026-03-01 02:00 or -10m.", text))
}

// describeHeld says what there is to choose from.
func describeHeld(j *journal.Journal) string {
	oldest, end := j.Bounds()
	if oldest == end {
		return kit.Tr("Nothing has been recorded.")
	}
	return kit.Tr("The record reaches from %s to %s.", j.TimeAt(oldest).Format(time.DateTime),
		j.TimeAt(end).Format(time.DateTime))
}

// AskTime asks for a time, and shows it in the scope's view or else in the log.
func AskTime(s *kit.Scope) {
	entry, button, past := timeEntry(), kit.MainButton(kit.Tr("Go")), s.Port.Past()
	box := s.ShowDialog(kit.Tr("Go to a time"), entry, button)
	box.Say(describeHeld(past), nil)
	box.Focus(entry)
	button.OnTapped = func() {
		at, err := when.Parse(entry.Text, time.Now())
		if err != nil {
			box.Refuses(badTime(entry.Text))
			return
		}
		box.Hide()
		offset := min(past.OffsetAtTime(at), past.End()-1)
		if s.Travel == nil {
			s.ShowLine(s.Port, offset)
		} else {
			s.Travel.GoTo(offset)
		}
		if found := past.TimeAt(offset); found.Sub(at).Abs() > time.Minute {
			s.Inform(kit.Tr("Nothing is recorded at %s. This is %s.", kit.ShortTime(at), kit.ShortTime(found)))
		}
		s.Refresh()
	}
}

// rangeForm is two times in a dialog.
type rangeForm struct {
	past         *journal.Journal
	since, until *kit.Entry
}

func newRangeForm(s *kit.Scope) rangeForm { return rangeForm{s.Port.Past(), timeEntry(), timeEntry()} }

func (f rangeForm) rows() []kit.Row {
	return []kit.Row{kit.Labelled(kit.Tr("From"), f.since), kit.Labelled(kit.Tr("To"), f.until)}
}

func (f rangeForm) introduce(box *kit.Dialog) {
	box.Say(describeHeld(f.past)+" "+kit.Tr("An empty field has no limit."), nil)
	box.Focus(f.since)
}

func (f rangeForm) readTimes() (when.Range, error) {
	for _, entry := range []*kit.Entry{f.since, f.until} {
		if _, err := when.Parse(entry.Text, time.Now()); err != nil && strings.TrimSpace(entry.Text) != "" {
			return when.Range{}, badTime(entry.Text)
		}
	}
	times, err := when.ParseRange(f.since.Text, f.until.Text, time.Now())
	if err != nil {
		return times, errors.New(kit.Tr("The first time is after the second."))
	}
	return times, nil
}

func (f rangeForm) read() (journal.Span, error) {
	times, err := f.readTimes()
	if err != nil {
		return journal.Span{}, err
	}
	span := f.past.Within(times)
	if oldest, end := f.past.Bounds(); min(span.To, end) <= max(span.From, oldest) {
		return span, errors.New(kit.Tr("Nothing is recorded in that time.") + " " + describeHeld(f.past))
	}
	return span, nil
}

// AskExport saves a stretch of a port's history.
func AskExport(s *kit.Scope) {
	form, button := newRangeForm(s), kit.MainButton(kit.Tr("Export…"))
	format := kit.SelectAt(0, kit.Tr("Text, with times and senders"), kit.Tr("A capture (pcapng)"))
	rows := append(form.rows(), kit.Labelled(kit.Tr("As"), format))
	box := s.ShowDialog(kit.Tr("Export a time range"), kit.Form(rows...), button)
	form.introduce(box)
	button.OnTapped = func() {
		span, err := form.read()
		if box.Refuses(err) {
			return
		}
		box.Hide()
		subject, extension := s.Subject(), []string{".txt", ".pcapng"}[format.SelectedIndex()]
		s.SaveFile(kit.Tr("Export a time range"), kit.TrafficFileName(extension),
			func(ctx context.Context, out io.Writer) error {
				readFault := history.WatchReads(subject.Journal)
				if !app.IsCaptureName(extension) {
					return errors.Join(lines.Filter{}.Export(ctx, out, subject.Journal, subject.Lines(), span), readFault())
				}
				_, err := app.SaveCapture(ctx, out, subject, span, s.Formats)
				return errors.Join(err, readFault())
			})
	}
}

// AskForget removes a stretch of a port's history, or all of it, after a second press.
func AskForget(s *kit.Scope) {
	if !recorder.StatusOf(s.Port.Port).HasDevice {
		s.Inform(kit.Tr("This port has no history on disk."))
		return
	}
	form, button, p := newRangeForm(s), kit.MainButton(kit.Tr("Forget")), s.Port
	box := s.ShowDialog(kit.Tr("Forget history of %s", p.Title()), kit.Form(form.rows()...), button)
	form.introduce(box)
	button.OnTapped = func() {
		span, err := form.read()
		if box.Refuses(err) {
			return
		}
		if subject := form.since.Text + " to " + form.until.Text; !box.HasWarned(subject) {
			first, last := form.past.TimeAt(span.From), form.past.TimeAt(span.To-1)
			box.Refuses(box.Warning(subject, kit.Tr("All from %s to %s will be removed for good. Press Forget again.",
				first.Format(time.DateTime), last.Format(time.DateTime))))
			return
		}
		forget(s.Host, box, func(ctx context.Context) error { return s.History.Forget(ctx, p.Port, span) })
	}
}

// AskForgetAll removes the history of every device.
func AskForgetAll(h *kit.Host) {
	text := kit.Paragraph(kit.Tr("All that is recorded of every device will be removed for good. " +
		"Log files, captures and the record of what assistants did stay."))
	button := kit.MainButton(kit.Tr("Forget"))
	box := h.ShowDialog(kit.Tr("Forget all history?"), text, button)
	button.OnTapped = func() { forget(h, box, h.History.ForgetAll) }
}

func forget(h *kit.Host, box *kit.Dialog, work func(context.Context) error) {
	box.Main.Disable()
	box.Say(kit.Tr("Removing… A large history takes a while."), nil)
	h.DoThen(nil, work, func(err error) {
		box.Main.Enable()
		h.Report(err)
		if !box.Refuses(err) {
			box.Hide()
		}
	})
}

// AskDevice lets the user choose among the devices that have a history.
func AskDevice(h *kit.Host, chosen func(recorder.Kept)) {
	var all []recorder.Kept
	h.DoThen(nil, func(ctx context.Context) (err error) {
		all, err = h.History.Devices(ctx)
		return err
	}, func(err error) {
		table, button := deviceTable(all), kit.MainButton(kit.Tr("Show"))
		box := h.ShowDialog(kit.Tr("Open a device's history"),
			container.NewStack(h.DialogTable(table, fyne.NewSize(700, 240))), button)
		box.Say(kit.Tr("The device is listed, and not connected to."), err)
		table.OnOpen = func(row int) {
			box.Hide()
			chosen(all[row])
		}
		button.OnTapped = func() {
			if rows := table.Selection(); len(rows) > 0 {
				table.OnOpen(rows[0])
			}
		}
	})
}

func deviceTable(all []recorder.Kept) *termview.Table {
	const minutes = "2006-01-02 15:04"
	table := &termview.Table{
		Rows: len(all), Empty: kit.Tr("No device has a history yet. A port is recorded as soon as it is opened."),
		Columns: []termview.Column{
			{Title: kit.Tr("Port"), Width: 16, Grow: 2},
			{Title: "USB", Width: 10, Grow: 1, Optional: true},
			{Title: kit.Tr("From"), Width: len(minutes)},
			{Title: kit.Tr("To"), Width: len(minutes)},
			{Title: kit.Tr("Traffic"), Width: 8, Right: true},
		},
		Cell: func(row, column int) termview.Cell {
			k := all[row]
			return termview.Cell{Text: []string{
				k.Name, strings.TrimRight(k.Identity, ":"), k.First.Format(minutes), k.Last.Format(minutes),
				kit.ByteSize(k.Held.Size()),
			}[column]}
		},
	}
	table.Select(0)
	return table
}
