package modbus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
)

// coilOn is how function 5 writes a 1.
const coilOn = 0xFF00

// Message returns what the master sends. The request must have been checked.
func (r Request) Message() Message {
	m := Message{Slave: r.Slave, Function: r.Function, Data: r.Data}
	table := r.Function.Table()
	if table == "" {
		return m
	}
	second := uint16(r.Count)
	switch r.Function {
	case WriteCoil:
		second = r.Values[0] * coilOn
	case WriteRegister:
		second = r.Values[0]
	}
	m.Data = Pack(Holding, []uint16{uint16(r.Address), second})
	if r.Function == WriteCoils || r.Function == WriteRegisters {
		m.Data = appendCounted(m.Data, Pack(table, r.Values))
	}
	return m
}

func appendCounted(data, values []byte) []byte {
	return append(append(data, byte(len(values))), values...)
}

// Frame returns the bytes that the request puts on the line.
func (r Request) Frame(f Framing) ([]byte, error) {
	if err := r.CheckForm(); err != nil {
		return nil, err
	}
	return f.Encode(r.Message()), nil
}

// ParseRequest reads a request from a message. For a malformed request it gives the exception that a slave would.
func ParseRequest(m Message) (r Request, exception byte) {
	r = Request{Slave: m.Slave, Function: m.Function}
	table := m.Function.Table()
	switch {
	case m.Function == 0 || m.Function.Refused():
		return r, IllegalFunction
	case table == "":
		r.Data = m.Data
		return r, 0
	case len(m.Data) < 4:
		return r, IllegalValue
	}
	second, rest := binary.BigEndian.Uint16(m.Data[2:]), m.Data[4:]
	r.Address, r.Count = int(binary.BigEndian.Uint16(m.Data)), int(second)
	switch m.Function {
	case WriteCoil:
		if second != 0 && second != coilOn {
			return r, IllegalValue
		}
		r.Count, r.Values = 1, []uint16{second / coilOn}
	case WriteRegister:
		r.Count, r.Values = 1, []uint16{second}
	case WriteCoils, WriteRegisters:
		size := packedSize(table, r.Count)
		if len(rest) != 1+size || int(rest[0]) != size {
			return r, IllegalValue
		}
		r.Values, rest = Unpack(table, rest[1:], r.Count), nil
	}
	switch {
	case len(rest) > 0 || r.Count < 1 || r.Count > m.Function.Limit():
		return r, IllegalValue
	case r.Address+r.Count > 1<<16:
		return r, IllegalAddress
	}
	return r, 0
}

// Answer returns a slave's reply: the values for a read, and the acknowledgement for a write.
func (r Request) Answer(values []uint16) Message {
	if !r.Function.Writes() {
		return Message{Slave: r.Slave, Function: r.Function, Data: appendCounted(nil, Pack(r.Function.Table(), values))}
	}
	m := r.Message()
	m.Data = m.Data[:4]
	return m
}

// Refusal returns the exception reply to a request.
func (m Message) Refusal(code byte) Message {
	m.Function, m.Data = m.Function|exceptionFlag, []byte{code}
	return m
}

// replyData is the size of the right reply's data, or the most that it can be for a function with no table.
func (r Request) replyData() int {
	switch table := r.Function.Table(); {
	case table == "":
		return MaxData
	case r.Function.Writes():
		return 4
	default:
		return 1 + packedSize(table, r.Count)
	}
}

// Judge says why a message does not answer the request. An exception answers it.
func (r Request) Judge(m Message) error {
	switch want := r.replyData() - 1; {
	case m.Slave != r.Slave:
		return coded.Errorf("reply_came_slave", "a reply came from slave %d", m.Slave)
	case m.Function == r.Function|exceptionFlag && len(m.Data) == 1:
		return nil
	case m.Function != r.Function:
		return coded.Errorf("reply_function_not", "the reply has function %02X, not %02X", byte(m.Function), byte(r.Function))
	case r.Function.Table() == "":
		return nil
	case r.Function.Writes() && !bytes.Equal(m.Data, r.Answer(nil).Data):
		return coded.Errorf("acknowledgement_another", "the acknowledgement is for another address or value")
	case r.Function.Writes():
		return nil
	case len(m.Data) > 0 && int(m.Data[0]) != len(m.Data)-1:
		return coded.Errorf("reply_byte_count",
			"the reply's byte count is %d, but %d bytes follow it and %d were asked for", m.Data[0],
			len(m.Data)-1, want)
	case len(m.Data)-1 != want:
		return coded.Errorf("reply_data_bytes", "the reply has %d data bytes, not %d", max(len(m.Data)-1, 0), want)
	}
	return nil
}

