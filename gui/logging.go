package gui

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/app"
	"serialdeck/core/app/workspace"
	"serialdeck/gui/internal/kit"
	"strconv"
	"strings"
	"time"
)

// logForm holds how to log, in a dialog.
type logForm struct {
	path, size, keep *kit.Entry
	format           *kit.Select
	rows             []kit.Row
}

func (w *Window) newLogForm(l workspace.Logging, failed func(error)) *logForm {
	f := &logForm{
		path: kit.NewEntry(cmp.Or(l.Path, kit.SuggestPath("{port}-{date}-{time}.log")), ""),
		size: kit.NewEntry(strconv.Itoa(cmp.Or(l.MiB, app.DefaultLogMiB)), ""),
		keep: kit.NewEntry(strconv.Itoa(cmp.Or(l.Keep, app.DefaultLogKeep)), ""),
		format: kit.SelectAt(0, kit.Tr("Text, with times and senders"), kit.Tr("The received bytes"),
			kit.Tr("A capture (pcapng)")),
	}
	if l.Raw {
		f.format.SetSelectedIndex(1)
	} else if l.Capture {
		f.format.SetSelectedIndex(2)
	}
	f.format.OnChanged = func(string) {
		from, to := ".pcapng", ".log"
		if f.format.SelectedIndex() == 2 {
			from, to = to, from
		}
		if stem, found := strings.CutSuffix(f.path.Text, from); found {
			f.path.SetText(stem + to)
		}
	}
	f.rows = []kit.Row{
		kit.Labelled(kit.Tr("File"), w.host.PathRow(kit.FileToWrite, f.path, failed)),
		kit.Labelled(kit.Tr("Format"), f.format),
		kit.Labelled(kit.Tr("New file after (MiB)"), f.size), kit.Labelled(kit.Tr("Older files to keep"), f.keep),
	}
	return f
}

func (f *logForm) read() (workspace.Logging, error) {
	size, sizeErr := kit.WholeNumber(f.size.Text, 1, 100_000)
	keep, keepErr := kit.WholeNumber(f.keep.Text, 1, 1000)
	logging := workspace.Logging{Path: kit.CleanPath(f.path.Text), MiB: size, Keep: keep}
	logging.Raw, logging.Capture = f.format.SelectedIndex() == 1, f.format.SelectedIndex() == 2
	if logging.Path == "" {
		return logging, errors.New(kit.Tr("Type a path, or press Browse."))
	}
	return logging, cmp.Or(sizeErr, keepErr)
}

// toggleLogging stops a port's log, or asks how to start one.
func (w *Window) toggleLogging(p *kit.Listed) {
	if job := w.LogOf(p.Port); job != nil {
		w.stopJob(job)
		return
	}
	var box *kit.Dialog
	form, start := w.newLogForm(workspace.Logging{}, func(err error) { box.Refuses(err) }), kit.MainButton(kit.Tr("Start"))
	box = w.host.ShowDialog(kit.Tr("Log %s to a file", p.Title()), kit.Form(form.rows...), start)
	box.Say(kit.Tr("{port}, {date} and {time} are filled in. An existing log is appended to, "+
		"and an existing capture is moved aside."), nil)
	box.OnDropped = form.path.SetText
	box.Focus(form.path)
	start.OnTapped = func() {
		if logging, err := form.read(); !box.Refuses(err) {
			w.startLog(p, logging)
			box.Hide()
		}
	}
}

func (w *Window) startLog(p *kit.Listed, logging workspace.Logging) {
	from := p.Journal.End()
	logging.Path = logging.FileName(p.Name(), time.Now())
	w.do(func(ctx context.Context) error {
		_, err := w.StartLog(ctx, w.Engineer, p.Port, logging, from)
		return err
	})
}
