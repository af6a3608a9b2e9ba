package config

import (
	"encoding/binary"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/text/codec"
)

// Checksums lists what a QuickCommand may append.
var Checksums = []string{"", "modbus", "xor", "sum"}

// Framed, in place of a checksum, says that a QuickCommand is a payload for the port's frame format. Bytes refuses it.
const Framed = "frame"

// QuickCommand is a named message.
type QuickCommand struct {
	Name     string `json:"name"`
	Data     string `json:"data"`
	Hex      bool   `json:"hex,omitempty"`
	Checksum string `json:"checksum,omitempty"`
	// Escapes reads \x03 and the like in text, which then gets no line ending.
	Escapes bool `json:"escapes,omitempty"`
	// Script makes Data the name of a script to run. Bytes refuses it.
	Script bool   `json:"script,omitempty"`
	Group  string `json:"group,omitempty"`
	// Hotkey, from 1 to 12, is the function key that sends it.
	Hotkey int `json:"hotkey,omitempty"`
	// Device, if set, is the only one that it is shown for: an adapter's identity, or a port's name.
	Device string `json:"device,omitempty"`
	// Message, in place of Data, names one of the frame format Format.
	Format  string `json:"format,omitempty"`
	Message string `json:"message,omitempty"`
	// Parameters fill each {name} in Data, or the fields of Message.
	Parameters []Parameter `json:"parameters,omitempty"`
	// Expect is the reply: a message's name if a frame is sent, and otherwise a pattern.
	Expect string `json:"expect,omitempty"`
}

// The ways to show a parameter. One with neither always has its Value.
const (
	AsBox    = "box"
	AsSlider = "slider"
)

// Parameter is a part of a quick command that can change.
type Parameter struct {
	Name string `json:"name"`
	// Value is what it starts with.
	Value string `json:"value,omitempty"`
	Show  string `json:"show,omitempty"`
	// These are for one in Data. Type is that of a frame's field, and is for hex.
	Min  *float64 `json:"min,omitempty"`
	Max  *float64 `json:"max,omitempty"`
	Step float64  `json:"step,omitempty"`
	Type string   `json:"type,omitempty"`
}

// Bytes returns the data, its checksum, and for plain text the line ending.
func (q QuickCommand) Bytes(p PortSettings) ([]byte, error) {
	if q.Script {
		return nil, coded.Errorf("runs_script_no", "it runs a script, and has no bytes of its own")
	}
	data, err := codec.Message(q.Data, q.Hex, p.Encoding, "None")
	if q.Escapes && !q.Hex {
		data, err = codec.Unescape(q.Data, p.Encoding)
	}
	if err != nil {
		return nil, err
	}
	check, err := quickChecksum(q.Checksum, data)
	if err != nil {
		return nil, err
	}
	data = append(data, check...)
	if !q.Hex && !q.Escapes {
		data = append(data, codec.Ending(p.LineEnding)...)
	}
	return data, nil
}

// quickChecksums gives the catalogue's name for each of Checksums. They are appended low byte first.
var quickChecksums = map[string]string{"modbus": "CRC-16/MODBUS", "xor": "xor8", "sum": "sum8"}

func quickChecksum(name string, data []byte) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	if quickChecksums[name] == "" {
		return nil, fmt.Errorf("the checksum %q is not one of modbus, xor and sum", name)
	}
	algorithm := checksum.Must(quickChecksums[name])
	return binary.LittleEndian.AppendUint64(nil, algorithm.Sum(data))[:algorithm.Size], nil
}
