package history

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/core/text/vt"
	"serialdeck/core/text/when"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// A page of the timeline has so many lines, in about so many bytes at most.
const pageLines, pageBytes = 2000, 400 << 10

// inks are the ANSI colours of the ports, in turn.
var inks = []int{4, 2, 5, 6, 3, 1}

// timelineChoices say what a timeline shows.
type timelineChoices struct {
	// leftOut holds the listed ports that are not on it.
	leftOut []*session.Port
	// A page begins at from, or else ends at until. With neither it follows the newest lines.
	from, until time.Time
}

// timeline is the lines of the listed ports in the order of their times.
type timeline struct {
	*kit.Scope
	*timelineChoices
	box   fyne.CanvasObject
	table termview.Table
	view  *termview.View

	// ports and lines are what the table shows.
	ports []*kit.Listed
	lines []lines.Woven
	// running is what is being read, until stop is called.
	running timelineKey
	stop    context.CancelFunc
}

type timelineKey struct {
	ports       []*kit.Listed
	from, until time.Time
	editions    int
}

func newTimeline(s *kit.Scope, chosen *timelineChoices) *timeline {
	t := &timeline{Scope: s, timelineChoices: chosen, stop: func() {}}
	t.table = termview.Table{
		Follows: true, Cell: t.cell,
		Empty:  kit.Tr("The lines of all listed ports are shown here, in the order of their times."),
		OnOpen: func(row int) { s.ShowLine(t.ports[t.lines[row].Strand], t.lines[row].Offset) },
		Columns: []termview.Column{
			{Title: kit.Tr("Time"), Width: 12}, {Title: kit.Tr("Port"), Width: 8}, {Width: 1}, {Width: 20, Grow: 1},
		},
	}
	t.view = s.Table(&t.table, nil)
	page := func(label string, turn func()) *kit.Button {
		return kit.NewButton(label, nil, func() {
			if len(t.lines) > 0 {
				turn()
				s.Refresh()
			}
		})
	}
	latest := kit.NewButton(kit.Tr("Latest"), nil, func() {
		t.from, t.until = time.Time{}, time.Time{}
		t.table.ScrollToEnd()
		s.Refresh()
	})
	pages := container.NewHBox(page(kit.Tr("Earlier"), func() { t.from, t.until = time.Time{}, t.lines[0].Time }),
		page(kit.Tr("Later"), func() { t.goTo(t.lines[len(t.lines)-1].Time) }), latest)
	hint := kit.Clipped(kit.Tr("File has \"Open a device's history\" for one that is not listed."))
	t.box = container.NewBorder(nil, kit.Bar(s.Menu(kit.Tr("Ports"), t.portItems), kit.Wide(0, hint), pages), nil, nil,
		t.view)
	return t
}

func (t *timeline) portItems() (items []*fyne.MenuItem) {
	for _, p := range t.ListedPorts() {
		isLeftOut := slices.Contains(t.leftOut, p.Port)
		items = append(items, &fyne.MenuItem{Label: p.Title(), Checked: !isLeftOut, Action: func() {
			t.leftOut = slices.DeleteFunc(t.leftOut, func(other *session.Port) bool { return other == p.Port })
			if !isLeftOut {
				t.leftOut = append(t.leftOut, p.Port)
			}
			t.Refresh()
		}})
	}
	return items
}

func (t *timeline) goTo(at time.Time) { t.from, t.until = at, time.Time{} }

// follow reads again when the choices have changed, and only while the timeline is shown.
func (t *timeline) follow(isShown bool) {
	key := timelineKey{from: t.from, until: t.until}
	for _, p := range t.ListedPorts() {
		if isShown && !slices.Contains(t.leftOut, p.Port) {
			key.ports, key.editions = append(key.ports, p), key.editions+p.Journal.Edition()
		}
	}
	was := t.running
	if slices.Equal(key.ports, was.ports) && key.from.Equal(was.from) && key.until.Equal(was.until) &&
		key.editions == was.editions {
		return
	}
	t.stop()
	ctx, stop := context.WithCancel(t.Context())
	t.running, t.stop = key, stop
	t.Go(func(context.Context) { t.read(ctx, key) })
}

// read runs off the Fyne thread.
func (t *timeline) read(ctx context.Context, key timelineKey) {
	const rest = 500 * time.Millisecond
	query := lines.Query{MaxBytes: pageBytes}
	if key.from.IsZero() {
		query.Last = pageLines
	}
	for shown := int64(-1); ctx.Err() == nil; _ = notify.Sleep(ctx, rest) {
		strands, ends := make([]lines.Strand, len(key.ports)), int64(0)
		for i, p := range key.ports {
			subject := t.History.SubjectOf(p.Port)
			strands[i] = lines.Strand{Journal: subject.Journal, Options: subject.Lines()}
			ends += p.Journal.End()
		}
		if ends == shown {
			continue
		}
		for i := range strands {
			strands[i].Span = strands[i].Journal.Within(when.Range{Since: key.from, Until: key.until})
		}
		woven, _ := lines.Weave(ctx, strands, query) // It fails only when ctx ends.
		isFirst := shown < 0
		t.Paint(ctx, func() { t.show(key, woven.Lines, isFirst) })
		if shown = ends; len(key.ports) == 0 || !key.from.IsZero() || !key.until.IsZero() {
			return
		}
	}
}

func (t *timeline) show(key timelineKey, woven []lines.Woven, isNewPage bool) {
	if _, isFollowing := t.table.InSight(); !isFollowing && !isNewPage {
		return // The lines must not move while they are read.
	}
	t.ports, t.lines, t.table.Rows = key.ports, woven, len(woven)
	t.table.Columns[1].Width = len(kit.Tr("Port"))
	for _, p := range key.ports {
		t.table.Columns[1].Width = min(max(t.table.Columns[1].Width, len(p.Title())), 20)
	}
	if len(woven) > 0 {
		t.table.Columns[0].Width = len(kit.ShortTime(woven[0].Time) + ".000")
	}
	t.table.Select()
	t.table.ScrollToEnd()
	if !key.from.IsZero() {
		t.table.Select(0)
	}
	t.view.Update()
}

func (t *timeline) cell(row, column int) termview.Cell {
	line := t.lines[row]
	switch {
	case column == 0:
		return termview.Cell{Text: kit.ShortTime(line.Time) + line.Time.Format(".000"), Style: termview.Faint}
	case column == 1:
		return termview.Cell{Text: t.ports[line.Strand].Title(), Style: vt.Style{FG: vt.Indexed(inks[line.Strand%len(inks)])}}
	case column == 2:
		return termview.Cell{Text: line.Kind.Arrow()}
	case line.Kind == journal.Note:
		return termview.Cell{Text: line.Text, Style: termview.Faint}
	}
	return termview.Cell{Text: strings.ReplaceAll(line.Text, "\t", " ")}
}
