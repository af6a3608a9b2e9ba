//go:build linux

package files_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"serialdeck/core/console/files"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/rig"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkZModem sends to rz on an unpaced pty, beside sz doing the same, and reports both rates and our heap.
func BenchmarkZModem(b *testing.B) {
	for _, size := range []int{16 << 20, 160 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			l := &link{Bench: rig.NewBench(b), t: b, here: b.TempDir(), there: b.TempDir()}
			local := l.write(l.here, "f", content(size))
			startRz := func() (*rig.Pty, *exec.Cmd) {
				pty, rz := rig.NewPty(b), exec.CommandContext(b.Context(), "rz", "-y", "-q")
				require.NoError(b, syscall.SetNonblock(int(pty.Fd()), false))
				rz.Dir, rz.Stdin, rz.Stdout = l.there, pty.File, pty.File
				return pty, rz
			}
			var ours, theirs time.Duration
			var heap uint64
			for b.Loop() {
				pty, rz := startRz()
				l.target = l.Open(pty.Name)
				rig.Start(b, rz)
				r := request(xyzmodem.ZModem, local, "")
				r.Start = false
				runtime.GC()
				_, err := l.send(r)
				require.NoError(b, err)
				var stats runtime.MemStats
				runtime.ReadMemStats(&stats)
				ours, heap = ours+l.Files.Activity(l.target.Port).Elapsed, stats.HeapInuse

				pty, rz = startRz()
				rig.Start(b, rz)
				line := pty.OpenHost()
				sz, began := exec.CommandContext(b.Context(), "sz", "-q", local), time.Now()
				sz.Stdin, sz.Stdout = line, line
				require.NoError(b, sz.Start())
				for written := int64(0); written != int64(size) ||
					time.Since(began) < 50*time.Millisecond; time.Sleep(time.Millisecond) {
					if stat, err := os.Stat(l.there + "/f"); err == nil {
						written = stat.Size()
					}
				}
				theirs += time.Since(began)
				_, _ = sz.Process.Kill(), sz.Wait()
			}
			b.ReportMetric(float64(size*b.N)/1e6/ours.Seconds(), "MB/s")
			b.ReportMetric(float64(size*b.N)/1e6/theirs.Seconds(), "sz-MB/s")
			b.ReportMetric(float64(heap)/1e6, "heap-MB")
		})
	}
}

// BenchmarkZModemPaced reports the share of a 921600 baud line that carries the file, from its first byte to rz's
// confirmation.
func BenchmarkZModemPaced(b *testing.B) {
	l := &link{Bench: rig.NewBench(b), t: b, here: b.TempDir()}
	wire := uart.Settings{BaudRate: 921600}.Or(uart.Default)
	l.target = l.Open(rig.Paced(b, rig.Shell(b, b.TempDir(), "dash"), wire).Name)
	const size = 1 << 20
	for b.Loop() {
		r, began := request(xyzmodem.ZModem, l.write(l.here, "f", content(size)), ""), time.Time{}
		r.Progress = func(int64, int64) { began = cmp.Or(began, time.Now()) }
		_, err := l.send(r)
		require.NoError(b, err)
		b.ReportMetric(100*wire.WireTime(size).Seconds()/time.Since(began).Seconds(), "%-of-line")
	}
}

// BenchmarkByPrompt reports the share of a 115200 baud line that carries a file of random bytes, over the whole call.
func BenchmarkByPrompt(b *testing.B) {
	micropython, err := filepath.Abs("../../../.cache/micropython/bin/micropython")
	require.NoError(b, err)
	for protocol, program := range map[xyzmodem.Protocol][]string{
		files.Shell: {"busybox", "sh"}, files.MicroPython: {micropython},
	} {
		b.Run(string(protocol), func(b *testing.B) {
			const size = 200_000
			l := linkTo(b, func(dir string) *rig.Pty { return rig.Paced(b, rig.Shell(b, dir, program...), uart.Default) })
			measure := func(unit string, move func(files.Request) ([]files.Result, error), local string) {
				began := time.Now()
				_, err := move(request(protocol, local, "f"))
				require.NoError(b, err)
				b.ReportMetric(100*uart.Default.WireTime(size).Seconds()/time.Since(began).Seconds(), unit)
			}
			measure("%-of-line-put", l.send, l.write(l.here, "f", content(size)))
			measure("%-of-line-get", l.receive, filepath.Join(l.here, "back"))
		})
	}
}
