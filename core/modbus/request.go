// Package modbus is a Modbus RTU and ASCII master. goburrow/modbus builds and
// unpacks the frames; this package finds them on the line and checks that a
// reply answers its request. A request is sent once and never repeated.
package modbus

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	library "github.com/goburrow/modbus"
)

// Table is one of a slave's four address spaces.
type Table string

// The tables.
const (
	Holding  Table = "holding"
	Input    Table = "input"
	Coil     Table = "coil"
	Discrete Table = "discrete"
)

// HoldsBits reports whether the table's items are single bits.
func (t Table) HoldsBits() bool { return t == Coil || t == Discrete }

// Writable reports whether a master may write to the table.
func (t Table) Writable() bool { return t == Coil || t == Holding }

// Noun names n of the table's items.
func (t Table) Noun(n int) string {
	noun := map[Table]string{Holding: "register", Input: "input register", Coil: "coil", Discrete: "discrete input"}[t]
	if n != 1 {
		noun += "s"
	}
	return noun
}

// Function is a Modbus function code.
type Function byte

// The functions that the master speaks.
const (
	ReadCoils      Function = 1
	ReadDiscrete   Function = 2
	ReadHolding    Function = 3
	ReadInput      Function = 4
	WriteCoil      Function = 5
	WriteRegister  Function = 6
	WriteCoils     Function = 15
	WriteRegisters Function = 16

	exceptionFlag = 0x80
)

var functions = map[Function]struct {
	table Table
	limit int
}{
	ReadCoils: {Coil, 2000}, ReadDiscrete: {Discrete, 2000}, ReadHolding: {Holding, 125}, ReadInput: {Input, 125},
	WriteCoil: {Coil, 1}, WriteRegister: {Holding, 1}, WriteCoils: {Coil, 1968}, WriteRegisters: {Holding, 123},
}

// Table is the table that the function works on, or empty for an unknown function.
func (f Function) Table() Table { return functions[f].table }

// Limit is the most items that one request may cover.
func (f Function) Limit() int { return functions[f].limit }

// Writes reports whether the function changes the slave.
func (f Function) Writes() bool { return f > ReadInput }

// Request is one transaction. A bit is a value of 0 or 1.
type Request struct {
	Slave    int
	Function Function
	Address  int
	Count    int
	Values   []uint16
	// Label says what the request means to whoever made it. It is not sent.
	Label string
}

// Read returns the request that reads count items.
func Read(slave int, table Table, address, count int) Request {
	function := map[Table]Function{Coil: ReadCoils, Discrete: ReadDiscrete, Holding: ReadHolding, Input: ReadInput}[table]
	return Request{Slave: slave, Function: function, Address: address, Count: count}
}

// Write returns the request that writes values, with the single-item function if there is one value.
func Write(slave int, table Table, address int, values []uint16) (Request, error) {
	if !table.Writable() {
		return Request{}, fmt.Errorf("%s are read-only", table.Noun(2))
	}
	function := map[Table]Function{Coil: WriteCoils, Holding: WriteRegisters}[table]
	if len(values) == 1 {
		function = map[Table]Function{Coil: WriteCoil, Holding: WriteRegister}[table]
	}
	r := Request{Slave: slave, Function: function, Address: address, Count: len(values), Values: values}
	return r, r.Check()
}

// Check refuses what the library would send regardless.
func (r Request) Check() error {
	table := r.Function.Table()
	switch {
	case table == "":
		return fmt.Errorf("function %d is not supported", r.Function)
	case r.Slave < 1 || r.Slave > 247:
		return fmt.Errorf("the slave id must be 1 to 247, not %d", r.Slave)
	case r.Count < 1 || r.Count > r.Function.Limit():
		return fmt.Errorf("the quantity must be 1 to %d %s, not %d", r.Function.Limit(), table.Noun(2), r.Count)
	case r.Address < 0 || r.Address+r.Count > 1<<16:
		return fmt.Errorf("address %d with quantity %d is outside 0 to 65535", r.Address, r.Count)
	case r.Function.Writes() && len(r.Values) != r.Count:
		return fmt.Errorf("there are %d values for %d %s", len(r.Values), r.Count, table.Noun(r.Count))
	case r.Function.Writes() && table == Coil && slices.Max(r.Values) > 1:
		return errors.New("a coil's value must be 0 or 1")
	}
	return nil
}

