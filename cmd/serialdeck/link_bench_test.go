//go:build linux

package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// reportRoundTrip sends a byte from one end to a device that echoes it.
func reportRoundTrip(b *testing.B, end io.ReadWriter) {
	times := make([]time.Duration, 10_000)
	for i := range times {
		began := time.Now()
		_, _ = end.Write([]byte{'x'}) // The read tells.
		_, err := io.ReadFull(end, make([]byte, 1))
		require.NoError(b, err)
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e6, "µs")
}

func echoingDevice(b *testing.B) *rig.Pty {
	device := rig.NewPty(b)
	device.Serve(func(line io.ReadWriter) { _, _ = io.Copy(line, line) }) // A closed line ends it.
	return device
}

func startSocat(b *testing.B, first, second string) {
	rig.Start(b, exec.CommandContext(context.Background(), "socat", first+",rawer", second+",rawer"))
	time.Sleep(time.Second)
}

func BenchmarkBridge(b *testing.B) {
	b.Run("SerialDeck", func(b *testing.B) {
		near := rig.NewPty(b)
		startHeadless(b, "--bridge", near.Name+"="+echoingDevice(b).Name)
		reportRoundTrip(b, near)
	})
	b.Run("socat", func(b *testing.B) {
		near := rig.NewPty(b)
		startSocat(b, near.Name, echoingDevice(b).Name)
		reportRoundTrip(b, near)
	})
}

func BenchmarkPty(b *testing.B) {
	through := func(b *testing.B, link string) {
		end, err := os.OpenFile(link, os.O_RDWR|syscall.O_NOCTTY, 0)
		require.NoError(b, err)
		reportRoundTrip(b, rig.Pollable(b, end))
	}
	b.Run("SerialDeck", func(b *testing.B) {
		link := filepath.Join(b.TempDir(), "tty")
		startHeadless(b, "--share", echoingDevice(b).Name+"=pty:"+link)
		through(b, link)
	})
	b.Run("socat", func(b *testing.B) {
		link := filepath.Join(b.TempDir(), "tty")
		startSocat(b, "pty,link="+link, echoingDevice(b).Name)
		through(b, link)
	})
}
