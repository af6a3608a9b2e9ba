package lines

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"serialdeck/core/record/journal"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// millionLines returns them in a journal and in a file. A read brings so many lines at once.
func millionLines(b *testing.B, linesPerRead int) (*journal.Journal, string) {
	b.Helper()
	j, path := journal.New(200<<20), filepath.Join(b.TempDir(), "lines")
	var read []byte
	for i, at := 0, time.Now(); i < 1_000_000; i++ {
		read = fmt.Appendf(read, "[%8d] sensor %d reports a value of %020d within the usual range.\r\n", i, i%10, i*7919)
		if i%80 == 0 {
			read = fmt.Appendf(read, "[%8d] error %d: the bus timed out\r\n", i, i%7)
		}
		if i == 999_000 {
			read = append(read, "code ABCD7 was raised\r\n"...)
		}
		if (i+1)%linesPerRead == 0 {
			j.AppendAt(at.Add(time.Duration(i)*time.Millisecond), journal.Received, journal.Source{}, read)
			read = read[:0]
		}
	}
	file, err := os.Create(path)
	require.NoError(b, err)
	require.NoError(b, ExportReceived(b.Context(), file, j, Options{}))
	require.NoError(b, file.Close())
	return j, path
}

// besideGrep times a search that returns its count, and grep with the same count.
func besideGrep(b *testing.B, search func() int, grepArgs ...string) {
	b.Helper()
	b.Setenv("LC_ALL", "C")
	var ours, grep time.Duration
	for b.Loop() {
		began := time.Now()
		count := search()
		ours, began = ours+time.Since(began), time.Now()
		counted, err := exec.CommandContext(b.Context(), "grep", grepArgs...).Output()
		grep += time.Since(began)
		require.NoError(b, err)
		require.Equal(b, strings.TrimSpace(string(counted)), strconv.Itoa(count))
	}
	b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms")
	b.ReportMetric(grep.Seconds()*1000/float64(b.N), "grep-ms")
}

// BenchmarkFind is the window's search.
func BenchmarkFind(b *testing.B) {
	j, path := millionLines(b, 1)
	search, err := NewSearch(Text, "765432] sensor")
	require.NoError(b, err)
	besideGrep(b, func() int {
		return len(slices.Collect(search.Find(b.Context(), j, Options{}, 0, j.End())))
	}, "-cF", "765432] sensor", path)
}

// BenchmarkHistory is serial_history's search, of lines that came one by one and in bursts.
func BenchmarkHistory(b *testing.B) {
	for _, linesPerRead := range []int{1, 50} {
		j, path := millionLines(b, linesPerRead)
		for _, pattern := range []string{`error [0-9]+: .*timed out`, `765432\] (sensor|motor)`, `[A-Z]{4}[0-9]`} {
			b.Run(fmt.Sprint(linesPerRead, "/", pattern), func(b *testing.B) {
				besideGrep(b, func() int {
					page, err := History(b.Context(), j, Options{}, Query{
						To: Newest, Pattern: regexp.MustCompile(pattern), Last: 100, MaxBytes: 16384,
					})
					require.NoError(b, err)
					return page.Matches
				}, "-cE", pattern, path)
			})
		}
	}
}

func BenchmarkSummary(b *testing.B) {
	j, _ := millionLines(b, 50)
	for b.Loop() {
		summary, err := Summarize(b.Context(), j, Options{}, Query{To: Newest})
		require.NoError(b, err)
		require.Len(b, summary.Groups, 3)
	}
}
