package mcp

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/modbus"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const polledRegister = 99

// soakBoard is a console or a PLC behind a link that leads to a new pty after each unplug.
// It fails the test if a message is mixed with another, meant for another board, or seen twice.
type soakBoard struct {
	t      *testing.T
	number int
	name   string
	port   *session.Port
	// latest is the serial number of each caller's last message.
	latest [soakCallers + 1]atomic.Int64
	unplug func()
}

func newSoakBoard(t *testing.T, number int) *soakBoard {
	b := &soakBoard{t: t, number: number, name: filepath.Join(t.TempDir(), "board")}
	b.plug()
	t.Cleanup(func() { b.unplug() })
	return b
}

func (b *soakBoard) isPLC() bool { return b.number%2 == 1 }

func (b *soakBoard) plug() {
	device := rig.NewPty(b.t)
	require.NoError(b.t, os.Symlink(device.Name, b.name))
	var firmware sync.WaitGroup
	firmware.Go(func() {
		serve := b.serveLine
		if b.isPLC() {
			serve = b.serveFrame
		}
		for in := bufio.NewReader(device); serve(in, device) == nil; {
			continue
		}
	})
	b.unplug = func() {
		require.NoError(b.t, os.Remove(b.name))
		device.Unplug()
		firmware.Wait()
	}
}

// request returns a call for this board, and a pattern for the only right result.
func (b *soakBoard) request(caller, serial int) (tool, arguments, want string) {
	switch line := b.line(caller, serial); {
	case !b.isPLC():
		return "serial_run_command", fmt.Sprintf(`"command":%q,"until":"OK\n","timeout_ms":20000`, line), "^did " + line[4:] + "\nOK\n$"
	case serial%2 == 0:
		return "modbus_read", fmt.Sprintf(`"address":%d`, caller), fmt.Sprintf(`Values: \[%d\]`, b.register(caller))
	}
	return "modbus_write", fmt.Sprintf(`"address":%d,"type":"u32","value":%d`, caller, serial), fmt.Sprintf("^Wrote %d ", serial)
}

func (b *soakBoard) line(caller, serial int) string {
	text := fmt.Sprintf("run %d %d %d", b.number, caller, serial)
	return fmt.Sprintf("%s %08x", text, crc32.ChecksumIEEE([]byte(text)))
}

func (b *soakBoard) register(address int) uint16 { return uint16(1000*b.number + address) }

func (b *soakBoard) saw(caller, serial int) {
	assert.Less(b.t, b.latest[caller].Swap(int64(serial)), int64(serial), "a write was replayed")
}

func (b *soakBoard) serveLine(in *bufio.Reader, out io.Writer) error {
	line, err := in.ReadString('\n')
	if err != nil {
		return err
	}
	var number, caller, serial int
	_, _ = fmt.Sscanf(line, "run %d %d %d", &number, &caller, &serial) // The comparison below tells.
	if !assert.Equal(b.t, b.line(caller, serial)+"\n", line, "a line was mixed up or misdirected") {
		return nil
	}
	if b.saw(caller, serial); caller != typist {
		_, err = fmt.Fprintf(out, "did %sOK\n", line[4:])
	}
	return err
}

func (b *soakBoard) serveFrame(in *bufio.Reader, out io.Writer) error {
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
		m.Data = binary.BigEndian.AppendUint16([]byte{2}, b.register(address))
	}
	_, err = out.Write(modbus.RTU.Encode(m))
	return err
}
