package poll_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNeighboursShareARequestAndSurviveABadAddress(t *testing.T) {
	for _, refusal := range [][]byte{frame(1, 0x83, 2), nil} {
		b := newBus(t, func(line io.Writer, request modbus.Message, _ int) {
			if first := request.Data[1]; first <= 20 && first+request.Data[3] > 20 {
				_, _ = line.Write(refusal)
			} else {
				_, _ = line.Write(ownAddresses(request))
			}
		})
		table := b.PLC.Table(b.target.Port)
		require.NoError(t, table.SetMap(generic("2", "0", "1", "20", "21", "22")))
		for _, requests := range []int64{6, 3} { // The second time, the bad row is read by itself.
			if refusal == nil { // A reply after a silence is checked, and asked for again.
				requests += 2
			}
			before := b.requests.Load()
			require.NoError(t, table.Refresh(t.Context(), b.Engineer, b.target))
			require.Equal(t, "2 0 1 - 21 22", shown(table))
			require.LessOrEqual(t, b.requests.Load()-before, requests)
		}
		require.NoError(t, b.Engineer.Close(t.Context(), b.target.Port))
		require.Equal(t, "- - - - - -", shown(table), "no value is current once the port is closed")
	}
}

func TestAWriteThatMayHaveHappenedTakesTheOldValueAway(t *testing.T) {
	b := newBus(t, func(line io.Writer, request modbus.Message, _ int) {
		if !request.Function.Writes() {
			_, _ = line.Write(ownAddresses(request))
		}
	})
	table := b.PLC.Table(b.target.Port)
	require.NoError(t, table.SetMap(generic("0", "1")))
	_, err := b.do(modbus.Read(1, modbus.Holding, 0, 5))
	require.NoError(t, err)
	require.Equal(t, "0 1", shown(table), "anyone's read updates the table")
	_, err = b.do(writeOne)
	require.Error(t, err)
	require.Equal(t, "0 -", shown(table))
}

func TestPollingBacksOffFromADeadSlaveAndRecovers(t *testing.T) {
	var alive atomic.Bool
	b := newBus(t, func(line io.Writer, request modbus.Message, _ int) {
		if alive.Load() {
			_, _ = line.Write(ownAddresses(request))
		}
	})
	b.Set("modbus_timeout_ms", "50")
	table := b.PLC.Table(b.target.Port)
	require.NoError(t, table.SetMap(generic("0", "1", "2", "3", "4", "5", "6", "7")))
	table.Poll(0)
	rig.Eventually(t, "polling has backed off twice", func() bool {
		return strings.Contains(fmt.Sprint(table.Activity().Fault), "every 1s")
	})
	require.LessOrEqual(t, b.requests.Load(), int64(5))
	alive.Store(true)
	rig.Eventually(t, "values return", func() bool {
		return shown(table) == "0 1 2 3 4 5 6 7" && table.Activity().Fault == nil
	})
}

func TestLoggedTextNeverBecomesAFormula(t *testing.T) {
	b := newBus(t, func(line io.Writer, _ modbus.Message, _ int) { _, _ = line.Write(frame(1, 3, 2, 0xFF, 0xFE)) })
	table, path := b.PLC.Table(b.target.Port), filepath.Join(t.TempDir(), "log.csv")
	m := generic()
	m.Rows = []regmap.Row{{Name: "=cmd()", Address: "5", Unit: "@x", Format: modbus.Format{Type: "i16"}}}
	require.NoError(t, table.SetMap(m))
	require.NoError(t, table.LogTo(poll.ValueLog{Path: path, EveryMs: poll.ShortestLogMs}))
	logs := func(pattern string) {
		rig.Eventually(t, pattern, func() bool {
			logged, _ := os.ReadFile(path)
			return regexp.MustCompile(pattern).Match(logged)
		})
	}
	logs(`time,'=cmd\(\) \(slave 1\) \[@x\]\n[\d :.-]+,\n`)
	require.NoError(t, table.Refresh(t.Context(), b.Engineer, b.target))
	logs(`,-2\n`)

	require.NoError(t, os.Rename(filepath.Dir(path), filepath.Dir(path)+"-gone"))
	require.NoError(t, os.WriteFile(filepath.Dir(path), nil, 0o600)) // The file cannot be made again.
	rig.Eventually(t, "that is reported", func() bool {
		return strings.Contains(fmt.Sprint(table.Activity().Fault), "logging has stopped")
	})
}

