package gui

import (
	"fmt"
	"image"
	"math"
	"serialdeck/core/modbus"
	"serialdeck/core/plc"
	"serialdeck/gui/chart"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// plcRow is two lines: name, trend and value; then address, type and age.
type plcRow struct {
	widget.BaseWidget
	content       fyne.CanvasObject
	name, details *widget.Label
	age           *widget.Label
	value         *widget.Button
	spark         *canvas.Raster
	trend         []float64
	live          plc.Live
}

func newPLCRow(p *plcPanel) *plcRow {
	r := &plcRow{name: clipped(""), details: clipped(""), age: widget.NewLabel("")}
	r.name.TextStyle.Bold = true
	r.details.SizeName, r.age.SizeName = theme.SizeNameCaptionText, theme.SizeNameCaptionText
	r.value = widget.NewButton("", func() { p.writeValue(r.live.Point) })
	edit := widget.NewButtonWithIcon("", theme.DocumentCreateIcon(), func() { p.editRow(p.items[r]) })
	edit.Importance = widget.LowImportance
	r.spark = canvas.NewRaster(func(w, h int) image.Image { return chart.Spark(w, h, r.trend, theme.Color(theme.ColorNamePrimary)) })
	r.spark.SetMinSize(fyne.NewSize(52, 18))
	r.content = container.New(layout.NewCustomPaddedVBoxLayout(-5),
		stretch(nil, r.name, container.NewHBox(container.NewCenter(r.spark), atLeast(92, r.value), edit)),
		stretch(nil, r.details, r.age))
	r.ExtendBaseWidget(r)
	return r
}

func (r *plcRow) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(r.content) }

// valueText writes a value for people: a bit is on or off.
func valueText(p plc.Point, words []uint16) string {
	if p.Type != modbus.Bit {
		return p.Show(words)
	}
	if words[0] == 1 {
		return tr("on")
	}
	return tr("off")
}

func placeText(p plc.Point) string {
	return fmt.Sprintf("%s %d (0x%04X)", p.Place.Table, p.Place.Address, p.Place.Address)
}

func ageText(at time.Time) string {
	switch age := time.Since(at); {
	case age < 2*time.Second:
		return tr("now")
	case age < time.Minute:
		return tr("%d s ago", int(age.Seconds()))
	case age < time.Hour:
		return tr("%d min ago", int(age.Minutes()))
	default:
		return tr("%d h ago", int(age.Hours()))
	}
}

// show never lets an old or failed value pass for a current one: it is in brackets, or gone, and the row says so.
func (r *plcRow) show(live plc.Live) {
	r.live = live
	value, age, importance := "—", tr("not read"), widget.LowImportance
	details := strings.Join([]string{live.Address, fmt.Sprint(live.Place.Table, " ", live.Place.Address), string(live.Type)}, " · ")
	switch {
	case live.Err != nil:
		value, importance, age = tr("failed"), widget.DangerImportance, ageText(live.At)
		details = live.Address + " · " + live.Err.Error()
	case live.Current:
		value, importance, age = valueText(live.Point, live.Words), widget.MediumImportance, ageText(live.At)
	case live.Words != nil:
		value, age = "("+valueText(live.Point, live.Words)+")", tr("stale, %s", ageText(live.At))
	}
	if live.Written && live.Current {
		age = tr("written %s", age)
	}
	setLabel(r.name, live.Name)
	setLabel(r.details, details)
	setLabel(r.age, age)
	setButton(r.value, value, importance)
	const sparkLength = 60
	var trend []float64
	for _, sample := range live.Trend[max(len(live.Trend)-sparkLength, 0):] {
		trend = append(trend, sample.Y)
	}
	if !slices.EqualFunc(r.trend, trend, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
		r.trend = trend
		r.spark.Refresh()
	}
}
