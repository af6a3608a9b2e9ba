// Package plot is the view that draws the numbers in a port's lines, frames or registers, over its whole history.
package plot

import (
	"context"
	"reflect"
	"serialdeck/core/analyse/series"
	"serialdeck/core/app/workspace"
	"serialdeck/core/bus/poll"
	"serialdeck/core/protocol/frame"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

const (
	// redrawRest is the least time between two drawings of a stream.
	redrawRest = 50 * time.Millisecond
	// Up to usualSeries are shown by themselves, and the user can add more up to mostSeries.
	usualSeries, mostSeries = 8, 16
)

// View implements kit.View.
type View struct{}

// Name implements kit.View.
func (View) Name() string { return "plot" }

// Title implements kit.View.
func (View) Title() string { return kit.Tr("Plot") }

// source is all that the series depend on.
type source struct {
	format frame.Format
	rows   []poll.Source
	// loaded tells one reading of a file from the next.
	loaded  time.Time
	edition int
}

// memory is what a port's plot keeps while it is out of sight.
type memory struct {
	source source
	feed   *series.Feed
	all    []*series.Series
	// held stops the view at the time end. Otherwise it follows the newest value.
	held    bool
	end     int64
	cursors []int64
	// showsAll says that the user has asked for the whole history. Otherwise the view begins with this run of the app.
	showsAll bool
	runStart int64
	trigger  trigger
}

type view struct {
	*kit.Scope
	*memory
	choices     *workspace.Plot
	chart       *chart
	legend      *legend
	hint        *widget.Label
	showTrigger func()
	// stop ends the reading of the feed. It is nil before the first.
	stop context.CancelFunc

	drawn    picture
	palette  *termview.Palette
	fontSize float32
}

// Build implements kit.View.
func (View) Build(s *kit.Scope) fyne.CanvasObject {
	v := &view{
		Scope: s, memory: kit.StateOfCopy[memory](s.Port, s.Copy), choices: &s.Choices().Plot,
		hint: kit.Paragraph(""),
	}
	v.chart, v.hint.Alignment = newChart(v), fyne.TextAlignCenter
	s.Travel = &kit.Travel{GoTo: v.goTo, Time: v.timeInView}
	s.Mirror(v.followSource)
	v.legend = newLegend(v)
	s.Mirror(v.redraw)
	s.Offer(kit.Save, func() { v.exportCSV(false) })
	s.Offer(kit.Copy, v.legend.view.OnCopy)
	s.OfferMenu(v.options)
	parts := container.NewVSplit(container.NewStack(v.chart, v.hint), v.legend.view)
	parts.Offset = 0.8
	return container.NewBorder(container.NewVBox(v.toolbar(), v.triggerBar()), v.sender(), nil, nil, parts)
}

// sender is left out where there is nothing to type: for registers, and for a file.
func (v *view) sender() fyne.CanvasObject {
	bars := console.Sender(v.Scope)
	v.Mirror(func() { kit.SetVisible(bars, !v.choices.Registers && !v.Status().IsRecording()) })
	return bars
}

// wantedSource also says what to do while there is nothing to draw.
func (v *view) wantedSource() (wanted source, hint string) {
	status := v.Status()
	wanted.edition = v.Port.Journal.Edition()
	if status.IsRecording() {
		wanted.loaded = status.OpenedAt
	}
	format, err := v.Formats.CodecFor(status.Settings)
	switch {
	case v.choices.Registers || v.choices.Frames && err == nil && format.Format.IsModbus():
		wanted.format, wanted.rows = frame.ForModbus(poll.HeardFraming(v.Session())), v.rowsToPlot()
		return wanted, kit.Tr("The rows of the Registers view are plotted when they are polled or overheard.")
	case v.choices.Frames && err != nil:
		return wanted, kit.Sentence(err)
	case v.choices.Frames:
		wanted.format = format.Format
		return wanted, kit.Tr("The fields of received frames are plotted. Add some to the format in the Frames view.")
	}
	wanted.format = frame.Format{Preset: frame.Numbers, Numbers: v.choices.Choice, Encoding: status.Settings.Encoding}
	if v.choices.Pattern != "" {
		return wanted, kit.Tr("No line fits the pattern %q yet.", v.choices.Pattern)
	}
	if v.choices.Prefix != "" {
		return wanted, kit.Tr("No line has numbers after %q yet.", v.choices.Prefix)
	}
	return wanted, kit.Tr("Lines such as 1,2,3 or temp:21.5 are plotted. For other lines, give a pattern under Options. " +
		"For frames or registers, choose them above.")
}

func (v *view) followSource() {
	wanted, hint := v.wantedSource()
	kit.SetLabel(v.hint, hint)
	changed := !slices.Equal(wanted.rows, v.source.rows) || wanted.loaded != v.source.loaded ||
		wanted.edition != v.source.edition ||
		!reflect.DeepEqual(wanted.format, v.source.format)
	if !changed && v.stop != nil {
		return
	}
	if v.stop != nil {
		v.stop()
	}
	if changed {
		*v.memory = memory{source: wanted, feed: newFeed(v.Port, wanted)}
	}
	ctx, stop := context.WithCancel(v.Context())
	v.stop = stop
	if v.feed == nil {
		return
	}
	feed := v.feed
	v.Go(func(context.Context) {
		feed.Follow(ctx, redrawRest, func(all []*series.Series) {
			v.Paint(ctx, func() {
				v.all = all
				v.redraw()
			})
		})
	})
}

// newFeed returns nil for a source with no format.
func newFeed(p *kit.Listed, s source) *series.Feed {
	codec, err := s.format.Compile()
	switch {
	case err != nil:
		return nil
	case s.format.IsModbus():
		return series.NewFeed(p.Past(), poll.SeriesOf(codec, s.rows))
	}
	return series.NewFeed(p.Past(), series.FieldsOf(codec))
}

// shown returns the series that the user has chosen, and active ones as far as there is room.
func (v *view) shown() []*series.Series {
	chosen := slices.DeleteFunc(slices.Clone(v.all), func(s *series.Series) bool {
		return !slices.Contains(v.choices.Shown, s.Name)
	})
	for _, s := range series.Active(v.all, usualSeries) {
		if !slices.Contains(chosen, s) && !slices.Contains(v.choices.Hidden, s.Name) {
			chosen = append(chosen, s)
		}
	}
	chosen = chosen[:min(len(chosen), mostSeries)]
	return slices.DeleteFunc(slices.Clone(v.all), func(s *series.Series) bool { return !slices.Contains(chosen, s) })
}

// named returns nil if there is no such series.
func (v *view) named(name string) *series.Series {
	if i := slices.IndexFunc(v.all, func(s *series.Series) bool { return s.Name == name }); i >= 0 {
		return v.all[i]
	}
	return nil
}

// redraw paints only if the picture has changed.
func (v *view) redraw() {
	next := picture{series: v.shown(), shared: v.choices.SharedAxis, ranges: v.choices.Ranges, cursors: v.cursors}
	next.from, next.to = v.timesInView(next.series)
	next.across = v.named(v.choices.Across)
	v.holdOnEdge(&next)
	if v.feed != nil && len(next.series) > 0 {
		v.feed.Look(next.from, next.to)
	}
	palette, fontSize := v.Palette(), float32(v.Values().FontSize)
	if !next.equal(v.drawn) || palette != v.palette || fontSize != v.fontSize {
		v.drawn, v.palette, v.fontSize = next, palette, fontSize
		v.chart.raster.Refresh()
		v.Travel.Moved()
	}
	kit.SetVisible(v.hint, len(v.all) == 0)
	v.showTrigger()
	v.legend.update()
}
