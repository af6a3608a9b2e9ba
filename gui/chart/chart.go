package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"serialdeck/core/plot"
	"sort"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Margins around the plot, for the axes' labels and each line's number.
const (
	left, right, top, bottom = 48, 14, 8, 18
	divisions                = 4
)

// Chart plots series against one pair of axes. Each line ends in its number, so colour is not the only cue.
type Chart struct {
	widget.BaseWidget
	// OnHover is called when the mouse moves over the chart or leaves it.
	OnHover func()

	series        []plot.Series
	colors        []color.RGBA
	x, y          [2]float64
	hover         float64 // A share of the width, or NaN.
	raster        *canvas.Raster
	image         *image.RGBA
	ticks, badges []*canvas.Text
	first, last   *canvas.Text
}

// New returns an empty chart.
func New() *Chart {
	text := func() *canvas.Text { return &canvas.Text{TextSize: 10} }
	c := &Chart{hover: math.NaN(), first: text(), last: text()}
	c.raster = canvas.NewRaster(c.paint)
	for range divisions + 1 {
		c.ticks = append(c.ticks, text())
	}
	for range plot.MaxSeries {
		c.badges = append(c.badges, text())
	}
	c.ExtendBaseWidget(c)
	return c
}

// CreateRenderer implements fyne.Widget.
func (c *Chart) CreateRenderer() fyne.WidgetRenderer {
	objects := []fyne.CanvasObject{c.raster, c.first, c.last}
	for _, text := range append(c.ticks, c.badges...) {
		objects = append(objects, text)
	}
	return widget.NewSimpleRenderer(container.New(arrangement{c}, objects...))
}

// SetSeries shows series, each in the colour with its index. One with no samples is left out.
func (c *Chart) SetSeries(series []plot.Series, colors []color.RGBA) {
	c.series, c.colors = series, colors
	c.x, c.y = [2]float64{math.Inf(1), math.Inf(-1)}, [2]float64{math.Inf(1), math.Inf(-1)}
	c.first.Text, c.last.Text = "", ""
	for _, s := range series {
		for _, sample := range s.Samples {
			if sample.X < c.x[0] {
				c.x[0], c.first.Text = sample.X, sample.At.Format("15:04:05")
			}
			if sample.X > c.x[1] {
				c.x[1], c.last.Text = sample.X, sample.At.Format("15:04:05")
			}
			if finite(sample.Y) {
				c.y = [2]float64{min(c.y[0], sample.Y), max(c.y[1], sample.Y)}
			}
		}
	}
	c.y = roundOut(c.y[0], c.y[1])
	c.Refresh()
}

// roundOut widens a range until its divisions fall on round numbers.
func roundOut(low, high float64) [2]float64 {
	span := max(high-low, math.Abs(high)/1000, 1e-9)
	for step := math.Pow(10, math.Floor(math.Log10(span/divisions))); finite(step) && low <= high; step *= 10 {
		for _, factor := range []float64{1, 2, 2.5, 5} {
			if start := math.Floor(low/step/factor) * step * factor; start+divisions*step*factor >= high {
				return [2]float64{start, start + divisions*step*factor}
			}
		}
	}
	return [2]float64{low, high}
}

// Reading returns a series' sample under the mouse, or else its last.
func (c *Chart) Reading(samples []plot.Sample) plot.Sample {
	x := c.x[0] + c.hover*(c.x[1]-c.x[0])
	return samples[min(sort.Search(len(samples), func(i int) bool { return samples[i].X >= x }), len(samples)-1)]
}

func (c *Chart) paint(width, height int) image.Image {
	if c.image == nil || c.image.Rect.Size() != image.Pt(width, height) {
		c.image = image.NewRGBA(image.Rect(0, 0, width, height))
	}
	draw.Draw(c.image, c.image.Rect, image.Transparent, image.Point{}, draw.Src)
	thickness := max(int(math.Round(float64(width)/float64(max(c.raster.Size().Width, 1)))), 1)
	at := func(x, y float64) image.Point {
		return image.Pt(int(x*float64(width-thickness)), int((1-y)*float64(height-thickness)))
	}
	grey := color.RGBA{0x40, 0x40, 0x40, 0x60}
	for i := range divisions + 1 {
		segment(c.image, at(0, float64(i)/divisions), at(1, float64(i)/divisions), 1, grey)
	}
	segment(c.image, at(0, 0), at(0, 1), 1, grey)
	if !math.IsNaN(c.hover) {
		segment(c.image, at(c.hover, 0), at(c.hover, 1), thickness, color.RGBA{0x80, 0x80, 0x80, 0xFF})
	}
	place := func(s plot.Sample) image.Point { return at(share(s.X, c.x[0], c.x[1]), share(s.Y, c.y[0], c.y[1])) }
	for n, s := range c.series {
		for i, sample := range s.Samples {
			if previous := s.Samples[max(i-1, 0)]; finite(previous.Y) && finite(sample.Y) {
				segment(c.image, place(previous), place(sample), thickness, c.colors[n])
			}
		}
	}
	return c.image
}

// MouseIn implements desktop.Hoverable.
func (c *Chart) MouseIn(e *desktop.MouseEvent) { c.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (c *Chart) MouseMoved(e *desktop.MouseEvent) {
	c.setHover(float64(min(max((e.Position.X-left)/max(c.raster.Size().Width, 1), 0), 1)))
}

// MouseOut implements desktop.Hoverable.
func (c *Chart) MouseOut() { c.setHover(math.NaN()) }

func (c *Chart) setHover(at float64) {
	c.hover = at
	c.raster.Refresh()
	c.OnHover()
}

// arrangement places the plot and its labels.
type arrangement struct{ *Chart }

func (arrangement) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(200, 140) }

func (a arrangement) Layout(_ []fyne.CanvasObject, size fyne.Size) {
	area := size.SubtractWidthHeight(left+right, top+bottom)
	a.raster.Move(fyne.NewPos(left, top))
	a.raster.Resize(area)
	ink := theme.Color(theme.ColorNameForeground)
	put := func(text *canvas.Text, words string, c color.Color, x float32, y float64, align fyne.TextAlign) {
		text.Text, text.Color, text.Alignment = words, c, align
		text.Move(fyne.NewPos(x, top+area.Height*float32(1-y)-7))
	}
	for i, tick := range a.ticks {
		words, part := "", float64(i)/divisions
		if value := a.y[0]*(1-part) + a.y[1]*part; finite(value) && len(a.series) > 0 {
			words = strconv.FormatFloat(value, 'g', 6, 64)
		}
		put(tick, words, ink, left-4, part, fyne.TextAlignTrailing)
	}
	below := float64(-10 / max(area.Height, 1))
	put(a.first, a.first.Text, ink, left, below, fyne.TextAlignLeading)
	put(a.last, a.last.Text, ink, left+area.Width, below, fyne.TextAlignTrailing)
	for i, badge := range a.badges {
		if badge.Text = ""; i < len(a.series) && len(a.series[i].Samples) > 0 {
			if last := a.series[i].Samples[len(a.series[i].Samples)-1]; finite(last.Y) {
				put(badge, strconv.Itoa(i+1), a.colors[i], left+area.Width+3, share(last.Y, a.y[0], a.y[1]), fyne.TextAlignLeading)
			}
		}
	}
}
