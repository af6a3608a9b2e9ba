//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"serialdeck/core/rig"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// strip returns some rows of the display's own pixels, from where the traffic is shown.
func (d display) strip(t testing.TB, top int) []byte {
	const rowBytes = 4 * screenWidth
	screen, err := os.Open(d.pixels)
	require.NoError(t, err)
	defer func() { _ = screen.Close() }()
	pixels := make([]byte, 20*rowBytes)
	_, err = screen.ReadAt(pixels, int64(top*rowBytes))
	require.NoError(t, err)
	return pixels
}

// awaitChange returns when a strip is no longer as it was.
func (d display) awaitChange(t testing.TB, top int, before []byte) {
	for deadline := time.Now().Add(rig.Patience); bytes.Equal(d.strip(t, top),
		before); time.Sleep(500 * time.Microsecond) {
		require.True(t, time.Now().Before(deadline), "nothing was painted")
	}
}

func medianMs(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkKeyToEcho presses Enter five times a second.
// The device answers each with a screenful, so that any strip changes.
func BenchmarkKeyToEcho(b *testing.B) {
	beside(b, startUnprobed, "CuteCom", startCuteCom, func(b *testing.B, p *process, device *rig.Pty) {
		if p.tcp != "" {
			p.xdotool("key", "ctrl+shift+3", "sleep", "1") // The Terminal view, in which only the echo changes the screen.
		}
		device.Serve(func(line io.ReadWriter) {
			for n := 0; ; n++ {
				if _, err := line.Read(make([]byte, 16)); err != nil {
					return
				}
				_, _ = io.WriteString(line, strings.Repeat(fmt.Sprintf("echo %d\r\n", n), 60)) // The next read tells.
			}
		})
		keyboard := exec.CommandContext(context.Background(), "xdotool", "-")
		keyboard.Env = []string{"DISPLAY=" + p.display.name}
		keys, err := keyboard.StdinPipe()
		require.NoError(b, err)
		rig.Start(b, keyboard)

		times := make([]time.Duration, 41)
		for i := range times {
			time.Sleep(time.Duration(200+i) * time.Millisecond)
			before, began := p.display.strip(b, 550), time.Now()
			_, err = io.WriteString(keys, "key --delay 0 Return\n")
			require.NoError(b, err)
			p.display.awaitChange(b, 550, before)
			times[i] = time.Since(began)
		}
		b.ReportMetric(medianMs(times), "ms")
	})
}

// BenchmarkStart is the time from starting the program to its first painted frame, after which it takes input.
func BenchmarkStart(b *testing.B) {
	screen, home := startDisplay(b), b.TempDir()
	for name, command := range map[string][]string{"SerialDeck": {
		binary, "--tcp", "127.0.0.1:0", "--bind",
		"127.0.0.1:0",
	}, "CuteCom": {"cutecom"}} {
		times := make([]time.Duration, 9)
		for i := range times {
			time.Sleep(300 * time.Millisecond)
			program := exec.CommandContext(context.Background(), command[0], command[1:]...)
			program.Env = []string{"DISPLAY=" + screen.name, "HOME=" + home, "LANG=en_US.UTF-8"}
			blank, began := screen.strip(b, 300), time.Now()
			rig.Start(b, program)
			screen.awaitChange(b, 300, blank)
			times[i] = time.Since(began)
			require.NoError(b, program.Process.Kill())
			_ = program.Wait() // It was killed.
		}
		b.ReportMetric(medianMs(times), name+"-ms")
	}
}

// BenchmarkHidden streams to a window that is not on the screen.
func BenchmarkHidden(b *testing.B) {
	device := rig.NewPty(b)
	app := startUnprobed(b, device)
	app.minimise()
	app.watch(func() {
		_, err := feed(device, math.MaxInt, benchTime, 300_000)
		require.NoError(b, err)
	}).report(b)
}

func TestAMinimisedWindowPaintsNothingAndCatchesUp(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	device.Say("before\n")
	app.find("view", "before")
	app.minimise()
	ai := app.client("agent")
	ai.Call("serial_write", `{"data":"hidden"}`)
	ai.Call("serial_configure", `{"baud_rate":9600}`)
	time.Sleep(time.Second)
	require.NotContains(t, app.find("view", "before").Text, "hidden")

	app.xdotool("search", "--name", "^SerialDeck", "windowmap")
	app.find("view", "hidden")
	app.find("button", "^9600 8N1")
}
