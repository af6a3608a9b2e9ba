package poll

import (
	"context"
	"fmt"
	"math"
	"serialdeck/core/analyse/series"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/frames"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

// overhearRest lets frames gather, so that a busy bus costs little.
const overhearRest = 50 * time.Millisecond

// listener is a table's cursor on what other masters do.
type listener struct {
	framing modbus.Framing
	decoder *frames.Decoder
	// met holds the ranges that have been given rows, so that a row that the user removes stays away.
	met map[regmap.Range]bool
}

// HeardFraming is that of the port's frame format if that is Modbus, and otherwise its own master's.
func HeardFraming(p *session.Port) modbus.Framing {
	profile := p.Status().Settings
	if name, isModbus := strings.CutPrefix(profile.FrameFormat, "modbus-"); isModbus &&
		slices.Contains(frame.Presets(), profile.FrameFormat) {
		return modbus.Framing(strings.ToUpper(name))
	}
	return modbus.Framing(profile.ModbusFraming)
}

// Overhears reports whether a port is used to sniff: it cannot transmit, or its frame format is Modbus.
func Overhears(p *session.Port) bool {
	s := p.Status()
	return s.CheckCanTransmit() != nil || frame.Format{Preset: s.Settings.FrameFormat}.IsModbus()
}

// overhear fills the table from other masters' traffic, scrollback first, for as long as the port Overhears and ctx
// lasts.
// An address that no row has gets one, in a map with no name.
func (t *Table) overhear(ctx context.Context) {
	var l listener
	for ctx.Err() == nil {
		changed := t.port.Changed()
		if !Overhears(t.port) {
			_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
			continue
		}
		if framing := HeardFraming(t.port); framing != l.framing {
			l.framing, l.met = framing, map[regmap.Range]bool{}
			l.decoder = frames.NewDecoder(frame.ForModbus(framing).MustCompile(), t.port.Journal, 0)
		}
		isRecording := t.port.Status().IsRecording()
		caughtUp := l.decoder.ReadFor(overhearRest, func(f *frame.Frame) {
			if f.OK && (!f.IsOwn || isRecording) { // The table has seen this app's own requests.
				t.hear(f, l.met)
			}
		})
		if caughtUp {
			_ = notify.Sleep(ctx, overhearRest)
			_ = l.decoder.Await(ctx)
		}
	}
}

func (t *Table) hear(f *frame.Frame, met map[regmap.Range]bool) {
	request, values := frame.ModbusOf(f).Request, frame.ModbusOf(f).Values()
	if values == nil {
		return
	}
	heard := regmap.Range{
		Slave: request.Slave, Table: request.Function.Table(), Address: request.Address, Count: request.Count,
	}
	if !met[heard] {
		met[heard] = true
		t.addRowsFor(heard)
	}
	t.observe(request, modbus.Reply{Values: values, At: f.Time}, nil)
}

// addRowsFor gives rows to the addresses that have none, as far as there is room.
func (t *Table) addRowsFor(heard regmap.Range) {
	rows := t.AppendRows(nil)
	covered := map[int]bool{}
	for _, row := range rows {
		for address := row.Place.Address; row.SlaveID == heard.Slave && row.Place.Table == heard.Table &&
			address < row.End(); address++ {
			covered[address] = true
		}
	}
	var fresh []regmap.Row
	for i, row := range heard.Map(modbus.Format{}).Rows {
		if !covered[heard.Address+i] {
			fresh = append(fresh, row)
		}
	}
	if fresh == nil {
		return
	}
	// A table that is full stays as it is. The Frames view still has everything.
	_ = t.edit(func(maps []regmap.Map) []regmap.Map {
		maps, place := withMap(maps, regmap.Map{Brand: regmap.GenericBrand, Slave: heard.Slave})
		maps[place].Rows = slices.Concat(maps[place].Rows, fresh)
		return maps
	})
}

// Source is a row as a plot takes its values from the traffic.
type Source struct {
	Name string
	meaning
}

// Sources returns the rows that have numbers. Where names repeat, the slave or the address tells them apart.
func (t *Table) Sources() (sources []Source) {
	rows := t.AppendRows(nil)
	uses, taken := map[string]int{}, map[string]bool{}
	for _, row := range rows {
		uses[row.Name]++
	}
	for _, row := range rows {
		name := row.Name
		if uses[name] > 1 {
			name = fmt.Sprintf("%s (slave %d)", name, row.SlaveID)
		}
		if taken[name] {
			name += " " + row.Where()
		}
		taken[name] = true
		if row.Type != modbus.String {
			sources = append(sources, Source{name, row.meaning()})
		}
	}
	return sources
}

// ValuesIn returns what a Modbus frame has read of some rows. A read that was refused is a gap.
func ValuesIn(f *frame.Frame, sources []Source) (found []frame.Value) {
	if !f.OK || !frame.ModbusOf(f).IsReply || frame.ModbusOf(f).Request.Writes() {
		return nil
	}
	request, words := &frame.ModbusOf(f).Request, frame.ModbusOf(f).Values()
	for _, source := range sources {
		at := source.Address - request.Address
		if source.slave != request.Slave || source.Table != request.Function.Table() || at < 0 ||
			at+source.Size() > request.Count {
			continue
		}
		if words != nil {
			_, number := source.Decode(words[at : at+source.Size()])
			found = append(found, frame.Value{Name: source.Name, Number: number})
		} else {
			found = append(found, frame.Value{Name: source.Name, Number: math.NaN()})
		}
	}
	return found
}

// SeriesOf takes the values of rows from the replies that a Modbus codec finds.
func SeriesOf(codec *frame.Codec, sources []Source) series.Source {
	return series.NewSource(codec, fmt.Sprintf("%#v", sources), func(f *frame.Frame) []frame.Value {
		return ValuesIn(f, sources)
	})
}
