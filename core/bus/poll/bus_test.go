package poll_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os/exec"
	"serialdeck/core/app"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type bus struct {
	*rig.Bench
	target   session.Target
	requests atomic.Int64
	t        testing.TB
}

// newBus puts a scripted slave behind a pty. answer is given each request and how many came before it.
func newBus(
	t testing.TB, answer func(line io.Writer, request modbus.Message, n int), change ...func(*app.Options),
) *bus {
	t.Helper()
	b := &bus{Bench: rig.NewBench(t, change...), t: t}
	device, target := b.OpenPty()
	b.target = target
	device.Flash(func(line *demo.End) {
		for {
			request, _, err := demo.NextRequest(line)
			if err != nil {
				return
			}
			answer(line, request, int(b.requests.Add(1))-1)
		}
	})
	return b
}

func (b *bus) do(r modbus.Request) ([]uint16, error) {
	reply, err := b.PLC.Do(b.t.Context(), b.AI, b.target, r)
	return reply.Values, err
}

func frame(slave int, function modbus.Function, data ...byte) []byte {
	return modbus.RTU.Encode(modbus.Message{Slave: slave, Function: function, Data: data})
}

// ownAddresses answers a read so that each register holds its address.
func ownAddresses(request modbus.Message) []byte {
	values := make([]uint16, binary.BigEndian.Uint16(request.Data[2:]))
	for i := range values {
		values[i] = binary.BigEndian.Uint16(request.Data) + uint16(i)
	}
	return frame(request.Slave, request.Function,
		append([]byte{byte(2 * len(values))}, modbus.Pack(modbus.Holding, values)...)...)
}

var (
	readOne     = modbus.Read(1, modbus.Holding, 0, 1)
	writeOne, _ = modbus.Write(1, modbus.Holding, 1, []uint16{100})
	fortyTwo    = []byte("\x01\x03\x02\x00\x2A\x39\x9B")
)

func TestEveryFunctionAgainstPymodbus(t *testing.T) {
	for _, framing := range []string{"RTU", "ASCII"} {
		b := &bus{Bench: rig.NewBench(t), t: t}
		b.target = b.Open(rig.Pymodbus(t, framing))
		b.Set("modbus_framing", framing, "modbus_timeout_ms", "5000")
		expect := func(table modbus.Table, address int, want ...uint16) {
			got, err := b.do(modbus.Read(1, table, address, len(want)))
			require.NoError(t, err, framing)
			require.Equal(t, want, got, framing)
		}
		expect(modbus.Holding, 7, 7, 8, 9)
		expect(modbus.Input, 5, 1005)
		expect(modbus.Discrete, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0)
		for table, writes := range map[modbus.Table][][]uint16{
			modbus.Holding: {{0xFFFF}, {1, 0x0A0D, 0x3A11}}, modbus.Coil: {{1}, {0}, {1, 0, 1, 1, 0, 0, 0, 1, 1}},
		} {
			for _, values := range writes {
				request, err := modbus.Write(1, table, 300, values)
				require.NoError(t, err)
				_, err = b.do(request)
				require.NoError(t, err, framing)
				expect(table, 300, values...)
			}
		}
		_, err := b.do(modbus.Read(1, modbus.Holding, 30000, 1))
		require.EqualError(t, err, "Modbus exception 02 (illegal data address) from slave 1")
		require.Empty(t, rig.Received(b.target.Journal), "frames are not text for an AI to read")
	}
}

func TestMbpollReadsAndWritesTheDemoSlave(t *testing.T) {
	device := rig.NewPty(t)
	device.Flash(demo.NewPLC().Run)
	mbpoll := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), "mbpoll",
			append([]string{"-m", "rtu", "-b", "115200", "-P", "none", "-1", "-0", "-o", "5"}, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	require.Regexp(t, `\[1\]:\s+235`, mbpoll("-r", "1", device.Name))
	mbpoll("-r", "100", device.Name, "11", "22")
	require.Regexp(t, `\[100\]:\s+11\n\[101\]:\s+22`, mbpoll("-r", "100", "-c", "2", device.Name))
	mbpoll("-t", "0", "-r", "13064", device.Name, "1")
	require.Regexp(t, `\[13063\]:\s+0\n\[13064\]:\s+1`, mbpoll("-t", "0", "-r", "13063", "-c", "2", device.Name))
}

