package poll

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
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
	// asked is the last request, until its reply comes.
	asked *modbus.Request
}

// HeardFraming is FramingOf a port's settings.
func HeardFraming(p *session.Port) modbus.Framing { return FramingOf(p.Status().Settings) }

// FramingOf is that of the frame format if that is Modbus, and otherwise the master's own.
func FramingOf(settings config.PortSettings) modbus.Framing {
	name, isModbus := strings.CutPrefix(settings.FrameFormat, "modbus-")
	if isModbus && slices.Contains(frame.Presets(), settings.FrameFormat) {
		return modbus.Framing(strings.ToUpper(name))
	}
	return modbus.Framing(settings.ModbusFraming)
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
				l.followSlaves(f, t.watch)
			}
		})
		if caughtUp {
			_ = notify.Sleep(ctx, overhearRest)
			_ = l.decoder.Await(ctx)
		}
	}
}

// followSlaves takes a request that another follows for one that was missed. Old scrollback makes no events.
func (l *listener) followSlaves(f *frame.Frame, w *watch) {
	heard, unanswered := frame.ModbusOf(f), l.asked
	l.asked = nil
	switch {
	case time.Since(f.Time) > freshFor:
	case heard.IsReply:
		w.answered(heard.Slave)
	default:
		if unanswered != nil {
			w.miss(unanswered.Slave)
			w.checkLost(unanswered.Slave)
		}
		if !heard.Request.Broadcast {
			l.asked = new(heard.Request)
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
