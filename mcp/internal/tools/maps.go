package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/base/disk"
	"serialdeck/core/bus/regimport"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"serialdeck/core/text/sheet"
	"serialdeck/mcp/internal/jsontext"
	"strings"
)

type mapArgs struct {
	Action    string              `arg:"action,required" choices:"list,get,import"`
	Name      string              `arg:"name" range:"0,200"`
	LocalPath string              `arg:"local_path" range:"0,4096" help:"A CSV or xlsx file."`
	CSV       string              `arg:"csv" help:"Its text instead. Headings: name,address,table,type,order,scale,offset,unit,writable,min,max,bits,states."`
	Numbering regimport.Numbering `arg:"numbering" choices:"wire,one-based,modicon" help:"The first holding register is 0, 1 or 40001."`
	Columns   map[string]string   `arg:"columns" most:"256" help:"Heading → a row field, divisor or ignore."`
	Slave     *int                `arg:"slave_id" range:"0,255"`
	Table     modbus.Table        `arg:"table" choices:"holding,input,coil,discrete" help:"For rows that name none."`
	Order     modbus.Order        `arg:"order" choices:"ABCD,CDAB,BADC,DCBA"`
	Brand     string              `arg:"brand"`
	Encoding  string              `arg:"encoding"`
	Sheet     string              `arg:"sheet"`
	Preview   bool                `arg:"preview" help:"Save nothing."`
	Show      bool                `arg:"show" help:"Add it to the port's Registers view."`
	From      int                 `arg:"from_row" range:"0,2000"`
	Count     int                 `arg:"count" range:"1,2000" help:"Rows to return; by default 3 kB of them."`
	portArg
}

func mapTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "plc_map", Nature: Adjusts, errors: allAsResults,
			Description: "List, get or import register maps, for plc_read and plc_write. " +
				"What is ambiguous is an error that names the choice.",
		}, plcMap),
	}
}

func (a mapArgs) check() error {
	switch {
	case a.Action == "get" && a.Name == "":
		return errors.New("name is required")
	case a.Action == "import" && (a.CSV == "") == (a.LocalPath == ""):
		return errors.New("give local_path or csv, but not both")
	case a.Action == "import" && strings.TrimSpace(a.Name) == "" && a.LocalPath == "" && !a.Preview:
		return errors.New("name is required, unless preview is true")
	case a.Preview && a.Show:
		return errors.New("a preview cannot be shown")
	}
	return nil
}

type rowReport struct {
	Name     string                   `json:"name"`
	Slave    int                      `json:"slave"`
	Table    modbus.Table             `json:"table"`
	Addr     int                      `json:"addr"`
	Type     modbus.Type              `json:"type"`
	Order    modbus.Order             `json:"order"`
	Scale    float64                  `json:"scale"`
	Offset   float64                  `json:"offset"`
	Unit     string                   `json:"unit"`
	Writable bool                     `json:"writable"`
	Min      regmap.Optional[float64] `json:"min,omitzero"`
	Max      regmap.Optional[float64] `json:"max,omitzero"`
	Length   int                      `json:"length,omitempty"`
	Bits     string                   `json:"bits,omitempty"`
	States   string                   `json:"states,omitempty"`
}

type mapReport struct {
	Name      string      `json:"name"`
	Brand     string      `json:"brand"`
	Slave     int         `json:"slave_id"`
	TotalRows int         `json:"total_rows"`
	Rows      []rowReport `json:"rows,omitzero"`
}

type importReport struct {
	mapReport
	Saved        bool                `json:"saved"`
	TotalSkipped int                 `json:"total_skipped"`
	Skipped      []regimport.Skipped `json:"skipped"`
	Unused       []string            `json:"unused"`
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
			p.Writable(), p.Min, p.Max, p.Length, bits.Get(p.Row), p.States,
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
	const room = 3000
	switch a.Action {
	case "import":
		return importMap(ctx, c, a)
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

// readFile reads a file under the roots.
func (c *call) readFile(ctx context.Context, path string) ([]byte, error) {
	resolved, err := c.Hub.Roots.Permit(ctx, c.client, "", "read", path)
	if err != nil {
		return nil, err
	}
	file, err := disk.OpenRegular(resolved)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return sheet.Load(file)
}

func (a mapArgs) read(ctx context.Context, c *call) (im regimport.Import, err error) {
	brand, err := regmap.BrandOf(cmp.Or(a.Brand, regmap.NewMap().Brand))
	raw := []byte(a.CSV)
	if err == nil && a.LocalPath != "" {
		raw, err = c.readFile(ctx, a.LocalPath)
	}
	if err != nil {
		return im, err
	}
	fileName := strings.TrimSuffix(filepath.Base(a.LocalPath), filepath.Ext(a.LocalPath))
	base := regmap.Map{Name: cmp.Or(strings.TrimSpace(a.Name), fileName), Brand: brand.Name, Slave: 1}
	im, err = regimport.Read(raw, regimport.Options{
		Base: base, Numbering: a.Numbering, Columns: a.Columns, Table: a.Table, Order: a.Order, Encoding: a.Encoding,
		Sheet: a.Sheet,
	})
	im.Map.Slave = valueOr(a.Slave, im.Map.Slave)
	if err == nil && im.Questions != nil {
		return im, fmt.Errorf("nothing was imported; answer with numbering, or columns as {heading: meaning}:\n%w", im.Err())
	}
	return im, cmp.Or(err, im.Err())
}

func importMap(ctx context.Context, c *call, a mapArgs) (*result, error) {
	const room, mostSkipped, mostUnused = 2200, 10, 20
	im, err := a.read(ctx, c)
	if err == nil && a.Show {
		_, err = c.client.Resolve(ctx, a.Port)
	}
	if err == nil && !a.Preview {
		err = c.PLC.Adopt(ctx, c.client, im.Map)
	}
	if err == nil && a.Show {
		err = c.showMap(ctx, a, im.Map)
	}
	if err != nil {
		return nil, session.BadArgument(err)
	}
	rows, note, err := a.report(im.Map, room)
	unused := im.Unused()
	report := importReport{
		mapReport: rows, Saved: !a.Preview, TotalSkipped: len(im.Skipped),
		Skipped: im.WorstSkipped(max(a.Count, mostSkipped)),
		Unused:  append([]string{}, unused[:min(len(unused), mostUnused)]...),
	}
	return addNotes(fields(report), append(im.Notes, note)...), err
}
