package plot

import (
	"image"
	"maps"
	"math"
	"serialdeck/core/analyse/series"
	"serialdeck/core/text/vt"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"time"
)

// axisWidth is the room for a value's label, in characters.
const axisWidth = 10

// inks are the ANSI colours of the series, in turn.
var inks = []int{4, 1, 2, 3, 5, 6, 8, 13}

func styleOf(place int) vt.Style {
	return vt.Style{FG: vt.Indexed(inks[place%len(inks)]), Attr: vt.Bold}
}

// picture is all that a drawing of the plot shows.
type picture struct {
	series   []*series.Series
	from, to int64
	shared   bool
	// ranges holds the fixed ones, by series. That of the shared axis has no name.
	ranges  map[string][2]float64
	cursors []int64
	// across, if set, is the series that takes the place of time.
	across *series.Series
	// edgeAt, if set, is the time of the trigger's edge.
	edgeAt int64
}

func (p picture) equal(other picture) bool {
	return p.from == other.from && p.to == other.to && p.shared == other.shared && p.across == other.across &&
		p.edgeAt == other.edgeAt &&
		slices.Equal(p.series, other.series) && slices.Equal(p.cursors, other.cursors) && maps.Equal(p.ranges, other.ranges)
}

// drawing is a picture on its way to a canvas.
type drawing struct {
	picture
	*termview.Canvas
	image   *image.RGBA
	palette *termview.Palette
	area    image.Rectangle
}

// draw returns the image, and the part of it that time runs across.
func (p picture) draw(
	canvas *termview.Canvas, size image.Point, fontPixels float32, palette *termview.Palette,
) (*image.RGBA, image.Rectangle) {
	d := drawing{picture: p, Canvas: canvas, palette: palette, image: canvas.Begin(size, fontPixels, palette)}
	cell := canvas.Cell()
	d.area = image.Rectangle{image.Pt(axisWidth*cell.X, cell.Y/4), size.Sub(image.Pt(cell.X, cell.Y*5/4))}
	if len(p.series) == 0 || d.area.Empty() {
		return d.image, d.area
	}
	if p.across != nil {
		d.drawXY()
		return d.image, d.area
	}
	d.timeAxis()
	if p.edgeAt != 0 {
		d.timeMark(p.edgeAt, "T")
	}
	if p.shared {
		d.lane(d.area, "", 0, len(p.series))
	}
	for i := 0; i < len(p.series) && !p.shared; i++ {
		lane := d.area
		lane.Min.Y, lane.Max.Y = d.area.Min.Y+d.area.Dy()*i/len(p.series), d.area.Min.Y+d.area.Dy()*(i+1)/len(p.series)
		d.lane(lane, p.series[i].Name, i, i+1)
	}
	for i, at := range p.cursors {
		d.timeMark(at, string(rune('A'+i)))
	}
	return d.image, d.area
}

func (d *drawing) timeMark(at int64, letter string) {
	if at >= d.from && at <= d.to {
		x, cell := int(d.x(at)), d.Cell()
		d.Fill(image.Rect(x, d.area.Min.Y, x+1, d.area.Max.Y), d.palette.Text)
		d.Text(image.Pt(x-cell.X/2, d.area.Max.Y-cell.Y), letter, vt.Style{Attr: vt.Reverse})
	}
}

func (d *drawing) x(at int64) float64 {
	return float64(d.area.Min.X) + float64(at-d.from)/float64(d.to-d.from)*float64(d.area.Dx()-1)
}

// roundStep returns the first of 1, 2 and 5 times a power of ten that is at least so large.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

var clockSteps = []time.Duration{
	10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 3 * time.Hour, 12 * time.Hour, 24 * time.Hour,
}

func timeStep(least float64) time.Duration {
	const day = float64(24 * time.Hour)
	if least <= float64(5*time.Second) {
		return max(time.Duration(roundStep(least)), time.Microsecond)
	}
	for _, step := range clockSteps {
		if float64(step) >= least {
			return step
		}
	}
	return time.Duration(roundStep(least/day) * day)
}

func isToday(at int64) bool {
	return time.Unix(0, at).Format(time.DateOnly) == time.Now().Format(time.DateOnly)
}

