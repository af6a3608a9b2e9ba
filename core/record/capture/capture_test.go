package capture_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/app/workspace"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	request = "\x01\x03\x00\x00\x00\x01\x84\x0A"
	reply   = "\x01\x03\x02\x00\x07\xF9\x86"
)

// sample has every kind of record, and a Modbus exchange that was merged into one read.
func sample() *journal.Journal {
	j, at := journal.New(1<<20), time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)
	add := func(kind journal.Kind, source journal.Source, data string) {
		at = at.Add(time.Second)
		j.AppendAt(at, kind, source, []byte(data))
	}
	add(journal.Note, journal.Source{}, "Opened COM3 at 9600 8N1")
	add(journal.Received, journal.Source{}, "boot 好\r\n")
	add(journal.Sent, journal.Source{Origin: "claude"}, "uname\n")
	add(journal.Keys, journal.Source{Origin: "you", Role: access.Engineer}, "q")
	add(journal.Received, journal.Source{}, request+reply)
	add(journal.FrameOut, journal.Source{Origin: "polling", Role: access.Engineer, Meaning: "read 0"}, request)
	add(journal.FrameIn, journal.Source{Meaning: "7"}, reply)
	j.Bookmark(25)
	return j
}

func saved(t testing.TB, j *journal.Journal) []byte {
	var file bytes.Buffer
	_, err := capture.Save(t.Context(), &file, capture.Source{Journal: j, Name: "COM3"}, journal.Everywhere)
	require.NoError(t, err)
	return file.Bytes()
}

