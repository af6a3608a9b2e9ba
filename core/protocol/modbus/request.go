// Package modbus holds the one codec of requests and replies, and a master for RTU, ASCII and TCP.
// goburrow/modbus puts messages into frames and takes them out. This package finds frames on the line,
// and checks that a reply answers its request. The master may repeat a read, and never a write.
//
// Invariants:
//   - A reply counts only if no other request is known that it could answer.
//   - An echo is never taken for an acknowledgement.
package modbus

import (
	"encoding/binary"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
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

// The functions whose data this package understands.
const (
	ReadCoils      Function = 1
	ReadDiscrete   Function = 2
	ReadHolding    Function = 3
	ReadInput      Function = 4
	WriteCoil      Function = 5
	WriteRegister  Function = 6
	WriteCoils     Function = 15
	WriteRegisters Function = 16
	// Encapsulated carries device identification.
	Encapsulated Function = 43
)

// Standard functions of which only the frames' lengths are known.
const (
	readExceptionStatus Function = 7
	readEventCounter    Function = 11
	readEventLog        Function = 12
	reportSlaveID       Function = 17
	readFileRecord      Function = 20
	writeFileRecord     Function = 21
	maskWriteRegister   Function = 22
	readWriteRegisters  Function = 23
	readQueue           Function = 24

	exceptionFlag = 0x80
)

// The highest slave ids: the standard's, and the most that a frame can hold.
const (
	LastSlave    = 247
	LastAnySlave = 255
)

var functions = [256]struct {
	table Table
	limit int
}{
	ReadCoils: {Coil, 2000}, ReadDiscrete: {Discrete, 2000}, ReadHolding: {Holding, 125}, ReadInput: {Input, 125},
	WriteCoil: {Coil, 1}, WriteRegister: {Holding, 1}, WriteCoils: {Coil, 1968}, WriteRegisters: {Holding, 123},
}

// Table is the table that the function works on, or empty for any other function.
func (f Function) Table() Table { return functions[f].table }

// Limit is the most items that one request may cover.
func (f Function) Limit() int { return functions[f].limit }

// Writes reports whether the function may change the slave. One that is not known may.
func (f Function) Writes() bool {
	return f > ReadInput &&
		!slices.Contains([]Function{readExceptionStatus, readEventCounter, readEventLog, reportSlaveID, readFileRecord}, f)
}

// Refused reports whether this is the function code of an exception.
func (f Function) Refused() bool { return f&exceptionFlag != 0 }

// Asked returns the function that an exception answers.
func (f Function) Asked() Function { return f &^ exceptionFlag }

// Multiple returns function 15 for 5, and 16 for 6. Any other stays as it is.
func (f Function) Multiple() Function {
	switch f {
	case WriteCoil:
		return WriteCoils
	case WriteRegister:
		return WriteRegisters
	}
	return f
}

// Request is one transaction. A bit is a value of 0 or 1.
type Request struct {
	Slave    int
	Function Function
	Address  int
	Count    int
	Values   []uint16
	// Label says what the request means to whoever made it. It is not sent.
	Label string
	// Broadcast sends a write to every slave. Slave must be 0, and none answers.
	Broadcast bool
	// Mask, if set, has the bits of each value that are meant. The others must first be read: see Merge.
	Mask []uint16
	// Premise, if set, is a register on which the values depend. It must be read again just before they are written.
	Premise *Premise
	// Exact keeps the function, even for a slave whose map asks for 15 or 16.
	Exact bool
	// Data is the whole data of a function that has no table.
	Data []byte
}

// Premise is a register of a request's slave, and the value that it is taken to hold.
type Premise struct {
	Table   Table
	Address int
	Value   uint16
}

// Writes reports whether the request may change the slave.
func (r Request) Writes() bool { return r.Function.Writes() && !r.identifies() }

// Merge completes a request that has a mask, with the values that the slave holds.
func (r Request) Merge(held []uint16) Request {
	merged := make([]uint16, len(r.Values))
	for i, mask := range r.Mask {
		merged[i] = held[i]&^mask | r.Values[i]&mask
	}
	r.Values, r.Mask = merged, nil
	return r
}

// Read returns the request that reads count items.
func Read(slave int, table Table, address, count int) Request {
	function := map[Table]Function{Coil: ReadCoils, Discrete: ReadDiscrete, Holding: ReadHolding, Input: ReadInput}[table]
	return Request{Slave: slave, Function: function, Address: address, Count: count}
}

// Write returns the request that writes values, with the single-item function if there is one value.
func Write(slave int, table Table, address int, values []uint16) (Request, error) {
	if !table.Writable() {
		return Request{}, coded.Errorf("modbus_read_only", "%s are read-only", table.Noun(2))
	}
	function := map[Table]Function{Coil: WriteCoils, Holding: WriteRegisters}[table]
	if len(values) == 1 {
		function = map[Table]Function{Coil: WriteCoil, Holding: WriteRegister}[table]
	}
	r := Request{Slave: slave, Function: function, Address: address, Count: len(values), Values: values}
	return r, r.CheckForm()
}

// Check refuses what a standard serial bus cannot carry.
func (r Request) Check() error { return r.CheckFor(Options{}) }

// CheckFor refuses what a bus with these options cannot carry.
func (r Request) CheckFor(o Options) error {
	switch {
	case r.Broadcast, o.Framing == TCP, r.Slave > 0 && r.Slave <= LastSlave, r.Slave > 0 && o.AnySlave:
		return r.CheckForm()
	case r.Slave > LastSlave && r.Slave <= LastAnySlave:
		return coded.Errorf("slave_id_not",
			"the slave id must be 1 to 247, not %d; the port key modbus_any_slave_id allows up to 255", r.Slave)
	case r.Slave == 0:
		return coded.Errorf("slave_id_not_serial",
			"the slave id must be 1 to 247, not 0; on a serial bus 0 is the broadcast, which must be asked for")
	}
	return coded.Errorf("modbus_slave_id_not", "the slave id must be 1 to 247, not %d", r.Slave)
}

// CheckForm refuses what no bus can carry.
func (r Request) CheckForm() error {
	table := r.Function.Table()
	switch {
	case r.Slave < 0 || r.Slave > LastAnySlave:
		return coded.Errorf("slave_id_0_255", "the slave id must be 0 to 255, not %d", r.Slave)
	case r.Broadcast && (r.Slave != 0 || !r.Writes() || r.Mask != nil):
		return coded.Errorf("broadcast_goes_slave", "a broadcast goes to slave 0, and can only write whole values")
	case r.Function == 0 || r.Function.Refused():
		return coded.Errorf("function_not", "the function must be 1 to 127, not %d", r.Function)
	case table == "" && len(r.Data) > MaxData:
		return coded.Errorf("request_bytes_data", "a request may have %d bytes of data at most, not %d", MaxData, len(r.Data))
	case table == "":
		return nil
	case r.Count < 1 || r.Count > r.Function.Limit():
		return coded.Errorf("quantity_not",
			"the quantity must be 1 to %d %s, not %d", r.Function.Limit(), table.Noun(2), r.Count)
	case r.Address < 0 || r.Address+r.Count > 1<<16:
		return coded.Errorf("address_quantity_outside",
			"address %d with quantity %d is outside 0 to 65535", r.Address, r.Count)
	case r.Function.Writes() && len(r.Values) != r.Count, r.Mask != nil && len(r.Mask) != r.Count:
		return coded.Errorf("modbus_values", "there are %d values for %d %s", len(r.Values), r.Count, table.Noun(r.Count))
	case r.Function.Writes() && table == Coil && slices.Max(r.Values) > 1:
		return coded.Errorf("coil_value", "a coil's value must be 0 or 1")
	}
	return nil
}

func (r Request) String() string {
	who, table := fmt.Sprint("slave ", r.Slave), r.Function.Table()
	if r.Broadcast {
		who = "all slaves"
	}
	switch {
	case r.identifies():
		return who + ": read identification"
	case table == "":
		return fmt.Sprintf("%s: function %d [%s]", who, r.Function, codec.Hex(r.Data))
	case r.Function.Writes():
		return fmt.Sprintf("%s: write %s %d = %s", who, table, r.Address, brief(r.Values))
	}
	return fmt.Sprintf("%s: read %s %d ×%d", who, table, r.Address, r.Count)
}

// brief is made for every reply, so it does without fmt.
func brief(values []uint16) string {
	const most = 8
	text := make([]byte, 0, 80)
	for i, value := range values[:min(len(values), most)] {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = strconv.AppendUint(text, uint64(value), 10)
	}
	if len(values) > most {
		return string(text) + " and " + strconv.Itoa(len(values)-most) + " more"
	}
	return string(text)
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

// Unpack reads count values from the bytes of a frame. data must be long enough.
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
