// Package gui is the Fyne window.
//
// State flows one way. A widget asks the hub for a change through a background
// job; the hub signals; and every widget's mirror function then copies the
// current state into it. A change by an AI takes the same path back, and the
// Fyne thread never waits for a device or the disk.
package gui

import (
	"context"
	"serialdeck/core/audit"
	"serialdeck/core/config"
	"serialdeck/core/files"
	"serialdeck/core/notify"
	"serialdeck/core/plc"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"serialdeck/gui/termview"
	"sync"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"

	_ "serialdeck/gui/locale" // Must be initialised before Fyne.
)

const (
	frameTime = time.Second / 30
	// mirrorRest keeps a burst of changes from redrawing labels more than the eye can follow.
	mirrorRest = 100 * time.Millisecond
	sampleTime = 500 * time.Millisecond
)

// Server is an MCP listener as the window sees it.
type Server interface {
	Name() string
	State() (address string, on bool, fault error)
	Listen(ctx context.Context, address string) error
}

// Options are what the window works with.
type Options struct {
	Hub   *session.Hub
	Files *files.Service
	PLC   *plc.Service
	Log   *audit.Log
	// Servers has the HTTP server first.
	Servers []Server
	// OfferDemo adds the simulated ports to the hub's driver.
	OfferDemo func()
	// Port, if set, is opened at once with Line.
	Port string
	Line port.Settings
	// Faults are problems met at start, for the user to see.
	Faults error
}

// Window is the application's one window. Its fields belong to the Fyne thread.
type Window struct {
	Options
	app    fyne.App
	window fyne.Window
	me     *session.Client
	// dispatch runs a function on the Fyne thread, without waiting for it.
	dispatch func(func())

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	jobs    lanes

	mirrors   []func()
	mirroring bool
	bound     map[string]int // For each key with a widget: changes still on their way to the hub.
	wake      notify.Signal
	shown     atomic.Pointer[session.Port]
	sample    sample

	tabs        []*tab
	tab         *tab
	view        *termview.View
	banner      *banner
	input       *inputLine
	side        *container.AppTabs
	body        *fyne.Container
	split       *container.Split
	plot        *plotPanel
	find        *findBar
	theme       compactTheme
	language    string
	highlights  []config.Highlight
	rules       []termview.Rule
	files       *filesPanel
	question    *session.Question
	questionBox dialog.Dialog
	plc         *plcPanel
}

// New builds the window. dispatch runs work on the Fyne thread, and must drop it once that has ended.
func New(app fyne.App, window fyne.Window, o Options, dispatch func(func())) *Window {
	w := &Window{Options: o, app: app, window: window, me: o.Hub.Engineer(), dispatch: dispatch, bound: map[string]int{}}
	w.ctx, w.stop = context.WithCancel(o.Hub.Context())
	w.window.SetMaster()
	w.view = termview.New()
	w.tab = w.addTab()
	w.followAppearance()
	w.build(o.Hub.Config.Saved().Layout)
	w.report(o.Faults)
	if o.Port != "" {
		w.open(o.Port, o.Line)
	}
	w.workers.Go(w.followHub)
	w.workers.Go(w.followTraffic)
	w.workers.Go(w.followPLC)
	w.workers.Go(w.takeSamples)
	w.startProbe()
	return w
}

// Run shows the window and returns when it has closed.
func (w *Window) Run() {
	w.window.ShowAndRun()
	w.Close()
}

// Close ends the window's goroutines. Settings that were just changed are still saved.
func (w *Window) Close() {
	layout := w.layout()
	w.do(settingsLane, func(ctx context.Context) error {
		return w.Hub.Config.Update(ctx, func(s *config.Saved) { s.Layout = layout })
	})
	w.jobs.finish(settingsLane)
	w.stop()
	w.workers.Wait()
}

// mirror registers a function that copies state into widgets. It must change only what differs.
func (w *Window) mirror(copyState func()) { w.mirrors = append(w.mirrors, copyState) }

func (w *Window) mirrorAll() {
	if w.mirroring {
		return
	}
	w.mirroring = true
	defer func() { w.mirroring = false }()
	w.followAppearance()
	w.matchTabsToPorts()
	if w.shown.Swap(w.tab.port) != w.tab.port {
		w.wake.Raise()
	}
	for _, copyState := range w.mirrors {
		copyState()
	}
}

// onUI runs f on the Fyne thread and waits for it, or for the window to close.
func (w *Window) onUI(f func()) {
	if w.ctx.Err() != nil {
		return
	}
	done := make(chan struct{})
	w.dispatch(func() {
		defer close(done)
		if w.ctx.Err() == nil {
			f()
		}
	})
	_ = notify.Wait(w.ctx, done)
}

func (w *Window) followHub() {
	for w.ctx.Err() == nil {
		changed, logged, moved := w.Hub.Changed.Next(), w.Log.Changed.Next(), w.Files.Changed.Next()
		w.onUI(w.mirrorAll)
		_ = notify.Sleep(w.ctx, mirrorRest)
		select {
		case <-changed:
		case <-logged:
		case <-moved:
		case <-w.ctx.Done():
		}
	}
}

// followTraffic paints at most once a frame, and not at all while the line is quiet.
func (w *Window) followTraffic() {
	var plotted time.Time
	for w.ctx.Err() == nil {
		var grew, painted <-chan struct{}
		woken, nextFrame := w.wake.Next(), time.Now().Add(frameTime)
		if p := w.shown.Load(); p != nil {
			grew, painted = p.Journal.Grew.Next(), p.Painted.Next()
		}
		w.onUI(func() {
			if w.view.Update(); time.Since(plotted) > mirrorRest {
				plotted = time.Now()
				w.plot.update()
			}
			if p := w.tab.port; p != nil && p.TypingIsPrivate() && !w.input.Password {
				w.mirrorAll()
			}
		})
		_ = notify.Sleep(w.ctx, time.Until(nextFrame))
		select {
		case <-grew:
		case <-painted:
		case <-woken:
		case <-w.ctx.Done():
		}
	}
}
