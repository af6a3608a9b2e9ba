package mcp

import (
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestModbusAndPLCToolsAgainstPymodbus(t *testing.T) {
	f := start(t)
	f.Open(rig.Pymodbus(t, "RTU"))
	f.Set("modbus_timeout_ms", "5000")
	c := f.client()
	for _, example := range [][3]string{
		{
			"modbus_read", `{"slave_id":1,"address":0,"quantity":10}`,
			`^Read 10 registers from slave 1\nHEX: 01 03 14 00 00 00 01 .*\nValues: \[0, 1, 2, 3, 4, 5, 6, 7, 8, 9\]$`,
		},
		{
			"modbus_read", `{"slave_id":1,"address":100,"quantity":1,"scale":0.1,"offset":-40.0,"unit":"degC"}`,
			`Values: \[100\]\nEngineering: \[-30 degC\]$`,
		},
		{
			"modbus_write", `{"slave_id":1,"address":1,"value":100}`,
			`^Wrote 100 to register 0x0001 \(slave 1\)\nResponse: 01 06 00 01 00 64 D9 E1$`,
		},
		{
			"plc_write", `{"brand":"Mitsubishi","slave_id":1,"address":0,"value":1}`,
			`^Wrote 1 to Mitsubishi register 0x0000 \(slave 1\)$`,
		},
		{
			"plc_read", `{"brand":"Siemens","slave_id":1}`,
			`^Siemens PLC \(S7-200 SMART\) slave 1 - 8 registers:\n\[\n  {\n    "addr": 0,\n    "name": "VW0",\n    "type": ` +
				`"u16",\n    "value": "1",\n    "unit": ""`,
		},
		{"plc_read", `{"brand":"delta"}`, `"addr": 4096,\n    "name": "D0",\n    "type": "u16",\n    "value": "4096"`},
		{
			"modbus_write", `{"address":50,"type":"f32","order":"cdab","values":[0.75,"-123.456"]}`,
			`^Wrote \[0.75, -123.456\] to registers 0x0032`,
		},
		{"modbus_read", `{"address":50,"quantity":4}`, `HEX: 01 03 08 00 00 3F 40 E9 79 C2 F6`},
		{"modbus_write", `{"address":60,"type":"u64","value":18446744073709551615}`, `Response: 01 10`},
		{"modbus_read", `{"address":60,"type":"i64"}`, `Values: \[-1\]`},
		{"plc_write", `{"brand":"Delta","device":"Y0","value":true}`, `Wrote 1 to Delta coil 0x0500`},
		{"modbus_read", `{"table":"coil","address":"0x4FF","quantity":3}`, `Read 3 coils.*\n.*\nValues: \[0, 1, 0\]`},
		{
			"plc_read", `{"brand":"Omron","devices":["D7","D30000"]}`,
			`(?s)"value": "7".*"addr": 30000,\n    "name": "D30000",\n    "slave": 1,\n    "error": "Modbus exception 02`,
		},
		{"modbus_scan", `{"from":1,"to":1}`, `"slave_id":1,"baud_rate":115200,"parity":"None"`},
	} {
		require.Regexp(t, example[2], c.Call(example[0], example[1]))
	}
	c.Fails("modbus_read", `{"address":30000}`, -1, "exception 02 (illegal data address)")
	f.Set("modbus_timeout_ms", "20")
	c.Fails("modbus_read", `{"address":0,"slave_id":9}`, -1, "No response")
	c.Fails("plc_read", `{"slave_id":9}`, -1, "No response")
}

func TestBadModbusArgumentsSendNothing(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	c := f.client()
	for _, bad := range [][3]string{
		{"modbus_read", `{}`, "address is required"},
		{"modbus_read", `{"address":65535,"quantity":2}`, "outside"},
		{"modbus_read", `{"address":0,"quantity":126}`, "1 to 125"},
		{"modbus_read", `{"address":0,"quantity":3,"type":"f32"}`, "multiple of 2"},
		{"modbus_write", `{"address":0}`, "value is required"},
		{"modbus_write", `{"address":0,"value":65536}`, "0 to 65535"},
		{"modbus_write", `{"address":0,"value":true}`, "not a number"},
		{"modbus_write", `{"address":0,"value":1,"slave":5}`, "slave_id"},
		{"modbus_write", `{"address":0,"values":[]}`, "quantity"},
		{"modbus_write", `{"address":0,"value":1,"table":"input"}`, "read-only"},
		{"plc_write", `{"address":0,"value":1.5}`, "value"},
		{"plc_write", `{"address":0,"value":-1}`, "0 to 65535"},
		{"plc_write", `{"value":1}`, "address is required"},
		{"plc_write", `{"brand":"Delta","device":"X0","value":1}`, "read-only"},
		{"plc_write", `{"brand":"Delta","map":"demo","device":"D0","value":1}`, "is for Mitsubishi"},
		{"plc_read", `{"brand":"Acme"}`, "Siemens"},
		{"plc_read", `{"map":"nope"}`, "saved are demo"},
		{"modbus_scan", `{"from":5,"to":4}`, "from"},
	} {
		c.Fails(bad[0], bad[1], -32602, bad[2])
	}
	require.Empty(t, device.Drain())
}

func TestRowsAreReadAndWrittenByNameInTheirUnits(t *testing.T) {
	f := start(t)
	f.Boards.OfferDemo()
	target := f.Open(demo.PLCPort)
	f.Set("modbus_timeout_ms", "5000")
	c := f.client()
	require.Contains(t, c.Call("plc_write", `{"device":"setpoint","value":30.5}`),
		"Wrote 30.5 °C to Mitsubishi register 0x0001")
	_, rows := f.PLC.Table(target.Port).Rows()
	require.Equal(t, poll.Reading{Words: []uint16{305}, At: rows[1].At, Written: true}, rows[1].Reading)
	require.Regexp(t, `(?s)7 registers.*"Setpoint".*"value": "30.5",\s+"unit": "°C"`, c.Call("plc_read", `{"map":"demo"}`))
	require.Contains(t, c.Call("plc_read", `{"brand":"Mitsubishi","devices":"D1"}`), `"value": "305"`,
		"an address is never scaled unasked")

	require.NoError(t, f.PLC.Table(target.Port).SetMap(regmap.Map{
		Name: "press", Brand: "Siemens", Slave: 5, Rows: []regmap.Row{{Name: "VW2", Address: "VW2"}},
	}))
	c.Fails("plc_write", `{"device":"VW2","value":1}`, -32602, "both a row")

	f.Set("modbus_timeout_ms", "100")
	c.Ask(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"modbus_scan","arguments":{"to":6},` +
		`"_meta":{"progressToken":"p"}}}`)
	require.InDelta(t, 6, c.Notified("progress")[0].Params.Total, 0)
}
