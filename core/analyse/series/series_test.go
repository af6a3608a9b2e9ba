package series

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/journal"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var epoch = time.Unix(1_700_000_000, 0)

func TestAOneSampleSpikeShowsAtEveryZoom(t *testing.T) {
	const count, spikeAt = 200_000, 123_457
	var store Store
	for i := range count {
		value := 0.0
		if i == spikeAt {
			value = 9
		}
		store.Add(epoch.Add(time.Duration(i)*time.Millisecond), []frame.Value{{Name: "a", Number: value}})
	}
	a, spike := store.Snapshot()[0], epoch.Add(spikeAt*time.Millisecond).UnixNano()
	for reach := int64(time.Millisecond); reach < int64(time.Hour); reach = reach * 3 / 2 {
		line := a.Outline(spike-reach, spike+reach/3, 300)
		require.Less(t, len(line), 1300)
		require.True(t, slices.ContainsFunc(line, func(p Point) bool { return p.Value == 9 }), reach)
	}
	require.Equal(t, Summary{0, 9, 9, count}, a.Between(Span([]*Series{a})))
}

func TestAPauseIsAGapAndIsNotExported(t *testing.T) {
	var store Store
	for _, ms := range []time.Duration{0, 10, 20, 30, 60_000} {
		store.Add(epoch.Add(ms*time.Millisecond), []frame.Value{{Name: "=a", Number: float64(ms)}})
	}
	all := store.Snapshot()
	require.True(t, math.IsNaN(all[0].At(epoch.Add(time.Second).UnixNano()).Value))
	var out strings.Builder
	from, to := Span(all)
	require.NoError(t, NewFeed(journal.New(0), Source{}).Export(t.Context(), &out, all, from, to))
	require.Regexp(t, `time,'=a\n(.*,\d+\n){5}$`, out.String())
}

func TestABootBannerMakesWayForTheSensor(t *testing.T) {
	j := journal.New(1 << 20)
	for i := range 8 {
		j.Append(journal.Received, journal.Source{}, fmt.Appendf(nil, "part%c: 1\r\n", 'a'+i))
	}
	j.Append(journal.Received, journal.Source{}, bytes.Repeat([]byte("temp:20 rh:40\r\n"), 20))
	ctx, cancel := context.WithCancel(t.Context())
	var names []string
	source := FieldsOf(frame.Format{Preset: frame.Numbers}.MustCompile())
	NewFeed(j, source).Follow(ctx, time.Minute, func(all []*Series) {
		for _, s := range Active(all, 8) {
			names = append(names, s.Name)
		}
		cancel()
	})
	require.Equal(t, []string{"temp", "rh"}, names)
}

func TestALoneValueIsNotJoinedToOneAMinuteLater(t *testing.T) {
	var store Store
	for _, second := range []int64{0, 60, 61, 62} {
		store.Add(time.Unix(second, 0), []frame.Value{{Name: "a", Number: 1}})
	}
	s := store.Snapshot()[0]
	require.True(t, math.IsNaN(s.At(int64(30*time.Second)).Value))
	require.InDelta(t, 1, s.At(int64(61500*time.Millisecond)).Value, 0)
}

func TestEdgesAndPairs(t *testing.T) {
	var store Store
	for i, x := range []float64{5, 1, 3, 7, 2} {
		store.Add(time.UnixMilli(int64(1+i)), []frame.Value{{Name: "x", Number: x}, {Name: "y", Number: 10 * x}})
	}
	x, y, ms := store.Snapshot()[0], store.Snapshot()[1], int64(time.Millisecond)
	require.Equal(t, []Pair{{3, 30}, {7, 70}}, y.Against(x, 0, 4*ms, 2))
	rising, _ := x.EdgeAfter(0, 3, false)
	falling, _ := x.EdgeAfter(2*ms, 3, true)
	require.Equal(t, []int64{3 * ms, 5 * ms}, []int64{rising, falling})
	_, found := x.EdgeAfter(3*ms, 3, false)
	require.False(t, found)
}
