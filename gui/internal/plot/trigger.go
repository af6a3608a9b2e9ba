package plot

import (
	"cmp"
	"fmt"
	"serialdeck/core/analyse/series"
	"serialdeck/core/app/workspace"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

const (
	// edgeShare is how far into the view an edge stands.
	edgeShare = 0.25
	// edgeSeconds is the width of the view when a trigger is set on one that shows everything.
	edgeSeconds = 2
)

// trigger is how far the search for an edge has come.
type trigger struct {
	// searched is the time up to which no new edge was found. It is 0 before the trigger is armed.
	searched int64
	// edgeAt is the time of the edge that is held, or 0.
	edgeAt int64
}

// holdOnEdge moves the picture to the trigger's edge, once there is one. Only what arrives after arming counts.
func (v *view) holdOnEdge(p *picture) {
	edge, t := v.choices.Edge, &v.trigger
	watched := v.named(edge.Series)
	if watched == nil {
		return
	}
	_, last := series.Span([]*series.Series{watched})
	width := int64(cmp.Or(v.choices.Seconds, edgeSeconds) * float64(time.Second))
	after := int64(float64(width) * (1 - edgeShare))
	t.searched = cmp.Or(t.searched, max(last, time.Now().UnixNano()))
	if v.Status().IsRecording() {
		t.searched = min(t.searched, last)
	}
	for t.edgeAt == 0 || edge.Repeats && !v.held {
		at, found := watched.EdgeAfter(t.searched, edge.Level, edge.Falling)
		if !found {
			t.searched = max(t.searched, last)
		}
		if !found || t.edgeAt != 0 && at+after > last { // The last picture stays until the next is whole.
			break
		}
		t.edgeAt, t.searched = at, at+after
	}
	p.edgeAt = t.edgeAt
	if t.edgeAt != 0 && !v.held {
		p.from, p.to = t.edgeAt+after-width, t.edgeAt+after
	}
}

func (v *view) arm() {
	v.trigger, v.held = trigger{}, false
	v.Refresh()
}

// triggerBar says what the trigger is doing, while there is one.
func (v *view) triggerBar() fyne.CanvasObject {
	state := kit.Clipped("")
	bar := kit.Stretch(nil, state, container.NewHBox(kit.NewButton(kit.Tr("Arm again"), nil, v.arm),
		kit.NewButton(kit.Tr("Trigger off"), nil, func() {
			v.choices.Edge = workspace.Edge{}
			v.arm()
		})))
	v.showTrigger = func() {
		edge, arrow := v.choices.Edge, "↑"
		if edge.Falling {
			arrow = "↓"
		}
		what := fmt.Sprintf("%s %s %s", edge.Series, arrow, codec.Digits(edge.Level))
		if v.trigger.edgeAt == 0 {
			kit.SetLabel(state, kit.Tr("Waiting for %s…", what))
		} else {
			kit.SetLabel(state, kit.Tr("Held at %s: %s", time.Unix(0, v.trigger.edgeAt).Format("15:04:05.000"), what))
		}
	}
	v.Mirror(func() { kit.SetVisible(bar, v.choices.Edge.Series != "") })
	return bar
}

func (v *view) askTrigger() {
	edge := v.choices.Edge
	var names []string
	for _, s := range v.drawn.series {
		names = append(names, s.Name)
	}
	watched, level := kit.SelectAt(slices.Index(names, edge.Series), names...), kit.NewEntry(codec.Digits(edge.Level), "")
	direction := kit.SelectAt(slices.Index([]bool{false, true}, edge.Falling), kit.Tr("Rising"), kit.Tr("Falling"))
	repeats, apply := kit.NewCheck(kit.Tr("Go on to each later edge"), nil), kit.MainButton(kit.Tr("Arm"))
	repeats.Checked = edge.Repeats
	box := v.ShowDialog(kit.Tr("Hold on an edge"), kit.Form(kit.Labelled(kit.Tr("Series"), watched),
		kit.Labelled(kit.Tr("Level"), kit.Stretch(nil, level, direction)), kit.Labelled("", repeats)), apply)
	box.Say(kit.Tr("The plot stops where the series next crosses the level. The wheel sets how much is shown."), nil)
	box.Focus(level)
	level.TypedShortcut(&fyne.ShortcutSelectAll{})
	apply.OnTapped = func() {
		number, err := kit.NumberOrZero(kit.Tr("Level"), level.Text)
		if box.Refuses(err) {
			return
		}
		v.choices.Edge = workspace.Edge{
			Series: watched.Selected, Level: number, Falling: direction.SelectedIndex() == 1, Repeats: repeats.Checked,
		}
		v.choices.Seconds = cmp.Or(v.choices.Seconds, edgeSeconds)
		box.Hide()
		v.arm()
	}
}
