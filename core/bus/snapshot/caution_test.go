package snapshot

import (
	"cmp"
	"serialdeck/core/bus/regmap"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoRowThatMayStartAMachineOrCutItOffIsPlain(t *testing.T) {
	for _, c := range []struct {
		row        regmap.Row
		saved, now uint16
		want       Caution
	}{
		{regmap.Row{Name: "Acceleration time"}, 50, 100, Plain},
		{regmap.Row{Name: "电机额定电流"}, 50, 100, Plain},
		{regmap.Row{Name: "P0700"}, 5, 2, Unclear},
		{regmap.Row{Name: "holding 12"}, 5, 2, Unclear},
		{regmap.Row{Name: "P0700", Description: "Command source"}, 5, 2, Command},
		{regmap.Row{Name: "ControlWord"}, 0x47F, 0x47E, Command},
		{regmap.Row{Name: "Mode", States: "0=Stop; 1=Run"}, 1, 0, Command},
		{regmap.Row{Name: "Pump", Address: "coil:0"}, 1, 0, Command},
		{regmap.Row{Name: "运行命令"}, 1, 0, Command},
		{regmap.Row{Name: "Preset speed 7"}, 50, 100, Plain},
		{regmap.Row{Name: "Start frequency"}, 50, 100, Plain},
		{regmap.Row{Name: "Fault reset"}, 1, 0, Command},
		{regmap.Row{Name: "Comm setpoint"}, 4000, 0, Command},
		{regmap.Row{Name: "Source", States: "0=Keypad; 2=Comms"}, 2, 0, Command},
		{regmap.Row{Name: "Comm format"}, 2, 0, BusSpeed},
		{regmap.Row{Name: "Slave_ID"}, 5, 2, BusAddress},
		{regmap.Row{Name: "Meter number"}, 3, 4, BusAddress},
		{regmap.Row{Name: "Baud rate"}, 2, 3, BusSpeed},
		{regmap.Row{Name: "Link rate"}, 9600, 19200, BusSpeed},
	} {
		c.row.Address = cmp.Or(c.row.Address, "1")
		point, err := regmap.NewMap().Resolve(c.row)
		require.NoError(t, err)
		d := &Difference{Point: point, savedWords: []uint16{c.saved}, nowWords: []uint16{c.now}}
		assert.Equal(t, c.want, cautionFor(d, 3, 4), c.row.Name)
	}
}
