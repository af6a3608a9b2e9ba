package series

import (
	"context"
	"fmt"
	"math"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// longRecord has rows of two columns, a second apart, under one line of headings. Notes pad it to so many windows.
func longRecord(t *testing.T, windows int) (j *journal.Journal, rows int) {
	store := history.OpenToRead(t.TempDir(), nil)
	end, err := store.Device("none").End(t.Context())
	require.NoError(t, err)
	j = journal.New(1 << 30)
	end.Join(j)
	j.AppendAt(epoch, journal.Received, journal.Source{}, []byte("count,level\n"))
	padding := make([]byte, 16<<10)
	for ; j.End() < int64(windows)*history.WindowBytes; rows++ {
		at, level := epoch.Add(time.Duration(rows)*time.Second), rows%7
		if rows == 1000 {
			level = 99
		}
		j.AppendAt(at, journal.Received, journal.Source{}, fmt.Appendf(nil, "%d,%d\n", rows, level))
		j.AppendAt(at, journal.Note, journal.Source{}, padding)
	}
	return j.WithPast(), rows
}

// follow returns the first snapshot that is wanted.
func follow(t *testing.T, feed *Feed, isWanted func([]*Series) bool) (all []*Series) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	feed.Follow(ctx, time.Millisecond, func(shown []*Series) {
		if len(shown) > 0 && isWanted(shown) {
			all = shown
			cancel()
		}
	})
	require.NotNil(t, all)
	return all
}

func TestALongPastIsThinnedAndStaysTrue(t *testing.T) {
	j, rows := longRecord(t, mostExact+3)
	feed := NewFeed(j, FieldsOf(frame.Format{Preset: frame.Numbers}.MustCompile()))
	all := follow(t, feed, func(all []*Series) bool { return all[0].Between(0, math.MaxInt64-1).Count == rows })
	require.Len(t, all, 2, "the headings hold in every window")
	count, level := all[0], all[1]
	require.Less(t, count.length, rows/2)
	from, to := Span(all)
	require.Equal(t, Summary{0, float64(rows - 1), float64(rows * (rows - 1) / 2), rows}, count.Between(from, to))
	spike := epoch.Add(1000 * time.Second).UnixNano()
	require.Equal(t, Point{spike, 99}, level.At(spike))

	var out strings.Builder
	require.NoError(t, feed.Export(t.Context(), &out, all[:1], from, to))
	require.Equal(t, 1+rows, strings.Count(out.String(), "\n"), "an export has every value")

	minute := int64(time.Minute)
	feed.Look(spike-minute, spike+minute)
	follow(t, feed, func(all []*Series) bool { return all[0].index(spike+minute)-all[0].index(spike-minute) == 120 })
}

func TestStatistics(t *testing.T) {
	var statistics Statistics
	for i := range 101 {
		statistics.Add(epoch.Add(time.Duration(i)*2*time.Second), "heap", 1e9-8*float64(i))
	}
	statistics.Add(epoch, "once", 1)
	statistics.Add(epoch, "once", math.NaN())
	all := statistics.All()
	require.Equal(t, Summary{1e9 - 800, 1e9, 101 * (1e9 - 400), 101}, all[0].Summary)
	require.InDelta(t, -4, all[0].Slope(), 1e-6)
	require.Equal(t, 1, all[1].Count)
	require.True(t, math.IsNaN(all[1].Slope()))
}
