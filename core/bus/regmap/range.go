package regmap

import (
	"serialdeck/core/protocol/modbus"
	"strconv"
)

// Range is a run of addresses in one table of a slave.
type Range struct {
	Slave          int
	Table          modbus.Table
	Address, Count int
}

// Map returns a map with a row for each value in the range. Its rows are named by their addresses.
func (r Range) Map(format modbus.Format) Map {
	if r.Table.HoldsBits() {
		format = modbus.Format{}
	}
	m := Map{Brand: GenericBrand, Slave: r.Slave}
	for address := r.Address; address+format.Size() <= min(r.Address+r.Count, 1<<16); address += format.Size() {
		place := Place{r.Table, address}
		m.Rows = append(m.Rows, Row{
			Name: string(r.Table) + " " + strconv.Itoa(address), Address: place.String(), Format: format,
		})
	}
	return m
}
