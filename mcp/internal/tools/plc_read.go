package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
)

type plcValue struct {
	Addr   int          `json:"addr"`
	Name   string       `json:"name"`
	Type   modbus.Type  `json:"type,omitempty"`
	Value  *string      `json:"value,omitempty"`
	Unit   *string      `json:"unit,omitempty"`
	Device string       `json:"device,omitempty"`
	Table  modbus.Table `json:"table,omitempty"`
	Slave  int          `json:"slave"`
	// State is the value's name, and Alarm says that it is too low or too high.
	State       string `json:"state,omitempty"`
	Alarm       string `json:"alarm,omitempty"`
	Description string `json:"description,omitempty"`
	Error       string `json:"error,omitempty"`
}

func plcRead(ctx context.Context, c *call, a plcReadArgs) (*result, error) {
	if times := (timeArgs{a.Since, a.Until}); times.isGiven() {
		return plcReadPast(ctx, c, a, times)
	}
	target, missing := c.client.Resolve(ctx, a.Port)
	m, err := c.chooseMap(a.plcArgs, target.Port, a.Devices)
	if err != nil {
		return nil, err
	}
	points, err := pointsOf(m, a.Devices)
	if err := cmp.Or(err, a.checkSlaves(points...), missing, c.checkBus(a.plcArgs, target, m)); err != nil {
		return nil, err
	}
	readings, err := c.PLC.Read(ctx, c.client, target, m.Slave, points)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(readings, func(r poll.Reading) bool { return r.Err == nil }) {
		err := c.PLC.Explain(target.Port, points[0].Slave.Or(m.Slave), readings[0].Err)
		if note := c.shownMapsNote(a, target.Port); note != "" {
			err = fmt.Errorf("%w. %s", err, note)
		}
		return nil, err
	}
	c.forRest = "Name the rows that you need in devices."
	rows, values := make([]plcValue, len(points)), map[string]json.RawMessage{}
	for i, p := range points {
		rows[i] = (plcValue{Addr: p.Place.Address, Name: p.Name, Slave: p.Slave.Or(m.Slave)})
		if readings[i].Err != nil {
			rows[i].Error = readings[i].Err.Error()
			continue
		}
		words := readings[i].Words
		rows[i].State, rows[i].Alarm, rows[i].Description = p.Named(words), p.Alarm(words), shorten(p.Description, 60)
		rows[i].Type, rows[i].Unit, rows[i].Device, rows[i].Table = p.Type, &p.Unit, p.Address, p.Place.Table
		if !p.IsAvailable(words) {
			values[p.Name] = json.RawMessage("null")
			continue
		}
		value, _ := p.Decode(words)
		rows[i].Value, values[p.Name] = new(p.Digits(words)), scriptValue(value)
		if p.Type == modbus.String {
			values[p.Name] = jsontext.Compact(value)
		}
	}
	c.giveScript(struct {
		Values map[string]json.RawMessage `json:"values"`
		Rows   []plcValue                 `json:"rows"`
	}{values, rows})
	if c.Compact {
		return addNotes(reportBriefly(m, rows), c.shownMapsNote(a, target.Port)), nil
	}
	brand, _ := regmap.BrandOf(m.Brand) // The points were resolved with it.
	answer := text(fmt.Sprintf("%s PLC (%s) slave %d - %d registers:\n%s", brand.Name, brand.Model, m.Slave, len(rows),
		jsontext.Pretty(rows)))
	return addNotes(answer, c.shownMapsNote(a, target.Port)), nil
}

// shownMapsNote is for a call that names neither rows nor a map, and so has read a brand's first words.
func (c *call) shownMapsNote(a plcReadArgs, p *session.Port) string {
	var shown []string
	for _, m := range c.PLC.Table(p).Maps() {
		if m.Name != "" {
			shown = append(shown, fmt.Sprintf("%q (slave %d)", m.Name, m.Slave))
		}
	}
	return noteIf(a.Map == "" && len(a.Devices) == 0 && shown != nil,
		"This asked for a brand's first words, but the port shows the map %s; give map to read its rows.",
		strings.Join(shown, " and "))
}

type briefRow struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value,omitempty"`
	Unit  string          `json:"unit,omitempty"`
	State string          `json:"state,omitempty"`
	Alarm string          `json:"alarm,omitempty"`
	// Slave is given where it is not the map's.
	Slave *int   `json:"slave_id,omitempty"`
	Error string `json:"error,omitempty"`
}

// reportBriefly leaves out what plc_map tells of each row.
func reportBriefly(m regmap.Map, rows []plcValue) *result {
	brief := make([]briefRow, len(rows))
	for i, row := range rows {
		brief[i] = briefRow{Name: row.Name, Unit: valueOr(row.Unit, ""), State: row.State, Alarm: row.Alarm, Error: row.Error}
		if row.Slave != m.Slave {
			brief[i].Slave = &row.Slave
		}
		switch {
		case row.Value == nil:
		case row.Type == modbus.String:
			brief[i].Value = jsontext.Compact(*row.Value)
		default:
			brief[i].Value = exactly(scriptValue(*row.Value))[0]
		}
	}
	return fields(struct {
		Map   string     `json:"map,omitempty"`
		Slave int        `json:"slave_id"`
		Rows  []briefRow `json:"rows"`
	}{m.Name, m.Slave, brief})
}

func pointsOf(m regmap.Map, devices []string) (points []regmap.Point, err error) {
	if len(devices) == 0 {
		points, err = m.Points()
		if err == nil && len(points) == 0 {
			err = fmt.Errorf("%q has no rows", m.Name)
		}
		return points, badArgument("map", err)
	}
	for _, device := range devices {
		point, err := m.Device(device)
		if err != nil {
			return nil, badArgument("devices", err)
		}
		points = append(points, point)
	}
	return points, nil
}
