package rig

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"serialdeck/core/protocol/modbus"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Typist is the last caller's number. That is the engineer, whose lines get no reply.
const Typist = 20

// Witness is a console or, if its number is odd, a PLC. Each message has its caller and a rising serial number.
// It fails the test if one is mixed with another, meant for another board, or seen twice.
type Witness struct {
	Number int
	t      testing.TB
	latest [Typist + 1]atomic.Int64
}

// NewWitness returns one that has seen nothing.
func NewWitness(t testing.TB, number int) *Witness { return &Witness{Number: number, t: t} }

// IsPLC reports whether it speaks Modbus RTU.
func (b *Witness) IsPLC() bool { return b.Number%2 == 1 }

// Latest is the serial number of a caller's last message.
func (b *Witness) Latest(caller int) int { return int(b.latest[caller].Load()) }

// Serve answers until the line ends.
func (b *Witness) Serve(line io.ReadWriter) {
	serve := b.serveLine
	if b.IsPLC() {
		serve = b.serveFrame
	}
	for in := bufio.NewReader(line); serve(in, line) == nil; {
		continue
	}
}

// Request returns a call for this board, and a pattern for the only right result.
func (b *Witness) Request(caller, serial int) (tool, arguments, want string) {
	switch line := b.Line(caller, serial); {
	case !b.IsPLC():
		return "serial_run_command", fmt.Sprintf(`"command":%q,"until":"OK\n","timeout_ms":20000`, line),
			"^did " + line[4:] + "\nOK\n$"
	case serial%2 == 0:
		return "modbus_read", fmt.Sprintf(`"address":%d`, caller), fmt.Sprintf(`Values: \[%d\]`, b.Register(caller))
	}
	return "modbus_write", fmt.Sprintf(`"address":%d,"type":"u32","value":%d`, caller, serial),
		fmt.Sprintf("^Wrote %d ", serial)
}

// Line is a console's command, without its line ending.
func (b *Witness) Line(caller, serial int) string {
	text := fmt.Sprintf("run %d %d %d", b.Number, caller, serial)
	return fmt.Sprintf("%s %08x", text, crc32.ChecksumIEEE([]byte(text)))
}

// Register is what a PLC answers for an address.
func (b *Witness) Register(address int) uint16 { return uint16(1000*b.Number + address) }

func (b *Witness) saw(caller, serial int) {
	assert.Less(b.t, b.latest[caller].Swap(int64(serial)), int64(serial), "a write was replayed")
}

func (b *Witness) serveLine(in *bufio.Reader, out io.Writer) error {
	line, err := in.ReadString('\n')
	if err != nil {
		return err
	}
	var number, caller, serial int
	_, _ = fmt.Sscanf(line, "run %d %d %d", &number, &caller, &serial) // The comparison below tells.
	if !assert.Equal(b.t, b.Line(caller, serial)+"\n", line, "a line was mixed up or misdirected") {
		return nil
	}
	b.saw(caller, serial)
	if caller != Typist {
		_, err = fmt.Fprintf(out, "did %sOK\n", line[4:])
	}
	return err
}

func (b *Witness) serveFrame(in *bufio.Reader, out io.Writer) error {
	head, err := in.Peek(2)
	if err != nil {
		return err
	}
	frame := make([]byte, 8)
	if modbus.Function(head[1]) == modbus.WriteRegisters {
		frame = make([]byte, 13)
	}
	if _, err := io.ReadFull(in, frame); err != nil {
		return err
	}
	m, intact := modbus.RTU.Decode(frame)
	if !assert.True(b.t, intact, "frames were interleaved: % X", frame) {
		return nil
	}
	if address := int(binary.BigEndian.Uint16(m.Data)); m.Function == modbus.WriteRegisters {
		b.saw(address, int(binary.BigEndian.Uint32(m.Data[5:])))
		m.Data = m.Data[:4]
	} else {
		m.Data = binary.BigEndian.AppendUint16([]byte{2}, b.Register(address))
	}
	_, err = out.Write(modbus.RTU.Encode(m))
	return err
}
