package simulator_test

import (
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/simulator"
	"serialdeck/core/rig"
	"strings"
	"testing"

	goburrow "github.com/goburrow/modbus"
	"github.com/stretchr/testify/require"
)

var tank = regmap.Map{
	Name: "tank", Brand: regmap.GenericBrand, Slave: 3, Rows: []regmap.Row{{Name: "level", Address: "holding:5"}},
}

// start simulates the tank over TCP, and returns a master of another make.
func start(t *testing.T, first simulator.Change) (*rig.Bench, *simulator.Simulator, goburrow.Client) {
	b := rig.NewBench(t)
	first.Slave, first.Values = tank.Slave, map[string]string{"level": "7"}
	running, err := b.App.Simulators.Start(t.Context(), b.Engineer, simulator.Place{Listen: "127.0.0.1:0"}, tank, first)
	require.NoError(t, err)
	handler := goburrow.NewTCPClientHandler(strings.TrimPrefix(running.Job.Place.Name(), "modbus://"))
	handler.SlaveId, handler.Timeout = byte(tank.Slave), rig.Patience
	t.Cleanup(func() { _ = handler.Close() })
	return b, running, goburrow.NewClient(handler)
}

func TestWhatAMasterGets(t *testing.T) {
	isBusy := func(b *simulator.Behaviour) { b.Fault, b.Code = simulator.Exception, 6 }
	for name, c := range map[string]struct {
		behave         func(*simulator.Behaviour)
		address, count uint16
		want           []byte
		fault          string
	}{
		"a row of the map":        {address: 5, count: 1, want: []byte{0, 7}},
		"an address with no row":  {address: 900, count: 1, fault: "illegal data address"},
		"a range beyond its rows": {address: 5, count: 100, fault: "illegal data address"},
		"a chosen exception":      {behave: isBusy, address: 5, count: 1, fault: "busy"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, master := start(t, simulator.Change{Behave: c.behave})
			got, err := master.ReadHoldingRegisters(c.address, c.count)
			if c.fault != "" {
				require.ErrorContains(t, err, c.fault)
			}
			require.Equal(t, c.want, got)
		})
	}
}

func TestAChangeIsMadeWholeOrNotAtAll(t *testing.T) {
	b, running, master := start(t, simulator.Change{})
	_, err := master.WriteSingleRegister(5, 9)
	require.NoError(t, err)
	change := simulator.Change{Slave: tank.Slave, Values: map[string]string{"level": "1", "no such row": "2"}}
	require.ErrorContains(t, running.Set(t.Context(), b.Engineer, change), "no such row")
	delete(change.Values, "no such row")
	require.ErrorContains(t, running.Set(t.Context(), b.AI, change), "belongs to the engineer")
	level, err := running.Value(tank.Slave, "level")
	require.NoError(t, err)
	require.Equal(t, []uint16{9}, level.Words)
}
