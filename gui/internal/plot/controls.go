package plot

import (
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"maps"
	"serialdeck/core/analyse/series"
	"serialdeck/core/config"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

func (v *view) toolbar() fyne.CanvasObject {
	source := kit.NewSelect(kit.Tr("Text lines"), kit.Tr("Frames"), kit.Tr("Registers"))
	source.OnChanged = func(string) {
		v.choices.Frames, v.choices.Registers = source.SelectedIndex() == 1, source.SelectedIndex() == 2
		v.Refresh()
	}
	following := kit.NewCheck(kit.Tr("Follow"), func(on bool) {
		if !v.Mirroring {
			v.follow(on)
		}
	})
	zoom := func(factor float64) func() {
		return func() {
			around := 1.0 // The newest value stays in view.
			if v.held {
				around = 0.5
			}
			v.zoom(factor, around)
		}
	}
	all := kit.QuietButton(kit.Tr("All"), nil, func() {
		v.choices.Seconds, v.showsAll = 0, true
		v.follow(true)
	})
	clearCursors := kit.QuietButton(kit.Tr("Clear cursors"), nil, func() {
		v.cursors = nil
		v.Refresh()
	})
	help := kit.Clipped(kit.Tr("The wheel zooms, a drag pans, and clicks set cursors."))
	v.Mirror(func() {
		kit.SetSelected(source, slices.Index([]bool{!v.choices.Frames && !v.choices.Registers, v.choices.Frames, true}, true))
		following.SetChecked(!v.held)
		kit.SetVisible(clearCursors, v.cursors != nil)
	})
	return kit.Bar(source, following, kit.QuietButton("", theme.ZoomInIcon(), zoom(0.5)),
		kit.QuietButton("", theme.ZoomOutIcon(), zoom(2)), all, clearCursors, kit.Wide(0, help),
		v.Menu(kit.Tr("Options"), v.options))
}

func (v *view) options() []*fyne.MenuItem {
	toggle := func(label string, usable bool, on *bool, then func()) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Checked: *on, Disabled: !usable, Action: func() {
			*on = !*on
			then()
		}}
	}
	ofLines, hasSeries := !v.choices.Frames && !v.choices.Registers, len(v.drawn.series) > 0
	var ranges []*fyne.MenuItem
	for _, s := range v.drawn.series {
		ranges = append(ranges, fyne.NewMenuItem(s.Name, func() { v.askRange(s) }))
	}
	return []*fyne.MenuItem{
		toggle(kit.Tr("One shared axis"), true, &v.choices.SharedAxis, v.Refresh),
		kit.Submenu(kit.Tr("Fix the range of"), ranges),
		kit.Submenu(kit.Tr("X axis"), v.acrossItems()),
		kit.MenuItem(kit.Tr("Hold on an edge…"), hasSeries, v.askTrigger),
		kit.MenuItem(kit.Tr("Line pattern…"), ofLines, v.askPattern),
		toggle(kit.Tr("Hide plotted lines from the log"), ofLines && hasSeries || v.choices.HideLines, &v.choices.HideLines,
			v.keepDrawn),
		fyne.NewMenuItemSeparator(),
		kit.MenuItem(kit.Tr("Export what is in view as CSV…"), hasSeries, func() { v.exportCSV(false) }),
		kit.MenuItem(kit.Tr("Export all as CSV…"), hasSeries, func() { v.exportCSV(true) }),
		kit.MenuItem(kit.Tr("Export what is in view as PNG…"), hasSeries, func() { v.exportPNG(false) }),
		kit.MenuItem(kit.Tr("Export all as PNG…"), hasSeries, func() { v.exportPNG(true) }),
	}
}

func (v *view) acrossItems() []*fyne.MenuItem {
	item := func(label, name string) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Checked: v.choices.Across == name, Action: func() {
			v.choices.Across = name
			v.Refresh()
		}}
	}
	items := []*fyne.MenuItem{item(kit.Tr("Time"), "")}
	for _, s := range v.drawn.series {
		items = append(items, item(s.Name, s.Name))
	}
	return items
}

// keepDrawn makes the drawn series chosen ones, which the log then knows by name.
func (v *view) keepDrawn() {
	if v.feed != nil {
		v.choices.Headings = v.feed.Headings()
	}
	for _, s := range v.drawn.series {
		if v.choices.HideLines && !slices.Contains(v.choices.Shown, s.Name) {
			v.choices.Shown = append(slices.Clip(v.choices.Shown), s.Name)
		}
	}
	v.Refresh()
}

// axisOf returns the name under which a series' range is kept.
func (v *view) axisOf(s *series.Series) string {
	if across := v.drawn.across; across != s && (across != nil || v.choices.SharedAxis) {
		return ""
	}
	return s.Name
}

func (v *view) askRange(s *series.Series) {
	axis, title := v.axisOf(s), kit.Tr("Range of %s", s.Name)
	if axis == "" {
		title = kit.Tr("Range of the shared axis")
	}
	low, high, apply := kit.NewEntry("", ""), kit.NewEntry("", ""), kit.MainButton(kit.Tr("Apply"))
	if fixed, isFixed := v.choices.Ranges[axis]; isFixed {
		low.Text, high.Text = figure(fixed[0]).Text, figure(fixed[1]).Text
	}
	box := v.ShowDialog(title, kit.Form(kit.Labelled(kit.Tr("Min"), low), kit.Labelled(kit.Tr("Max"), high)), apply)
	box.Say(kit.Tr("Leave both empty to fit the values in view."), nil)
	box.Focus(low)
	apply.OnTapped = func() {
		from, isNumber := codec.Number(strings.TrimSpace(low.Text))
		to, isNumberToo := codec.Number(strings.TrimSpace(high.Text))
		switch {
		case strings.TrimSpace(low.Text+high.Text) == "":
			v.choices.Ranges = maps.Clone(v.choices.Ranges)
			delete(v.choices.Ranges, axis)
		case !isNumber || !isNumberToo || from >= to:
			box.Refuses(errors.New(kit.Tr("Give two numbers, the smaller first.")))
			return
		default:
			v.choices.Ranges = config.With(v.choices.Ranges, axis, [2]float64{from, to})
		}
		box.Hide()
		v.Refresh()
	}
}

func (v *view) toExport(all bool) picture {
	p := v.drawn
	if first, last := series.Span(p.series); all {
		p.from, p.to = min(first, last-int64(narrowest)), last
	}
	return p
}

func (v *view) exportCSV(all bool) {
	p, feed := v.toExport(all), v.feed
	if feed == nil {
		return
	}
	v.SaveFile(kit.Tr("Export CSV"), "plot.csv", func(ctx context.Context, out io.Writer) error {
		return feed.Export(ctx, out, p.series, p.from, p.to)
	})
}

func (v *view) exportPNG(all bool) {
	const fontPixels = 16
	drawn, _ := v.toExport(all).draw(new(termview.Canvas), image.Pt(1600, 900), fontPixels, termview.Light)
	v.SaveFile(kit.Tr("Export PNG"), "plot.png", func(_ context.Context, out io.Writer) error {
		return png.Encode(out, drawn)
	})
}
