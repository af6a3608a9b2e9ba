package gui

import (
	"context"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

// tab is one port's place in the window. A new tab has no port yet.
type tab struct {
	port     *session.Port
	log      *termview.Log
	terminal *termview.Terminal
	item     *container.TabItem
	// stopLog is set while the port is logged to a file.
	stopLog context.CancelFunc
	// sends is the context of the engineer's writes since the last Ctrl-C.
	sends     context.Context
	stopSends context.CancelFunc
	// draft is the input line while another tab is in view. It must not follow the user to another board.
	draft string
}

func (t *tab) status() session.Status {
	if t.port == nil {
		return session.Status{State: session.Closed}
	}
	return t.port.Status()
}

func (t *tab) target() session.Target {
	if t.port == nil {
		return session.Target{}
	}
	return t.port.Target()
}

func (w *Window) addTab() *tab {
	t := &tab{item: container.NewTabItem("", layout.NewSpacer())}
	t.sends, t.stopSends = context.WithCancel(w.ctx)
	w.tabs = append(w.tabs, t)
	return t
}

func (w *Window) tabOf(p *session.Port) *tab {
	if i := slices.IndexFunc(w.tabs, func(t *tab) bool { return t.port == p }); i >= 0 {
		return w.tabs[i]
	}
	return nil
}

func (w *Window) showTab(t *tab) {
	if t != w.tab {
		w.window.Canvas().Unfocus() // Commits a half-edited field to the tab it was meant for.
		w.tab.draft, w.tab = w.input.Text, t
		w.input.SetText(t.draft)
	}
}

// matchTabsToPorts gives each port a tab. A port that an AI opens comes into view
// only if the engineer is not looking at another open one.
func (w *Window) matchTabsToPorts() {
	ports := w.Hub.Roster().Ports
	w.tabs = slices.DeleteFunc(w.tabs, func(t *tab) bool {
		gone := t.port != nil && !slices.Contains(ports, t.port)
		if gone && t.stopLog != nil {
			t.stopLog()
		}
		return gone
	})
	for _, p := range ports {
		if w.tabOf(p) != nil || p.Status().OpenedAt.IsZero() {
			continue
		}
		t := w.tabOf(nil)
		if t == nil {
			t = w.addTab()
		}
		t.port, t.log = p, &termview.Log{Journal: p.Journal}
		t.terminal = w.newTerminal(t)
		if w.tab.status().State == session.Closed {
			w.showTab(t)
		}
	}
	if len(w.tabs) == 0 {
		w.addTab()
	}
	if !slices.Contains(w.tabs, w.tab) {
		w.showTab(w.tabs[len(w.tabs)-1])
	}
}

func shortName(name string) string { return strings.TrimPrefix(name, "/dev/") }

func (w *Window) tabTitle(t *tab) string {
	if t.port == nil {
		return tr("New connection")
	}
	s := t.status()
	title := []rune(shortName(s.Name))
	if len(title) > 28 {
		title = append([]rune("…"), title[len(title)-27:]...)
	}
	parts := []string{string(title)}
	if s.State != session.Open {
		parts = append(parts, stateName(s.State))
	}
	if t.port == w.Hub.Roster().Active {
		parts = append(parts, tr("AI's port"))
	}
	return strings.Join(parts, " · ")
}

func stateName(s session.State) string {
	return map[session.State]string{
		session.Open: tr("connected"), session.Faulted: tr("fault"),
		session.Disconnected: tr("unplugged"), session.Closed: tr("not connected"), session.Lent: tr("lent"),
	}[s]
}

func (w *Window) tabStrip() fyne.CanvasObject {
	strip := container.NewDocTabs()
	owner := func(item *container.TabItem) *tab {
		return w.tabs[slices.IndexFunc(w.tabs, func(t *tab) bool { return t.item == item })]
	}
	strip.OnSelected = func(item *container.TabItem) {
		if !w.mirroring {
			w.showTab(owner(item))
			w.mirrorAll()
		}
	}
	strip.CloseIntercept = func(item *container.TabItem) { w.closeTab(owner(item)) }
	strip.CreateTab = func() *container.TabItem {
		w.newTab()
		return nil
	}
	w.mirror(func() {
		items, retitled := make([]*container.TabItem, len(w.tabs)), false
		for i, t := range w.tabs {
			title := w.tabTitle(t)
			items[i], retitled, t.item.Text = t.item, retitled || title != t.item.Text, title
		}
		if retitled || !slices.Equal(items, strip.Items) {
			strip.SetItems(items)
		}
		if strip.Selected() != w.tab.item {
			strip.Select(w.tab.item)
		}
	})
	return strip
}

func (w *Window) newTab() {
	t := w.tabOf(nil)
	if t == nil {
		t = w.addTab()
	}
	w.showTab(t)
	w.mirrorAll()
}

func (w *Window) closeTab(t *tab) {
	if p := t.port; p != nil {
		w.do(nil, func(ctx context.Context) error { return w.me.Forget(ctx, p) })
		return
	}
	w.tabs = slices.DeleteFunc(w.tabs, func(other *tab) bool { return other == t })
	w.mirrorAll()
}

// open connects to a port and brings its tab into view.
func (w *Window) open(name string, line port.Settings) {
	var p *session.Port
	w.doThen(settingsLane, func(ctx context.Context) (err error) {
		p, err = w.me.Open(ctx, session.OpenRequest{Name: name, Line: line})
		return err
	}, func(err error) {
		w.report(err)
		if w.mirrorAll(); p != nil && w.tabOf(p) != nil {
			w.showTab(w.tabOf(p))
			w.mirrorAll()
			w.focusInput()
		}
	})
}