// Result returns the values that were read or written, or an Exception. The reply must have passed Judge.
func (r Request) Result(reply Message) ([]uint16, error) {
	switch table := r.Function.Table(); {
	case reply.Function.Refused():
		return nil, Exception{reply.Slave, reply.Data[0]}
	case table == "" || r.Function.Writes():
		return r.Values, nil
	default:
		return Unpack(table, reply.Data[1:], r.Count), nil
	}
}

// Describe puts a reply that has passed Judge into words.
func (r Request) Describe(reply Message) string {
	values, err := r.Result(reply)
	switch {
	case err != nil:
		return err.Error()
	case r.Function.Table() == "":
		return fmt.Sprintf("slave %d: [%s]", reply.Slave, codec.Hex(reply.Data))
	case r.Function.Writes():
		return fmt.Sprintf("slave %d: written", reply.Slave)
	}
	return fmt.Sprintf("slave %d: %s", reply.Slave, brief(values))
}

// The exception codes that this app gives.
const (
	IllegalFunction byte = 0x01
	IllegalAddress  byte = 0x02
	IllegalValue    byte = 0x03
	DeviceFailure   byte = 0x04
	NoGatewayPath   byte = 0x0A
	NoGatewayReply  byte = 0x0B
)

// Exception is a slave's refusal.
type Exception struct {
	Slave int
	Code  byte
}

func (e Exception) Error() string { return e.Message().Error() }

// Message implements coded.Worded.
func (e Exception) Message() *coded.Message {
	name, known := map[byte]coded.Term{
		1: "illegal function", 2: "illegal data address", 3: "illegal data value", 4: "slave device failure",
		5: "acknowledge: accepted, but not finished", 6: "slave device busy", 7: "negative acknowledge",
		8:  "memory parity error",
		10: "gateway path unavailable", 11: "gateway target failed to respond",
	}[e.Code]
	if !known {
		name = "not a standard code"
	}
	return coded.New("exception", "Modbus exception %02X (%s) from slave %d", e.Code, name, e.Slave)
}

// Answered reports whether a transaction's outcome shows that the slave is there.
// A gateway's word that it is not, does not.
func Answered(err error) bool {
	refusal, refused := errors.AsType[Exception](err)
	return err == nil || refused && refusal.Code != NoGatewayPath && refusal.Code != NoGatewayReply
}

// Unanswered reports whether a request went out and got no usable answer from its slave.
func Unanswered(err error) bool {
	_, refused := errors.AsType[Exception](err)
	return errors.Is(err, ErrNoResponse) || errors.Is(err, ErrBadResponse) || refused && !Answered(err)
}

// AsTableWrite returns a request of function 22 or 23 as the write of holding registers that it is. One of function 22
// has no values, since they depend on what the slave holds. Any other request stays as it is.
func (r Request) AsTableWrite() Request {
	const maskData, writeAt = 6, 4
	switch {
	case r.Function == maskWriteRegister && len(r.Data) == maskData:
		return Request{Slave: r.Slave, Function: WriteRegisters, Address: int(binary.BigEndian.Uint16(r.Data)), Count: 1}
	case r.Function == readWriteRegisters && len(r.Data) > writeAt:
		write, malformed := ParseRequest(Message{Slave: r.Slave, Function: WriteRegisters, Data: r.Data[writeAt:]})
		if malformed == 0 {
			return write
		}
	case r.Function != maskWriteRegister && r.Function != readWriteRegisters:
		return r
	}
	// It is malformed, and a lenient slave might write anywhere.
	return Request{Slave: r.Slave, Function: WriteRegisters, Count: 1 << 16}
}
