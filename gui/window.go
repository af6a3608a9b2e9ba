// Package gui is the window's shell: the port list, the panes, the menus and the status bar.
// Each view and side panel is a package under internal, built from internal/kit.
//
// State flows one way. A widget asks the hub for a change through background work. The hub signals, and every
// widget's mirror function then copies the current state into it. A change by an assistant takes the same path
// back, and the Fyne thread never waits for a device or the disk.
package gui

import (
	"cmp"
	"context"
	"serialdeck/core/app"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/gui/internal/assistant"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"sync"
	"sync/atomic"

	_ "serialdeck/gui/locale" // It must be initialised before Fyne.

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Server is an MCP listener as the window sees it.
type Server = kit.Server

// Options are what the window works with.
type Options struct {
	*app.App
	// Servers has the HTTP server first.
	Servers []Server
	// Token is what clients must show, if anything, and TokenFile the file that holds it.
	Token, TokenFile string
	// IsHidden, if set, reports whether the window is minimised. Nothing is painted then.
	IsHidden func() bool

	// Port, if set, is opened at once with Line. So is the saved profile that Profile names.
	Port    string
	Profile string
	Line    uart.Settings
	// ProfilePort, if set, is the port to open Profile on.
	ProfilePort string
	// Faults are problems met at start, for the user to see.
	Faults error
}

// Window is the application's one window. Its fields belong to the Fyne thread.
type Window struct {
	Options
	desktop fyne.App
	frame   fyne.Window
	host    *kit.Host
	// scope holds the shell's own widgets.
	scope *kit.Scope

	ports   []*kit.Listed
	panes   paneGrid
	side    sidePanel
	message messageLine
	desk    deskKeeper
	sample  sample
	menu    menuState
	theme   kit.Theme

	// shown holds the ports in the panes, for the goroutines that watch them.
	shown atomic.Pointer[[]*session.Port]
	// newSample waits for the next frame, so that a stream's counters cost no frame of their own.
	newSample atomic.Pointer[sample]
	// frameWanted is raised when there is something to paint besides traffic.
	frameWanted notify.Signal
	// viewsAreStale says that a refresh has passed them over, because the window was minimised.
	viewsAreStale bool
	// detecting holds the ports whose speed is being looked for.
	detecting map[*kit.Listed]bool
}

// New builds the window. dispatch runs work on the Fyne thread, and must drop it once that has ended.
func New(desktop fyne.App, window fyne.Window, o Options, dispatch func(func())) *Window {
	w := &Window{detecting: map[*kit.Listed]bool{}, Options: o, desktop: desktop, frame: window}
	w.shown.Store(new([]*session.Port))
	w.host = &kit.Host{
		Services: kit.Services{
			App:     o.App,
			Servers: o.Servers, Token: o.Token, TokenFile: o.TokenFile,
		},
		Shell: viewShell{w}, Worker: kit.NewWorker(o.Hub.Context(), dispatch, w.refresh),
		Dialogs: &kit.Dialogs{Window: window},
	}
	if o.IsHidden != nil {
		w.host.IsHidden = o.IsHidden
	}
	w.panes.init(w)
	w.side.Window, w.message.Window, w.desk.Window = w, w, w
	window.SetMaster()
	window.SetCloseIntercept(w.quit)
	window.SetOnDropped(w.dropped)
	window.Canvas().SetOnTypedKey(func(e *fyne.KeyEvent) { kit.DialogKey(e) })
	window.Canvas().SetOnTypedRune(w.typedNowhere)
	kit.AdoptLanguage(o.Hub.Config.Values().Language)
	w.followTheme()
	w.showEmpty(o.Hub.Config.Saved().Layout)
	w.build(o.Hub.Config.Saved().Layout)
	w.message.report(o.Faults)
	w.desk.restore()
	w.host.Go(w.followHub)
	w.host.Go(w.followTraffic)
	w.host.Go(w.takeSamples)
	w.host.Go(w.showProblems)
	w.host.Go(w.desk.keepSaved)
	w.startProbe()
	return w
}

// showEmpty makes the window's OpenGL context while the fonts are read, since each takes a while.
func (w *Window) showEmpty(layout config.Layout) {
	var reading sync.WaitGroup
	defer reading.Wait()
	w.frame.Resize(sizeIn(layout))
	reading.Go(func() {
		for _, style := range []fyne.TextStyle{{}, {Bold: true}} {
			fyne.MeasureText("S", 1, style)
		}
	})
	w.frame.Show()
}

func sizeIn(layout config.Layout) fyne.Size {
	return fyne.NewSize(firstPositive(layout.Width, 1200), firstPositive(layout.Height, 800))
}

// Run shows the window and returns when it has closed.
func (w *Window) Run() {
	w.frame.ShowAndRun()
	w.Close()
}

// Close saves the window as it is, and ends its goroutines.
func (w *Window) Close() {
	w.desk.saveAtEnd()
	w.host.Stop()
}

// build makes all the widgets.
func (w *Window) build(layout config.Layout) {
	if w.scope != nil {
		w.scope.Close()
	}
	w.scope = w.host.NewScope(nil)
	assistant.FollowQuestions(w.scope)
	w.panes.rebuild()
	work := container.NewBorder(nil, kit.Measured(w.message.build()), nil, nil, w.side.around(w.panes.box, layout))
	w.frame.SetContent(container.NewBorder(nil, kit.Measured(w.statusBar()), kit.Measured(w.portList()), nil,
		kit.Measured(work)))
	w.menu = menuState{}
	w.frame.Resize(sizeIn(layout))
	w.refresh()
}

func firstPositive[T float32 | float64](stored, fallback T) T {
	if stored > 0 {
		return stored
	}
	return fallback
}

func (w *Window) layout() config.Layout {
	size := w.frame.Canvas().Size()
	layout := w.side.layout()
	layout.Width, layout.Height = size.Width, size.Height
	return layout
}

// scopes lists all that is built: the shell, each pane's view, and the side panel.
func (w *Window) scopes() []*kit.Scope {
	scopes := []*kit.Scope{w.scope}
	for _, p := range w.panes.all() {
		scopes = append(scopes, p.scope)
	}
	if w.side.scope != nil {
		scopes = append(scopes, w.side.scope)
	}
	return scopes
}

// refresh copies the current state into every widget.
func (w *Window) refresh() {
	if w.host.Mirroring {
		return
	}
	if kit.AdoptLanguage(w.Hub.Config.Values().Language) {
		w.build(w.layout())
		return
	}
	w.host.Mirroring = true
	defer func() { w.host.Mirroring = false }()
	w.followTheme()
	w.followPorts()
	w.side.followFocus()
	w.followMenu()
	scopes := w.scopes()
	w.viewsAreStale = w.host.IsHidden()
	if w.viewsAreStale {
		scopes = scopes[:1] // The shell's own still asks the assistants' questions.
		w.frameWanted.Raise()
	}
	for _, scope := range scopes {
		scope.RunMirrors()
	}
	kit.Remeasure()
	if kit.LayoutIsStale() {
		w.frame.Content().Refresh()
	}
	w.publishShown()
	w.desk.changed.Raise()
}

func (w *Window) followTheme() {
	if setting := w.Hub.Config.Values().Theme; setting != w.theme.Setting {
		w.theme.Setting = setting
		w.desktop.Settings().SetTheme(w.theme)
	}
}

// typedNowhere sends a character to the pane in focus when no widget has the keyboard.
func (w *Window) typedNowhere(r rune) {
	if kit.DialogIsOpen() || w.panes.focused.needsClick || !w.panes.focused.scope.Run(kit.Focus) {
		return
	}
	if focused := w.frame.Canvas().Focused(); focused != nil {
		focused.TypedRune(r)
	}
}

// viewShell is the window as a view sees it.
type viewShell struct{ w *Window }

func (s viewShell) Refresh()              { s.w.refresh() }
func (s viewShell) Report(err error)      { s.w.message.report(err) }
func (s viewShell) Inform(text string)    { s.w.message.inform(text) }
func (s viewShell) ShowPanel(name string) { s.w.side.show(name) }

func (s viewShell) ShowLine(p *kit.Listed, offset int64) {
	s.ShowView(p, console.Log{}.Name())
	if !console.Reveal(s.w.panes.focused.scope, offset) {
		s.Inform(kit.Tr("That is no longer in the log."))
	}
	s.w.refresh()
}

func (s viewShell) ShowView(p *kit.Listed, name string) {
	s.w.panes.choose(cmp.Or(s.w.panes.showingAs(p, name), s.w.panes.focused), p, name)
}

func (s viewShell) IsFirstOf(p *kit.Listed, view string, number int) bool {
	return s.w.panes.find(func(other *pane) bool {
		return other.port == p && other.view == view &&
			other.copy < number
	}) == nil
}

func (s viewShell) ListedPorts() []*kit.Listed { return s.w.ports }

func (s viewShell) CommitFields(p *kit.Listed) error {
	s.w.message.hide() // It was about an earlier click.
	for _, scope := range s.w.scopes() {
		if scope.Port != p && scope.Port != nil {
			continue
		}
		if err := scope.CommitOwnFields(); err != nil {
			return err
		}
	}
	return nil
}

func (s viewShell) Palette() *termview.Palette {
	if s.w.theme.IsLight(s.w.desktop.Settings().ThemeVariant()) {
		return termview.Light
	}
	return termview.Dark
}

// do runs work in the background and shows its error.
func (w *Window) do(work func(context.Context) error) { w.host.Do(nil, work) }
