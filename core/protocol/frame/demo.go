package frame

var demoMotion = []Field{
	{Name: "temp", At: 4, Type: "i16le", Scale: 0.01, Unit: "°C"},
	{Name: "ax", At: 6, Type: "i16le", Scale: 0.001, Unit: "m/s²"},
	{Name: "az", At: 8, Type: "i16le", Scale: 0.001, Unit: "m/s²"},
}

var demoGain = []Field{{Name: "gain", At: 4, Type: "u16le", Scale: 0.01, Max: new(10.0)}}

// DemoSensor is the format of the simulated sensor. Saving one under its name replaces it.
var DemoSensor = Format{
	Name: "demo sensor", Start: "AA 55", LengthAt: 2, LengthType: "u8", LengthAdd: 5,
	Checksum: "CRC-16/CCITT-FALSE", ChecksumFrom: 2, ChecksumOrder: "be",
	Fields: []Field{{Name: "type", At: 3, Type: "u8"}},
	Messages: []Message{
		{Name: "reading", WhenAt: 3, When: "01", Direction: "rx", Fields: demoMotion},
		{Name: "battery", WhenAt: 3, When: "02", Direction: "rx", Fields: []Field{
			{Name: "state", At: 4, Type: "u8", States: "0=Idle; 1=Charging; 2=Draining"},
			{Name: "faults", At: 5, Type: "u8", Flags: "0=Too hot; 1=Unbalanced"},
			{Name: "cells", At: 6, Type: "u16le", Count: 2, Unit: "mV"},
		}},
		{Name: "ping", WhenAt: 3, When: "10", Reply: "pong"},
		{Name: "set_rate", WhenAt: 3, When: "11", Reply: "rate_set", Fields: []Field{
			{Name: "rate", At: 4, Type: "u8", Unit: "Hz", Min: new(1.0)},
		}},
		{Name: "set_gain", WhenAt: 3, When: "12", Reply: "gain_set", Fields: demoGain},
		{Name: "pong", WhenAt: 3, When: "90", Direction: "rx", Fields: demoMotion},
		{Name: "rate_set", WhenAt: 3, When: "91", Direction: "rx", Fields: demoMotion},
		{Name: "gain_set", WhenAt: 3, When: "92", Direction: "rx", Fields: demoGain},
	},
}
