package gui

import (
	"context"
	"serialdeck/core/lines"
	"serialdeck/core/notify"
	"serialdeck/gui/termview"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const (
	// maxFound is how many matching lines are kept; older ones are dropped.
	maxFound   = 2_000_000
	searchRest = 200 * time.Millisecond
)

// searchKey is everything that a search's results depend on.
type searchKey struct {
	log     *termview.Log
	options lines.Options
	kind    lines.SearchKind
	query   string
}

type findBar struct {
	*Window
	box          *fyne.Container
	query        *field
	kind         *widget.Select
	filter       *widget.Check
	count        *widget.Label
	running      searchKey
	stop         context.CancelFunc
	fault        error
	stillLooking bool
	// leftTerminal says that opening the bar switched to the log.
	leftTerminal bool
}

func (w *Window) findBar() fyne.CanvasObject {
	if w.find != nil {
		w.find.restart(searchKey{})
	}
	f := &findBar{Window: w, query: newField(), count: widget.NewLabel(""), stop: func() {}}
	w.find, f.query.PlaceHolder, f.query.OnEscape = f, tr("Find"), f.close
	f.kind = selectOf(tr("Text"), tr("Regexp"), tr("Hex"))
	f.kind.SetSelectedIndex(0)
	changed := func(string) { w.mirrorAll() }
	f.filter = widget.NewCheck(tr("Filter"), func(bool) { w.mirrorAll() })
	f.kind.OnChanged, f.query.OnChanged, f.query.OnSubmitted = changed, changed, func(string) { f.step(-1) }
	f.box = stretch(nil, f.query, container.NewHBox(f.count, f.kind, f.filter,
		widget.NewButtonWithIcon("", theme.MoveUpIcon(), func() { f.step(-1) }),
		widget.NewButtonWithIcon("", theme.MoveDownIcon(), func() { f.step(1) }),
		widget.NewButtonWithIcon("", theme.CancelIcon(), f.close)))
	f.box.Hide()
	w.mirror(f.follow)
	return f.box
}

func (f *findBar) open() {
	if f.inTerminal() {
		f.leftTerminal = true
		f.setMode(logMode)
	}
	setVisible(f.box, true)
	f.window.Content().Refresh()
	f.window.Canvas().Focus(f.query)
}

func (f *findBar) close() {
	mode := f.mode()
	if f.leftTerminal && mode == logMode {
		mode = terminalMode
	}
	f.leftTerminal = false
	setVisible(f.box, false)
	f.chooseMode(mode)
}

func (f *findBar) follow() {
	var key searchKey
	if log := f.tab.log; log != nil && f.box.Visible() && f.query.Text != "" {
		key = searchKey{log, log.Options(), lines.SearchKind(f.kind.SelectedIndex()), f.query.Text}
	}
	if key != f.running {
		f.restart(key)
	}
	if key.log == nil {
		setLabel(f.count, "")
		return
	}
	key.log.Filter = f.filter.Checked
	f.view.Update()
	f.view.OnMoved()
	switch found, at := len(key.log.Found), key.log.IndexAt(key.log.Current); {
	case f.fault != nil:
		setLabel(f.count, tr("not valid"))
	case f.stillLooking:
		setLabel(f.count, tr("searching…"))
	case key.log.Current >= 0 && at < found:
		setLabel(f.count, tr("%d of %d", at+1, found))
	default:
		setLabel(f.count, tr("%d found", found))
	}
}

func (f *findBar) restart(key searchKey) {
	if f.stop(); f.running.log != nil {
		f.running.log.Search, f.running.log.Found = nil, nil
	}
	if f.running = key; key.log == nil {
		return
	}
	search, err := lines.NewSearch(key.kind, key.query, key.options.Encoding)
	if f.fault = err; err != nil {
		return
	}
	ctx, stop := context.WithCancel(f.ctx)
	key.log.Search, key.log.Current, f.stop, f.stillLooking = search, -1, stop, true
	f.workers.Go(func() { f.search(ctx, key, search) })
}

// search goes through the scrollback off the Fyne thread, and then follows what arrives.
func (f *findBar) search(ctx context.Context, key searchKey, search *lines.Search) {
	j := key.log.Journal
	for from := int64(0); ctx.Err() == nil; {
		grew, end := j.Grew.Next(), j.End()
		more := slices.Collect(search.Find(ctx, j, key.options, from, end))
		f.onUI(func() {
			if log := key.log; ctx.Err() == nil {
				oldest, _ := j.Bounds()
				log.Found = append(log.Found[min(log.IndexAt(oldest), log.IndexAt(from)):log.IndexAt(from)], more...)
				log.Found, f.stillLooking = log.Found[max(len(log.Found)-maxFound, 0):], false
				f.mirrorAll()
			}
		})
		_, _ = notify.Wait(ctx, grew), notify.Sleep(ctx, searchRest)
		from = lines.Before(j, key.options, end, 1) // The last line may have grown.
	}
}

// step goes to the next match, or the previous, and round from one end to the other.
func (f *findBar) step(direction int) {
	log := f.running.log
	if log == nil || len(log.Found) == 0 {
		f.report(f.fault)
		return
	}
	at := log.IndexAt(log.Current) + direction
	if log.Current < 0 {
		at = min(direction, 0)
	}
	log.Reveal(log.Found[(at+len(log.Found))%len(log.Found)].Offset)
	f.mirrorAll()
}