func TestAScanFindsSlavesAndRestoresTheSettings(t *testing.T) {
	b := rig.NewBench(t)
	b.Boards.Plug(demo.Board{Info: port.Info{Name: "bus"}, Firmware: func(line *demo.End) {
		for request, _, err := demo.NextRequest(line); err == nil; request, _, err = demo.NextRequest(line) {
			if s := b.Boards.Device("bus").Settings(); s.BaudRate == 19200 && s.Parity == uart.Even && request.Slave == 3 {
				_, _ = line.Write(frame(3, 0x83, 2))
			}
		}
	}})
	target := b.Open("bus")
	b.Set("modbus_timeout_ms", "60")
	ctx, cancel := context.WithCancel(t.Context())
	request := poll.ScanRequest{
		From: 2, To: 4, BaudRates: []int{9600, 19200}, Parities: []string{uart.None, uart.Even},
		Progress: func(int, int, []poll.Found) {},
	}
	found, _, err := b.PLC.Scan(ctx, b.AI, target, request)
	require.NoError(t, err)
	require.Equal(t, []poll.Found{{Slave: 3, BaudRate: 19200, Parity: uart.Even}}, found)
	require.Equal(t, uart.Default, b.Boards.Device("bus").Settings())

	request.Progress = func(int, int, []poll.Found) { cancel() }
	_, _, err = b.PLC.Scan(ctx, b.AI, target, request)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, uart.Default, b.Boards.Device("bus").Settings())
}

func TestTenThousandTransactionsBesidePolling(t *testing.T) {
	t.Parallel()
	b := newBus(t, func(line io.Writer, request modbus.Message, _ int) { _, _ = line.Write(ownAddresses(request)) })
	b.Set("modbus_timeout_ms", "10000")
	table := b.PLC.Table(b.target.Port)
	require.NoError(t, table.SetMap(generic("1", "3")))
	table.Poll(0)
	var clients sync.WaitGroup
	var asked atomic.Int64
	for client := range 3 {
		clients.Go(func() {
			c := b.Join("test", "")
			for address := 10_000 * (client + 1); b.requests.Load() < 10_000 && !t.Failed(); address++ {
				reply, err := b.PLC.Do(t.Context(), c, b.target, modbus.Read(1, modbus.Holding, address, 1))
				assert.NoError(t, err)
				assert.Equal(t, []uint16{uint16(address)}, reply.Values)
				if asked.Add(1) > 100 {
					assert.Equal(t, "1 3", shown(table))
				}
			}
		})
	}
	clients.Wait()
	require.InDelta(t, 7500, asked.Load(), 1500, "each of the four gets its share")
}

func TestAWrittenValueIsNoPartOfTheTrendAndTakesItsMapsFunction(t *testing.T) {
	b, drive := rig.NewBench(t), &rig.Slave{Most: 280}
	target := b.Open(drive.Plug(t).Name)
	table, m := b.PLC.Table(target.Port), generic("5")
	m.WriteMultiple = true
	require.NoError(t, table.SetMap(m))
	request, _ := modbus.Write(1, modbus.Holding, 5, []uint16{999})
	_, err := b.PLC.Do(t.Context(), b.Engineer, target, request)
	require.NoError(t, err)
	require.Equal(t, modbus.WriteRegisters, drive.Writes()[0].Function)
	require.NoError(t, table.Refresh(t.Context(), b.Engineer, target))
	require.Equal(t, []float64{280}, table.AppendRows(nil)[0].Recent(9))
}

func TestTheValueLogFollowsTheTableAndANewPortStartsEmpty(t *testing.T) {
	b := rig.NewBench(t)
	target := b.Open(new(rig.Slave).Plug(t).Name)
	table, m := b.PLC.Table(target.Port), generic("500")
	m.Name = "meter"
	require.NoError(t, errors.Join(table.SetMap(m), b.PLC.Maps.Save(t.Context(), m)))
	table.Poll(10 * time.Millisecond)
	path := filepath.Join(t.TempDir(), "values.csv")
	require.NoError(t, table.LogTo(poll.ValueLog{Path: path, EveryMs: poll.ShortestLogMs}))
	m.Rows = []regmap.Row{{Name: "Volts", Address: "500", Format: modbus.Format{Scale: 0.1}}, {Address: "7"}}
	require.NoError(t, table.SetMap(m))
	rig.Eventually(t, "the log follows", func() bool {
		text, _ := os.ReadFile(path)
		return regexp.MustCompile(`(?s)\ntime,Volts \(slave 1\),7 \(slave 1\)\n.*,50,7\n`).Match(text)
	})
	require.NoError(t, table.StopLog())
	_, other := b.OpenPty()
	require.Empty(t, b.PLC.Table(other.Port).AppendRows(nil))
}