func TestAwkwardReplies(t *testing.T) {
	echo, _ := readOne.Frame(modbus.RTU)
	for name, c := range map[string]struct {
		chunks [][]byte
		fault  string
	}{
		"split":                  {slices.Collect(slices.Chunk(fortyTwo, 1)), ""},
		"noise around it":        {[][]byte{{0, 0xFF, 1, 3}, fortyTwo, {0}}, ""},
		"after an echo":          {[][]byte{echo[:3], echo[3:], fortyTwo}, ""},
		"after another slave":    {[][]byte{frame(2, 3, 2, 0, 7), fortyTwo}, ""},
		"only another slave":     {[][]byte{frame(2, 3, 2, 0, 7)}, "came from slave 2"},
		"only the echo":          {[][]byte{echo}, "No response"},
		"short":                  {[][]byte{fortyTwo[:5]}, "5 of 7 bytes"},
		"damaged":                {[][]byte{[]byte("\x01\x03\x02\x00\x2B\x39\x9B")}, "checksum"},
		"wrong function":         {[][]byte{frame(1, 4, 2, 0, 42)}, "function 04, not 03"},
		"wrong count":            {[][]byte{frame(1, 3, 4, 0, 42, 0, 1)}, "4 data bytes, not 2"},
		"exception":              {[][]byte{frame(1, 0x83, 6)}, "exception 06 (slave device busy)"},
		"exception after noise":  {[][]byte{{1, 3, 0xFF}, frame(1, 0x83, 2)}, "exception 02"},
		"someone else's refusal": {[][]byte{frame(1, 0x84, 2)}, "function 84, not 03"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBus(t, func(line io.Writer, _ modbus.Message, _ int) {
				for _, chunk := range c.chunks {
					_, _ = line.Write(chunk)
					time.Sleep(5 * time.Millisecond)
				}
			})
			b.Set("modbus_timeout_ms", "500")
			values, err := b.do(readOne)
			if c.fault == "" {
				require.NoError(t, err)
				require.Equal(t, []uint16{42}, values)
			} else {
				require.ErrorContains(t, err, c.fault)
			}
			require.EqualValues(t, 1, b.requests.Load())
		})
	}
}

func TestDataThatLooksLikeAFrameIsData(t *testing.T) {
	inner := append(frame(1, 0x83, 2), 0)
	reply := frame(1, 3, append([]byte{6}, inner...)...)
	b := newBus(t, func(line io.Writer, _ modbus.Message, _ int) {
		_, _ = line.Write(reply[:9])
		time.Sleep(20 * time.Millisecond)
		_, _ = line.Write(reply[9:])
	})
	b.Set("modbus_timeout_ms", "5000")
	values, err := b.do(modbus.Read(1, modbus.Holding, 0, 3))
	require.NoError(t, err)
	require.Equal(t, inner, modbus.Pack(modbus.Holding, values))
}

func TestAWriteSucceedsOnlyOnItsOwnAcknowledgement(t *testing.T) {
	b := newBus(t, func(line io.Writer, _ modbus.Message, _ int) { _, _ = line.Write(frame(1, 6, 0, 1, 0, 99)) })
	_, err := b.do(writeOne)
	require.ErrorContains(t, err, "another address or value")
	require.ErrorContains(t, err, "was not repeated")
	require.EqualValues(t, 1, b.requests.Load())
}

func TestAnEchoIsNoAcknowledgement(t *testing.T) {
	for _, told := range []bool{true, false} {
		var alive atomic.Bool
		b := newBus(t, func(line io.Writer, request modbus.Message, _ int) {
			_, _ = line.Write(modbus.RTU.Encode(request))
			if alive.Load() {
				_, _ = line.Write(modbus.RTU.Encode(demo.NewPLC().Answer(request)))
			}
		})
		b.Set("modbus_local_echo", fmt.Sprint(told))
		if !told {
			_, err := b.do(readOne) // The master sees the echo of a read, and learns from it.
			require.ErrorIs(t, err, modbus.ErrNoResponse)
		}
		_, err := b.do(writeOne)
		require.ErrorIs(t, err, modbus.ErrNoResponse)
		alive.Store(true)
		_, err = b.do(writeOne)
		require.NoError(t, err)
	}
}

func TestALateReplyNeverAnswersTheNextRequest(t *testing.T) {
	for _, delay := range []time.Duration{300 * time.Millisecond, 450 * time.Millisecond} {
		b := newBus(t, func(line io.Writer, request modbus.Message, n int) {
			if n == 0 {
				time.Sleep(delay)
			}
			reply := ownAddresses(request)
			if n == 0 {
				reply = fortyTwo
			}
			_, _ = line.Write(reply)
		})
		_, err := b.do(readOne)
		require.ErrorContains(t, err, "No response from slave 1 within 200 ms")
		values, err := b.do(readOne)
		require.NoError(t, err)
		require.Equal(t, []uint16{0}, values)
		require.Empty(t, rig.Received(b.target.Journal))
	}
}

