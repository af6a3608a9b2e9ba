//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/analyse/series"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/rig"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	benchBoard = "/no/such/board"
	week       = 7 * 24 * time.Hour
)

// BenchmarkRecordedStream counts the bytes of a 1 MB/s stream that are not in the history
// after a kill two seconds later.
func BenchmarkRecordedStream(b *testing.B) {
	device := rig.NewPty(b)
	app := startUnprobed(b, device)
	sent, err := feed(device, math.MaxInt, benchTime, 1_000_000)
	require.NoError(b, err)
	time.Sleep(2 * time.Second)
	app.stop(syscall.SIGKILL)
	b.ReportMetric(float64(sent)/1e6/benchTime.Seconds(), "MB/s")
	b.ReportMetric(float64(sent-len(receivedAfter(b, filepath.Join(app.configDir, "history"), 0))), "bytes-missing")
}

// weekOfLogs returns a config folder with a history of so many bytes, and a desk that shows it.
// With a path, it writes the same text there too.
func weekOfLogs(b *testing.B, size int64, plainPath string) (configDir string) {
	configDir = configWith(b, `"settings":{"history_mb":100000}`)
	desk := fmt.Sprintf(`{"version":1,"data":{"ports":[{"device":{"name":%q}}],"panes":[[{"port":0,"view":"log"}]]}}`,
		benchBoard)
	require.NoError(b, os.WriteFile(filepath.Join(configDir, "workspace.json"), []byte(desk), 0o600))
	plain := bufio.NewWriter(nil)
	if plainPath != "" {
		file, err := os.Create(plainPath)
		require.NoError(b, err)
		defer func() { require.NoError(b, errors.Join(plain.Flush(), file.Close())) }()
		plain.Reset(file)
	}
	random, start := rand.New(rand.NewPCG(24, 3)), time.Now().Add(-week)
	past := rig.NewPast(b, filepath.Join(configDir, "history"), benchBoard)
	var text []byte
	for line, saved := 0, int64(0); past.End() < size; {
		for text = text[:0]; len(text) < 1000; line++ {
			text = strconv.AppendInt(append(text, "I ("...), int64(line), 10)
			text = strconv.AppendInt(append(text, ") sensor: the pump is running as it should, vbat="...),
				3280+random.Int64N(40), 10)
			text = append(strconv.AppendInt(append(text, " flow="...), random.Int64N(100), 10), "\r\n"...)
		}
		if random.IntN(100_000) == 0 {
			text = append(text, "E (1) i2c: timeout on bus 1\r\n"...)
		}
		past.AppendAt(start.Add(time.Duration(float64(week)*float64(past.End())/float64(size))), journal.Received,
			journal.Source{}, text)
		if plainPath != "" {
			_, _ = plain.Write(text) // Flush tells.
		}
		if past.End()-saved > 16<<20 {
			past.Save()
			saved = past.End()
		}
	}
	past.Finish()
	return configDir
}

func medianOf(runs int, work func()) (ms float64) {
	times := make([]time.Duration, runs)
	for i := range times {
		began := time.Now()
		work()
		times[i] = time.Since(began)
	}
	return medianMs(times)
}

func subjectIn(b *testing.B, configDir string) recorder.Subject {
	store := history.Open(filepath.Join(configDir, "history"), func() history.Limits { return history.Limits{} }, nil)
	b.Cleanup(store.Close)
	subject, err := recorder.Read(b.Context(), store.Device(benchBoard), "")
	require.NoError(b, err)
	return subject
}

// firstFrameMs is the time from the start of the app to its first frame.
func firstFrameMs(b *testing.B, screen display, configDir string) float64 {
	times := make([]time.Duration, 9)
	for i := range times {
		time.Sleep(300 * time.Millisecond)
		app := prepare(b, screen, "--config-dir", configDir)
		app.cmd.Env = append(app.cmd.Env, "SERIALDECK_PROBE=")
		blank, began := screen.strip(b, 300), time.Now()
		rig.Start(b, app.cmd)
		screen.awaitChange(b, 300, blank)
		times[i] = time.Since(began)
		app.stop(syscall.SIGKILL)
	}
	return medianMs(times)
}

// goToMs finds a time, and lays out a screen of lines there.
func goToMs(b *testing.B, j *journal.Journal) float64 {
	random := rand.New(rand.NewPCG(24, 4))
	return medianOf(201, func() {
		offset := j.OffsetAtTime(time.Now().Add(-time.Duration(random.Int64N(int64(week)))))
		shown := 0
		for range lines.Scan(j, lines.Options{}, lines.Before(j, lines.Options{}, offset, 25), lines.Newest) {
			if shown++; shown == 50 {
				break
			}
		}
		require.Positive(b, shown)
	})
}

// plotMs is the time until a plot has all of a record.
func plotMs(b *testing.B, j *journal.Journal) float64 {
	source, last := series.FieldsOf(frame.Format{Preset: frame.Numbers}.MustCompile()), j.TimeAt(j.End()).UnixNano()
	return medianOf(1, func() {
		ctx, cancel := context.WithCancel(b.Context())
		series.NewFeed(j, source).Follow(ctx, 50*time.Millisecond, func(all []*series.Series) {
			if _, to := series.Span(all); to >= last {
				cancel()
			}
		})
		cancel()
	})
}

// BenchmarkHistory searches a week of logs through serial_history, starts the window on it, and goes to times in it.
func BenchmarkHistory(b *testing.B) {
	screen := startDisplay(b)
	b.Run("none", func(b *testing.B) { b.ReportMetric(firstFrameMs(b, screen, weekOfLogs(b, 0, "")), "start-ms") })
	for _, size := range []int64{10e6, 100e6, 1e9, 10e9} {
		b.Run(fmt.Sprint(size/1e6, "MB"), func(b *testing.B) {
			plain := ""
			if size == 1e9 {
				plain = filepath.Join(b.TempDir(), "plain.txt")
			}
			dir := weekOfLogs(b, size, plain)
			subject := subjectIn(b, dir)
			// The app does this as it records.
			for _, err := range lines.Words("UTF-8").Windows(b.Context(), subject.Journal, journal.Everywhere) {
				require.NoError(b, err)
			}
			syscall.Sync()
			app := startHeadless(b, "--config-dir", dir)
			script := &remoteScript{b, app.address("HTTP")}
			for name, pattern := range map[string]string{"rare": "timeout on bus", "common": "vbat=3300 flow=7[0-9]"} {
				b.ReportMetric(medianOf(3, func() {
					found := script.call("serial_history", "port="+benchBoard, "since=all", "pattern="+pattern)
					require.Contains(b, found, "total_matches")
				}), name+"-ms")
				if plain != "" {
					b.ReportMetric(medianOf(3, func() { output(b, "grep", "-cE", pattern, plain) }), name+"-grep-ms")
				}
			}
			b.ReportMetric(app.peakMemory(), "peak-MB")
			b.ReportMetric(float64(history.DeviceOf(subject.Journal).Size())/1e6, "disk-MB")
			b.ReportMetric(goToMs(b, subject.Journal), "go-to-ms")
			b.ReportMetric(firstFrameMs(b, screen, dir), "start-ms")
			if size <= 1e9 {
				b.ReportMetric(plotMs(b, subject.Journal), "first-plot-ms")
				b.ReportMetric(plotMs(b, subject.Journal), "plot-ms")
			}
		})
	}
}
