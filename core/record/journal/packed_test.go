package journal

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzUnpack(f *testing.F) {
	s := NewSegment(0, 0)
	s.Take(Record{Time: time.Unix(1, 0), Data: []byte("text")})
	s.Take(Record{Offset: 4, Time: time.Unix(2, 0), Kind: Sent, Source: Source{Origin: "you"}, Data: []byte("ls")})
	data, index, err := s.Pack()
	require.NoError(f, err)
	f.Add(data, index)
	f.Fuzz(func(t *testing.T, data, index []byte) {
		s, err := Unpack(0, 0, data, index)
		if err != nil {
			return
		}
		j := New(0)
		j.segments[0] = s
		var read []byte
		for r := range j.Records(0, j.End()) {
			read = append(read, r.Data...)
		}
		require.Equal(t, data, read)
	})
}

func TestAJumpToWhereAnArchiveEndsLosesNothing(t *testing.T) {
	j := New(1 << 20)
	j.Append(Note, Source{}, []byte("a"))
	cursor := j.From(0)
	j.Join(nil, 1000, 900, nil)
	j.Append(Received, Source{}, []byte("b"))
	var offsets []int64
	for r, lost := range cursor.Records(j.End()) {
		require.Zero(t, lost)
		offsets = append(offsets, r.Offset)
	}
	require.Equal(t, []int64{0, 1000}, offsets)
	require.Equal(t, Position(901), j.Position())
	require.Len(t, slices.Collect(j.WithPast().Records(0, j.End())), 1, "what came before was another device's")
}
