package frames

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/journal"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var longAgo = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func TestAPauseEndsABurst(t *testing.T) {
	j := journal.New(1 << 20)
	for i, ms := range []time.Duration{0, 5, 50, 60, 200} {
		j.AppendAt(longAgo.Add(ms*time.Millisecond), journal.Received, journal.Source{}, []byte{byte(i)})
	}
	var got [][]byte
	require.NoError(t, NewDecoder(frame.Format{Preset: frame.Gap}.MustCompile(), j, 0).ReadAll(t.Context(),
		func(f *frame.Frame) { got = append(got, f.Data) }))
	require.Equal(t, [][]byte{{0, 1}, {2, 3}, {4}}, got)
}

func BenchmarkDecode(b *testing.B) {
	for _, name := range slices.Concat(frame.Presets(), []string{frame.DemoSensor.Name}) {
		for _, megabytes := range []int{5, 50} {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				c := frame.DemoSensor.MustCompile()
				if name != frame.DemoSensor.Name {
					c = frame.Format{Preset: name, Encoding: "UTF-8"}.MustCompile()
				}
				j := trafficFor(c, megabytes<<20)
				b.SetBytes(j.End())
				for b.Loop() {
					d := NewDecoder(c, j, 0)
					require.NoError(b, d.ReadAll(b.Context(), func(*frame.Frame) {}))
					require.Greater(b, d.Frames, j.End()/200)
					require.Zero(b, d.Bad)
				}
			})
		}
	}
}

// trafficFor makes frames of a usual size, in reads of about 4 kB. Those of frame.Gap each have a read of their own.
func trafficFor(c *frame.Codec, size int) *journal.Journal {
	r := rand.New(rand.NewPCG(1, 2))
	var block []byte
	for len(block) < 4096 && (c.Format.Preset != frame.Gap || len(block) < 32) {
		switch {
		case c.Format.Preset == frame.Numbers:
			block = fmt.Appendf(block, "ax:%.3f,ay:%.3f,az:%.3f\r\n", r.Float64(), r.Float64(), r.Float64())
		case c.Format.IsModbus():
			request, _ := c.Wrap([]byte{1, 3, 0, 0, 0, 10})
			reply, _ := c.Wrap(append([]byte{1, 3, 20}, []byte(fmt.Sprintf("%020d", r.Uint64()))...))
			block = slices.Concat(block, request, reply)
		default:
			payload := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, r.Uint64()), r.Uint32())
			if c.IsText() {
				payload = fmt.Appendf(nil, "GPXYZ,%X", payload)
			}
			wrapped, _ := c.Wrap(payload)
			block = append(block, wrapped...)
		}
	}
	j := journal.New(1 << 30)
	for at := longAgo; j.End() < int64(size); at = at.Add(50 * time.Millisecond) {
		j.AppendAt(at, journal.Received, journal.Source{}, block)
	}
	return j
}

// BenchmarkFiftyMessages also reads every value, as a plot does.
func BenchmarkFiftyMessages(b *testing.B) {
	format := frame.DemoSensor
	format.Messages = nil
	for n := range 50 {
		format.Messages = append(format.Messages, frame.Message{
			Name: fmt.Sprint("m", n), WhenAt: 3, When: fmt.Sprintf("%02X", n), Fields: []frame.Field{
				{Name: "state", At: 4, Type: "u8", States: "0=Idle; 1=Run"},
				{Name: "volts", At: 5, Type: "u16le", Scale: 0.01},
				{Name: "cells", At: 7, Type: "u16le", Count: 4},
				{Name: "ticks", At: 15, Type: "u64le"},
			},
		})
	}
	c, j := format.MustCompile(), journal.New(1<<30)
	var block []byte
	for n := range 200 {
		packet, err := c.Wrap(fmt.Appendf([]byte{byte(n % 50)}, "%019d", n))
		require.NoError(b, err)
		block = append(block, packet...)
	}
	for j.End() < 50<<20 {
		j.AppendAt(longAgo, journal.Received, journal.Source{}, block)
	}
	b.SetBytes(j.End())
	for b.Loop() {
		var values []frame.Value
		require.NoError(b, NewDecoder(c, j, 0).ReadAll(b.Context(), func(f *frame.Frame) {
			values = c.AppendSeries(values[:0], f)
		}))
		require.Len(b, values, 8)
	}
}
