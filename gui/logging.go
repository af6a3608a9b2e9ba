package gui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/lines"
	"serialdeck/core/logfile"
	"serialdeck/core/session"
	"time"

	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/widget"

	"fyne.io/fyne/v2"
)

// toggleLogging stops the tab's log, or asks how to start one.
func (w *Window) toggleLogging() {
	t := w.tab
	if t.stopLog != nil {
		t.stopLog()
		return
	}
	if t.port == nil {
		w.report(t.target().Check())
		return
	}
	home, _ := os.UserHomeDir()
	path := entryWith(filepath.Join(home, "serial-"+time.Now().Format("20060102-150405")+".log"), "")
	browse := widget.NewButton(tr("Folder…"), func() {
		w.showChooser(dialog.NewFolderOpen(func(folder fyne.ListableURI, _ error) {
			if folder != nil {
				path.SetText(filepath.Join(folder.Path(), filepath.Base(path.Text)))
			}
		}, w.window))
	})
	format := selectOf(tr("Text, with times and senders"), tr("The received bytes"))
	format.SetSelectedIndex(0)
	size, keep, start := entryWith("100", ""), entryWith("10", ""), primaryButton(tr("Start"))
	s := w.showSheet(tr("Log to a file"), form(
		formRow{tr("File"), stretch(nil, path, browse)}, formRow{tr("Format"), format},
		formRow{tr("New file after (MiB)"), size}, formRow{tr("Older files to keep"), keep},
	), start)
	s.say(tr("An existing file is appended to."), nil)
	start.OnTapped = func() {
		megabytes, sizeErr := wholeNumber(size.Text, 1, 100_000)
		older, keepErr := wholeNumber(keep.Text, 1, 1000)
		if s.say("", errors.Join(sizeErr, keepErr)); sizeErr == nil && keepErr == nil {
			w.startLog(t, &logfile.File{Path: path.Text, MaxBytes: int64(megabytes) << 20, Keep: older}, format.SelectedIndex() == 0)
			s.Hide()
		}
	}
}

func (w *Window) startLog(t *tab, file *logfile.File, asText bool) {
	var options func() lines.Options
	p, from := t.port, t.port.Journal.End()
	if asText {
		options = func() lines.Options { return session.LineOptions(w.Hub.Values(p)) }
	}
	ctx, stop := context.WithCancel(w.ctx)
	t.stopLog = stop
	w.doThen(nil, func(context.Context) error {
		defer stop()
		err := file.Open()
		if err == nil {
			err = errors.Join(logfile.Follow(ctx, p.Journal, from, file, options), file.Close())
		}
		if err != nil {
			err = fmt.Errorf("logging has stopped: %w", err)
			p.Note("%s", sentence(err))
		}
		return err
	}, func(err error) {
		t.stopLog = nil
		w.report(err)
	})
	w.mirrorAll()
}
