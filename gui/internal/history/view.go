// Package history is the view of a port's boots and of several ports on one timeline, the strip that shows a port's
// whole span, and the dialogs that go to a time, export and forget.
package history

import (
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/config"
	"serialdeck/gui/internal/kit"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// View implements kit.View.
type View struct{}

// Name implements kit.View.
func (View) Name() string { return "history" }

// Title implements kit.View.
func (View) Title() string { return kit.Tr("History") }

// choices are what the view keeps while it is out of sight.
type choices struct {
	showsTimeline bool
	timeline      timelineChoices
}

// Build implements kit.View.
func (View) Build(s *kit.Scope) fyne.CanvasObject {
	chosen := kit.State[choices](s.Port)
	bootList, timeline := newBootList(s), newTimeline(s, &chosen.timeline)
	part := kit.NewSelect(kit.Tr("Boots"), kit.Tr("Several ports"))
	part.OnChanged = func(string) {
		if !s.Mirroring {
			chosen.showsTimeline = part.SelectedIndex() == 1
			s.Refresh()
		}
	}
	s.Travel = &kit.Travel{
		GoTo: func(offset int64) {
			if chosen.showsTimeline {
				timeline.goTo(s.Port.Past().TimeAt(offset))
			} else {
				bootList.goTo(offset)
			}
		},
		Time: func() time.Time {
			if chosen.showsTimeline {
				return chosen.timeline.from
			}
			return bootList.timeInView()
		},
	}
	keep, state := s.KeyCheck(config.HistoryKey, kit.Tr("Keep on disk")), kit.Clipped("")
	forget := s.Button(kit.Tr("Forget…"), nil, func() { AskForget(s) })
	s.Mirror(func() {
		kit.SetSelected(part, map[bool]int{false: 0, true: 1}[chosen.showsTimeline])
		kit.SetVisible(bootList.box, !chosen.showsTimeline)
		kit.SetVisible(timeline.box, chosen.showsTimeline)
		timeline.follow(chosen.showsTimeline)
		status := recorder.StatusOf(s.Port.Port)
		kit.SetVisible(keep, status.HasDevice)
		kit.SetVisible(forget, status.HasDevice)
		switch {
		case status.Fault != nil:
			kit.SetLabel(state, kit.Sentence(status.Fault))
		case status.HasDevice:
			kit.SetLabel(state, Summary(s.Port))
		default:
			kit.SetLabel(state, kit.Tr("Nothing of this port is kept on disk."))
		}
	})
	s.Offer(kit.Save, func() { AskExport(s) })
	top := kit.Bar(part, kit.Wide(120, state), keep, s.Button(kit.Tr("Export…"), nil, func() { AskExport(s) }), forget)
	return container.NewBorder(top, nil, nil, nil, container.NewStack(bootList.box, timeline.box))
}
