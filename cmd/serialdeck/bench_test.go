//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"serialdeck/core/rig"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const benchTime = 10 * time.Second

type starter func(testing.TB, *rig.Pty) *process

func headless(b testing.TB, device *rig.Pty) *process { return startHeadless(b, device.Name) }

// beside measures SerialDeck and then its peer, each on a pty of its own.
func beside(b *testing.B, ours starter, peer string, theirs starter, measure func(*testing.B, *process, *rig.Pty)) {
	for i, start := range []starter{ours, theirs} {
		b.Run([]string{"SerialDeck", peer}[i], func(b *testing.B) {
			device := rig.NewPty(b)
			measure(b, start(b, device), device)
		})
	}
}

func flatOut(b *testing.B, p *process, device *rig.Pty) {
	sent, err := feed(device, math.MaxInt, benchTime, 0)
	require.NoError(b, err)
	b.ReportMetric(float64(sent)/1e6/benchTime.Seconds(), "MB/s")
	b.ReportMetric(p.peakMemory(), "peak-MB")
}

func BenchmarkWindowIntake(b *testing.B) { beside(b, startUnprobed, "CuteCom", startCuteCom, flatOut) }

func BenchmarkHeadlessIntake(b *testing.B) { beside(b, headless, "tio", startTio, flatOut) }

func (l load) report(b *testing.B) {
	b.ReportMetric(l.frames, "frames/s")
	b.ReportMetric(l.ownCPU, "%CPU")
	b.ReportMetric(l.rendererCPU, "%CPU-in-GL-threads")
}

func BenchmarkSteadyStream(b *testing.B) {
	beside(b, startUnprobed, "CuteCom", startCuteCom, func(b *testing.B, p *process, device *rig.Pty) {
		var sent int
		var err error
		p.watch(func() { sent, err = feed(device, math.MaxInt, benchTime, 300_000) }).report(b)
		require.NoError(b, err)
		b.ReportMetric(float64(sent)/1e3/benchTime.Seconds(), "kB/s")
		if p.tcp != "" {
			for ai := p.client("reader"); ; {
				n := ai.Try("read", `{"format":"text","max_bytes":1048576,"timeout_ms":100}`).Result.Content[0].Length
				sent -= n
				if n == 0 {
					break
				}
			}
			b.ReportMetric(float64(sent), "bytes-lost")
		}
	})
}

// BenchmarkIdle shows a repaint even if it changes no pixel: the GL threads then use time.
func BenchmarkIdle(b *testing.B) {
	beside(b, startUnprobed, "CuteCom", startCuteCom, func(b *testing.B, p *process, device *rig.Pty) {
		_, err := feed(device, 1000, benchTime, 0)
		require.NoError(b, err)
		time.Sleep(3 * time.Second)
		p.watch(func() { time.Sleep(benchTime) }).report(b)
	})
}

func BenchmarkSendCommand(b *testing.B) {
	modem := func() *rig.Pty {
		device := rig.NewPty(b)
		device.Serve(func(line io.ReadWriter) {
			for in := bufio.NewScanner(line); in.Scan(); {
				_, _ = io.WriteString(line, "OK\r\n") // A closed line ends the scan.
			}
		})
		return device
	}
	ai, bare := headless(b, modem()).client("bench"), modem().OpenHost()
	trips := map[string]func(){
		"µs":      func() { require.Equal(b, "OK", ai.Call("send_command", `{"command":"AT"}`)) },
		"ping-µs": func() { require.Nil(b, ai.Ask(`{"jsonrpc":"2.0","id":1,"method":"ping"}`).Error) },
		"pty-µs": func() {
			_, _ = io.WriteString(bare, "AT\r\n") // The read tells.
			_, err := io.ReadFull(bare, make([]byte, len("OK\r\n")))
			require.NoError(b, err)
		},
	}
	median := map[string]float64{}
	for unit, trip := range trips {
		times := make([]time.Duration, 5000)
		for i := range times {
			began := time.Now()
			trip()
			times[i] = time.Since(began)
		}
		slices.Sort(times)
		median[unit] = times[len(times)/2].Seconds() * 1e6
		b.ReportMetric(median[unit], unit)
	}
	b.ReportMetric(median["µs"]/(median["ping-µs"]+median["pty-µs"]), "x-floor")
}

// BenchmarkMillionLines holds them in the window, and finds the first one there.
func BenchmarkMillionLines(b *testing.B) {
	device := rig.NewPty(b)
	app := startWindow(b, device.Name)
	app.find("button", "Disconnect")
	_, err := feed(device, 1_000_000, time.Minute, 0)
	require.NoError(b, err)
	app.find("view", "00999999")
	app.xdotool("key", "ctrl+shift+f", "sleep", "0.3")
	app.xdotool("type", "00000000 sensor")
	app.find("text", "^1 found$")
	app.xdotool("key", "Return")
	app.find("view", "00000000 sensor")
	b.ReportMetric(app.peakMemory(), "peak-MB")
}

// BenchmarkScaling takes in a run of lines on each port, and then searches the last port's scrollback.
func BenchmarkScaling(b *testing.B) {
	for _, c := range []struct{ ports, lines int }{{1, 100_000}, {1, 1_000_000}, {1, 10_000_000}, {10, 1_000_000}} {
		b.Run(fmt.Sprintf("%dx%d", c.ports, c.lines), func(b *testing.B) {
			app, devices := startHeadless(b), make([]*rig.Pty, c.ports)
			script := &remoteScript{b, app.address("HTTP")}
			for i := range devices {
				devices[i] = rig.NewPty(b)
				script.call("serial_open", "port="+devices[i].Name)
			}
			var feeders sync.WaitGroup
			began := time.Now()
			for _, device := range devices {
				feeders.Go(func() {
					_, err := feed(device, c.lines, time.Hour, 0)
					assert.NoError(b, err)
				})
			}
			feeders.Wait()
			b.ReportMetric(time.Since(began).Seconds(), "intake-s")
			b.ReportMetric(app.peakMemory(), "peak-MB")
			began = time.Now()
			require.Contains(b, script.call("serial_history", fmt.Sprintf("pattern=%08d", c.lines-10)), "sensor")
			b.ReportMetric(time.Since(began).Seconds(), "history-s")
		})
	}
}

// remoteScript calls tools as a shell script would. Unlike a TCP client, it gets no pushes.
type remoteScript struct {
	t       testing.TB
	address string
}

func (s *remoteScript) call(args ...string) string {
	stdout, stderr, code := runOnce(s.t, append([]string{"call", "--bind", s.address}, args...)...)
	require.Zero(s.t, code, stderr)
	return stdout
}

// BenchmarkRegisterTable scrolls through 2,000 rows while they are polled.
// It reports the peak memory after one pass, and after three.
func BenchmarkRegisterTable(b *testing.B) {
	app := startWindow(b, rig.Pymodbus(b, "RTU"))
	ai, rows := app.client("bench"), "address"
	for address := range 2000 {
		rows += fmt.Sprint("\n", address)
	}
	ai.Call("plc_map", fmt.Sprintf(`{"action":"import","name":"big","csv":%q,"show":true}`, rows))
	app.click("button", "Registers")
	app.click("check", "Poll")
	app.clickOn(app.find("cell", "^holding:5$"))
	scroll := func() {
		for _, wheel := range []string{"5", "4"} {
			app.xdotool("click", "--repeat", "600", "--delay", "16", wheel)
		}
	}
	app.watch(scroll).report(b)
	b.ReportMetric(app.peakMemory(), "first-MB")
	scroll()
	scroll()
	b.ReportMetric(app.peakMemory(), "last-MB")
}
