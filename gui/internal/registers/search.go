package registers

import (
	"context"
	"serialdeck/gui/internal/kit"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// search is a dialog for long work on the bus, with Start, Stop and a progress bar. Closing it stops the work.
type search struct {
	view     *view
	dialog   *kit.Dialog
	progress *kit.Progress
	start    *kit.Button
	// prepare reads the form, and outcome says what was found.
	prepare func() (work func(context.Context) error, err error)
	outcome func() string
	// stop is nil while nothing runs.
	stop context.CancelFunc
}

func newSearch(v *view) *search {
	return &search{view: v, progress: kit.NewProgress(), start: kit.MainButton(kit.Tr("Start"))}
}

func (s *search) show(title string, results fyne.CanvasObject, rows ...kit.Row) {
	form := kit.Form(append(rows, kit.Labelled(kit.Tr("Progress"), s.progress))...)
	s.dialog = s.view.ShowDialog(title, container.NewVBox(form, results), s.start)
	s.dialog.Dismiss.SetText(kit.Tr("Close"))
	s.dialog.OnClosed = func() {
		if s.stop != nil {
			s.stop()
		}
	}
	s.start.OnTapped = s.toggle
}

func (s *search) toggle() {
	if s.stop != nil {
		s.stop()
		return
	}
	work, err := s.prepare()
	s.dialog.Say("", err)
	if err != nil {
		return
	}
	ctx, stop := context.WithCancel(s.view.Context())
	s.stop = stop
	s.start.SetText(kit.Tr("Stop"))
	s.view.UsePort(nil, func(context.Context) error {
		defer stop()
		return work(ctx)
	}, func(err error) {
		s.stop = nil
		s.start.SetText(kit.Tr("Start"))
		s.dialog.Say(s.outcome(), err)
	})
}
