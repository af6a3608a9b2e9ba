// Package sunspec makes the map of a device that describes itself by the SunSpec standard.
//
// Invariant: it only reads, and every row that it makes is read-only.
package sunspec

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"slices"
	"strings"
)

const (
	// endModel is the id after the last model.
	endModel   = 0xFFFF
	headerSize = 2
	mostModels = 200
)

var (
	// bases are the addresses at which the marker, "SunS", may be.
	bases  = []int{40000, 0, 50000}
	marker = []uint16{0x5375, 0x6E53}
)

// Model is one that a device has.
type Model struct {
	ID int `json:"id"`
	// Address is that of its first point, and Length counts its registers from there.
	Address int `json:"address"`
	Length  int `json:"length"`
	// Rows is 0 for one that is not known.
	Rows int `json:"rows"`
}

// Device is what was found.
type Device struct {
	// Map is named after the maker and the model.
	Map    regmap.Map
	Models []Model
	// Notes say what has been left out.
	Notes []error
}

// Discover walks a slave's models.
func Discover(
	ctx context.Context, master *poll.Service, c *session.Client, t session.Target, slave int,
) (Device, error) {
	read := func(address int) ([]uint16, error) {
		reply, err := master.Do(ctx, c, t, modbus.Read(slave, modbus.Holding, address, headerSize))
		return reply.Values, err
	}
	base, err := findMarker(read, slave)
	if err != nil {
		return Device{}, err
	}
	b := builder{Device: Device{Map: regmap.Map{Brand: regmap.GenericBrand, Slave: slave}}}
	if err := b.walk(read, base+len(marker)); err != nil {
		return Device{}, err
	}
	if len(b.Map.Rows) == 0 {
		return Device{}, coded.Errorf("sunspec_empty", "slave %d has the SunSpec marker, but no model that is known", slave)
	}
	var title []string
	for _, name := range []string{"Mn", "Md"} {
		point, missing := b.Map.Device(name)
		if missing != nil {
			continue
		}
		if words, err := master.ReadOne(ctx, c, t, slave, point); err == nil && point.IsAvailable(words) {
			title = append(title, strings.Fields(point.Value(words))...)
		}
	}
	b.Map.Name = strings.Join(title, " ")
	if b.Map.Name == "" {
		b.Map.Name = "SunSpec"
	}
	if _, err := b.Map.Points(); err != nil {
		return Device{}, err
	}
	return b.Device, nil
}

func findMarker(read func(int) ([]uint16, error), slave int) (base int, err error) {
	var silence error
	hasAnswered := false
	for _, base := range bases {
		words, err := read(base)
		switch {
		case err == nil && slices.Equal(words, marker):
			return base, nil
		case modbus.Answered(err):
			hasAnswered = true
		case modbus.Unanswered(err):
			silence = err
		default:
			return 0, err
		}
	}
	if !hasAnswered {
		return 0, silence
	}
	return 0, coded.Errorf("not_sunspec", "slave %d has no SunSpec marker at holding 40000, 0 or 50000; "+
		"some inverters have it under another id, or must have SunSpec switched on", slave)
}

// walk adds each model. Some devices end with zeros or a refusal, in place of endModel.
func (b *builder) walk(read func(int) ([]uint16, error), address int) error {
	for len(b.Models) < mostModels && address+headerSize <= 1<<16 {
		header, err := read(address)
		if modbus.Unanswered(err) { // One lost reply must not cut the map short.
			header, err = read(address)
		}
		switch {
		case !modbus.Answered(err):
			return err
		case err != nil:
			b.note(coded.Errorf("sunspec_cut", "The list of models has no end: at holding %d, %w", address, err))
			return nil
		case header[0] == endModel || header[0] == 0:
			return nil
		}
		model := Model{ID: int(header[0]), Address: address + headerSize, Length: int(header[1])}
		model.Rows = b.add(model)
		b.Models, address = append(b.Models, model), model.Address+model.Length
	}
	return nil
}
