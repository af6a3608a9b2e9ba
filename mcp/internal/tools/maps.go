package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/sunspec"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"strings"
)

type mapArgs struct {
	Action    string                       `arg:"action,required" choices:"list,get,import,discover,poll" help:"discover makes a SunSpec device's map; poll is a job."`
	Name      string                       `arg:"name" range:"0,200"`
	LocalPath string                       `arg:"local_path" range:"0,4096" help:"A CSV or xlsx file."`
	CSV       string                       `arg:"csv" help:"Its text instead. Headings: name,address,table,type,order,scale,offset,unit,writable,min,max,bits,states,flags,scale_from,not_available,description."`
	Numbering regmap.Numbering             `arg:"numbering" choices:"wire,one-based,modicon" help:"The first holding register is 0, 1 or 40001."`
	Columns   map[string]string            `arg:"columns" most:"256" help:"Heading → a row field, divisor or ignore."`
	Words     map[string]map[string]string `arg:"words" most:"256" help:"The file's own words, as in {type: {2: i16}}."`
	Slave     *int                         `arg:"slave_id" limit:"0,255"`
	Table     modbus.Table                 `arg:"table" choices:"holding,input,coil,discrete" help:"For rows that name none."`
	Order     modbus.Order                 `arg:"order" choices:"ABCD,CDAB,BADC,DCBA"`
	Brand     string                       `arg:"brand"`
	Encoding  string                       `arg:"encoding"`
	Sheet     string                       `arg:"sheet"`
	Preview   bool                         `arg:"preview" help:"Save nothing."`
	Live      bool                         `arg:"live" help:"Try an import on the device, by reading."`
	EveryMs   int                          `arg:"every_ms" default:"1000" limit:"0,86400000"`
	Show      bool                         `arg:"show" help:"Add it to the port's Registers view."`
	From      int                          `arg:"from_row" limit:"0,2000"`
	Count     int                          `arg:"count" limit:"1,2000" help:"Rows to return; by default 3 kB of them."`
	portArg
}

func mapTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "plc_map", Nature: Adjusts, errors: allAsResults,
			Description: "Register maps, for plc_read and plc_write. An ambiguous import is an error with all its questions.",
		}, plcMap),
	}
}

func (a mapArgs) check() error {
	switch {
	case (a.Action == "get" || a.Action == "poll") && a.Name == "":
		return errors.New("name is required")
	case a.Action == "import" && (a.CSV == "") == (a.LocalPath == ""):
		return errors.New("give local_path or csv, but not both")
	case a.Action == "import" && strings.TrimSpace(a.Name) == "" && a.LocalPath == "" && !a.Preview:
		return errors.New("name is required, unless preview is true")
	case a.Preview && a.Action == "poll", a.Live && a.Action != "import":
		return errors.New("preview is for import and discover, and live for import")
	case a.Preview && a.Show:
		return errors.New("a preview cannot be shown")
	}
	return nil
}

type rowReport struct {
	Name          string                   `json:"name"`
	Slave         int                      `json:"slave"`
	Table         modbus.Table             `json:"table"`
	Addr          int                      `json:"addr"`
	Type          modbus.Type              `json:"type"`
	Order         modbus.Order             `json:"order"`
	Scale         float64                  `json:"scale"`
	Offset        float64                  `json:"offset"`
	Unit          string                   `json:"unit"`
	Writable      bool                     `json:"writable"`
	Min           regmap.Optional[float64] `json:"min,omitzero"`
	Max           regmap.Optional[float64] `json:"max,omitzero"`
	Length        int                      `json:"length,omitempty"`
	Bits          string                   `json:"bits,omitempty"`
	States        string                   `json:"states,omitempty"`
	Flags         string                   `json:"flags,omitempty"`
	ScaleFrom     string                   `json:"scale_from,omitempty"`
	NotAvailable  string                   `json:"not_available,omitempty"`
	Radix         regmap.Radix             `json:"show,omitempty"`
	Description   string                   `json:"description,omitempty"`
	VendorAddress string                   `json:"vendor_address,omitempty"`
}

type mapReport struct {
	Name      string      `json:"name"`
	Brand     string      `json:"brand"`
	Slave     int         `json:"slave_id"`
	TotalRows int         `json:"total_rows"`
	Rows      []rowReport `json:"rows,omitzero"`
}

func summarise(m regmap.Map) mapReport {
	return mapReport{Name: m.Name, Brand: m.Brand, Slave: m.Slave, TotalRows: len(m.Rows)}
}

// report gives the rows that were asked for, or as many as fit into room bytes, and a note if there are more.
func (a mapArgs) report(m regmap.Map, room int) (report mapReport, note string, err error) {
	points, err := m.Points()
	report = summarise(m)
	report.Rows = []rowReport{}
	bits, _ := regmap.FieldNamed(regmap.RowFields, "bits")
	for _, p := range points[min(a.From, len(points)):] {
		row := rowReport{
			p.Name, p.Slave.Or(m.Slave), p.Place.Table, p.Place.Address, p.Type, p.Order, cmp.Or(p.Scale, 1), p.Offset, p.Unit,
			p.Writable(), p.Min, p.Max, p.Length, bits.Get(p.Row), p.States, p.Flags, p.ScaleFrom, p.NotAvailable, p.Radix,
			p.Description, p.VendorAddress,
		}
		room -= len(jsontext.Compact(row))
		if a.Count == 0 && room < 0 && len(report.Rows) > 0 || a.Count > 0 && len(report.Rows) == a.Count {
			break
		}
		report.Rows = append(report.Rows, row)
	}
	next := a.From + len(report.Rows)
	return report,
		noteIf(next < len(points), "The map has %d rows. For more, give from_row %d or a count.", len(points), next), err
}

