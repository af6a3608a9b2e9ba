package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func allLines(f *File) []string {
	var text strings.Builder
	for n := f.Keep; n >= 0; n-- {
		raw, _ := os.ReadFile(f.Older(n))
		text.Write(raw)
	}
	return strings.Fields(text.String())
}

func TestTwoWritersAndATornLineLoseNoRecord(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	require.NoError(t, os.WriteFile(path, []byte("torn"), 0o600))
	var writers sync.WaitGroup
	want := []string{"torn"}
	for writer := range 2 {
		for n := range 300 {
			want = append(want, fmt.Sprintf("%d-%03d", writer, n))
		}
		writers.Go(func() {
			f := &File{Path: path, MaxBytes: 1000, Keep: 3, Records: true}
			for n := range 300 {
				_, err := fmt.Fprintf(f, "%d-%03d\n", writer, n)
				assert.NoError(t, err)
			}
			assert.NoError(t, f.Close())
		})
	}
	writers.Wait()
	require.ElementsMatch(t, want, allLines(&File{Path: path, Keep: 3}))
}

// Windows refuses to rename a file that a viewer has open.
func TestAFileThatCannotBeRenamedGrowsAndCostsNoOlderOne(t *testing.T) {
	f := &File{Path: filepath.Join(t.TempDir(), "audit.jsonl"), MaxBytes: 2, Keep: 3, Records: true}
	write := func(records string) {
		for _, r := range records {
			_, err := fmt.Fprintf(f, "%c\n", r)
			require.NoError(t, err)
		}
	}
	write("ab")
	t.Cleanup(func() { rename = os.Rename })
	rename = func(from, to string) error {
		if from == f.Path {
			return fs.ErrPermission
		}
		return os.Rename(from, to)
	}
	write("cdefg")
	rename = os.Rename
	write("h")
	require.NoError(t, f.Close())
	require.Equal(t, strings.Split("abcdefgh", ""), allLines(f))
}

func TestShortSessionsAreAllKeptAndADeletedFileIsMadeAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "day.pcapng")
	var f *File
	for range 12 {
		f = &File{Path: path, MaxBytes: 100, Keep: 2, Header: "head"}
		_, err := f.Write([]byte("session"))
		require.NoError(t, errors.Join(err, f.Close()))
	}
	require.Len(t, f.OlderFiles(), 11)
	for range 3 {
		_, err := f.Write(make([]byte, 96))
		require.NoError(t, err)
	}
	require.Len(t, f.OlderFiles(), 2, "size is what prunes")
	if runtime.GOOS != "windows" { // There a file that is open cannot be deleted.
		require.NoError(t, os.RemoveAll(filepath.Dir(path)))
		_, err := f.Write([]byte("more"))
		require.NoError(t, err)
		text, _ := os.ReadFile(path)
		require.Equal(t, "headmore", string(text))
	}
	require.NoError(t, f.Close())
}
