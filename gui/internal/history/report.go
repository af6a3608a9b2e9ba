package history

import (
	"context"
	"io"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app"
	"serialdeck/core/report"
	"serialdeck/core/text/when"
	"serialdeck/gui/internal/kit"
	"time"

	"fyne.io/fyne/v2/container"
)

// AskReport writes a report on a stretch of a port's history, or of every listed port's.
func AskReport(s *kit.Scope) {
	form, button := newRangeForm(s), kit.MainButton(kit.Tr("Save…"))
	all := kit.NewCheck(kit.Tr("All listed ports"), nil)
	all.Hidden = len(s.ListedPorts()) < 2
	box := s.ShowDialog(kit.Tr("Write a report"), container.NewVBox(kit.Form(form.rows()...), all), button)
	form.introduce(box)
	button.OnTapped = func() {
		times, err := form.readTimes()
		if !all.Checked {
			_, err = form.read()
		}
		if box.Refuses(err) {
			return
		}
		box.Hide()
		var subjects []recorder.Subject
		for _, p := range s.ListedPorts() {
			if p == s.Port || all.Checked {
				subjects = append(subjects, s.History.SubjectOf(p.Port))
			}
		}
		name := "report-" + time.Now().Format("20060102-150405") + ".html"
		s.SaveFile(kit.Tr("Write a report"), name, func(ctx context.Context, out io.Writer) error {
			return writeReport(ctx, s.App, out, subjects, times)
		})
	}
}

func writeReport(ctx context.Context, a *app.App, out io.Writer, subjects []recorder.Subject, times when.Range) error {
	var parts []report.Port
	for _, subject := range subjects {
		part, err := a.ReportOn(ctx, subject, subject.Journal.Within(times))
		if err != nil {
			return err
		}
		parts = append(parts, part)
	}
	_, err := report.Write(ctx, out, parts)
	return err
}
