// Package console holds the views that show a port's traffic as it is: Log, Terminal and Hex.
package console

import (
	"context"
	"errors"
	"io"
	"serialdeck/core/config"
	"serialdeck/core/console/terminal"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// place is what one pane's console keeps while it is out of sight.
type place struct {
	log, hex *termview.Log
	terminal *termview.Terminal
	// crashes is the list that the log's remarks were made from.
	crashes *crash.List
	aside   aside
}

// memory is what all of a port's consoles share.
type memory struct {
	// draft is the input line. It stays private if any of it was typed so.
	draft        string
	draftPrivate bool
	// sends is the context of the engineer's writes since the last Ctrl-C.
	sends     context.Context
	stopSends context.CancelFunc
	// values holds those that have been chosen for quick commands' parameters, by command and then by name.
	values map[string]map[string]string
	// answer says what has come of the last command that expects a reply.
	answer       answer
	commandsSent int
}

func memoryOf(p *kit.Listed) *memory { return kit.State[memory](p) }

func placeOf(s *kit.Scope) *place {
	m := kit.StateOfCopy[place](s.Port, s.Copy)
	if m.log == nil {
		m.log = &termview.Log{Journal: s.Port.Past(), Term: kit.Term[string], Words: kit.Words, Date: kit.LongDate}
		m.hex = new(*m.log)
		screen := terminal.Of(s.Session())
		m.terminal = &termview.Terminal{Screen: screen.Snapshot, Rows: screen.Look}
		m.terminal.Resize = func(columns, rows int) {
			if s.IsFirstOf(s.Port, Terminal{}.Name(), s.Copy) { // The device has one screen.
				screen.Resize(columns, rows)
			}
		}
	}
	return m
}

// ViewFor returns the name of the view that a port's settings ask for.
func ViewFor(v config.View) string {
	switch {
	case v.HexMode:
		return Hex{}.Name()
	case v.Terminal:
		return Terminal{}.Name()
	}
	return Log{}.Name()
}

// Shows reports whether a view is one of this package's.
func Shows(view string) bool {
	return view == Log{}.Name() || view == Hex{}.Name() || view == Terminal{}.Name()
}

// console is what the three views share.
type console struct {
	*kit.Scope
	*memory
	*place
	view  *termview.View
	rules ruleCache
	// isLent marks one that only lends its input line to the Frames or the Plot view.
	isLent bool
}

func newConsole(s *kit.Scope) *console {
	c := &console{Scope: s, memory: memoryOf(s.Port), place: placeOf(s), view: termview.New()}
	c.view.OnCopy, c.view.OnFocus = c.copySelection, func() { s.OnFocus() }
	c.view.OnTextClicked = c.openSource
	c.view.OnPaste = func() { s.Run(kit.Paste) }
	c.view.OnMenu = func(at fyne.Position) {
		widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", s.MenuItems()...), s.Window.Canvas(), at)
	}
	s.Offer(kit.Copy, c.copySelection)
	s.OnTraffic(c.view.Update)
	return c
}

// scrollable is a log or a terminal.
type scrollable interface {
	Behind() bool
	ScrollToEnd()
}

// withJumpButton puts a button over the view for as long as newer lines are below it.
func (c *console) withJumpButton(shown scrollable) fyne.CanvasObject {
	jump := kit.NewButton(kit.Tr("Jump to latest"), theme.MoveDownIcon(), func() {
		shown.ScrollToEnd()
		c.Refresh()
	})
	jump.Importance, jump.Hidden = widget.HighImportance, true
	corner := container.NewVBox(layout.NewSpacer(), container.NewHBox(layout.NewSpacer(), jump))
	follow := func() {
		if behind := shown.Behind(); behind != jump.Visible() {
			jump.Hidden = !behind
			corner.Refresh()
		}
	}
	c.view.OnMoved = func() {
		follow()
		c.Travel.Moved()
	}
	c.Mirror(follow)
	c.OnTraffic(follow)
	return container.NewStack(c.view, container.New(layout.NewCustomPaddedLayout(0, 8, 0, 20), corner))
}

func (c *console) copySelection() { c.CopyFrom(c.view) }

func (c *console) item(label string, command kit.Command) *fyne.MenuItem {
	return fyne.NewMenuItem(label, func() { c.Run(command) })
}

func (c *console) keyItem(label, name string) *fyne.MenuItem {
	on := config.Must(name).Get(c.Values()) == true
	item := fyne.NewMenuItem(label, func() { c.SetKey(name, strconv.FormatBool(!on)) })
	item.Checked = on
	return item
}

// privateCheck ticks itself at a password prompt. changed is told whenever it is looked at.
func (c *console) privateCheck(changed func(private bool)) fyne.CanvasObject {
	check := kit.NewCheck(kit.Tr("Private"), func(on bool) {
		if !c.Mirroring {
			c.Port.SetPrivate(on)
			c.Refresh()
			c.Run(kit.Focus)
		}
	})
	c.Mirror(func() {
		check.SetChecked(c.Port.TypingIsPrivate())
		changed(check.Checked)
	})
	c.OnTraffic(func() {
		if c.Port.TypingIsPrivate() != check.Checked {
			c.Refresh()
		}
	})
	return check
}

// SaveReceived asks where to save the exact bytes that a port has received in this run of the app.
func SaveReceived(s *kit.Scope) {
	j, options := s.Port.Past(), placeOf(s).log.Options()
	options.Floor = max(options.Floor, s.ThisRun().From)
	s.SaveFile(kit.Tr("Save the received bytes"), kit.TrafficFileName(".bin"),
		func(ctx context.Context, out io.Writer) error {
			return lines.ExportReceived(ctx, out, j, options)
		})
}

// saveText saves this run of the app, or all that a filter has found.
func (c *console) saveText(options lines.Options, filter lines.Filter) {
	title, j, span := kit.Tr("Save as text"), c.Port.Past(), c.ThisRun()
	if filter.Narrows() {
		title, span = kit.Tr("Save the filtered lines"), journal.Everywhere
	}
	c.SaveFile(title, kit.TrafficFileName(".txt"), func(ctx context.Context, out io.Writer) error {
		return filter.Export(ctx, out, j, options, span)
	})
}

func (c *console) shareSelection(log *termview.Log) {
	from, to := log.SelectedSpan()
	if from == to {
		c.Report(errors.New(kit.Tr("Select some lines in the Log or Hex view first.")))
		return
	}
	c.Port.SetSelection(from, to)
	c.Port.NoteCoded("selection_shared", "The selection is shared: an AI reads it with serial_history and selection=true")
}

func (c *console) clear() {
	c.log.Clear()
	c.hex.Clear()
	c.Port.Touch(session.Cleared)
	c.Refresh()
}
