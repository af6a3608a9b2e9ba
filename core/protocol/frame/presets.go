package frame

import (
	"serialdeck/core/protocol/modbus"
	"strings"
)

// The names of the presets that other code asks for.
const (
	ModbusRTU   = "modbus-rtu"
	ModbusASCII = "modbus-ascii"
	ModbusTCP   = "modbus-tcp"
	NMEA        = "nmea"
	UBX         = "ubx"
	SLIP        = "slip"
	COBS        = "cobs"
	Gap         = "gap"
	Numbers     = "numbers"
)

// preset is one decoder. Its row in presets is all that the window, the plot and the tools know of it.
type preset struct {
	name string
	// hint, if set, explains the name to an assistant.
	hint string
	// build returns the protocol for one stream of traffic. Only a preset that takesContent uses its second argument.
	build func(Format, content) protocol
	// takesContent marks one that only says where frames end, so that users add a checksum and fields.
	takesContent bool
	// hasChecksum says that a sound frame has passed one, and isText that payloads are typed as text, not as hex.
	hasChecksum, isText bool
	// titleSaysAll leaves the values out of a frame's summary.
	titleSaysAll bool
	// onlyReceivedText leaves out what was sent, and the replies that a protocol has taken.
	onlyReceivedText bool
}

var presets = []preset{
	{name: ModbusRTU, build: modbusIn(modbus.RTU), hasChecksum: true, titleSaysAll: true},
	{name: ModbusASCII, build: modbusIn(modbus.ASCII), hasChecksum: true, titleSaysAll: true},
	{name: ModbusTCP, build: modbusIn(modbus.TCP), titleSaysAll: true},
	{name: NMEA, build: func(Format, content) protocol { return nmeaSentences{} }, hasChecksum: true, isText: true},
	{name: UBX, build: newUBX, hasChecksum: true},
	{name: SLIP, build: func(_ Format, c content) protocol { return slip{c} }, takesContent: true},
	{name: COBS, build: func(_ Format, c content) protocol { return cobs{c} }, takesContent: true},
	{name: Gap, build: func(_ Format, c content) protocol { return bursts{c} }, takesContent: true},
	{name: Numbers, hint: "values in text lines", build: newNumberLines, isText: true, onlyReceivedText: true},
}

// Presets lists their names.
func Presets() (names []string) {
	for _, p := range presets {
		names = append(names, p.name)
	}
	return names
}

// DescribePresets lists them in words.
func DescribePresets() string {
	var words []string
	for _, p := range presets {
		if p.hint == "" {
			words = append(words, p.name)
		} else {
			words = append(words, p.name+" ("+p.hint+")")
		}
	}
	return strings.Join(words, ", ")
}

// preset returns the format's row. A format with markers of its own has one with no name.
func (f Format) preset() (row preset, isKnown bool) {
	for _, p := range presets {
		if p.name == f.Preset {
			return p, true
		}
	}
	return preset{takesContent: true}, f.Preset == ""
}
