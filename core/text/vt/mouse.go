package vt

import "github.com/charmbracelet/x/ansi"

// MouseMode says which mouse events a program has asked for.
type MouseMode uint8

// The modes, from the fewest events to the most.
const (
	NoMouse MouseMode = iota
	Clicks
	Drags
)

// MouseEvent is something that the mouse did in a cell. X and Y count from 0.
type MouseEvent struct {
	Button           ansi.MouseButton
	X, Y             int
	Dragged, Release bool
}

// Report returns what the event sends, which is nothing if no program has asked for it.
func (m Modes) Report(e MouseEvent) string {
	const furthestPlain = 94 // Beyond this, the old encoding has bytes that are not ASCII.
	if m.Mouse == NoMouse || e.Dragged && m.Mouse < Drags {
		return ""
	}
	if m.MouseSGR {
		return ansi.MouseSgr(ansi.EncodeMouseButton(e.Button, e.Dragged, false, false, false), e.X, e.Y, e.Release)
	}
	if e.Release {
		e.Button = ansi.MouseNone
	}
	if max(e.X, e.Y) > furthestPlain {
		return ""
	}
	return ansi.MouseX10(ansi.EncodeMouseButton(e.Button, e.Dragged, false, false, false), e.X, e.Y)
}
