package assistant

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/config"
	"serialdeck/gui/internal/kit"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// changeAccess takes effect before it returns. Only the wait for cancelled work, and saving, go on in the background.
func changeAccess(h *kit.Host, mode access.Mode, paused bool) {
	settle := h.Hub.ChangeAccess(mode, paused)
	h.Do(nil, settle)
	h.Refresh()
}

// SetPaused pauses or resumes all assistants.
func SetPaused(h *kit.Host, paused bool) {
	mode, _ := h.Hub.Gate.Access()
	changeAccess(h, mode, paused)
}

// TogglePause is SetPaused to the other state.
func TogglePause(h *kit.Host) {
	_, paused := h.Hub.Gate.Access()
	SetPaused(h, !paused)
}

// Present reports whether there is an assistant, or anything that one has left running.
func Present(h *kit.Host) bool {
	return h.Hub.HasAssistant() ||
		slices.ContainsFunc(h.Hub.Gate.Jobs(), func(job *access.Job) bool { return job.Owner.Role() == access.Assistant })
}

// Controls returns the mode and the Pause button. They are shown when an assistant is there, or wanted says so.
func Controls(s *kit.Scope, wanted func() bool) fyne.CanvasObject {
	modes := []access.Mode{access.Full, access.Ask, access.ReadOnly}
	choose := kit.NewSelect(kit.Tr("AI: full"), kit.Tr("AI: ask first"), kit.Tr("AI: read-only"))
	choose.OnChanged = func(string) {
		if s.Mirroring {
			return
		}
		mode := modes[choose.SelectedIndex()]
		_, paused := s.Hub.Gate.Access()
		changeAccess(s.Host, mode, paused)
		s.Do(kit.SettingsLane, func(ctx context.Context) error {
			return s.Hub.Config.Update(ctx, func(saved *config.Saved) { saved.AIMode = string(mode) })
		})
	}
	pause := kit.NewButton("", theme.MediaPauseIcon(), func() { TogglePause(s.Host) })
	controls := container.NewHBox(choose, kit.AtLeast(108, pause))
	s.Mirror(func() {
		mode, paused := s.Hub.Gate.Access()
		kit.SetSelected(choose, slices.Index(modes, mode))
		if paused {
			pause.Icon = theme.MediaPlayIcon()
			kit.SetButton(pause, kit.Tr("Resume AI"), widget.WarningImportance)
		} else {
			pause.Icon = theme.MediaPauseIcon()
			kit.SetButton(pause, kit.Tr("Pause AI"), widget.MediumImportance)
		}
		kit.SetVisible(controls, paused || mode != access.Full || Present(s.Host) || wanted())
	})
	return controls
}