func (d *drawing) timeAxis() {
	const labelRoom = 18
	cell := d.Cell()
	step, layout := timeStep(float64(d.to-d.from)*float64(labelRoom*cell.X)/float64(d.area.Dx())), time.TimeOnly
	switch {
	case step < time.Millisecond:
		layout += ".000000"
	case step < time.Second:
		layout += ".000"
	case step >= time.Hour, step >= time.Minute && !isToday(d.from):
		layout = "01-02 15:04"
	}
	for at := d.from - d.from%int64(step) + int64(step); at <= d.to; at += int64(step) {
		x, label := int(d.x(at)), time.Unix(0, at).Format(layout)
		d.gridLine(image.Rect(x, d.area.Min.Y, x+1, d.area.Max.Y))
		if half := len(label) * cell.X / 2; x+half <= d.image.Rect.Max.X {
			d.Text(image.Pt(x-half, d.area.Max.Y+cell.Y/8), label, termview.Faint)
		}
	}
}

func (d *drawing) gridLine(r image.Rectangle) {
	grey := d.palette.Background
	grey.R, grey.G, grey.B, _ = d.palette.Heading.Components()
	d.Fill(r, grey)
}

// lane draws the series from first to before end against one axis.
func (d *drawing) lane(box image.Rectangle, name string, first, end int) {
	cell := d.Cell()
	d.Fill(image.Rect(0, box.Max.Y, box.Max.X, box.Max.Y+1), d.palette.Thumb)
	label := box.Min.Add(image.Pt(cell.X/2, 1))
	if box.Dy() > 4*cell.Y { // The names get a row of their own.
		box.Min.Y += cell.Y
	}
	box.Min.Y, box.Max.Y = box.Min.Y+3, max(box.Max.Y-3, box.Min.Y+4)
	outlines := make([][]series.Point, end-first)
	for i := range outlines {
		outlines[i] = d.series[first+i].Outline(d.from, d.to, box.Dx())
	}
	low, high := d.rangeOf(name, outlines)
	y := func(value float64) float64 {
		return float64(box.Max.Y-1) - (value/2-low/2)/(high/2-low/2)*float64(box.Dy()-1)
	}
	d.valueAxis(box, low, high, y)
	for i, outline := range outlines {
		stroke{d.image, box, d.palette.ANSI[inks[(first+i)%len(inks)]], max(cell.Y/16, 1)}.polyline(outline, d.x, y)
	}
	for i := first; i < end; i++ {
		label = d.Text(label, d.series[i].Name+" ", styleOf(i))
	}
}

func (d *drawing) rangeOf(name string, outlines [][]series.Point) (low, high float64) {
	if fixed := d.ranges[name]; fixed[0] < fixed[1] {
		return fixed[0], fixed[1]
	}
	low, high = math.Inf(1), math.Inf(-1)
	for _, outline := range outlines {
		for _, p := range outline {
			// The points beyond the ends count only while there is little else.
			if !math.IsNaN(p.Value) && (p.At >= d.from && p.At <= d.to || len(outline) < 8) {
				low, high = min(low, p.Value), max(high, p.Value)
			}
		}
	}
	return widened(low, high)
}

// widened gives a range to no values, and to a single one.
func widened(low, high float64) (from, to float64) {
	switch {
	case low > high:
		return 0, 1
	case high/2-low/2 <= math.Abs(high)*1e-12:
		margin := max(math.Abs(high)/100, 1)
		return max(low-margin, -math.MaxFloat64), min(high+margin, math.MaxFloat64)
	}
	return low, high
}

func axisLabel(value float64) string {
	text := strconv.FormatFloat(value+0, 'g', 8, 64) // Adding 0 takes the sign off -0.
	for digits := 7; len(text) >= axisWidth && digits > 0; digits-- {
		text = strconv.FormatFloat(value, 'g', digits, 64)
	}
	return text
}

func (d *drawing) valueAxis(box image.Rectangle, low, high float64, y func(float64) float64) {
	cell := d.Cell()
	label := func(value float64, top int) {
		text := axisLabel(value)
		d.Text(image.Pt(box.Min.X-len(text)*cell.X-cell.X/2, min(max(top, box.Min.Y), box.Max.Y-cell.Y)), text,
			termview.Faint)
	}
	if box.Dy() < 5*cell.Y { // There is room for one or two round values.
		step := roundStep((high/2 - low/2) / 4)
		top, bottom := math.Floor(high/step)*step, math.Ceil(low/step)*step
		label(top, int(y(top))-cell.Y/2)
		if box.Dy() >= 2*cell.Y {
			label(bottom, int(y(bottom))-cell.Y/2)
		}
		return
	}
	step := roundStep((high/2 - low/2) / float64(box.Dy()) * float64(4*cell.Y))
	for n := range box.Dy() / cell.Y {
		if value := (math.Ceil(low/step) + float64(n)) * step; value <= high {
			at := int(y(value))
			d.gridLine(image.Rect(box.Min.X, at, box.Max.X, at+1))
			label(value, at-cell.Y/2)
		}
	}
}
