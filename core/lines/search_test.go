package lines

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/journal"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheFastSearchFindsWhatReadingEveryLineFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	var chunks []string
	for i := range 12_000 {
		word := []string{"Needle", "中文", "nee\x1b[1mdle", "plain"}[min(random.IntN(900), 3)]
		if i > 2000 && strings.Contains(word, "\x1b") {
			word = "NEEDLE"
		}
		line := fmt.Sprintf("%d %s %s\r\n", i, word, strings.Repeat("x", random.IntN(60)))
		cut := 1 + random.IntN(len(line)-1)
		chunks = append(chunks, line[:cut], line[cut:])
	}
	j := record(chunks...)
	for _, c := range []struct {
		kind        SearchKind
		query, text string
	}{{Text, "needle", "needle"}, {Text, "中文", "中文"}, {Text, "plain x", "plain x"}, {Regexp, `(?i)ne+dle`, "needle"}, {HexBytes, "E4 B8 AD", "中"}} {
		var want []Span
		for line := range Scan(j, Options{}, 0, Newest) {
			if strings.Contains(strings.ToLower(line.Text()), c.text) {
				want = append(want, Span{line.Offset, line.Next})
			}
		}
		search, err := NewSearch(c.kind, c.query, "")
		require.NoError(t, err)
		require.NotEmpty(t, want)
		require.Equal(t, want, slices.Collect(search.Find(t.Context(), j, Options{}, 0, j.End())), c.query)
	}
}

// BenchmarkFind searches a million lines beside grep.
func BenchmarkFind(b *testing.B) {
	j, path := journal.New(100<<20), filepath.Join(b.TempDir(), "lines")
	for i, at := 0, time.Now(); i < 1_000_000; i++ {
		line := fmt.Appendf(nil, "[%8d] sensor %d reports a value of %020d within the usual range.\r\n", i, i%10, i*7919)
		j.AppendAt(at.Add(time.Duration(i)*time.Millisecond), journal.Received, journal.Source{}, line)
	}
	file, err := os.Create(path)
	require.NoError(b, err)
	require.NoError(b, ExportReceived(b.Context(), file, j, Options{}))
	require.NoError(b, file.Close())
	search, err := NewSearch(Text, "765432] sensor", "")
	require.NoError(b, err)
	var ours, grep time.Duration
	for b.Loop() {
		began := time.Now()
		require.Len(b, slices.Collect(search.Find(b.Context(), j, Options{}, 0, j.End())), 1)
		ours, began = ours+time.Since(began), time.Now()
		_, err := exec.CommandContext(b.Context(), "grep", "-cF", "765432] sensor", path).Output()
		require.NoError(b, err)
		grep += time.Since(began)
	}
	b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms")
	b.ReportMetric(grep.Seconds()*1000/float64(b.N), "grep-ms")
}
