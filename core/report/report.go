// Package report writes what happened on some ports in a stretch of time, as one HTML file that needs no network.
//
// Invariants:
//   - Everything in it is derived from the record, in memory that does not grow with the stretch.
//   - Names and devices' text reach the page only through html/template, and the page can run nothing.
package report

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/analyse/series"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"sync"
	"time"
)

// Port is one port's part of a report.
type Port struct {
	recorder.Subject
	Span journal.Span
	// Maps give the registers their meaning, and Framing is the bus's.
	Maps    []regmap.Map
	Framing modbus.Framing
	// Codec finds the numbers in what a device sends by itself. It is nil for a bus that is overheard.
	Codec *frame.Codec
}

// Totals says what a report has.
type Totals struct {
	Slaves  int `json:"slaves"`
	Rows    int `json:"rows"`
	Outages int `json:"outages"`
	Alarms  int `json:"alarms"`
	Errors  int `json:"errors"`
	Writes  int `json:"writes"`
	Boots   int `json:"boots"`
	Crashes int `json:"crashes"`
}

// section is what the page shows of one port.
type section struct {
	Name     string
	From, To time.Time
	Totals
	Bus      bus
	Firmware firmware
	Traffic  traffic
	Plots    []plot
	// Cautions say what is missing.
	Cautions []string

	axis series.Axis
}

//go:embed report.html
var pageText string

var page = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"time": stamp, "duration": duration}
	return template.Must(template.New("report").Funcs(functions).Parse(pageText))
})

// Write writes the report.
func Write(ctx context.Context, out io.Writer, ports []Port) (all Totals, err error) {
	var sections []*section
	for _, p := range ports {
		s, err := read(ctx, p)
		if err != nil {
			return all, err
		}
		sections, all = append(sections, s), all.plus(s.Totals)
	}
	return all, page().Execute(out, struct {
		Made     time.Time
		Sections []*section
	}{time.Now(), sections})
}

func (t Totals) plus(o Totals) Totals {
	return Totals{
		t.Slaves + o.Slaves, t.Rows + o.Rows, t.Outages + o.Outages, t.Alarms + o.Alarms, t.Errors + o.Errors,
		t.Writes + o.Writes, t.Boots + o.Boots, t.Crashes + o.Crashes,
	}
}

func read(ctx context.Context, p Port) (*section, error) {
	oldest, end := p.Journal.Bounds()
	p.Span = journal.Span{From: max(p.Span.From, oldest), To: min(p.Span.To, end)}
	s := &section{Name: p.Name}
	if p.Span.From >= p.Span.To {
		return s, nil
	}
	s.From, s.To = p.Journal.TimeAt(p.Span.From), p.Journal.TimeAt(p.Span.To-1)
	s.axis = series.Axis{From: s.From, To: s.To, Columns: plotColumns}
	readFault := history.WatchReads(p.Journal)
	for _, part := range []func(context.Context, Port) error{s.readTraffic, s.readBus, s.readFirmware, s.readNumbers} {
		if err := part(ctx, p); err != nil {
			return nil, err
		}
	}
	if fault := readFault(); fault != nil {
		s.caution("Part of the record could not be read, and is left out: %v.", fault)
	}
	return s, nil
}

func (s *section) caution(format string, values ...any) {
	s.Cautions = append(s.Cautions, fmt.Sprintf(format, values...))
}

func stamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.DateTime)
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
