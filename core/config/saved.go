package config

import (
	"encoding/binary"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/text/codec"
)

// Saved is what config.json holds besides the keys.
type Saved struct {
	// Devices holds the line settings last used with each USB adapter.
	Devices map[string]uart.Settings `json:"devices,omitempty"`
	// Servers holds the address, or "off", chosen in the window for each server.
	Servers    map[string]string `json:"servers,omitempty"`
	Quick      []QuickCommand    `json:"quick_commands,omitempty"`
	Highlights []Highlight       `json:"highlights,omitempty"`
	Layout     Layout            `json:"window,omitzero"`
	// AIMode is the mode last chosen in the window.
	AIMode string `json:"ai_mode,omitempty"`
	// ReplyOwner is whose the stored auto-reply is. Use AutoReplyOwner and SetAutoReplyOwner.
	ReplyOwner Owner `json:"auto_reply_owner,omitzero"`
	// ReplyByAI is how the first release stored the owner. It counts only in a file that names no owner.
	ReplyByAI bool `json:"auto_reply_by_ai,omitempty"`
}

// Owner is a principal as it is stored.
type Owner struct {
	Role access.Role `json:"role"`
	Name string      `json:"name"`
}

// AutoReplyOwner returns whose the stored auto-reply is.
func (s Saved) AutoReplyOwner() Owner {
	switch {
	case s.ReplyOwner != Owner{}:
		return s.ReplyOwner
	case s.ReplyByAI:
		return Owner{access.Assistant, "AI"}
	}
	return Owner{access.Engineer, access.EngineerName}
}

// SetAutoReplyOwner records whose it is.
func (s *Saved) SetAutoReplyOwner(o Owner) {
	s.ReplyOwner, s.ReplyByAI = o, false
}

// Layout is the window as it was left.
type Layout struct {
	Width       float32 `json:"width"`
	Height      float32 `json:"height"`
	Split       float64 `json:"split"`
	Panel       string  `json:"panel"`
	PanelHidden bool    `json:"panel_hidden"`
}

// Highlight colours the lines that match a regular expression.
type Highlight struct {
	Pattern string `json:"pattern"`
	// Color is an index into the 16 ANSI colours.
	Color int `json:"color"`
}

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
}

// Bytes returns the data, its checksum, and for plain text the line ending.
func (q QuickCommand) Bytes(p PortSettings) ([]byte, error) {
	if q.Script {
		return nil, errors.New("it runs a script, and has no bytes of its own")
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
