package gui

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app/workspace"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/config"
	"serialdeck/core/console/terminal"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/session"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/files"
	"serialdeck/gui/internal/frames"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/registers"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// listing is what the shell keeps for a port in its list.
type listing struct {
	connected, connecting bool
	// seen is how much had been received when the port was last in a pane.
	seen int64
	// viewInSettings is the view that the port's settings last asked for. switching counts our own changes of them on
	// their way.
	viewInSettings string
	switching      int
	// crashes and notices count those that the user has been told of.
	crashes, notices int
	notifiedAt       time.Time
	// These are the texts that the user has last dismissed from the message line.
	dismissedAdvice, dismissedRemark string
}

func listingOf(p *kit.Listed) *listing { return kit.State[listing](p) }

// entryFor returns the list's entry for a port, and makes one if there is none.
func (w *Window) entryFor(p *session.Port) *kit.Listed {
	if i := slices.IndexFunc(w.ports, func(entry *kit.Listed) bool { return entry.Port == p }); i >= 0 {
		return w.ports[i]
	}
	entry := kit.NewListed(p, workspace.ListedPort{Setup: workspace.Setup{Device: workspace.Device{Name: p.Name()}}})
	listingOf(entry).viewInSettings = console.ViewFor(p.Status().View)
	entry.Stored.View = listingOf(entry).viewInSettings
	if p.Name() == demo.PLCPort || p.Name() == demo.BusPort || strings.HasPrefix(p.Name(), port.Modbus+"://") {
		entry.Stored.View = registers.View{}.Name()
	}
	if p.Name() == demo.SensorPort {
		entry.Stored.View, entry.Stored.SendFrame, entry.Stored.Plot.Frames = frames.View{}.Name(), true, true
	}
	w.ports = append(w.ports, entry)
	return entry
}

// followPorts keeps the list in step with the hub. A port that an assistant opens comes into view only in an idle pane.
func (w *Window) followPorts() {
	tracked := w.Hub.Roster().Ports
	w.ports = slices.DeleteFunc(w.ports, func(p *kit.Listed) bool { return !slices.Contains(tracked, p.Port) })
	for _, p := range tracked {
		if !p.Status().OpenedAt.IsZero() {
			w.entryFor(p)
		}
	}
	w.panes.dropGonePorts()
	for _, p := range w.ports {
		w.followConnection(p)
		w.followViewKeys(p)
		w.followNews(p)
		if w.panes.showing(p) != nil {
			listingOf(p).seen, _ = p.Counters()
		}
		screen := console.Terminal{}.Name()
		terminal.Of(p.Port).SetLive(p.Stored.View == screen || w.panes.showingAs(p, screen) != nil)
	}
}

func (w *Window) followConnection(p *kit.Listed) {
	l, status := listingOf(p), p.Status()
	connected := status.State != session.Closed
	if connected && !l.connected {
		w.justConnected(p, status)
	}
	l.connected = connected
}

func (w *Window) justConnected(p *kit.Listed, status session.Status) {
	p.Stored.Device = workspace.Device{Name: status.Name, Identity: status.Identity()}
	byEngineer := status.OpenedBy.Has(access.Engineer)
	if byEngineer {
		w.desk.noteRecent(status.Name)
	}
	if focused := w.panes.focused; w.panes.showing(p) == nil &&
		(focused.port == nil || !listingOf(focused.port).connected) {
		focused.needsClick = focused.port != nil && !byEngineer
		focused.show(p, p.Stored.View)
	}
}

// followViewKeys switches the view when an assistant changes hex_mode.
func (w *Window) followViewKeys(p *kit.Listed) {
	l, wanted := listingOf(p), console.ViewFor(p.Status().View)
	if l.switching > 0 || wanted == l.viewInSettings {
		return
	}
	if shown := w.panes.showingAs(p, l.viewInSettings); shown != nil && w.panes.showingAs(p, wanted) == nil {
		shown.show(p, wanted)
	}
	if console.Shows(p.Stored.View) {
		p.Stored.View = wanted
	}
	l.viewInSettings = wanted
}

// noteView makes a view the port's own, and its settings agree.
func (w *Window) noteView(p *kit.Listed, view string) {
	p.Stored.View = view
	l := listingOf(p)
	if !console.Shows(view) || view == l.viewInSettings {
		return
	}
	l.viewInSettings = view
	l.switching++
	w.host.DoThen(l, func(ctx context.Context) error {
		if view != (console.Hex{}).Name() {
			isTerminal := strconv.FormatBool(view == console.Terminal{}.Name())
			if err := w.host.Engineer.SetPortConfig(ctx, p.Port, config.Must("terminal_mode"), isTerminal); err != nil {
				return err
			}
		}
		return w.host.Engineer.SetPortConfig(ctx, p.Port, config.Must("hex_mode"),
			strconv.FormatBool(view == console.Hex{}.Name()))
	}, func(err error) {
		l.switching--
		w.message.report(err)
	})
}

