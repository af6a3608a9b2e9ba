// Package kit is what the window's views are made of: fields, dialogs, file choosers, background work and translation.
// There is one way to do each. Everything here belongs to the Fyne thread unless it says otherwise.
package kit

import (
	"context"
	"serialdeck/core/app"
	"serialdeck/core/config"
	"serialdeck/core/session"
	"serialdeck/gui/termview"
	"time"

	"fyne.io/fyne/v2"
)

// View is one way to show a port in a pane, or a side panel. The shell has one list of each.
type View interface {
	// Name is how the view is stored. Title is how it is shown.
	Name() string
	Title() string
	// Build makes the widgets. They are dropped when something else is shown, so what must last belongs on the Port.
	Build(*Scope) fyne.CanvasObject
}

// Server is an MCP listener as the window sees it.
type Server interface {
	Name() string
	State() (address string, on bool, fault error)
	Listen(ctx context.Context, address string) error
}

// Services are the parts of the app that views work with.
type Services struct {
	*app.App
	// Servers has the HTTP server first.
	Servers []Server
	// Token is what clients must show, if anything, and TokenFile the file that holds it.
	Token, TokenFile string
}

// Shell is the little that a view may ask of the window.
type Shell interface {
	// Refresh runs every mirror.
	Refresh()
	// Report shows err, if there is one. Inform shows news that is no fault.
	Report(err error)
	Inform(text string)
	// CommitFields makes what the fields of a port show count, and says why if one cannot.
	CommitFields(*Listed) error
	ShowPanel(name string)
	// ShowLine brings the line at an offset into view, in the port's log.
	ShowLine(p *Listed, offset int64)
	// ShowView shows a port as one of the views, in the pane that has it so or else the one in focus.
	ShowView(p *Listed, name string)
	// IsFirstOf reports whether no pane shows a view of a port with a lower copy number.
	IsFirstOf(p *Listed, view string, number int) bool
	Palette() *termview.Palette
	// ListedPorts returns the window's list, which must not be changed.
	ListedPorts() []*Listed
}

// Host is all that a view sees of the app.
type Host struct {
	Services
	Shell
	*Worker
	*Dialogs
	// Mirroring is set while state is being copied into widgets, whose callbacks must then do nothing.
	Mirroring bool
	// SettingsTab is the tab that the Settings panel was left at.
	SettingsTab int
	// OpenScript names the script that the Scripts panel was left at.
	OpenScript string
}

// Command is something that the menus can ask of the view in focus.
type Command int

// The commands.
const (
	Focus Command = iota
	Copy
	Paste
	Find
	Filter
	Clear
	Save
	ShareSelection
	Bookmark
	NextBookmark
	PreviousBookmark
)

// Travel is how a view moves through a port's history.
type Travel struct {
	// GoTo brings an offset into view.
	GoTo func(offset int64)
	// Time is that of what is in view. It is zero while the view follows the newest traffic.
	Time func() time.Time
	// OnMoved is for the shell. The view calls Moved.
	OnMoved func()
}

// Moved says that the user has scrolled.
func (t *Travel) Moved() {
	if t != nil && t.OnMoved != nil {
		t.OnMoved()
	}
}

// Scope is one built view: its port, and the functions that keep its widgets true.
type Scope struct {
	*Host
	// Port is nil where no port is shown.
	Port *Listed
	// Copy is 0, unless another pane shows the same view of the port.
	Copy int
	// OnFocus is called when one of the view's widgets gets the keyboard.
	OnFocus func()

	ctx      context.Context
	end      context.CancelFunc
	mirrors  []func()
	frames   []func()
	fields   []*Field
	commands map[Command]func()
	menu     func() []*fyne.MenuItem
	// menus holds those of the view's menu buttons.
	menus []func() *fyne.Menu
	// Remark, if set, returns what the view has to say in the window's message line.
	Remark func() string
	// Travel is set by a view that can show any part of the port's history.
	Travel *Travel
	// unsettled counts, for each key with a widget, the changes still on their way to the hub.
	unsettled map[string]int
}

// NewScope returns a scope. Close it when its widgets are dropped.
func (h *Host) NewScope(p *Listed) *Scope {
	s := &Scope{Host: h, Port: p, OnFocus: func() {}, commands: map[Command]func(){}, unsettled: map[string]int{}}
	s.ctx, s.end = context.WithCancel(h.ctx)
	return s
}

// Context ends when the scope closes.
func (s *Scope) Context() context.Context { return s.ctx }

// Close commits what was typed to the port that it was meant for.
func (s *Scope) Close() {
	_ = s.CommitOwnFields() // What is not valid goes with its field.
	s.end()
}

// Mirror registers a function that copies state into widgets. It must change only what differs.
func (s *Scope) Mirror(copyState func()) { s.mirrors = append(s.mirrors, copyState) }

// OnTraffic registers a function for when the port has new traffic, at most once a frame.
func (s *Scope) OnTraffic(paint func()) { s.frames = append(s.frames, paint) }

// RunMirrors is for the shell.
func (s *Scope) RunMirrors() {
	for _, copyState := range s.mirrors {
		copyState()
	}
}

// RunFrame is for the shell.
func (s *Scope) RunFrame() {
	for _, paint := range s.frames {
		paint()
	}
}

// Offer says how the view carries out a command.
func (s *Scope) Offer(c Command, do func()) { s.commands[c] = do }

// Offers reports whether the view has a command.
func (s *Scope) Offers(c Command) bool { return s.commands[c] != nil }

// Run carries out a command, and reports whether the view has it.
func (s *Scope) Run(c Command) bool {
	if s.Offers(c) {
		s.commands[c]()
	}
	return s.Offers(c)
}

// OfferMenu gives the view's own items for its pane's menu, and for a right click.
func (s *Scope) OfferMenu(items func() []*fyne.MenuItem) { s.menu = items }

// MenuItems returns them.
func (s *Scope) MenuItems() []*fyne.MenuItem {
	if s.menu == nil {
		return nil
	}
	return s.menu()
}

// Session returns the hub's port, or nil.
func (s *Scope) Session() *session.Port {
	if s.Port == nil {
		return nil
	}
	return s.Port.Port
}

// Values returns the port's settings or, with no port, the defaults.
func (s *Scope) Values() config.Values { return s.Hub.Values(s.Session()) }

// Status is that of a closed port if there is none.
func (s *Scope) Status() session.Status {
	if s.Port == nil {
		return session.Status{State: session.Closed}
	}
	return s.Port.Status()
}

// Target pins a request to the port as it is open now.
func (s *Scope) Target() session.Target {
	if s.Port == nil {
		return session.Target{}
	}
	return s.Port.Target()
}

// Do runs work off the Fyne thread and shows its error. A nil lane waits for nothing.
func (h *Host) Do(lane any, work func(context.Context) error) { h.DoThen(lane, work, h.Report) }

// Action returns what a click does: it first makes the fields count, and goes no further if one cannot.
func (s *Scope) Action(act func()) func() {
	return func() {
		if err := s.CommitFields(s.Port); err != nil {
			s.Report(err)
			return
		}
		act()
	}
}

// Button returns a button whose click is an Action.
func (s *Scope) Button(label string, icon fyne.Resource, act func()) *Button {
	return NewButton(label, icon, s.Action(act))
}
