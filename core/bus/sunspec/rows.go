package sunspec

import (
	"cmp"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strings"

	"github.com/andig/gosunspec/types"
)

// builder turns models into rows.
type builder struct {
	Device
	// uses counts the models that have had each prefix.
	uses map[string]int
}

func (b *builder) note(note error) { b.Notes = append(b.Notes, note) }

// add returns how many rows a model has given.
func (b *builder) add(model Model) int {
	layout := types.GetModel(uint16(model.ID))
	i := slices.IndexFunc(families, func(f family) bool { return int(f.first) <= model.ID && model.ID <= int(f.last) })
	if layout == nil || i < 0 || model.Address+model.Length > 1<<16 {
		b.note(coded.Errorf("sunspec_unknown", "Model %d, at holding %d, is not known and has no rows", model.ID,
			model.Address))
		return 0
	}
	if b.uses == nil {
		b.uses = map[string]int{}
	}
	m := modelRows{family: families[i]}
	b.uses[m.prefix]++
	if n := b.uses[m.prefix]; n > 1 {
		m.prefix += fmt.Sprint(n)
	}
	if !m.addBlocks(layout, model) {
		b.note(coded.Errorf("sunspec_odd", "The length of model %d does not fit its repeating part, which has no rows",
			model.ID))
	}
	m.settleNames(b.Map)
	if len(b.Map.Rows)+len(m.rows) > regmap.MaxRows {
		b.note(coded.Errorf("sunspec_full", "The map has no room for model %d, at holding %d", model.ID, model.Address))
		return 0
	}
	b.Map.Rows = append(b.Map.Rows, m.rows...)
	return len(m.rows)
}

// modelRows is the rows of one model. The first of them, up to fixed, do not repeat.
type modelRows struct {
	family
	rows  []regmap.Row
	fixed int
}

// addBlocks reports whether the model's length has made sense.
func (m *modelRows) addBlocks(layout *types.Model, model Model) bool {
	address, end := model.Address, model.Address+model.Length
	for _, block := range layout.Blocks {
		size := int(block.Length)
		if block.Type != types.BlockRepeating {
			m.addPoints(block, "", address, end)
			m.fixed, address = len(m.rows), address+size
			continue
		}
		if address < end && (end-address)%size != 0 {
			return false
		}
		for n := 1; address < end; n, address = n+1, address+size {
			m.addPoints(block, fmt.Sprintf("%s.%d.", m.prefix, n), address, end)
		}
	}
	return true
}

// addPoints leaves out those past the end. Older devices have shorter models.
func (m *modelRows) addPoints(block types.Block, prefix string, address, end int) {
	for _, point := range block.Points {
		kind, isValue := pointTypes[point.Type]
		place := regmap.Place{Table: modbus.Holding, Address: address + int(point.Offset)}
		row := regmap.Row{
			Name: prefix + point.Id, Address: place.String(), Format: modbus.Format{Type: modbus.Type(kind.ours)},
			Unit: strings.TrimSpace(point.Units), ScaleFrom: point.ScaleFactor, NotAvailable: kind.notAvailable,
			Description: cmp.Or(point.Label, point.Description), Limits: regmap.Limits{ReadOnly: true},
		}
		isBits := strings.HasPrefix(point.Type, "bitfield")
		switch {
		case row.Type == modbus.String:
			row.Length = int(point.Length)
		case isBits && m.names[point.Id] != "":
			row.Flags = m.names[point.Id]
		case isBits:
			row.Radix = regmap.Hex
		case strings.HasPrefix(point.Type, "enum"):
			row.States = m.names[point.Id]
		}
		if isValue && place.Address+row.Size() <= end {
			m.rows = append(m.rows, row)
		}
	}
}

// settleNames gives the fixed rows the prefix if a map has one of their names. A row whose scale is missing goes.
func (m *modelRows) settleNames(earlier regmap.Map) {
	fixed := regmap.Map{Rows: m.rows[:m.fixed]}
	isTaken := func(row regmap.Row) bool {
		_, is := earlier.Named(row.Name)
		return is
	}
	prefix := ""
	if slices.ContainsFunc(fixed.Rows, isTaken) {
		prefix = m.prefix + "."
	}
	var settled []regmap.Row
	for i, row := range m.rows {
		_, hasScale := fixed.Named(row.ScaleFrom)
		if i < m.fixed {
			row.Name = prefix + row.Name
		}
		if hasScale {
			row.ScaleFrom = prefix + row.ScaleFrom
		}
		if hasScale || row.ScaleFrom == "" {
			settled = append(settled, row)
		}
	}
	m.rows = settled
}
