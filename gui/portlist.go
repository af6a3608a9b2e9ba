package gui

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/gui/internal/assistant"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const listWidth = 184

func shape(name, drawing string) fyne.Resource {
	return fyne.NewStaticResource(name+".svg",
		fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">%s</svg>`, drawing))
}

// stateIcons gives each state a shape as well as a colour.
var stateIcons = map[session.State]fyne.Resource{
	session.Open:         theme.NewSuccessThemedResource(shape("open", `<circle cx="8" cy="8" r="5"/>`)),
	session.Faulted:      theme.NewErrorThemedResource(shape("fault", `<path d="M8 2 L14 8 L8 14 L2 8 Z"/>`)),
	session.Disconnected: theme.NewWarningThemedResource(shape("gone", `<path d="M8 2 L14 13 L2 13 Z"/>`)),
	session.Lent:         theme.NewPrimaryThemedResource(shape("lent", `<rect x="3" y="3" width="10" height="10"/>`)),
	session.Closed: theme.NewDisabledResource(shape("closed",
		`<path d="M8 3 A5 5 0 1 0 8 13 A5 5 0 1 0 8 3 Z M8 4.5 A3.5 3.5 0 1 1 8 11.5 A3.5 3.5 0 1 1 8 4.5 Z"/>`)),
}

func stateName(s session.State) string {
	return map[session.State]string{
		session.Open: kit.Tr("connected"), session.Faulted: kit.Tr("fault"), session.Disconnected: kit.Tr("unplugged"),
		session.Closed: kit.Tr("not connected"), session.Lent: kit.Tr("lent"),
	}[s]
}

// listRow is a line of the list that can be clicked.
type listRow struct {
	widget.BaseWidget
	icon        *widget.Icon
	name, aside *widget.Label
	background  *kit.Surface
	tapped      func()
	menu        func() []*fyne.MenuItem
}

func newListRow(icon fyne.Resource, name string, tapped func(), menu func() []*fyne.MenuItem) *listRow {
	r := &listRow{
		icon: widget.NewIcon(icon), name: kit.Clipped(name), aside: widget.NewLabel(""),
		background: kit.NewSurface("", ""), tapped: tapped, menu: menu,
	}
	r.aside.SizeName, r.aside.Importance = theme.SizeNameCaptionText, widget.HighImportance
	r.ExtendBaseWidget(r)
	return r
}

func (r *listRow) CreateRenderer() fyne.WidgetRenderer {
	row := kit.Stretch(container.NewPadded(r.icon), r.name, container.NewCenter(r.aside))
	return widget.NewSimpleRenderer(container.NewStack(r.background, row))
}

func (r *listRow) Tapped(*fyne.PointEvent) { r.tapped() }

func (r *listRow) TappedSecondary(e *fyne.PointEvent) {
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", r.menu()...), fyne.CurrentApp().Driver().CanvasForObject(r),
		e.AbsolutePosition)
}

// section is a titled part of the list. Its rows are made anew when its keys change.
type section[K comparable] struct {
	box, rows *fyne.Container
	keys      []K
}

func newSection[K comparable](title string) *section[K] {
	heading := kit.Heading(title)
	heading.SizeName, heading.Importance = theme.SizeNameCaptionText, widget.LowImportance
	s := &section[K]{rows: container.NewVBox()}
	s.box = container.NewVBox(heading, s.rows)
	return s
}

func (s *section[K]) show(keys []K, row func(K) fyne.CanvasObject) {
	kit.SetVisible(s.box, len(keys) > 0)
	if slices.Equal(keys, s.keys) {
		return
	}
	s.keys, s.rows.Objects = slices.Clone(keys), nil
	for _, key := range keys {
		s.rows.Objects = append(s.rows.Objects, row(key))
	}
	s.rows.Refresh()
}