// connect opens a listed port that is closed.
func (w *Window) connect(p *kit.Listed) {
	device, opened := p.Stored.Device, p.Port
	listingOf(p).connecting = true
	w.host.DoThen(kit.SettingsLaneOf(p), func(ctx context.Context) (err error) {
		opened, err = w.Connect(ctx, p.Port, device)
		return err
	}, func(err error) {
		if twins, ok := errors.AsType[workspace.TwinsError](err); ok {
			w.askWhichTwin(p, twins)
		} else {
			w.message.report(err)
		}
		w.refresh()
		listingOf(p).connecting = false
		if opened != nil && opened != p.Port { // It was open already, under its present name.
			w.panes.reveal(w.entryFor(opened))
		}
	})
	w.refresh()
}

func (w *Window) askWhichTwin(p *kit.Listed, twins workspace.TwinsError) {
	choice := kit.SelectAt(max(slices.Index(twins.Candidates, twins.Was), 0), twins.Candidates...)
	text := kit.Paragraph(kit.Tr("The adapter that was %s cannot be told apart from others like it.", twins.Was))
	w.host.Confirm(kit.Tr("Which port is meant?"), container.NewVBox(text, choice), kit.Tr("Connect"), func() {
		p.Stored.Device.Name, p.Stored.Device.IsChosen = twins.Candidates[choice.SelectedIndex()], true
		w.connect(p)
	})
}

// jobsOn lists the jobs of a port, or with nil all jobs.
func (w *Window) jobsOn(p *kit.Listed) []*access.Job {
	return slices.DeleteFunc(w.Hub.Gate.Jobs(), func(job *access.Job) bool {
		return p != nil && job.Place.Name() != p.Name()
	})
}

// confirmIfBusy asks before doing something that would end jobs.
func (w *Window) confirmIfBusy(jobs []*access.Job, title, verb string, act func()) {
	const mostListed = 8
	if len(jobs) == 0 {
		act()
		return
	}
	text := kit.Tr("This will stop:")
	for _, job := range jobs[:min(len(jobs), mostListed)] {
		text += "\n" + w.describeJob(job)
	}
	w.host.Confirm(title, widget.NewLabel(text), verb, act)
}

// toggleConnection also abandons a connect that is under way.
func (w *Window) toggleConnection(p *kit.Listed) {
	if p.Status().State == session.Closed && !listingOf(p).connecting {
		w.connect(p)
		return
	}
	jobsDuringTransfer := slices.DeleteFunc(w.jobsOn(p), func(*access.Job) bool {
		return !w.Files.Activity(p.Port).Running
	})
	w.confirmIfBusy(jobsDuringTransfer, kit.Tr("Disconnect %s?", p.Title()), kit.Tr("Disconnect"), func() {
		w.do(func(ctx context.Context) error { return w.host.Engineer.Close(ctx, p.Port) })
	})
}

// remove takes a port off the list. It asks if that loses anything.
func (w *Window) remove(p *kit.Listed) {
	forget := func() { w.do(func(ctx context.Context) error { return w.host.Engineer.Forget(ctx, p.Port) }) }
	if p.Journal.IsEmpty() && len(p.Stored.History)+len(task.OnPort(p.Port))+len(trigger.Of(p.Port)) == 0 {
		forget()
		return
	}
	text := kit.Tr("The port is closed. Its scrollback and input history are dropped, " +
		"and so are tasks and triggers that are in no profile.")
	if recorder.StatusOf(p.Port).Size > 0 {
		text += " " + kit.Tr("Its history on disk stays.")
	}
	w.host.Confirm(kit.Tr("Remove %s from the list?", p.Title()), kit.Paragraph(text), kit.Tr("Remove"), forget)
}

func (w *Window) quit() {
	jobs := w.jobsOn(nil)
	if !w.Hub.Gate.HasUninterruptible() {
		w.confirmIfBusy(jobs, kit.Tr("Quit SerialDeck?"), kit.Tr("Quit"), w.desktop.Quit)
		return
	}
	text := kit.Paragraph(kit.Tr("A task is running. SerialDeck quits when it has finished."))
	w.host.Confirm(kit.Tr("Quit SerialDeck?"), text, kit.Tr("Quit"), func() {
		w.host.DoThen(nil, w.Hub.Gate.AwaitUninterruptible, func(error) { w.desktop.Quit() })
	})
}

func (w *Window) dropped(_ fyne.Position, uris []fyne.URI) {
	for _, uri := range uris {
		if kit.DropOnDialog(uri.Path()) {
			return
		}
		if p := w.panes.focused.port; p != nil {
			files.Add(p, uri.Path())
		}
	}
	w.side.show(files.Panel{}.Name())
}
