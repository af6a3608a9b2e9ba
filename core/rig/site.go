package rig

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"serialdeck/core/protocol/modbus"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed site.py
var siteScript string

// Site is slaves that pymodbus serves on one line. They have only the holding registers that have been set.
type Site struct {
	// Port leads to them.
	Port string

	t       testing.TB
	orders  *json.Encoder
	answers *bufio.Reader
}

type siteOrder struct {
	Slave   int              `json:"slave"`
	Holding map[int][]uint16 `json:"holding"`
	Mute    bool             `json:"mute"`
}

// NewSite returns one with no slave.
func NewSite(t testing.TB) *Site {
	t.Helper()
	ours, theirs := NullModem(t)
	server := exec.CommandContext(context.Background(), "/usr/bin/python3", "-c", siteScript, theirs)
	server.Stderr = os.Stderr
	in, err := server.StdinPipe()
	require.NoError(t, err)
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	Start(t, server)
	return &Site{ours, t, json.NewEncoder(in), bufio.NewReader(out)}
}

func (s *Site) order(o siteOrder) {
	s.t.Helper()
	require.NoError(s.t, s.orders.Encode(o))
	answer, _ := s.answers.ReadString('\n')
	require.Equal(s.t, "ok\n", answer, "pymodbus has failed")
}

// Set gives a slave registers from an address on.
func (s *Site) Set(slave, address int, values ...uint16) {
	s.order(siteOrder{Slave: slave, Holding: map[int][]uint16{address: values}})
}

// Mute makes a slave silent, or lets it answer again.
func (s *Site) Mute(slave int, isMute bool) { s.order(siteOrder{Slave: slave, Mute: isMute}) }

// SunSpec returns the registers, from 40000 on, of a three-phase inverter with two inputs, a vendor's model and a
// meter.
// It gives 12.34 A and 8150 W. Phase C is not implemented, and the cabinet is open and too hot.
func SunSpec() []uint16 {
	model := func(id, length int, points map[int][]uint16) []uint16 {
		words := append([]uint16{uint16(id), uint16(length)}, make([]uint16, length)...)
		for offset, values := range points {
			copy(words[2+offset:], values)
		}
		return words
	}
	text := func(s string) []uint16 { return modbus.Unpack(modbus.Holding, []byte(s), len(s)/2) }
	const none, minus1, minus2 = 0xFFFF, 0xFFFF, 0xFFFE
	return slices.Concat(text("SunS"),
		model(1, 65, map[int][]uint16{0: text("Acme"), 16: text("Sol 8K"), 64: {1}}),
		model(103, 50, map[int][]uint16{
			0: {1234, 617, 617, none, minus2}, 8: {2301, 2302, 2303, minus1}, 12: {815, 1}, 14: {5001, minus2},
			22: {1, 0, 0}, 31: {0x8000, 452}, 35: {minus1, 4}, 38: {0, 1<<5 | 1<<7},
		}),
		model(160, 48, map[int][]uint16{0: {minus2, minus1, 0, 0x8000}, 6: {2}, 17: {801, 4120}, 37: {655, 3980}}),
		model(64999, 3, nil),
		model(203, 105, map[int][]uint16{16: {0xFF38}, 20: {1}}),
		[]uint16{0xFFFF, 0})
}
