// Package frames is the view that shows a port's traffic as the frames of a protocol.
package frames

import (
	"context"
	"errors"
	"io"
	"reflect"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

const (
	// maxListed is how many of the newest frames of a page are listed. The counts cover all of it.
	maxListed = 200_000
	// redrawRest is the least time between two changes of the list.
	redrawRest = 100 * time.Millisecond
)

// View implements kit.View.
type View struct{}

// Name implements kit.View.
func (View) Name() string { return "frames" }

// Title implements kit.View.
func (View) Title() string { return kit.Tr("Frames") }

// filter is kept for the port while the view is out of sight.
type filter struct {
	text    string
	badOnly bool
}

// keeps looks for the text in a frame's summary, its direction and its hex.
func (f filter) keeps(c *frame.Codec, each *frame.Frame) bool {
	if f.badOnly && each.OK {
		return false
	}
	text := strings.ToLower(strings.TrimSpace(f.text))
	return text == "" ||
		strings.Contains(strings.ToLower(c.Summary(each)+"\n"+each.Direction()+"\n"+codec.Hex(each.Data)), text)
}

// choice is all that the list depends on.
type choice struct {
	filter
	format frame.Format
	// until is where the list ends, or 0 while it follows the traffic.
	until   int64
	edition int
}

type view struct {
	*kit.Scope
	filter *filter
	list   *frameList
	detail *detail

	running choice
	stop    context.CancelFunc
	counts  frame.Counts
	page
	// repaint shows the list as it is now.
	repaint func()
}

// Build implements kit.View.
func (View) Build(s *kit.Scope) fyne.CanvasObject {
	v := &view{
		Scope: s, filter: kit.StateOfCopy[filter](s.Port, s.Copy), list: newFrameList(), detail: newDetail(),
		stop: func() {},
	}
	search, totals := kit.NewEntry(v.filter.text, kit.Tr("Filter")), kit.Clipped("")
	search.OnFocus = func() { s.OnFocus() }
	search.OnChanged = func(text string) {
		v.filter.text = text
		s.Refresh()
	}
	badOnly := kit.NewCheck(kit.Tr("Bad only"), func(on bool) {
		v.filter.badOnly = on
		s.Refresh()
	})
	badOnly.Checked = v.filter.badOnly
	s.Mirror(v.follow)
	listView, detailView := s.Table(&v.list.Table, s.MenuItems), s.Table(&v.detail.Table, nil)
	v.repaint = func() {
		v.detail.show(v.list.codec, v.list.current())
		listView.Update()
		detailView.Update()
		kit.SetLabel(totals, v.totals())
	}
	v.list.OnSelected = v.repaint
	s.Mirror(v.repaint)
	s.Offer(kit.Find, func() { s.Window.Canvas().Focus(search) })
	s.Offer(kit.Copy, listView.OnCopy)
	s.Offer(kit.Save, v.export)
	s.OfferMenu(func() []*fyne.MenuItem {
		return []*fyne.MenuItem{
			kit.MenuItem(kit.Tr("Copy"), len(v.list.Selection()) > 0, listView.OnCopy),
			kit.MenuItem(kit.Tr("Export CSV…"), v.list.Rows > 0, v.export),
		}
	})
	s.Travel = &kit.Travel{GoTo: v.goTo, Time: v.timeInView}
	listView.OnMoved = s.Travel.Moved
	earlier := kit.NewButton(kit.Tr("Earlier"), nil, v.showEarlier)
	s.Mirror(func() { kit.SetVisible(earlier, v.hasEarlier()) })
	latest := kit.NewButton(kit.Tr("Latest"), nil, func() {
		v.until = 0
		s.Refresh()
		v.list.Select()
		v.list.ScrollToEnd()
		v.repaint()
	})
	listen := s.KeyCheck("listen_only", kit.Tr("Listen only"))
	listen.Hidden = s.Port.IsFile()
	top := kit.Bar(v.formatMenu(), kit.Wide(70, search), badOnly, listen)
	tables := container.NewVSplit(listView, detailView)
	tables.Offset = 0.72
	status := kit.Bar(kit.Wide(60, totals), earlier, latest, s.Button(kit.Tr("Export CSV…"), nil, v.export))
	return container.NewBorder(top, container.NewVBox(status, console.Sender(s)), nil, nil, tables)
}

func (v *view) totals() string {
	if v.list.codec == nil {
		return ""
	}
	text := kit.Tr("Frames: %d. Bad: %d. Bytes skipped: %d.", v.counts.Frames, v.counts.Bad, v.counts.Skipped)
	if int64(v.list.Rows) < v.counts.Frames {
		text += " " + kit.Tr("Listed: %d.", v.list.Rows)
	}
	return text + v.describePage()
}

func (v *view) formatMenu() fyne.CanvasObject {
	button := v.Menu("", func() (items []*fyne.MenuItem) {
		chosen, err := v.Formats.Get(v.Values().FrameFormat)
		for _, format := range v.Formats.All() {
			choose := func() { v.SetKey("frame_format", format.Name) }
			items = append(items, &fyne.MenuItem{Label: format.Name, Action: choose, Checked: format.Name == chosen.Name})
		}
		return append(items, kit.MenuItem(kit.Tr("None"), err == nil, func() {
			v.SetKey("frame_format", "")
		}), fyne.NewMenuItemSeparator(),
			fyne.NewMenuItem(kit.Tr("New format…"), func() { edit(v.Scope, frame.Format{}, "") }),
			kit.MenuItem(kit.Tr("Edit…"), err == nil && chosen.TakesContent(), func() { edit(v.Scope, chosen, chosen.Name) }),
			kit.MenuItem(kit.Tr("Copy as text"), err == nil && chosen.TakesContent(), func() {
				fyne.CurrentApp().Clipboard().SetContent(chosen.Text())
			}),
			fyne.NewMenuItem(kit.Tr("Paste a format…"), v.paste),
			kit.MenuItem(kit.Tr("Delete…"), v.Formats.IsSaved(chosen.Name), func() { v.delete(chosen.Name) }))
	})
	v.Mirror(func() {
		label := kit.Tr("Choose a format")
		if name := v.Values().FrameFormat; name != "" {
			label = kit.Tr("Format: %.24s", name)
		}
		kit.SetButton(button, label, button.Importance)
	})
	return button
}

// paste shows the clipboard's format in the editor, so that it is seen before it is saved.
func (v *view) paste() {
	format, err := frame.ParseFormat(fyne.CurrentApp().Clipboard().Content())
	if err == nil && !format.TakesContent() {
		err = errors.New(kit.Tr("That is the preset %s. Choose it from the list.", format.Preset))
	}
	if v.Report(err); err == nil {
		edit(v.Scope, format, "")
	}
}

func (v *view) delete(name string) {
	v.Confirm(kit.Tr("Delete this format?"), kit.Clipped(name), kit.Tr("Delete"), func() {
		v.Do(kit.SettingsLane, func(ctx context.Context) error { return v.Formats.Delete(ctx, name) })
		v.SetKey("frame_format", "")
	})
}

// follow decodes again when the format, the filter or the page has changed.
func (v *view) follow() {
	c, err := v.Formats.CodecFor(v.Values().PortSettings)
	wanted := choice{filter: *v.filter, until: v.until, edition: v.Port.Journal.Edition()}
	switch {
	case errors.Is(err, formats.ErrNoFormat):
		v.list.Empty = kit.Tr("Choose a format above: a preset such as modbus-rtu or nmea, or a new one of your own. " +
			"What has arrived already is decoded too.")
	case err != nil:
		v.list.Empty = kit.Sentence(err)
	case wanted.filter != filter{}:
		wanted.format, v.list.Empty = c.Format, kit.Tr("No frame passes the filter.")
	default:
		wanted.format, v.list.Empty = c.Format, kit.Tr("No frame of this format has arrived. The Hex view shows the bytes.")
	}
	if reflect.DeepEqual(wanted, v.running) {
		return
	}
	v.stop()
	v.running, v.counts = wanted, frame.Counts{}
	v.list.reset(c)
	if c != nil {
		ctx, stop := context.WithCancel(v.Context())
		v.stop = stop
		span := v.openPage(wanted)
		v.Go(func(context.Context) { v.decode(ctx, c, wanted.filter, span) })
	}
}

// decode runs off the Fyne thread.
func (v *view) decode(ctx context.Context, c *frame.Codec, f filter, span journal.Span) {
	j := v.Port.Past()
	decoder := frames.NewDecoder(c, j, span.From)
	decoder.Until = span.To
	for ctx.Err() == nil {
		var found []*frame.Frame
		caughtUp := decoder.ReadFor(redrawRest, func(each *frame.Frame) {
			if f.keeps(c, each) {
				found = append(found, new(*each))
			}
		})
		counts, reached := decoder.Counts, decoder.Next()
		v.Paint(ctx, func() {
			oldest, _ := j.Bounds()
			v.counts = counts
			v.list.add(found, oldest)
			v.notePage(reached, caughtUp)
			v.repaint()
		})
		if caughtUp {
			_ = notify.Sleep(ctx, redrawRest) // The loop's condition notices a cancel.
			_ = decoder.Await(ctx)
		}
	}
}

func (v *view) export() {
	c, listed := v.list.codec, slices.Clone(v.list.frames)
	if len(listed) == 0 {
		v.Inform(kit.Tr("There are no frames to export."))
		return
	}
	v.SaveFile(kit.Tr("Export the %d listed frames", len(listed)), "frames.csv",
		func(ctx context.Context, out io.Writer) error {
			return frames.Export(ctx, out, c, listed)
		})
}
