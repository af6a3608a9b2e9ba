package gui

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"reflect"
	"serialdeck/core/modbus"
	"serialdeck/core/plot"
	"serialdeck/gui/chart"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

const plotLines = 500

type plotPanel struct {
	*Window
	chart  *chart.Chart
	source *widget.Select
	pause  *widget.Check
	legend *fyne.Container
	hint   *widget.Label
	series []plot.Series
	hidden map[string]bool
	// readings has a label for each series.
	readings []*widget.Label
}

func (w *Window) plotPanel() fyne.CanvasObject {
	p := &plotPanel{Window: w, chart: chart.New(), pause: widget.NewCheck(tr("Pause"), nil), legend: container.NewVBox(), hint: paragraph(""), hidden: map[string]bool{}}
	w.plot = p
	p.source = selectOf(tr("Received"), tr("PLC rows"))
	p.source.SetSelectedIndex(0)
	p.source.OnChanged, p.pause.OnChanged, p.chart.OnHover = func(string) { p.update() }, func(bool) { p.update() }, p.showReadings
	export := widget.NewButton(tr("Export CSV…"), func() {
		series := p.series
		w.saveFile("plot.csv", func(_ context.Context, out io.Writer) error { return plot.Export(out, series) })
	})
	w.mirror(func() {
		p.update()
		setEnabled(export, len(p.series) > 0)
	})
	return container.NewPadded(container.NewBorder(stretch(nil, p.source, container.NewHBox(p.pause, export)), container.NewVBox(p.hint, p.legend), nil, nil, p.chart))
}

// update costs nothing while the panel is out of sight.
func (p *plotPanel) update() {
	if p.side == nil || p.side.SelectedIndex() != plotTab || !p.sideIsOpen() || p.pause.Checked {
		return
	}
	var series []plot.Series
	hint := tr("Lines such as 1,2,3 or temp:21.5 are plotted as they arrive.")
	if log := p.tab.log; p.source.SelectedIndex() == 1 {
		hint = tr("Poll in the PLC panel to plot its first %d rows.", plot.MaxSeries)
		for _, row := range p.plc.rows {
			if len(row.Trend) > 0 && len(series) < plot.MaxSeries {
				series = append(series, plot.Series{Name: row.Name, Samples: row.Trend})
			}
		}
	} else if log != nil {
		series = plot.FromJournal(log.Journal, log.Options(), log.Journal.End(), plotLines)
	}
	setLabel(p.hint, hint)
	setVisible(p.hint, len(series) == 0)
	if !reflect.DeepEqual(series, p.series) {
		renamed := !slices.EqualFunc(series, p.series, func(a, b plot.Series) bool { return a.Name == b.Name })
		if p.series = series; renamed {
			p.makeLegend()
		}
		p.draw()
	}
}

func (p *plotPanel) colors() []color.RGBA {
	ansi := p.palette().ANSI
	return []color.RGBA{ansi[4], ansi[1], ansi[2], ansi[3], ansi[5], ansi[6], ansi[8], p.palette().Text}
}

func (p *plotPanel) draw() {
	shown := slices.Clone(p.series)
	for i, s := range shown {
		if p.hidden[s.Name] {
			shown[i].Samples = nil
		}
	}
	p.chart.SetSeries(shown, p.colors())
	p.showReadings()
}

func (p *plotPanel) makeLegend() {
	p.legend.Objects, p.readings = nil, nil
	for i, s := range p.series {
		swatch := canvas.NewRectangle(p.colors()[i])
		swatch.SetMinSize(fyne.NewSize(14, 4))
		shown := &widget.Check{Text: fmt.Sprintf("%d  %.14s", i+1, s.Name), Checked: !p.hidden[s.Name], OnChanged: func(on bool) {
			p.hidden[s.Name] = !on
			p.draw()
		}}
		reading := clipped("")
		reading.Alignment, p.readings = fyne.TextAlignTrailing, append(p.readings, reading)
		p.legend.Add(stretch(container.NewHBox(container.NewCenter(swatch), shown), reading, nil))
	}
	p.side.Refresh()
}

func (p *plotPanel) showReadings() {
	for i, s := range p.series {
		sample := p.chart.Reading(s.Samples)
		setLabel(p.readings[i], modbus.Rounded(sample.Y)+"   "+sample.At.Format("15:04:05.0"))
	}
}
