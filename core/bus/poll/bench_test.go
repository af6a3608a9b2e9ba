package poll_test

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/app"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/simulator"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.bug.st/serial"
)

// BenchmarkPolling reports polling's share of the rate that a 115200 baud line and the gaps between frames allow.
func BenchmarkPolling(b *testing.B) {
	slave := newBus(b, answerPaced, func(o *app.Options) { o.HistoryDir = b.TempDir() })
	table := slave.PLC.Table(slave.target.Port)
	require.NoError(b, table.SetMap(generic("0", "1", "2", "3", "4", "5", "6", "7")))
	table.Poll(0)
	slave.reportShareOfWire(b, func() { time.Sleep(100 * time.Millisecond) })
}

// BenchmarkBarePolling only writes, reads and sleeps. It shows how much of the loss is the machine's.
func BenchmarkBarePolling(b *testing.B) {
	slave := newBus(b, answerPaced)
	name := slave.target.Name()
	require.NoError(b, slave.Engineer.Close(b.Context(), slave.target.Port))
	line, err := serial.Open(name, &serial.Mode{})
	require.NoError(b, err)
	defer func() { _ = line.Close() }()
	defer time.AfterFunc(rig.Patience, func() { _ = line.Close() }).Stop() // A lost reply fails the read.
	request, reply := frame(1, modbus.ReadHolding, 0, 0, 0, 8), make([]byte, replySize)
	slave.reportShareOfWire(b, func() {
		_, err := line.Write(request)
		require.NoError(b, err)
		_, err = io.ReadFull(line, reply)
		require.NoError(b, err)
		require.NoError(b, notify.SleepUntil(b.Context(), time.Now().Add(frameGap)))
	})
}

// A read of eight registers, and the silence before each of its two frames.
const requestSize, replySize, frameGap = 8, 21, 1750 * time.Microsecond

func answerPaced(line io.Writer, request modbus.Message, _ int) {
	rig.Pace(line, uart.Default, time.Now().Add(uart.Default.WireTime(requestSize)+frameGap), ownAddresses(request))
}

// reportShareOfWire repeats step for five seconds.
func (b *bus) reportShareOfWire(bench *testing.B, step func()) {
	began, before := time.Now(), b.requests.Load()
	for time.Since(began) < 5*time.Second {
		step()
	}
	rate := float64(b.requests.Load()-before) / time.Since(began).Seconds()
	bench.ReportMetric(rate, "transactions/s")
	bench.ReportMetric(100*rate*(uart.Default.WireTime(requestSize+replySize)+2*frameGap).Seconds(), "%-of-wire")
}

// BenchmarkModbusTCP reads ten registers at a time.
// Each master asks libmodbus's server, and libmodbus's master asks each server.
func BenchmarkModbusTCP(b *testing.B) {
	const requests = 20_000
	libmodbus := filepath.Join(b.TempDir(), "peer")
	out, err := exec.CommandContext(b.Context(), "cc", "-O2", "-o", libmodbus, "testdata/peer.c",
		"-lmodbus").CombinedOutput()
	require.NoError(b, err, string(out))
	peers := map[string][]string{"libmodbus": {libmodbus}, "pymodbus": {"/usr/bin/python3", "testdata/peer.py"}}
	command := func(peer, role, address string) *exec.Cmd {
		_, number, _ := net.SplitHostPort(address)
		cmd := exec.CommandContext(context.Background(), peers[peer][0],
			append(peers[peer][1:], role, number, strconv.Itoa(requests))...)
		cmd.Stderr = os.Stderr
		return cmd
	}
	serve := func(peer string) string {
		address := rig.FreeAddress(b)
		rig.Start(b, command(peer, "serve", address))
		time.Sleep(time.Second)
		return address
	}
	ask := func(peer, address string) float64 {
		out, err := command(peer, "ask", address).Output()
		require.NoError(b, err)
		rate, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		require.NoError(b, err)
		return rate
	}
	bench := rig.NewBench(b, func(o *app.Options) { o.HistoryDir = b.TempDir() })
	ours, err := new(simulator.Service).Start(b.Context(), bench.Engineer, simulator.Place{Listen: "127.0.0.1:0"},
		regmap.NewMap(), simulator.Change{Slave: 1})
	require.NoError(b, err)
	for b.Loop() {
		b.ReportMetric(ask("libmodbus", serve("libmodbus")), "libmodbus/s")
		b.ReportMetric(ask("pymodbus", serve("libmodbus")), "pymodbus-master/s")
		b.ReportMetric(ask("libmodbus", serve("pymodbus")), "pymodbus-server/s")
		b.ReportMetric(ask("libmodbus", strings.TrimPrefix(ours.Job.Place.Name(), "modbus://")), "our-simulator/s")
		target, began := bench.Open("modbus://"+serve("libmodbus")), time.Now()
		for range requests {
			_, err := bench.PLC.Do(b.Context(), bench.Engineer, target, modbus.Read(1, modbus.Holding, 0, 10))
			require.NoError(b, err)
		}
		b.ReportMetric(requests/time.Since(began).Seconds(), "our-master/s")
	}
}
