// Package gui is the Fyne window.
//
// State flows one way. A widget asks the hub for a change through a background
// job; the hub signals; and every widget's mirror function then copies the
// current state into it. A change by an AI takes the same path back, and the
// Fyne thread never waits for a device or the disk.
package gui

import (
	"context"
	"serialdeck/core/files"
	"serialdeck/core/plc"
	"serialdeck/core/audit"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"serialdeck/gui/termview"
	"sync"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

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
	Hub     *session.Hub
	Files *files.Service
	PLC *plc.Service
	Log     *audit.Log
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

	tabs   []*tab
	tab    *tab
	view   *termview.View
	banner *banner
	input  *inputLine
	side   *container.AppTabs
	body *fyne.Container
	split *container.Split
	files *filesPanel
	question *session.Question
	questionBox dialog.Dialog
	plc *plcPanel
}

// New builds the window. dispatch is fyne.Do, except in tests.
func New(app fyne.App, window fyne.Window, o Options, dispatch func(func())) *Window {
	w := &Window{Options: o, app: app, window: window, me: o.Hub.Engineer(), dispatch: dispatch, bound: map[string]int{}}
	w.ctx, w.stop = context.WithCancel(o.Hub.Context())
	app.Settings().SetTheme(compactTheme{})
	w.window.SetMaster()
	w.view = termview.New()
	w.tab = w.addTab()
	w.build()
	w.window.Resize(fyne.NewSize(1200, 800))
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
	w.jobs.finish(settingsLane)
	w.stop()
	w.workers.Wait()
}

func (w *Window) build() {
	w.mirrors = nil
	w.banner = newBanner()
	main := container.NewBorder(w.tabStrip(), container.NewVBox(w.viewBar(), w.inputBar()), nil, nil, w.trafficArea())
	w.side = container.NewAppTabs(
		container.NewTabItem(tr("PLC"), w.plcPanel()),
		container.NewTabItem(tr("Files"), w.filesPanel()),
		container.NewTabItem(tr("AI"), w.aiPanel()),
		container.NewTabItem(tr("Settings"), w.settingsPanel()),
	)
	w.side.SelectIndex(aiTab)
	w.side.OnSelected = func(*container.TabItem) { w.mirrorAll() }
	w.split = container.NewHSplit(main, w.side)
	w.split.Offset = 0.68
	w.body = container.NewStack(w.split)
	panel := widget.NewButtonWithIcon(tr("Panel"), theme.ListIcon(), func() { w.openSide(!w.sideIsOpen()) })
	w.window.SetContent(container.NewBorder(container.NewVBox(w.toolbar(panel), w.banner.box), w.statusBar(), nil, nil, w.body))
	w.mirror(w.followQuestions)
	w.mirrorAll()
}

// The side panel's tabs.
const (
	plcTab = iota
	filesTab
	aiTab
)

func (w *Window) sideIsOpen() bool { return w.body.Objects[0] == w.split }

func (w *Window) openSide(open bool) {
	if w.body.Objects[0] = w.split; !open {
		w.body.Objects[0] = w.split.Leading
	}
	w.body.Refresh()
	w.mirrorAll()
}

func (w *Window) showPanel(index int) {
	w.side.SelectIndex(index)
	w.openSide(true)
}

// mirror registers a function that copies state into widgets. It must change only what differs.
func (w *Window) mirror(copyState func()) { w.mirrors = append(w.mirrors, copyState) }

func (w *Window) mirrorAll() {
	if w.mirroring {
		return
	}
	w.mirroring = true
	defer func() { w.mirroring = false }()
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
	for w.ctx.Err() == nil {
		var grew <-chan struct{}
		woken, nextFrame := w.wake.Next(), time.Now().Add(frameTime)
		if p := w.shown.Load(); p != nil {
			grew = p.Journal.Grew.Next()
		}
		w.onUI(w.view.Update)
		_ = notify.Sleep(w.ctx, time.Until(nextFrame))
		select {
		case <-grew:
		case <-woken:
		case <-w.ctx.Done():
		}
	}
}
