package gui

import (
	"serialdeck/gui/internal/assistant"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/files"
	"serialdeck/gui/internal/firmware"
	"serialdeck/gui/internal/frames"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/plot"
	"serialdeck/gui/internal/registers"
	"serialdeck/gui/internal/scripts"
	"serialdeck/gui/internal/settings"
	"serialdeck/gui/internal/simulator"
	"slices"
)

var (
	// views lists what a pane can show. The menus, the shortcuts and each pane's header follow it.
	views = []kit.View{
		console.Log{}, console.Hex{}, console.Terminal{}, frames.View{}, plot.View{}, registers.View{}, history.View{},
	}
	// panels lists the side panels.
	panels = []kit.View{
		files.Panel{}, firmware.Panel{}, scripts.Panel{}, simulator.Panel{}, assistant.Panel{}, settings.Panel{},
	}
)

// indexOf returns the place of the view with a name, or -1.
func indexOf(list []kit.View, name string) int {
	return slices.IndexFunc(list, func(v kit.View) bool { return v.Name() == name })
}

// viewNamed falls back to the first view, for a name that a later release has stored.
func viewNamed(name string) kit.View { return views[max(indexOf(views, name), 0)] }
