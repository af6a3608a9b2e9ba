package gui

import (
	"context"
	"fmt"
	"io"
	"serialdeck/core/app"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/capture"
	"serialdeck/gui/internal/kit"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

var replaySpeeds = []float64{0.1, 0.5, 1, 2, 10, 100}

// askRecording opens a file as a port with a scheme.
func (w *Window) askRecording(title, scheme string) {
	w.host.AskPath(title, kit.Tr("Open"), kit.FileToRead, "", func(path string) {
		w.open(scheme+":"+path, uart.Settings{}, w.message.report)
	})
}

func saveCapture(s *kit.Scope) {
	subject, span, name := s.Subject(), s.ThisRun(), kit.TrafficFileName(".pcapng")
	s.SaveFile(kit.Tr("Save as a capture"), name, func(ctx context.Context, out io.Writer) error {
		_, err := app.SaveCapture(ctx, out, subject, span, s.Formats)
		return err
	})
}

// replayBar has the controls of a replay, and is hidden on any other port.
func replayBar(s *kit.Scope) fyne.CanvasObject {
	playing := func() *capture.Replay {
		replay, _ := s.Target().Recording().(*capture.Replay)
		return replay
	}
	var labels []string
	for _, speed := range replaySpeeds {
		labels = append(labels, fmt.Sprintf("%g×", speed))
	}
	speed, paused, reached := kit.NewSelect(labels...), kit.NewCheck(kit.Tr("Pause the replay"), nil), widget.NewLabel("")
	apply := func() {
		if replay := playing(); replay != nil && !s.Mirroring {
			replay.Set(paused.Checked, replaySpeeds[speed.SelectedIndex()])
			s.Refresh()
		}
	}
	speed.OnChanged, paused.OnChanged = func(string) { apply() }, func(bool) { apply() }
	bar := container.NewHBox(paused, speed, reached)
	showTime := func() {
		if replay := playing(); replay != nil && replay.State().Ended {
			kit.SetLabel(reached, kit.Tr("Ended. Stop and Play start it again."))
		} else if replay != nil {
			kit.SetLabel(reached, replay.State().At.Local().Format(time.DateTime))
		}
	}
	s.OnTraffic(showTime)
	s.Mirror(func() {
		replay := playing()
		kit.SetVisible(bar, replay != nil)
		if replay != nil {
			paused.SetChecked(replay.State().Paused)
			kit.SetSelected(speed, slices.Index(replaySpeeds, replay.State().Speed))
			showTime()
		}
	})
	return bar
}
