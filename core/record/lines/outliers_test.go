package lines

import (
	"fmt"
	"math/rand/v2"
	"serialdeck/core/record/journal"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func journalOf(text string) *journal.Journal {
	j := journal.New(1 << 30)
	j.Append(journal.Received, journal.Source{}, []byte(text))
	return j
}

func TestTheSummaryFindsAnOddNumberAndNoOther(t *testing.T) {
	random := rand.New(rand.NewPCG(24, 2))
	var text strings.Builder
	for i := range 12_000 {
		vbat := int(3300 + 15*random.NormFloat64())
		if i == 7000 {
			vbat = 2104
		}
		fmt.Fprintf(&text, "I (%d) pwr: n=%d vbat=%d t=%.1f at 0x%x\r\n", 10*i, i, vbat, 21+random.Float64(),
			0xf00+random.IntN(0x2000))
	}
	summary, err := Summarize(t.Context(), journalOf(text.String()), Options{}, Query{To: Newest})
	require.NoError(t, err)
	require.Len(t, summary.Groups, 1, "0xfbe has the shape of 0x1a2b")
	require.Len(t, summary.Outliers, 1)
	require.Contains(t, summary.Outliers[0].Text, "vbat=2104")
}

func TestALinesQuantities(t *testing.T) {
	for text, want := range map[string]string{
		"I (312) wifi: rssi -71, ch 6":                  "[{-71 false} {6 false}]",
		"[    1.204] mmc0: 3300mV, took 12 ms":          "[{3300 false} {12 true}]",
		"[00:00:01.250,000] <inf> err=0x101 v1.2.3 5-7": "[{257 false} {5 false} {7 false}]",
		"at 0x400d1234 3ffb0000 24:0a:c4:12:00:9f":      "[]",
		"12:30:05 temp:21.5":                            "[{21.5 false}]",
	} {
		require.Equal(t, want, fmt.Sprint(append([]Number{}, AppendNumbers(nil, text)...)), text)
	}
}

func TestGoingBackInStepsFindsWhatOneRunDoes(t *testing.T) {
	filler := strings.Repeat("x", 4000) + "\n"
	j := journalOf(strings.Repeat(filler+filler+filler+filler+"hit\n"+filler+filler, 400))
	search, err := NewSearch(Text, "hit")
	require.NoError(t, err)
	filter := Filter{Search: search, Only: search}
	wantHits, wantShown := filter.Run(t.Context(), j, Options{}, 0, j.End())
	backward := filter.Backward(j, Options{}, j.End())
	hits, shown := backward.RunFor(t.Context(), time.Hour)
	require.Equal(t, wantHits, hits)
	require.Equal(t, wantShown, shown)
	require.InDelta(t, 1, backward.Share(), 0)
}

func TestATimelineIsCutAtOneTimeForAllPorts(t *testing.T) {
	busy, quiet, start := journal.New(1<<20), journal.New(1<<20), time.Unix(1000, 0)
	for i := range 10 {
		busy.AppendAt(start.Add(time.Duration(i)*time.Second), journal.Received, journal.Source{},
			fmt.Appendf(nil, "b%d\n", i))
	}
	quiet.AppendAt(start.Add(1500*time.Millisecond), journal.Received, journal.Source{}, []byte("q0\n"))
	quiet.AppendAt(start.Add(time.Minute), journal.Received, journal.Source{}, []byte("q1\n"))
	strands := []Strand{{Journal: busy, Span: journal.Everywhere}, {Journal: quiet, Span: journal.Everywhere}}
	texts := func(q Query) (all []string) {
		timeline, err := Weave(t.Context(), strands, q)
		require.NoError(t, err)
		for _, line := range timeline.Lines {
			all = append(all, line.Text)
		}
		return all
	}
	require.Equal(t, []string{"b0", "b1", "q0", "b2"}, texts(Query{MaxBytes: 12, TextOnly: true}))
	require.Equal(t, []string{"b8", "b9", "q1"}, texts(Query{MaxBytes: 1000, Last: 3}))
}