func plcMap(ctx context.Context, c *call, a mapArgs) (*result, error) {
	if (a.Action == "import" || a.Action == "discover") && !a.Preview {
		ctx = access.AsOneAct(ctx, "Saved as a register map"+noteIf(a.Live, ", tried on the device by reading")+
			noteIf(a.Show, ", and shown in the Registers view"))
	}
	const room = 3000
	switch a.Action {
	case "import":
		return importMap(ctx, c, a)
	case "discover":
		return discoverMap(ctx, c, a)
	case "poll":
		return pollMap(ctx, c, a)
	case "get":
		m, err := c.PLC.Maps.Get(a.Name)
		if err == nil && a.Show {
			err = c.showMap(ctx, a, m)
		}
		if err != nil {
			return nil, err
		}
		report, note, err := a.report(m, room)
		return addNotes(fields(report), note), err
	}
	var list struct {
		Maps []mapReport `json:"maps"`
		// Shown is what the port's Registers view has.
		Shown []regmap.Use `json:"shown,omitempty"`
	}
	for _, name := range c.PLC.Maps.Names() {
		if m, err := c.PLC.Maps.Get(name); err == nil {
			list.Maps = append(list.Maps, summarise(m))
		}
	}
	target, err := c.client.Resolve(ctx, a.Port)
	if err == nil {
		list.Shown = c.PLC.Table(target.Port).Uses()
	} else if a.Port != "" {
		return nil, err
	}
	return fields(list), nil
}

func (c *call) showMap(ctx context.Context, a mapArgs, m regmap.Map) error {
	target, err := c.client.Resolve(ctx, a.Port)
	if err != nil {
		return err
	}
	m.Slave = valueOr(a.Slave, m.Slave)
	intent := access.Intent{Action: "show a register map", Detail: fmt.Sprintf("%s, for slave %d", m.Name, m.Slave)}
	mandate, err := c.client.Mandate(ctx, target.Name(), intent)
	if err != nil {
		return err
	}
	return c.PLC.Table(target.Port).AddFor(mandate, m)
}

func pollMap(ctx context.Context, c *call, a mapArgs) (*result, error) {
	target, err := c.client.Resolve(ctx, a.Port)
	if err != nil {
		return nil, err
	}
	which := plcArgs{Map: a.Name, Slave: a.Slave, portArg: a.portArg}
	m, err := c.chooseMap(which, target.Port, nil)
	if err := cmp.Or(err, c.checkBus(which, target, m), checkSlave(target, m.Slave)); err != nil {
		return nil, err
	}
	job, err := c.PLC.PollFor(ctx, c.client, target.Port, m, notify.Millis(a.EveryMs))
	if err != nil {
		return nil, err
	}
	return addNotes(fields(struct {
		mapReport
		Job     int `json:"job"`
		EveryMs int `json:"every_ms"`
	}{summarise(m), job.ID, a.EveryMs}), "plc_read with since sums up what it reads, and serial_stop ends it."), nil
}

// checkSlave refuses an id that the port's bus cannot carry.
func checkSlave(t session.Target, slave int) error {
	return badArgument("slave_id", modbus.Read(slave, modbus.Holding, 0, 1).CheckFor(poll.BusOptions(t.Port)))
}

func discoverMap(ctx context.Context, c *call, a mapArgs) (*result, error) {
	const room = 2000
	target, err := c.client.Resolve(ctx, a.Port)
	if err != nil {
		return nil, err
	}
	device, err := sunspec.Discover(ctx, c.PLC, c.client, target, valueOr(a.Slave, 1))
	if err != nil {
		return nil, err
	}
	device.Map.Name = cmp.Or(strings.TrimSpace(a.Name), device.Map.Name)
	if old, missing := c.PLC.Maps.Get(device.Map.Name); missing == nil {
		device.Map = device.Map.Inheriting(old, false)
	}
	if err := c.keepMap(ctx, a, device.Map); err != nil {
		return nil, err
	}
	rows, note, err := a.report(device.Map, room)
	var notes []string
	for _, each := range device.Notes {
		notes = append(notes, each.Error()+".")
	}
	return addNotes(fields(struct {
		mapReport
		Saved  bool            `json:"saved"`
		Models []sunspec.Model `json:"models"`
	}{rows, !a.Preview, device.Models}), append(notes, note)...), err
}

// keepMap saves and shows a new map, as far as the call asks for that.
func (c *call) keepMap(ctx context.Context, a mapArgs, m regmap.Map) (err error) {
	if a.Show {
		_, err = c.client.Resolve(ctx, a.Port)
	}
	if err == nil && !a.Preview {
		err = c.PLC.Adopt(ctx, c.client, m)
	}
	if err == nil && a.Show {
		err = c.showMap(ctx, a, m)
	}
	return err
}