func (r Request) String() string {
	table := r.Function.Table()
	if r.Function.Writes() {
		return fmt.Sprintf("slave %d: write %s %d = %s", r.Slave, table, r.Address, brief(r.Values))
	}
	return fmt.Sprintf("slave %d: read %s %d ×%d", r.Slave, table, r.Address, r.Count)
}

func brief(values []uint16) string {
	const most = 8
	if len(values) > most {
		return fmt.Sprintf("%v and %d more", values[:most], len(values)-most)
	}
	return fmt.Sprint(values)
}

// Pack gives values the form that they have in a frame.
func Pack(table Table, values []uint16) []byte {
	if !table.HoldsBits() {
		data, _ := binary.Append(nil, binary.BigEndian, values)
		return data
	}
	data := make([]byte, packedSize(table, len(values)))
	for i, bit := range values {
		data[i/8] |= byte(bit) << (i % 8)
	}
	return data
}

// Unpack is the reverse of Pack. data must be long enough.
func Unpack(table Table, data []byte, count int) []uint16 {
	values := make([]uint16, count)
	for i := range values {
		if table.HoldsBits() {
			values[i] = uint16(data[i/8] >> (i % 8) & 1)
		} else {
			values[i] = binary.BigEndian.Uint16(data[2*i:])
		}
	}
	return values
}

func packedSize(table Table, count int) int {
	if table.HoldsBits() {
		return (count + 7) / 8
	}
	return 2 * count
}

// transport lets a function be the library's transporter.
type transport func(request []byte) (reply []byte, err error)

func (t transport) Send(request []byte) ([]byte, error) { return t(request) }

// run has the library frame the request, pass it to exchange, and unpack the reply.
func (r Request) run(f Framing, exchange transport) (data []byte, err error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	client := library.NewClient2(f.packager(r.Slave), exchange)
	address, count := uint16(r.Address), uint16(r.Count)
	switch r.Function {
	case ReadCoils:
		return client.ReadCoils(address, count)
	case ReadDiscrete:
		return client.ReadDiscreteInputs(address, count)
	case ReadHolding:
		return client.ReadHoldingRegisters(address, count)
	case ReadInput:
		return client.ReadInputRegisters(address, count)
	case WriteCoil:
		return client.WriteSingleCoil(address, r.Values[0]*0xFF00)
	case WriteRegister:
		return client.WriteSingleRegister(address, r.Values[0])
	case WriteCoils:
		return client.WriteMultipleCoils(address, count, Pack(Coil, r.Values))
	}
	return client.WriteMultipleRegisters(address, count, Pack(Holding, r.Values))
}

// Frame returns the bytes that the request puts on the line.
func (r Request) Frame(f Framing) (frame []byte, err error) {
	_, err = r.run(f, func(request []byte) ([]byte, error) {
		frame = request
		return nil, errors.ErrUnsupported
	})
	if frame != nil {
		return frame, nil
	}
	return nil, err
}

// Exception is a slave's refusal.
type Exception struct {
	Slave int
	Code  byte
}

func (e Exception) Error() string {
	name, known := map[byte]string{
		1: "illegal function", 2: "illegal data address", 3: "illegal data value", 4: "slave device failure",
		5: "acknowledge: accepted, but not finished", 6: "slave device busy", 7: "negative acknowledge", 8: "memory parity error",
		10: "gateway path unavailable", 11: "gateway target failed to respond",
	}[e.Code]
	if !known {
		name = "not a standard code"
	}
	return fmt.Sprintf("Modbus exception %02X (%s) from slave %d", e.Code, name, e.Slave)
}
