package poll_test

import (
	"io"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/rig"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUnknownMeterTellsItsRangesAndItsName(t *testing.T) {
	b := rig.NewBench(t)
	b.Boards.OfferDemo()
	target := b.Open(demo.BusPort)
	b.Set("modbus_timeout_ms", "5000")
	var found []regmap.Range
	scan := poll.RangeScan{Range: regmap.Range{Slave: 2, Table: modbus.Holding, Count: 200}, Step: 10}
	require.NoError(t,
		b.PLC.FindRangesInPair(t.Context(), b.Engineer, target, scan, func(_ float64, all []regmap.Range) { found = all }))
	require.Equal(t, []regmap.Range{
		{Slave: 2, Table: modbus.Holding, Address: 100, Count: 4},
		{Slave: 2, Table: modbus.Input, Count: 20},
		{Slave: 2, Table: modbus.Input, Address: 70, Count: 4},
	}, found)
	objects, err := b.PLC.Identify(t.Context(), b.Engineer, target, 2)
	require.NoError(t, err)
	require.Contains(t, objects, modbus.Object{ID: 1, Text: "Demo meter"})
}

func TestAWrongByteCountIsNamed(t *testing.T) {
	b := newBus(t, func(line io.Writer, _ modbus.Message, _ int) { _, _ = line.Write(frame(1, 3, 0, 2, 4, 0x57)) })
	_, err := b.do(readOne)
	require.ErrorContains(t, err, "byte count is 0")
}

func TestAnOmronBitIsWrittenWithFunction15(t *testing.T) {
	point, err := regmap.Map{Brand: "Omron"}.Device("W1.02")
	require.NoError(t, err)
	request, err := point.RequestFor(1, "1", nil)
	require.NoError(t, err)
	require.Equal(t, modbus.WriteCoils, request.Function)
}

func TestAMapsMannersSplitAndRepeatReads(t *testing.T) {
	b := newBus(t, func(line io.Writer, request modbus.Message, n int) {
		if n > 0 && request.Data[3] <= 2 {
			_, _ = line.Write(ownAddresses(request))
		}
	})
	b.Set("modbus_timeout_ms", "300")
	m := generic("0", "1", "2", "3")
	m.MaxRead, m.Retries = 2, 1
	table := b.PLC.Table(b.target.Port)
	require.NoError(t, table.SetMap(m))
	require.NoError(t, table.Refresh(t.Context(), b.Engineer, b.target))
	for i, row := range table.AppendRows(nil) {
		require.Equal(t, []uint16{uint16(i)}, row.Words)
	}
	require.EqualValues(t, 5, b.requests.Load(), "the first reply may be a late one, so that is checked and asked again")
}
