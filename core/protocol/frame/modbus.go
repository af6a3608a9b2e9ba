package frame

import (
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"strconv"
)

// modbusBus finds requests and replies by their lengths and checksums, and never by timing.
type modbusBus struct {
	splitter modbus.Splitter
	// known marks the slaves that have been heard. Only their frames can be bad: anything else is noise.
	known [256]bool
}

const (
	diagnostics   = modbus.Function(8)
	longestRTU    = 256
	lastException = 11
)

func modbusIn(framing modbus.Framing) func(Format, content) protocol {
	return func(Format, content) protocol { return &modbusBus{splitter: modbus.Splitter{Framing: framing}} }
}

// ModbusOf returns what a sound frame of a Modbus preset says, and otherwise nil.
func ModbusOf(f *Frame) *modbus.Heard {
	heard, _ := f.Detail.(*modbus.Heard)
	return heard
}

func (m *modbusBus) try(data []byte, quiet bool) (verdict, int) {
	isRTU := m.splitter.Framing == modbus.RTU
	if isRTU && len(data) > 2 && modbus.Function(data[1]).Refused() && (data[2] == 0 || data[2] > lastException) {
		return noise, 1
	}
	lengths, waits := m.splitter.Lengths(data), false
	for _, n := range lengths {
		switch {
		case n > len(data) && !quiet:
			return partial, 0
		case n > len(data):
			waits = true
		case n > 0 && m.isIntact(data[:n]):
			return sound, n
		}
	}
	switch n := lengths[0]; {
	case !isRTU && n > 0 && !waits:
		return damaged, n
	case isRTU && len(data) > 1 &&
		(modbus.Function(data[1]) == diagnostics || modbus.Function(data[1]) == modbus.Encapsulated):
		return tryAnyLength(data)
	case waits && !m.isBadReply(data, n):
		return partial, 0
	case isRTU && n > 0 && m.known[data[0]] && modbus.Function(data[1]).Table() != "":
		return damaged, n
	}
	return noise, 1
}

// isBadReply reports whether all of the reply that is due has arrived, although a request could be longer.
func (m *modbusBus) isBadReply(data []byte, n int) bool {
	asked := m.splitter.Asked
	return n == len(data) && n > 2 && int(data[0]) == asked.Slave && modbus.Function(data[1]) == asked.Function &&
		int(data[2]) == n-5
}

func (m *modbusBus) isIntact(frame []byte) bool {
	if m.splitter.Framing == modbus.RTU {
		return modbus.Intact(frame)
	}
	_, ok := m.splitter.Framing.Decode(frame)
	return ok
}

// tryAnyLength is for the functions whose frames do not say how long they are.
func tryAnyLength(data []byte) (verdict, int) {
	const shortest, lastSubFunction, identification = 7, 0x15, 0x0E
	isDiagnostic := modbus.Function(data[1]) == diagnostics
	if len(data) > 3 &&
		(isDiagnostic && (data[2] != 0 || data[3] > lastSubFunction) || !isDiagnostic && data[2] != identification) {
		return noise, 1
	}
	for n := shortest; n <= min(len(data), longestRTU); n++ {
		if modbus.Intact(data[:n]) && (!isDiagnostic || n%2 == 0) {
			return sound, n
		}
	}
	if len(data) < longestRTU {
		return partial, 0
	}
	return noise, 1
}

func (m *modbusBus) accept(f *Frame, skipped int) {
	const strayBytes = 3
	// That may have been the next request, whose reply must not pass for one to the last.
	if !f.OK || skipped > strayBytes {
		m.splitter.Asked = modbus.Request{}
	}
	if f.OK {
		m.splitter.Now = f.Time
		heard := m.splitter.Whole(f.Data)
		f.Detail, m.known[heard.Slave] = &heard, true
	}
}

// wrap takes the slave, the function and its data.
func (m *modbusBus) wrap(payload []byte) ([]byte, error) {
	if len(payload) < 2 || len(payload) > modbus.MaxData+2 {
		return nil, coded.Errorf("modbus_payload_slave",
			"a Modbus payload is the slave, the function and up to 252 bytes of data, "+
				"as in 01 03 00 00 00 02")
	}
	return m.splitter.Framing.Encode(modbus.Message{
		Slave: int(payload[0]), Function: modbus.Function(payload[1]), Data: payload[2:],
	}), nil
}

func (*modbusBus) title(f *Frame) string {
	switch heard := ModbusOf(f); {
	case heard == nil:
		return ""
	case heard.Function.Refused() && len(heard.Data) == 1:
		return modbus.Exception{Slave: heard.Slave, Code: heard.Data[0]}.Error()
	case heard.IsReply && heard.Request.Function == 0:
		return fmt.Sprintf("slave %d: reply to an unknown request with function %d [%s]", heard.Slave, heard.Function,
			codec.Hex(heard.Data))
	case heard.IsReply && heard.Function.Table() != "" && !heard.Function.Writes():
		return fmt.Sprintf("%s from %s %d", heard.Request.Describe(heard.Message), heard.Function.Table(),
			heard.Request.Address)
	case heard.IsReply:
		return heard.Request.Describe(heard.Message)
	case heard.Malformed != 0:
		return fmt.Sprintf("slave %d: malformed function %d [%s]", heard.Slave, heard.Function, codec.Hex(heard.Data))
	default:
		return heard.Request.String()
	}
}

// values names each register by its table and wire address, as in holding:5.
func (m *modbusBus) values(f *Frame) []Value {
	heard := ModbusOf(f)
	request, table := heard.Request, heard.Request.Function.Table()
	values := []Value{m.place("slave", heard.Slave, 0, 1), m.place("function", int(heard.Function), 1, 1)}
	switch {
	case heard.Function.Refused() && len(heard.Data) == 1:
		return append(values, m.place("exception", int(heard.Data[0]), 2, 1))
	case table == "" || heard.Malformed != 0:
		return values
	}
	address, count := m.place("address", request.Address, 2, 2), m.place("count", request.Count, 4, 2)
	items, first := request.Values, 7
	switch {
	case request.Function.Limit() == 1:
		count.Size, first = 0, 4
	case heard.IsReply && request.Writes():
		items = nil
	case heard.IsReply:
		address.Size, count.Size, items, first = 0, 0, heard.Values(), 3
	}
	values = append(values, address, count)
	for i, item := range items {
		value := m.place(string(table)+":"+strconv.Itoa(request.Address+i), int(item), first+2*i, 2)
		if table.HoldsBits() {
			value = m.place(value.Name, int(item), first+i/8, 1)
		}
		values = append(values, value)
	}
	return values
}

// place returns a value at the place that it has in an RTU frame, moved to where this framing has it.
func (m *modbusBus) place(name string, number, at, size int) Value {
	const tcpHeader = 6
	switch m.splitter.Framing {
	case modbus.ASCII:
		at, size = 1+2*at, 2*size
	case modbus.TCP:
		at += tcpHeader
	}
	return Value{Name: name, Number: float64(number), At: at, Size: size}
}

func (m *modbusBus) envelope(f *Frame) []Value {
	if m.splitter.Framing != modbus.RTU {
		return nil
	}
	return []Value{word("checksum", "CRC-16/MODBUS", len(f.Data)-2, 2)}
}
