package gui

import (
	"serialdeck/gui/internal/kit"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// A grid has up to two columns of up to two panes.
const (
	maxColumns = 2
	maxRows    = 2
)

// paneGrid holds the panes. Any of them can show any view of any port.
type paneGrid struct {
	w       *Window
	box     *fyne.Container
	columns [][]*pane
	focused *pane
	// splits holds the divider between the columns, and then the one within each. A missing one is nil.
	splits   [1 + maxColumns]*container.Split
	dividers [1 + maxColumns]float64
}

func (g *paneGrid) init(w *Window) {
	g.w, g.box = w, container.NewStack()
	g.focused = newPane(w)
	g.columns = [][]*pane{{g.focused}}
}

func (g *paneGrid) all() []*pane { return slices.Concat(g.columns...) }

// rebuild makes every pane's widgets anew.
func (g *paneGrid) rebuild() {
	for _, p := range g.all() {
		p.build()
	}
	g.arrange()
}

func (g *paneGrid) noteDividers() {
	for i, split := range g.splits {
		if split != nil {
			g.dividers[i] = split.Offset
		}
	}
}

func (g *paneGrid) arrange() {
	g.noteDividers()
	clear(g.splits[:])
	join := func(i int, parts []fyne.CanvasObject) fyne.CanvasObject {
		if len(parts) == 1 {
			return parts[0]
		}
		g.splits[i] = container.NewVSplit(parts[0], parts[1])
		g.splits[i].Horizontal, g.splits[i].Offset = i == 0, min(firstPositive(g.dividers[i], 0.5), 1)
		return g.splits[i]
	}
	var columns []fyne.CanvasObject
	for i, column := range g.columns {
		var rows []fyne.CanvasObject
		for _, p := range column {
			rows = append(rows, p.box)
		}
		columns = append(columns, join(1+i, rows))
	}
	g.box.Objects = []fyne.CanvasObject{join(0, columns)}
	g.box.Refresh()
}

func (g *paneGrid) showing(p *kit.Listed) *pane {
	if g.focused.port == p {
		return g.focused
	}
	return g.find(func(other *pane) bool { return other.port == p })
}

func (g *paneGrid) showingAs(p *kit.Listed, view string) *pane {
	if g.focused.port == p && g.focused.view == view {
		return g.focused
	}
	return g.find(func(other *pane) bool { return other.port == p && other.view == view })
}

// freeCopy returns the wanted number, or else the next that no other pane with the same view of the port has.
func (g *paneGrid) freeCopy(p *pane, wanted int) int {
	isTaken := func(other *pane) bool {
		return other != p && other.port == p.port && other.view == p.view && other.copy == wanted
	}
	for g.find(isTaken) != nil {
		wanted = (wanted + 1) % (maxColumns * maxRows)
	}
	return wanted
}

func (g *paneGrid) find(match func(*pane) bool) *pane {
	all := g.all()
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

// noteFocus follows a click. The keyboard is where that put it.
func (g *paneGrid) noteFocus(p *pane) {
	if g.focused != p {
		g.focused = p
		g.w.refresh()
	}
}

// focus gives a pane the keyboard. It never stays in another pane, whose port would get the next keys.
func (g *paneGrid) focus(p *pane) {
	g.focused = p
	g.w.frame.Canvas().Unfocus()
	g.w.refresh()
	p.scope.Run(kit.Focus)
}

// reveal goes to the pane that shows a port, or else shows it in the one in focus.
func (g *paneGrid) reveal(p *kit.Listed) {
	shown := g.showing(p)
	if shown == nil {
		shown = g.focused
		shown.show(p, p.Stored.View)
	}
	g.focus(shown)
}

// choose shows a view of a port in a pane.
func (g *paneGrid) choose(in *pane, p *kit.Listed, view string) {
	in.show(p, view)
	g.w.noteView(p, view)
	g.focus(in)
}

func (g *paneGrid) focusNext() {
	all := g.all()
	g.focus(all[(slices.Index(all, g.focused)+1)%len(all)])
}

func (g *paneGrid) stepPort(direction int) {
	if ports := g.w.ports; len(ports) > 0 {
		g.reveal(ports[(max(slices.Index(ports, g.focused.port)+direction, -1)+len(ports))%len(ports)])
	}
}

func (g *paneGrid) columnOf(p *pane) int {
	return slices.IndexFunc(g.columns, func(column []*pane) bool { return slices.Contains(column, p) })
}

// split adds a pane with the same view, beside or below the one in focus or, if there is no room there, wherever there
// is.
func (g *paneGrid) split(below bool) {
	added, here := newPane(g.w), g.columnOf(g.focused)
	roomBelow := len(g.columns[here]) < maxRows
	switch {
	case len(g.columns) < maxColumns && (!below || !roomBelow):
		g.columns = append(g.columns, []*pane{added})
	case roomBelow:
		g.columns[here] = append(g.columns[here], added)
	case len(g.columns[1-here]) < maxRows:
		g.columns[1-here] = append(g.columns[1-here], added)
	default:
		g.w.message.inform(kit.Tr("There are four panes already."))
		return
	}
	if wentBelow := g.columnOf(added) == here; wentBelow != below {
		g.w.message.inform(kit.Tr("There is room for two columns of two panes, so the new pane went to a free place."))
	}
	added.build()
	added.show(g.focused.port, g.focused.view)
	if added.port != nil {
		*added.scope.Choices() = *g.focused.scope.Choices()
	}
	g.arrange()
	g.focus(added)
}

// close leaves the pane's port as it is.
func (g *paneGrid) close(p *pane) {
	if len(g.all()) == 1 {
		return
	}
	p.scope.Close()
	here := g.columnOf(p)
	g.columns[here] = slices.DeleteFunc(g.columns[here], func(other *pane) bool { return other == p })
	g.columns = slices.DeleteFunc(g.columns, func(column []*pane) bool { return len(column) == 0 })
	g.arrange()
	g.focus(g.columns[min(here, len(g.columns)-1)][0])
}

// dropGonePorts empties the panes whose port has left the list.
// No other port takes its place, and with it the next keys.
func (g *paneGrid) dropGonePorts() {
	for _, p := range g.all() {
		if p.port != nil && !slices.Contains(g.w.ports, p.port) {
			p.show(nil, "")
		}
	}
}
