package tools

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/tally"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/lines"
	"serialdeck/mcp/internal/jsontext"
)

type pastValue struct {
	Addr  int    `json:"addr"`
	Name  string `json:"name"`
	Slave int    `json:"slave"`
	Unit  string `json:"unit,omitempty"`
	// Min, Max and Mean are missing for a row that has had no number.
	Min          *float64 `json:"min,omitempty"`
	Max          *float64 `json:"max,omitempty"`
	Mean         *float64 `json:"mean,omitempty"`
	Samples      int      `json:"samples"`
	Failures     int      `json:"failures"`
	NotAvailable int      `json:"not_available,omitempty"`
}

// plcReadPast sums up what history has of some rows, and sends nothing.
func plcReadPast(ctx context.Context, c *call, a plcReadArgs, times timeArgs) (*result, error) {
	r, err := c.read(ctx, a.Port, times)
	if err != nil {
		return nil, err
	}
	m, err := c.chooseMap(a.plcArgs, r.Port, a.Devices)
	if err != nil {
		return nil, err
	}
	points, err := pointsOf(m, a.Devices)
	if err := cmp.Or(err, a.checkSlaves(points...)); err != nil {
		return nil, err
	}
	query := tally.Query{Journal: r.Journal, Span: r.span, Framing: poll.FramingOf(r.Values.PortSettings)}
	for _, p := range points {
		query.Sources = append(query.Sources, poll.Source{Slave: p.Slave.Or(m.Slave), Point: p})
	}
	counts, err := tally.Count(ctx, query)
	if err != nil {
		return nil, err
	}
	c.lookedTo(r, r.span.To)
	var report struct {
		Rows []pastValue `json:"rows"`
	}
	asked := 0
	for i := range counts.Rows {
		row := &counts.Rows[i]
		value := pastValue{
			Addr: row.Place.Address, Name: row.Name, Slave: row.Slave, Unit: row.Unit,
			Samples: row.Samples, Failures: row.Failures(), NotAvailable: row.Unavailable,
		}
		if row.Count > 0 {
			value.Min, value.Max = new(modbus.Round(row.Min)), new(modbus.Round(row.Max))
			value.Mean = new(rounded(row.Mean()))
		}
		report.Rows, asked = append(report.Rows, value), asked+row.Samples+row.Unavailable+row.Failures()
	}
	text := fmt.Sprintf("From history, slave %d - %d registers:\n%s", m.Slave, len(points), jsontext.Pretty(report.Rows))
	return addNotes(structured(report, text), r.notes(),
		noteIf(asked == 0, "None of these rows was read in that time; plc_map can poll them.")), nil
}

type alarmReport struct {
	Kind  event.Kind `json:"kind"`
	Slave int        `json:"slave"`
	Name  string     `json:"name,omitempty"`
	Value string     `json:"value,omitempty"`
	Time  string     `json:"time"`
	Count int        `json:"count"`
	Ended string     `json:"ended,omitempty"`
}

func reportAlarms(alarms []event.Alarm) (reports []alarmReport) {
	const most = 10
	for _, a := range alarms[max(len(alarms)-most, 0):] {
		report := alarmReport{a.Kind, a.Slave, a.Name, a.Value, a.Time.Format(lines.TimeLayout), a.Count, ""}
		if !a.EndedAt.IsZero() {
			report.Ended = a.EndedAt.Format(lines.TimeLayout)
		}
		reports = append(reports, report)
	}
	return reports
}
