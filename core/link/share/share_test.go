//go:build linux

package share_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/telnet"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func start(t *testing.T, b *rig.Bench, target session.Target, scheme string, readOnly bool) port.Address {
	t.Helper()
	options := share.Options{Address: port.Address{Scheme: scheme, HostPort: "127.0.0.1:0"}, ReadOnly: readOnly}
	address, err := share.Start(t.Context(), b.Engineer, target.Port, options)
	require.NoError(t, err)
	return address
}

func awaitNote(t *testing.T, target session.Target, pattern string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	rig.Eventually(t, "the log says "+pattern, func() bool {
		for r := range target.Journal.Records(0, target.Journal.End()) {
			if r.Kind == journal.Note && wanted.Match(r.Data) {
				return true
			}
		}
		return false
	})
}

type remote struct {
	net.Conn
	t *testing.T
}

func join(t *testing.T, target session.Target, address port.Address) remote {
	t.Helper()
	conn := rig.Dial(t, address.HostPort)
	require.NoError(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
	awaitNote(t, target, "(Joined:|Refused) peer "+conn.LocalAddr().String())
	return remote{conn, t}
}

func (r remote) say(text string) {
	_, err := io.WriteString(r, text)
	require.NoError(r.t, err)
}

func (r remote) expect(text string) {
	r.t.Helper()
	got := make([]byte, len(text))
	_, err := io.ReadFull(r, got)
	require.NoError(r.t, err)
	require.Equal(r.t, text, string(got))
}

func TestOnePeerWritesOthersWatchAndNobodyCutsIn(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	b.Set("auto_reply_pattern", "ping", "auto_reply_response", "pong", "auto_reply_enabled", "true")
	address := start(t, b, target, port.RawTCP, false)
	writer, watcher := join(t, target, address), join(t, target, address)
	onlooker := join(t, target, start(t, b, target, port.RawTCP, true))
	onlooker.say("never")
	awaitNote(t, target, "Ignoring .* read-only")
	writer.say("G") // It begins like GET, and goes out all the same.
	device.Expect("G")
	watcher.say("never")
	awaitNote(t, target, "Ignoring .* has the port")
	_, err := b.AI.Send(t.Context(), target, session.SendRequest{Data: []byte("never")})
	require.ErrorContains(t, err, "peer "+writer.LocalAddr().String())
	require.ErrorContains(t, b.AI.Close(t.Context(), target.Port), "sharing")
	require.ErrorContains(t, b.AI.Lend(t.Context(), target.Port), "in use")
	_, err = b.AI.StopJob(t.Context(), b.Gate.Jobs()[len(b.Gate.Jobs())-1].ID)
	require.ErrorContains(t, err, "only the engineer")

	device.Say("ping\xff\x00 Password: ")
	writer.expect("ping\xff\x00 Password: ")
	writer.say("hunter2\n")
	device.Expect("hunter2\n")
	device.Say("hunter2\n")
	writer.expect("hunter2\n")
	watcher.expect("ping\xff\x00 Password: *******\n")
	_, err = b.Engineer.Send(t.Context(), target, session.SendRequest{Data: []byte("secret"), Private: true})
	require.NoError(t, err)
	device.Expect("secret")
	device.Say("secret")
	writer.expect("******")

	require.NoError(t, writer.Close())
	awaitNote(t, target, "Left: peer "+writer.LocalAddr().String())
	_, err = b.AI.Send(t.Context(), target, session.SendRequest{Data: []byte("mine")})
	require.NoError(t, err)
	require.Equal(t, "mine", device.Drain())
}

func TestAProgramThatReconnectsAtOnceLosesNothing(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	address := start(t, b, target, port.RawTCP, false)
	for round := range 3 * share.MaxPeers {
		program := remote{rig.Dial(t, address.HostPort), t}
		program.say(strconv.Itoa(round))
		device.Expect(strconv.Itoa(round))
		require.NoError(t, program.Close())
	}
	all := ""
	for round := range 3 * share.MaxPeers { // These do not even wait for the device.
		program := remote{rig.Dial(t, address.HostPort), t}
		program.say(strconv.Itoa(round))
		require.NoError(t, program.Close())
		all += strconv.Itoa(round)
	}
	device.Expect(all)
}

func TestAWatcherThatTakesOverGetsTheSpeedThatItWasTold(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	address := start(t, b, target, port.RFC2217, false)
	request := telnet.Message{Code: telnet.SetBaudRate, Value: 19200}
	first, second := join(t, target, address), join(t, target, address)
	for _, program := range []remote{first, second} {
		program.say(string(request.Bytes()))
		_, err := io.CopyN(io.Discard, program, 15) // The server's greeting.
		require.NoError(t, err)
		program.expect(string(telnet.Message{Code: request.Code + telnet.FromServer, Value: 19200}.Bytes()))
	}
	require.NoError(t, first.Close())
	awaitNote(t, target, "Left: peer")
	second.say("late")
	device.Expect("late")
	require.Equal(t, 19200, target.Status().Applied.BaudRate)
}

func TestABrowserWritesNothingAndLimitsHold(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	for _, scheme := range []string{port.RawTCP, port.RFC2217} {
		address := start(t, b, target, scheme, false)
		for _, pieces := range [][]string{
			{"POST / HTTP/1.1\r\n\r\nreboot\n"},
			{"GE", "T /x", " HTTP/1.0\r\n"},
			{"GET /" + strings.Repeat("a", 9000)},
		} {
			browser := join(t, target, address)
			for _, piece := range pieces {
				browser.say(piece)
			}
			awaitNote(t, target, "Dropped peer "+browser.LocalAddr().String()+": .*HTTP")
		}
	}
	endless := join(t, target, start(t, b, target, port.RFC2217, false))
	endless.say("\xff\xfa" + strings.Repeat("x", 2000))
	awaitNote(t, target, "option was longer")
	require.Empty(t, device.Drain())

	address := start(t, b, target, port.RawTCP, false)
	first := join(t, target, address)
	for range share.MaxPeers {
		join(t, target, address)
	}
	awaitNote(t, target, "8 peers are connected")
	first.say("GET status\r\n")
	device.Expect("GET status\r\n")

	_, err := share.Start(t.Context(), b.Engineer, target.Port,
		share.Options{Address: port.Address{Scheme: port.RawTCP, HostPort: ":0"}})
	require.ErrorIs(t, err, share.ErrPublic)
}

func TestASlowPeerDelaysNobodyAndIsDropped(t *testing.T) {
	t.Parallel()
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	address := start(t, b, target, port.RawTCP, false)
	slow, quick := join(t, target, address), join(t, target, address)
	flood := strings.Repeat("0123456789abcde\n", 1<<20)
	device.Serve(func(line io.ReadWriter) { _, _ = io.WriteString(line, flood) })
	n, err := io.CopyN(io.Discard, quick, int64(len(flood)))
	require.NoError(t, err, n)
	awaitNote(t, target, "Dropped peer "+slow.LocalAddr().String()+": it was too slow")
}

const pyserialClient = `
import serial, sys, time
line = serial.serial_for_url(sys.argv[1], baudrate=9600, parity="E", timeout=20)
line.reset_input_buffer()
line.write(bytes(range(256)))
assert line.read(256) == bytes(range(256))
if sys.argv[2] == "lines":
    line.dtr = False
    while not (line.cts and not line.dsr):
        time.sleep(0.02)
    line.send_break(0.01)
print("ready", flush=True)
sys.stdin.read()
line.close()
`

// drive runs pyserial's client until the returned function is called.
func drive(t *testing.T, address port.Address, mode string) (leave func()) {
	t.Helper()
	client := exec.CommandContext(context.Background(), "/usr/bin/python3", "-c", pyserialClient, address.String(), mode)
	in, err := client.StdinPipe()
	require.NoError(t, err)
	out, err := client.StdoutPipe()
	require.NoError(t, err)
	client.Stderr = os.Stderr
	rig.Start(t, client)
	ready, _ := bufio.NewReader(out).ReadString('\n')
	require.Equal(t, "ready\n", ready)
	return func() { require.NoError(t, in.Close()) }
}

func TestPyserialDrivesTheLinesAndItsSettingsArePutBack(t *testing.T) {
	t.Parallel()
	b := rig.NewBench(t)
	b.Boards.Plug(demo.Board{Info: port.Info{Name: "loop"}, Firmware: func(line *demo.End) { _, _ = io.Copy(line, line) }})
	target := b.Open("loop")
	leave, device := drive(t, start(t, b, target, port.RFC2217, false), "lines"), b.Boards.Device("loop")
	require.Equal(t, "9600 8E1", device.Settings().String())
	require.Equal(t, []uart.Lines{{}, {DTR: true}, {DTR: true, RTS: true}, {RTS: true}}, device.Lines())
	awaitNote(t, target, `Changed to 9600 8E1 \(peer `)
	leave()
	awaitNote(t, target, "Left: peer")
	require.Equal(t, uart.Default, device.Settings())
	require.Equal(t, uart.Lines{}, device.Lines()[4])
}

func TestPyserialOpensAPortWithNoLinesAndAnUnplugPutsItsSettingsBack(t *testing.T) {
	t.Parallel()
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	device.Serve(func(line io.ReadWriter) { _, _ = io.Copy(line, line) })
	drive(t, start(t, b, target, port.RFC2217, false), "data")
	awaitNote(t, target, "which this port does not have")
	device.Unplug()
	awaitNote(t, target, "Dropped peer .* was lost")
	require.Equal(t, uart.Default, target.Status().Applied)
}

// lineLog is a port that records each state of DTR and RTS.
type lineLog struct {
	port.Device
	states chan uart.Lines
}

func (l lineLog) SetLines(lines uart.Lines) error {
	l.states <- lines
	return l.Device.SetLines(lines)
}

type loggingDriver struct {
	port.Driver
	states chan uart.Lines
}

func (d loggingDriver) Open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (port.Device, error) {
	opened, err := d.Driver.Open(ctx, name, s, l)
	return lineLog{opened, d.states}, err
}

const esptoolReset = `
import serial, sys, time
line = serial.serial_for_url(sys.argv[1])
line.dtr = False
line.rts = True
time.sleep(0.1)
line.dtr = True
line.rts = False
time.sleep(0.05)
line.dtr = False
line.close()
`

func TestAnESP32sResetNeverHasBothLinesUpAtItsEnd(t *testing.T) {
	rig.NeedsLinux(t)
	b, states := rig.NewBench(t), make(chan uart.Lines, 16)
	b.Driver = loggingDriver{b.Driver, states}
	b.Boards.Plug(demo.Board{Info: port.Info{Name: "esp"}, Firmware: demo.Console})
	address := start(t, b, b.Open("esp"), port.RFC2217, false)
	out, err := exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", esptoolReset, address.String()).CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, want := range []uart.Lines{{DTR: true}, {DTR: true, RTS: true}, {RTS: true}, {DTR: true}, {}} {
		require.Equal(t, want, <-states)
	}
}
