// Package slave is the answering side of Modbus: a slave's memory, and serving requests from a line or over TCP.
// The simulator, the demo devices and the gateway are built from it.
package slave

import (
	"serialdeck/core/protocol/modbus"
	"slices"
)

const tableSize = 1 << 16

// Memory is one slave's four tables. The zero value has no addresses. It is not safe for concurrent use.
type Memory struct {
	// Name is what the slave identifies itself as.
	Name string
	// OnlyMultiple refuses the functions 5 and 6, as some devices do.
	OnlyMultiple bool

	tables map[modbus.Table]*table
}

type table struct {
	values [tableSize]uint16
	exists [tableSize]bool
}

// Add makes addresses exist.
func (m *Memory) Add(name modbus.Table, address, count int) {
	if m.tables == nil {
		m.tables = map[modbus.Table]*table{}
	}
	if m.tables[name] == nil {
		m.tables[name] = &table{}
	}
	for i := range count {
		m.tables[name].exists[address+i] = true
	}
}

// AddAll makes every address of every table exist.
func (m *Memory) AddAll() {
	for _, name := range []modbus.Table{modbus.Holding, modbus.Input, modbus.Coil, modbus.Discrete} {
		m.Add(name, 0, tableSize)
	}
}

// Cells returns the memory itself, to be read or changed. It is nil unless all the addresses exist.
func (m *Memory) Cells(name modbus.Table, address, count int) []uint16 {
	t := m.tables[name]
	if t == nil || address+count > tableSize || slices.Contains(t.exists[address:address+count], false) {
		return nil
	}
	return t.values[address : address+count]
}

// Answer carries out one request.
func (m *Memory) Answer(asked modbus.Message) modbus.Message {
	request, malformed := modbus.ParseRequest(asked)
	if identity, ok := request.AnswerIdentity("SerialDeck", m.Name, "simulated"); ok {
		return identity
	}
	name := request.Function.Table()
	switch {
	case name == "" || m.OnlyMultiple && request.Function != request.Function.Multiple():
		return asked.Refusal(modbus.IllegalFunction)
	case malformed != 0:
		return asked.Refusal(malformed)
	}
	cells := m.Cells(name, request.Address, request.Count)
	if cells == nil {
		return asked.Refusal(modbus.IllegalAddress)
	}
	copy(cells, request.Values)
	return request.Answer(cells)
}
