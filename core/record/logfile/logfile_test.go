package logfile_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/record/logfile"
	"serialdeck/core/rig"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func content(path string) string {
	raw, _ := os.ReadFile(path)
	return string(raw)
}

func TestRotationKeepsTheNewestFiles(t *testing.T) {
	f := &logfile.File{Path: filepath.Join(t.TempDir(), "a.log"), MaxBytes: 4, Keep: 2}
	for _, text := range []string{"11", "22", "333", "44", "55", "6"} {
		_, err := f.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, f.Close())
	require.Equal(t, []string{"6", "4455", "333", ""}, []string{
		content(f.Older(0)), content(f.Older(1)), content(f.Older(2)), content(f.Older(3)),
	})
}

func TestALogHasEachLineOnceAndWhole(t *testing.T) {
	for want, options := range map[string]func() lines.Options{
		`^\S+ \S+ ← 中文\n\S+ \S+ ← A␀B\n$`: func() lines.Options { return lines.Options{Encoding: "GBK"} },
		`^.{4}\r\nA\x00B$`:                nil,
	} {
		j, f := journal.New(1<<20), &logfile.File{Path: filepath.Join(t.TempDir(), "a.log"), MaxBytes: 1 << 20, Keep: 1}
		ctx, stop := context.WithCancel(t.Context())
		done := rig.Async(func() (int, error) { return 0, logfile.Follow(ctx, j, 0, f, options) })
		for _, part := range []string{"\xD6", "\xD0\xCE\xC4\r", "\nA\x00B"} {
			j.Append(journal.Received, journal.Source{}, []byte(part))
			time.Sleep(80 * time.Millisecond)
		}
		stop()
		_, err := done()
		require.NoError(t, err)
		require.NoError(t, f.Close())
		require.Regexp(t, want, content(f.Path))
	}
}

func TestAFullDiskEndsTheLogWithItsCause(t *testing.T) {
	rig.NeedsLinux(t)
	j := journal.New(1 << 20)
	j.Append(journal.Received, journal.Source{}, []byte("x"))
	require.ErrorContains(t, logfile.Follow(t.Context(), j, 0, &logfile.File{Path: "/dev/full", MaxBytes: 10}, nil),
		"no space")
}

func TestALineWithNoEndReachesTheDiskAndIsFinishedLater(t *testing.T) {
	j, f := journal.New(1<<20), &logfile.File{Path: filepath.Join(t.TempDir(), "a.log"), MaxBytes: 1 << 20}
	ctx, stop := context.WithCancel(t.Context())
	done := rig.Async(func() (int, error) {
		return 0, logfile.Follow(ctx, j, 0, f, func() lines.Options { return lines.Options{} })
	})
	j.Append(journal.Received, journal.Source{}, []byte("Starting kernel ..."))
	rig.Eventually(t, "it is on the disk", func() bool {
		return strings.HasSuffix(content(f.Path), "Starting kernel ...")
	})
	j.Append(journal.Received, journal.Source{}, []byte(" done\r\nnext"))
	stop()
	_, err := done()
	require.NoError(t, errors.Join(err, f.Close()))
	require.Regexp(t, `^[^\n]* ← Starting kernel ... done\n[^\n]* ← next\n$`, content(f.Path))
}
