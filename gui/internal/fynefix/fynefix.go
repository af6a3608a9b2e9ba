// Package fynefix holds the workarounds that lean on how Fyne works inside.
//
// They are written for one version of Fyne, and are off with any other. SERIALDECK_PLAIN_FYNE=1 turns them off too.
package fynefix

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"fyne.io/fyne/v2"
)

// fyneVersion is the one that the workarounds have been checked against.
const fyneVersion = "v2.7.1"

// Enabled reports whether the workarounds are in use.
var Enabled = sync.OnceValue(func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && os.Getenv("SERIALDECK_PLAIN_FYNE") == "" &&
		slices.ContainsFunc(info.Deps, func(module *debug.Module) bool {
			return module.Path == "fyne.io/fyne/v2" && module.Version == fyneVersion
		})
})

// Apply adjusts the app. It returns a function that runs work on the Fyne thread, and drops it after the quit.
// What it starts ends with ctx, and is counted in workers.
func Apply(ctx context.Context, app fyne.App, workers *sync.WaitGroup) (dispatch func(func())) {
	if !Enabled() {
		return fyne.Do
	}
	if runtime.GOOS != "darwin" { // Fyne's macOS code needs its own settings type back.
		fyne.SetCurrentApp(stillApp{app})
	}
	dropStoppedHook(app)
	return startDozing(ctx, workers)
}

// dropStoppedHook keeps a quit from hanging. Fyne queues this hook just as it stops serving its queue, and may then
// wait for it for ever. The hook only saves Fyne's own preferences, which it also does when they change.
func dropStoppedHook(app fyne.App) {
	app.Lifecycle().(stoppedHook).SetOnStoppedHookExecuted(nil)
}

type stoppedHook interface{ SetOnStoppedHookExecuted(func()) }

// stillApp turns animations off. A blinking cursor would repaint the whole idle window many times a second.
type stillApp struct{ fyne.App }

func (a stillApp) Settings() fyne.Settings { return stillSettings{a.App.Settings()} }

type stillSettings struct{ fyne.Settings }

func (stillSettings) ShowAnimations() bool { return false }