func written(t testing.TB, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// load also returns what the port says about the file.
func load(t testing.TB, path string, limit int) (j *journal.Journal, note string, err error) {
	device, err := capture.Driver{}.Open(t.Context(), "capture:"+path, uart.Default, uart.Lines{})
	if err != nil {
		return nil, "", err
	}
	j = journal.New(limit)
	require.NoError(t, device.(session.Recording).Load(t.Context(), j))
	return j, device.(port.Limited).Limits().Note, device.Close()
}

// describe lists each byte with all that is known about it, so that the cuts between records do not count.
func describe(j *journal.Journal) (all []string) {
	for r := range j.Records(0, j.End()) {
		for _, b := range r.Data {
			all = append(all, fmt.Sprint(r.Time.UnixNano(), r.Kind, r.Source, b))
		}
	}
	return all
}

func TestACaptureReopensTheSameAndWiresharkDecodesIt(t *testing.T) {
	path := written(t, "a.pcapng", saved(t, sample()))
	j, note, err := load(t, path, 1<<20)
	require.NoError(t, err)
	require.Empty(t, note)
	require.Equal(t, describe(sample()), describe(j))
	require.Equal(t, []int64{25}, j.Bookmarks())
	decoded := rig.Tshark(t, path, "-V")
	require.Equal(t, 2, strings.Count(decoded, "Register 0 (UINT16): 7"), decoded)
	require.Contains(t, decoded, "note: Opened COM3")
	require.NotContains(t, decoded, "Malformed")
}

func TestTheStoredCaptureOfFormat1Opens(t *testing.T) {
	j, _, err := load(t, "testdata/v1.pcapng", 1<<20)
	require.NoError(t, err)
	require.Equal(t, describe(sample()), describe(j))
}

func TestAFileCutAnywhereOpensUpToItsLastWholeRecord(t *testing.T) {
	file, whole, opened := saved(t, sample()), describe(sample()), false
	for size := 4; size < len(file); size++ {
		j, _, err := load(t, written(t, "cut.pcapng", file[:size]), 1<<20)
		if err != nil {
			require.False(t, opened, "only a cut in the header is refused, not one at %d", size)
			continue
		}
		opened = true
		require.True(t, slices.Equal(whole[:j.End()], describe(j)), size)
	}
	_, note, _ := load(t, written(t, "cut.pcapng", file[:len(file)-9]), 1<<20)
	require.Contains(t, note, "cut short")
}

func TestOtherFiles(t *testing.T) {
	for name, words := range map[string]string{
		"PK\x03\x04...": "zip", "\x7FELF....": "ELF",
		"\xD4\xC3\xB2\xA1": "pcap header", "text": "pcapng",
	} {
		_, _, err := load(t, written(t, "x.pcapng", []byte(name)), 1<<20)
		require.ErrorContains(t, err, words)
	}
	j, _, err := load(t,
		written(t, "x.log", []byte("2026-01-02 03:04:05.000 → [you] ls\n2026-01-02 03:04:06.000 ← a b\n")), 1<<20)
	require.NoError(t, err)
	require.Equal(t, "a b\n", rig.Received(j))
	j, note, err := load(t, written(t, "x.bin", bytes.Repeat([]byte("0123456789"), 1e6)), 1<<20)
	require.NoError(t, err)
	require.EqualValues(t, 10_000_000, j.End())
	require.Contains(t, note, "of its 10.0 MB are shown")
}

func TestAReplayPausesAndHurries(t *testing.T) {
	b := rig.NewBench(t)
	target := b.Open("replay:" + written(t, "a.pcapng", saved(t, sample())))
	replay := target.Recording().(*capture.Replay)
	rig.Eventually(t, "it begins", func() bool { return target.Journal.End() > 0 })
	replay.Set(true, 1000)
	time.Sleep(100 * time.Millisecond)
	require.False(t, replay.State().Ended)
	replay.Set(false, 1000)
	rig.Eventually(t, "it ends", func() bool { return replay.State().Ended })
	require.Equal(t, rig.Received(sample()), rig.Received(target.Journal))
	_, err := b.Engineer.Send(t.Context(), target, session.SendRequest{Data: []byte("x")})
	require.ErrorIs(t, err, session.ErrCannotTransmit)
}

func TestAContinuousCaptureRotatesAndKeepsNoSecret(t *testing.T) {
	b, path := rig.NewBench(t), filepath.Join(t.TempDir(), "c.pcapng")
	device, target := b.OpenPty()
	job, err := b.App.StartLog(t.Context(), b.Engineer, target.Port, workspace.Logging{Path: path, Capture: true, MiB: 1},
		0)
	require.NoError(t, err)
	rig.Deliver(device, target, "Password: ")
	_, err = b.Engineer.Send(t.Context(), target, session.SendRequest{Data: []byte("hunter2\n")})
	require.NoError(t, err)
	rig.Deliver(device, target, "hunter2\r\n"+strings.Repeat("a line of a long log\r\n", 60_000))
	_, err = b.Engineer.StopJob(t.Context(), job.ID)
	require.NoError(t, err)
	var text string
	for _, name := range []string{strings.Replace(path, "c.pcapng", "c.1.pcapng", 1), path} {
		raw, err := os.ReadFile(name)
		require.NoError(t, err)
		require.False(t, bytes.Contains(raw, []byte("hunter2")))
		j, note, err := load(t, name, 1<<24)
		require.NoError(t, err)
		require.Empty(t, note)
		text += rig.Received(j)
	}
	require.True(t, text == rig.Received(target.Journal)) //nolint:testifylint // A diff of megabytes helps nobody.
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAFullDiskIsReported(t *testing.T) {
	w, err := capture.NewWriter(capture.Source{Journal: sample()}, 0)
	require.NoError(t, err)
	require.ErrorIs(t, w.Follow(t.Context(), fullDisk{}), syscall.ENOSPC)
}

func FuzzOpen(f *testing.F) {
	f.Add(saved(f, sample()))
	f.Add(twoClients(f).file.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		if j, _, err := load(t, written(t, "f.pcapng", content), 1<<20); err == nil {
			require.LessOrEqual(t, j.End(), int64(len(content)))
		}
	})
}

// BenchmarkOpen reads Modbus captures, whose packets are the smallest.
func BenchmarkOpen(b *testing.B) {
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			j := journal.New(1 << 30)
			for range megabytes * 1e6 / 176 {
				j.Append(journal.Received, journal.Source{}, []byte(request+reply))
			}
			file := saved(b, j)
			path, began := written(b, "big.pcapng", file), time.Now()
			_, _, err := load(b, path, 128<<20)
			require.NoError(b, err)
			b.ReportMetric(time.Since(began).Seconds(), "s")
			began = time.Now()
			rig.Tshark(b, path, "-q")
			b.ReportMetric(time.Since(began).Seconds(), "tshark-s")
			b.ReportMetric(float64(len(file))/1e6, "MB")
		})
	}
}
