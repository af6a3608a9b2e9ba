package journal

import (
	"bytes"
	"math/rand/v2"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestJournalMatchesAPlainModel(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		j := New(100 << 10)
		var all, text []byte
		var kinds []Kind
		at := time.Now()
		for range 300 {
			kind := []Kind{Received, Received, Sent, FrameIn, Note}[random.IntN(5)]
			data := make([]byte, 1+random.IntN([]int{3, 300, 50_000}[random.IntN(41)/20]))
			for i := range data {
				data[i] = byte(random.Uint32())
			}
			at = at.Add(time.Duration(random.IntN(1000)) * time.Microsecond)
			j.AppendAt(at, kind, Source{}, data)
			all = append(all, data...)
			if kind == Received {
				text = append(text, data...)
			}
			for range data {
				kinds = append(kinds, kind)
			}

			start, end := j.Bounds()
			require.EqualValues(t, len(all), end)
			from := random.Int64N(end)
			to := min(from+random.Int64N(2000), end)
			next := max(from, start)
			for r := range j.Records(from, to) {
				require.Equal(t, next, r.Offset)
				require.True(t, bytes.Equal(all[r.Offset:r.End()], r.Data))
				require.Equal(t, kinds[r.Offset], r.Kind)
				next = r.End()
			}
			require.Equal(t, max(to, start), next)

			position := Position(random.Int64N(int64(len(text)) + 1))
			cursor := j.TextFrom(position)
			run := cursor.Text(1 + random.IntN(3000))
			require.Equal(t, position+Position(run.Lost), run.Start)
			require.True(t, bytes.HasPrefix(text[run.Start:], run.Data))
			require.Equal(t, int(run.Start) == len(text), len(run.Data) == 0)
			require.Equal(t, cursor.Position(), j.PositionAt(cursor.Offset()), "its offset and its position agree")
			require.Equal(t, cursor.Offset() < end, notify.Fired(cursor.More()))
		}
	}
}

func TestMemoryIsBoundedEvenForSingleBytes(t *testing.T) {
	const limit = 2 << 20
	j := New(limit)
	for i := range 1_000_000 {
		j.AppendAt(time.Unix(int64(i), 0), Received, Source{}, []byte{'x'})
	}
	require.LessOrEqual(t, j.sealed, limit)
	require.Positive(t, j.TextFrom(0).Text(1).Lost, "a reader that fell behind learns how much it lost")
}

func TestTheDefaultScrollbackHoldsAMillionLinesThatArriveOneByOne(t *testing.T) {
	j, line, began := New(config.Defaults().ScrollbackMB<<20), make([]byte, 82), time.Now()
	for i := range 1_000_000 {
		j.AppendAt(began.Add(time.Duration(i)*time.Millisecond), Received, Source{}, line)
	}
	oldest, _ := j.Bounds()
	require.Zero(t, oldest)
}