func (w *Window) portList() fyne.CanvasObject {
	ports, saved, running := newSection[*kit.Listed](kit.Tr("PORTS")), newSection[string](kit.Tr("SAVED")),
		newSection[*access.Job](kit.Tr("RUNNING"))
	w.scope.Mirror(func() {
		ports.show(w.ports, func(p *kit.Listed) fyne.CanvasObject {
			return newListRow(nil, "", func() { w.panes.reveal(p) }, func() []*fyne.MenuItem { return w.portItems(p) })
		})
		for i, p := range w.ports {
			w.showPortRow(ports.rows.Objects[i].(*listRow), p)
		}
		var names []string
		for _, profile := range w.Profiles.All() {
			names = append(names, profile.Name)
		}
		saved.show(names, w.profileRow)
		running.show(w.Hub.Gate.Jobs(), w.jobRow)
	})
	open := kit.QuietButton(kit.Tr("Open…"), theme.ContentAddIcon(), w.showOpenDialog)
	open.Alignment = widget.ButtonAlignLeading
	list := container.NewVScroll(container.NewVBox(ports.box, open, saved.box, running.box))
	return container.NewStack(kit.NewSurface(kit.ColorSidebar, ""), kit.AtLeast(listWidth, list))
}

// shortTitle keeps the end of a long path, which is the part that tells ports apart.
func shortTitle(p *kit.Listed, most int) string {
	title := []rune(p.Title())
	if len(title) <= most {
		return string(title)
	}
	if p.Profile() != "" {
		return string(title[:most-1]) + "…"
	}
	return "…" + string(title[len(title)-most+1:])
}

// fullTitle adds the whole name where the title may have left some of it out.
func fullTitle(p *kit.Listed) string {
	if strings.TrimPrefix(p.Name(), "/dev/") == p.Title() {
		return p.Title()
	}
	return p.Title() + " (" + p.Name() + ")"
}

func (w *Window) showPortRow(row *listRow, p *kit.Listed) {
	if icon := stateIcons[p.Status().State]; row.icon.Resource != icon {
		row.icon.SetResource(icon)
	}
	var aside []string
	if unread := w.sample.of(p.Port).received - listingOf(p).seen; unread > 0 {
		aside = append(aside, "+"+kit.ByteSize(unread))
	}
	if assistant.Present(w.host) && w.Hub.AssistantsReach(p.Port) {
		aside = append(aside, "AI")
	}
	const room = 21
	kit.SetLabel(row.aside, strings.Join(aside, " "))
	kit.SetLabel(row.name, shortTitle(p, room-len(row.aside.Text)))
	var fill fyne.ThemeColorName
	if p == w.panes.focused.port {
		fill = kit.ColorChosen
	}
	row.background.SetFill(fill)
}

func (w *Window) profileRow(name string) fyne.CanvasObject {
	open := func() { w.openProfile(name, uart.Settings{}) }
	return newListRow(theme.DocumentIcon(), name, open, func() []*fyne.MenuItem {
		return []*fyne.MenuItem{fyne.NewMenuItem(kit.Tr("Open"), open), fyne.NewMenuItem(kit.Tr("Delete…"), func() {
			w.deleteProfile(name)
		})}
	})
}

// whereAndWhose gives a job's port, and its owner unless that is the user.
func (w *Window) whereAndWhose(job *access.Job) string {
	where := job.Place.Name()
	if i := slices.IndexFunc(w.ports, func(p *kit.Listed) bool { return p.Name() == where }); i >= 0 {
		where = shortTitle(w.ports[i], 18)
	}
	if job.Owner.Role() == access.Engineer {
		return where
	}
	return job.Owner.Name() + " · " + where
}

func jobTitle(job *access.Job) string { return strings.TrimPrefix(kit.Term(job.Name), "a ") }

func (w *Window) describeJob(job *access.Job) string {
	return jobTitle(job) + " · " + w.whereAndWhose(job)
}

func (w *Window) jobRow(job *access.Job) fyne.CanvasObject {
	details := kit.Clipped(w.whereAndWhose(job))
	details.SizeName, details.Importance = theme.SizeNameCaptionText, widget.LowImportance
	stop := kit.QuietButton(kit.Tr("Stop"), nil, func() { w.stopJob(job) })
	whole := kit.QuietButton("", nil, func() { w.message.inform(w.describeJob(job)) })
	words := container.New(layout.NewCustomPaddedVBoxLayout(-10), kit.Clipped(jobTitle(job)), details)
	return kit.Stretch(nil, container.NewStack(whole, words), container.NewCenter(stop))
}

func (w *Window) stopJob(job *access.Job) {
	w.do(func(ctx context.Context) error {
		if _, err := w.host.Engineer.StopJob(ctx, job.ID); job.Running() {
			return err
		}
		return nil
	})
}
