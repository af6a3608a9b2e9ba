package poll_test

import (
	"io"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scaledMap has Watts at 10, and its scale at another address. The address 11 has a row too.
func scaledMap(scaleAt string) (regmap.Map, regmap.Point) {
	m := generic("11")
	m.Rows = append(m.Rows, regmap.Row{Name: "Watts", Address: "10", ScaleFrom: "SF"},
		regmap.Row{Name: "SF", Address: scaleAt})
	point, _ := m.Device("Watts")
	return m, point
}

func TestANearScaleIsReadInTheSameRequest(t *testing.T) {
	b := newBus(t, func(line io.Writer, _ modbus.Message, _ int) { _, _ = line.Write(frame(1, 3, 6, 0, 7, 0, 0, 0, 2)) })
	_, point := scaledMap("12")
	words, err := b.PLC.ReadOne(t.Context(), b.AI, b.target, 1, point)
	require.NoError(t, err)
	require.Equal(t, "700", point.Value(words))
	require.EqualValues(t, 1, b.requests.Load())
}

// rescaling is a slave that holds 5000 W. After so many requests it says that as 500 × 10.
func rescaling(t *testing.T, after int) *bus {
	return newBus(t, func(line io.Writer, m modbus.Message, n int) {
		request, _ := modbus.ParseRequest(m)
		held := map[int]uint16{10: 5000, 900: 0}
		if n >= after {
			held = map[int]uint16{10: 500, 900: 1}
		}
		assert.False(t, request.Writes())
		_, _ = line.Write(modbus.RTU.Encode(request.Answer([]uint16{held[request.Address]})))
	})
}

func TestAFarScaleThatChangesMeanwhileGivesNoWrongValue(t *testing.T) {
	for after := range 4 {
		b := rescaling(t, after)
		m, point := scaledMap("900")
		require.NoError(t, b.PLC.Table(b.target.Port).SetMap(m))
		words, err := b.PLC.ReadOne(t.Context(), b.AI, b.target, 1, point)
		require.NoError(t, err)
		require.Equal(t, "5000", point.Value(words), after)
		require.Equal(t, []float64{5000}, b.PLC.Table(b.target.Port).AppendRows(nil)[1].Trend, after)
	}
}

func TestNothingIsWrittenUnderAScaleThatHasChanged(t *testing.T) {
	b := rescaling(t, 0)
	_, point := scaledMap("900")
	request, err := point.RequestFor(1, "4000", []uint16{5000, 0})
	require.NoError(t, err)
	_, err = b.do(request)
	require.ErrorContains(t, err, "nothing was written")
}