func TestASlaveThatIsAlwaysLateNeverShiftsItsValues(t *testing.T) {
	for _, delay := range []time.Duration{500 * time.Millisecond, 950 * time.Millisecond} {
		answered := make(chan struct{}, 32)
		b := newBus(t, func(line io.Writer, request modbus.Message, _ int) {
			time.AfterFunc(delay, func() {
				_, _ = line.Write(ownAddresses(request))
				answered <- struct{}{}
			})
		})
		for address := range 3 {
			if values, err := b.do(modbus.Read(1, modbus.Holding, address, 1)); err == nil {
				require.Equal(t, []uint16{uint16(address)}, values)
			}
		}
		rig.Eventually(t, "all were answered", func() bool { return len(answered) == int(b.requests.Load()) })
	}
}

func TestAScanThatIsCutOffLeavesThePortsOwnSettings(t *testing.T) {
	b := newBus(t, func(io.Writer, modbus.Message, int) {})
	_, _, err := b.PLC.Scan(t.Context(), b.AI, b.target,
		poll.ScanRequest{From: 1, To: 9, BaudRates: []int{9600}, Progress: func(int, int, []poll.Found) {
			require.NoError(t, b.Engineer.Lend(t.Context(), b.target.Port))
		}})
	require.ErrorContains(t, err, "lent")
	require.NoError(t, b.Engineer.Reconnect(t.Context(), b.target.Port, false))
	require.Equal(t, uart.Default, b.target.Status().Applied)
}

func TestAnEditReachesEveryTableOfThatMap(t *testing.T) {
	b := newBus(t, func(io.Writer, modbus.Message, int) {})
	m := regmap.Map{Name: "line", Brand: "Generic", Slave: 4}
	require.NoError(t, b.PLC.Table(nil).SetMap(m))
	m.Slave, m.Rows = 7, []regmap.Row{{Name: "added", Address: "1"}}
	require.NoError(t, b.PLC.Table(b.target.Port).SetMap(m))
	b.PLC.ShareRows(m)
	require.Equal(t, m, b.PLC.Table(b.target.Port).Map())
	m.Slave = 4
	require.Equal(t, m, b.PLC.Table(nil).Map())
}

func TestACancelledRequestStillTakesItsReply(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	b := newBus(t, func(line io.Writer, _ modbus.Message, n int) {
		cancel()
		time.Sleep(50 * time.Millisecond)
		_, _ = line.Write(frame(1, 3, 2, 0, byte(n+1)))
	})
	b.Set("modbus_timeout_ms", "5000")
	_, _ = b.PLC.Do(ctx, b.AI, b.target, readOne)
	values, err := b.do(readOne)
	require.NoError(t, err)
	require.Equal(t, []uint16{2}, values)
}

func TestTheLongestReplyAt9600Baud(t *testing.T) {
	slow := uart.Settings{BaudRate: 9600}.Or(uart.Default)
	b := newBus(t, func(line io.Writer, request modbus.Message, _ int) {
		rig.Pace(line, slow, time.Now().Add(50*time.Millisecond), ownAddresses(request))
	})
	require.NoError(t, b.Engineer.Configure(t.Context(), b.target, slow, 0))
	values, err := b.do(modbus.Read(1, modbus.Holding, 0, 125))
	require.NoError(t, err)
	require.EqualValues(t, 124, values[124])
}

func TestTypingIsRefusedWhileModbusHasTheLine(t *testing.T) {
	b := newBus(t, func(io.Writer, modbus.Message, int) {})
	b.Set("modbus_timeout_ms", "10000")
	pending := rig.Async(func() ([]uint16, error) { return b.do(readOne) })
	rig.Eventually(t, "the request is out", func() bool { return b.requests.Load() == 1 })
	_, err := b.Engineer.Send(t.Context(), b.target, session.SendRequest{Data: []byte("x")})
	require.ErrorContains(t, err, "in use for Modbus")
	require.NoError(t, b.Engineer.Close(t.Context(), b.target.Port))
	_, err = pending()
	require.ErrorIs(t, err, session.ErrNotConnected)
}

func generic(addresses ...string) regmap.Map {
	m := regmap.Map{Brand: "Generic", Slave: 1}
	for _, address := range addresses {
		m.Rows = append(m.Rows, regmap.Row{Address: address})
	}
	return m
}

func shown(table *poll.Table) string {
	var values []string
	_, rows := table.Rows()
	for _, row := range rows {
		if row.Current {
			values = append(values, row.Show(row.Words))
		} else {
			values = append(values, "-")
		}
	}
	return strings.Join(values, " ")
}
