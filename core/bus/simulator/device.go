package simulator

import (
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"slices"
	"time"
)

// Fault is a way to answer badly.
type Fault string

// The faults.
const (
	NoFault     Fault = "none"
	Silence     Fault = "silence"
	Exception   Fault = "exception"
	BadChecksum Fault = "bad_crc"
)

// Faults lists them.
var Faults = []Fault{NoFault, Silence, Exception, BadChecksum}

// Behaviour is how a slave answers.
type Behaviour struct {
	Delay time.Duration
	Fault Fault
	// Code is the exception that the fault Exception gives.
	Code byte
}

// Value is one row of a simulated slave.
type Value struct {
	Slave int
	regmap.Point
	Words []uint16
	// Motion is empty for a value that stands still.
	Motion string
	// WrittenAt is when a master last wrote it.
	WrittenAt time.Time
}

// device is one simulated slave. Its simulator's mutex guards it.
type device struct {
	id     int
	memory slave.Memory
	// names is the map that gives its rows their names. points has those rows, and any address that was set or written.
	names     regmap.Map
	points    []regmap.Point
	motions   []motion
	written   map[regmap.Place]time.Time
	behaviour Behaviour
}

// newDevices returns the slaves of a map: the map's own under an id, and those that rows name.
// A map with no rows gives a slave that has every address.
func newDevices(m regmap.Map, id int) (devices []*device, err error) {
	m.Slave = id
	points, err := m.Points()
	if err != nil {
		return nil, err
	}
	deviceFor := func(id int) *device {
		if i := slices.IndexFunc(devices, func(d *device) bool { return d.id == id }); i >= 0 {
			return devices[i]
		}
		d := &device{
			id: id, names: m, written: map[regmap.Place]time.Time{},
			behaviour: Behaviour{Fault: NoFault, Code: modbus.DeviceFailure},
		}
		d.memory = slave.Memory{Name: m.Name, OnlyMultiple: m.WriteMultiple}
		devices = append(devices, d)
		return d
	}
	for _, point := range points {
		d := deviceFor(point.Slave.Or(id))
		d.points = append(d.points, point)
		d.memory.Add(point.Place.Table, point.Place.Address, point.Size())
	}
	if len(points) == 0 {
		deviceFor(id).memory.AddAll()
	}
	return devices, nil
}

func (d *device) cells(p regmap.Point) []uint16 {
	return d.memory.Cells(p.Place.Table, p.Place.Address, p.Size())
}

// words returns a copy of a point's registers, and of its power's.
func (d *device) words(p regmap.Point) []uint16 {
	words := slices.Clone(d.cells(p))
	if p.HasPower() {
		words = append(words, d.memory.Cells(p.Power.Place.Table, p.Power.Place.Address, 1)...)
	}
	return words
}

// find resolves a row's name or an address.
func (d *device) find(name string) (regmap.Point, error) {
	point, err := d.names.Device(name)
	if err == nil && (d.cells(point) == nil || point.Slave.Or(d.id) != d.id) {
		err = coded.Errorf("simulated_slave_does", "the simulated slave %d does not have %.40q", d.id, name)
	}
	return point, err
}

// store leaves the bits outside a bit field as they are.
func (d *device) store(p regmap.Point, words []uint16) {
	cells := d.cells(p)
	if mask := p.Mask(); mask != nil {
		words = modbus.Request{Values: words, Mask: mask}.Merge(cells).Values
	}
	copy(cells, words)
}

func (d *device) move() {
	now := time.Now()
	for _, m := range d.motions {
		d.store(m.point, m.words(now))
	}
}

func covers(p regmap.Point, place regmap.Place) bool {
	return p.Place.Table == place.Table && place.Address >= p.Place.Address && place.Address < p.Place.Address+p.Size()
}

// list adds an address that no row covers to those that are shown.
func (d *device) list(p regmap.Point) {
	if len(d.points) < regmap.MaxRows &&
		!slices.ContainsFunc(d.points, func(other regmap.Point) bool { return covers(other, p.Place) }) {
		d.points = append(d.points, p)
	}
}

// prepare checks a value, a state's name or a motion, and returns what sets it. A row's limits bind masters, not this.
func (d *device) prepare(point regmap.Point, text string) (set func(), err error) {
	unmoving := point
	unmoving.Format, _ = point.Scaled(d.words(point)) // A motion keeps the scale that it began under.
	moving, isMotion, err := parseMotion(unmoving, text)
	var words []uint16
	if !isMotion {
		words, err = point.Encode(text, d.words(point))
	}
	return func() {
		d.list(point)
		d.motions = slices.DeleteFunc(d.motions, func(m motion) bool { return m.point.Where() == point.Where() })
		if isMotion {
			d.motions = append(d.motions, moving)
		} else {
			d.store(point, words[:point.Size()])
		}
	}, err
}

// answer carries out a request, unless the slave's fault keeps it from that.
func (d *device) answer(asked modbus.Message) slave.Response {
	switch d.behaviour.Fault {
	case Silence:
		return slave.Response{Silent: true}
	case Exception:
		return slave.Response{Message: asked.Refusal(d.behaviour.Code)}
	}
	d.move()
	reply := d.memory.Answer(asked)
	if reply.Function.Table() != "" && reply.Function.Writes() {
		request, _ := modbus.ParseRequest(asked) // It has been carried out.
		d.noteWrite(request)
	}
	return slave.Response{Message: reply, Damaged: d.behaviour.Fault == BadChecksum}
}

// noteWrite also ends the motion of what was written, which would undo the write.
func (d *device) noteWrite(r modbus.Request) {
	now := time.Now()
	for i := range r.Count {
		place := regmap.Place{Table: r.Function.Table(), Address: r.Address + i}
		if _, known := d.written[place]; !known {
			point, _ := d.names.Resolve(regmap.Row{Address: place.String()})
			d.list(point)
		}
		d.written[place] = now
		d.motions = slices.DeleteFunc(d.motions, func(m motion) bool { return covers(m.point, place) })
	}
}

func (d *device) value(p regmap.Point) Value {
	v := Value{Slave: d.id, Point: p, Words: d.words(p), WrittenAt: d.written[p.Place]}
	if i := slices.IndexFunc(d.motions,
		func(m motion) bool { return m.point.Where() == p.Where() && m.point.Type == p.Type }); i >= 0 {
		v.Motion = d.motions[i].String()
	}
	return v
}
