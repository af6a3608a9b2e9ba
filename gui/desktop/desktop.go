// Package desktop puts the window on the user's display. It is apart from gui, whose tests need no display.
package desktop

import (
	"context"
	"fmt"
	"serialdeck/assets"
	"serialdeck/gui"
	"serialdeck/gui/internal/fynefix"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
)

// Desktop is a window that has not been filled yet.
type Desktop struct {
	app   fyne.App
	frame fyne.Window
}

// Open connects to the display. It must be called on the main goroutine.
func Open(id, version string) (d *Desktop, err error) {
	icon := fyne.NewStaticResource("icon.png", assets.Icon)
	app.SetMetadata(fyne.AppMetadata{
		ID: id, Name: "SerialDeck", Version: version, Icon: icon, Migrations: map[string]bool{"fyneDo": true},
	})
	application := app.NewWithID(id)
	application.SetIcon(icon)
	defer func() {
		if fault := recover(); fault != nil { // Fyne panics when the display does not answer.
			err = fmt.Errorf("cannot open a window on the display (%v)", fault)
		}
	}()
	return &Desktop{application, application.NewWindow("SerialDeck")}, nil
}

// Run shows the window, and returns when the user has quit or ctx has ended.
func (d *Desktop) Run(ctx context.Context, o gui.Options) {
	var workers sync.WaitGroup
	defer workers.Wait()
	running, stop := context.WithCancel(ctx)
	defer stop()
	dispatch := fynefix.Apply(running, d.app, &workers)
	o.IsHidden = func() bool { return fynefix.IsHidden(d.frame) }
	window := gui.New(d.app, d.frame, o, dispatch)
	stopQuitting := context.AfterFunc(ctx, func() { dispatch(d.app.Quit) })
	defer stopQuitting()
	window.Run()
}
