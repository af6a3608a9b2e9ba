package console

import (
	"cmp"
	"context"
	"errors"
	"math"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/numbers"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"
	"sync/atomic"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// maxFound is how many lines a search or a filter keeps; older ones are left out.
const maxFound = 2_000_000

// logFind is the find bar of the Log and Hex views, with the filters.
type logFind struct {
	*findRow
	bar   fyne.CanvasObject
	shown *termview.Log

	running searchKey
	filter  lines.Filter
	stop    context.CancelFunc
	fault   error
	// searched is the share of the record that has been gone through. halt ends that early, and keeps what was found.
	searched float64
	halt     *atomic.Bool
	// isPartial says that the oldest part was left out.
	isPartial bool
	// owedStep is a step that was asked for before anything had been found.
	owedStep int
}

// searchKey is everything that the results depend on.
type searchKey struct {
	workspace.Find
	options lines.Options
	edition int
	// plotted has the names of the series whose lines are hidden, a line each, and headings those of bare columns.
	plotted, headings string
	numbers           numbers.Choice
}

func newLogFind(c *console, log *termview.Log) *logFind {
	f := &logFind{shown: log, stop: func() {}}
	f.findRow = newFindRow(c, f.step, kit.Tr("Text"), kit.Tr("Regexp"), kit.Tr("Hex"))
	halt := kit.NewButton(kit.Tr("Stop"), nil, func() { f.halt.Store(true) })
	filtering := kit.NewCheck(kit.Tr("Filter"), func(on bool) {
		f.choices.Filtering = on
		f.Refresh()
	})
	f.row.Objects = slices.Insert(f.row.Objects, len(f.row.Objects)-1, []fyne.CanvasObject{halt, filtering}...)
	filters, fault := f.filterBar()
	f.bar = container.NewVBox(filters, f.row)
	c.Mirror(func() {
		kit.SetVisible(f.bar, f.choices.Open || f.choices.Filtering)
		kit.SetVisible(f.row, f.choices.Open)
		kit.SetVisible(filters, f.choices.Filtering)
		filtering.SetChecked(f.choices.Filtering)
		f.follow()
		keepsNothing := f.shown.Narrowed && f.searched == 1 && len(f.shown.Kept) == 0
		if keepsNothing {
			kit.SetLabel(fault, kit.Tr("No line fits"))
		} else {
			kit.SetLabel(fault, kit.Tr("not valid"))
		}
		kit.SetVisible(fault, keepsNothing || f.fault != nil && !f.choices.Open)
		kit.SetVisible(halt, f.searched > 0 && f.searched < 1)
	})
	f.reset()
	return f
}

func (f *logFind) follow() {
	key := searchKey{edition: f.shown.Journal.Edition()}
	if f.choices.Filtering {
		key.Find, key.options = *f.choices, f.shown.Options()
	}
	key.Open, key.Query, key.Kind = false, "", 0
	if f.choices.Open {
		key.Query, key.Kind, key.options = f.choices.Query, f.choices.Kind, f.shown.Options()
	}
	if plot := f.hidingPlot(); plot != nil && plot.Check() == nil && !f.shown.Options().Hex {
		key.options, key.numbers = f.shown.Options(), plot.Choice
		key.plotted, key.headings = strings.Join(plot.Shown, "\n"), strings.Join(plot.Headings, "\n")
	}
	if key != f.running {
		f.restart(key)
	}
	f.view.Update()
	current, total := 0, len(f.shown.Found)
	if at := f.shown.IndexAt(f.shown.Current); f.shown.Current >= 0 && at < total {
		current = at + 1
	}
	switch {
	case f.searched == 0:
		kit.SetLabel(f.count, kit.Tr("searching…"))
	case f.searched < 1:
		kit.SetLabel(f.count, kit.Tr("%d found in %d%%…", total, int(100*f.searched)))
	case f.isPartial:
		kit.SetLabel(f.count, kit.Tr("%d found; the oldest part was left out", total))
	default:
		f.showCount(current, total, f.fault)
	}
}

func (f *logFind) reset() {
	f.stop()
	f.filter, f.fault, f.searched, f.isPartial, f.halt = lines.Filter{}, nil, 1, false, new(atomic.Bool)
	f.shown.Search, f.shown.Found, f.shown.Current = nil, nil, -1
	f.shown.Narrowed, f.shown.Kept, f.owedStep = false, nil, 0
}

func (f *logFind) restart(key searchKey) {
	f.reset()
	f.running = key
	compile := func(query string, kind int) *lines.Search {
		if query == "" {
			return nil
		}
		search, err := lines.NewSearch(lines.SearchKind(kind), query)
		f.fault = errors.Join(f.fault, err)
		return search
	}
	filter := lines.Filter{
		Only: compile(key.Filter, key.FilterKind), Exclude: compile(key.Exclude, key.FilterKind),
		Context: key.Context, Least: lines.Level(key.Least), Tags: splitTags(key.Tags),
	}
	if key.options.Hex { // Its rows have neither.
		filter.Least, filter.Tags = lines.NoLevel, nil
	}
	filter.Search = cmp.Or(compile(key.Query, key.Kind), filter.Only)
	if key.plotted != "" {
		names := strings.Split(key.plotted, "\n")
		headings := strings.FieldsFunc(key.headings, func(r rune) bool { return r == '\n' })
		filter.Hide = key.numbers.Giver(headings, names)
	}
	if f.fault != nil || filter.Search == nil && !filter.Narrows() {
		return
	}
	ctx, stop := context.WithCancel(f.Context())
	f.filter, f.stop, f.searched = filter, stop, 0
	f.shown.Search, f.shown.Narrowed = filter.Search, filter.Narrows()
	halt := f.halt
	f.Go(func(context.Context) { f.search(ctx, filter, key.options, halt) })
}

// search runs off the Fyne thread. It goes back through the record, the newest part first, and follows what arrives.
func (f *logFind) search(ctx context.Context, filter lines.Filter, options lines.Options, halt *atomic.Bool) {
	j := f.shown.Journal
	from := lines.Before(j, options, j.End(), 1+filter.Context)
	backward := filter.Backward(j, options, from)
	for ctx.Err() == nil {
		grew, end := j.Grew.Next(), j.End()
		hits, kept := filter.Run(ctx, j, options, from, end)
		var olderHits, olderKept []lines.Span
		if !halt.Load() {
			olderHits, olderKept = backward.RunFor(ctx, searchRest)
		}
		searched, isHalted := backward.Share(), halt.Load()
		f.OnUI(func() {
			if ctx.Err() != nil {
				return
			}
			log := f.shown
			oldest, _ := j.Bounds()
			log.Found = splice(prepend(olderHits, log.Found), oldest, from, hits)
			log.Kept = splice(prepend(olderKept, log.Kept), oldest, from, kept)
			f.searched, f.isPartial = max(searched, math.SmallestNonzeroFloat64), isHalted && searched < 1
			if isHalted {
				f.searched = 1
			}
			if max(len(log.Found), len(log.Kept)) == maxFound {
				halt.Store(true)
			}
			if f.owedStep != 0 {
				f.step(f.owedStep)
			}
			f.Refresh()
		})
		if searched == 1 || isHalted {
			_ = notify.Wait(ctx, grew) // The loop's condition notices a cancel.
			_ = notify.Sleep(ctx, searchRest)
		}
		// The last line may have grown, and a new hit needs the lines before it.
		from = lines.Before(j, options, end, 1+filter.Context)
	}
}

func prepend(older, spans []lines.Span) []lines.Span {
	if len(older) == 0 {
		return spans
	}
	return append(older, spans...)
}

// splice keeps the spans between two offsets, and adds more after them.
func splice(spans []lines.Span, oldest, from int64, more []lines.Span) []lines.Span {
	end := termview.SpanAt(spans, from)
	spans = append(spans[min(termview.SpanAt(spans, oldest), end):end], more...)
	return spans[max(len(spans)-maxFound, 0):]
}

// step goes to the next match, or the previous, and round from one end to the other.
func (f *logFind) step(direction int) {
	log := f.shown
	f.follow()
	f.Report(describeFault(f.fault))
	f.owedStep = 0
	if len(log.Found) == 0 {
		if f.searched < 1 {
			f.owedStep = direction
		}
		return
	}
	at := log.IndexAt(log.Current) + direction
	if log.Current < 0 {
		at = min(direction, 0)
	}
	log.Reveal(log.Found[(at+len(log.Found))%len(log.Found)].Offset)
	f.Refresh()
}
