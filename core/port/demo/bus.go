package demo

import (
	"math"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"sync"
	"time"
)

// BusPort is the name of the demo bus. docs/examples has a register map for each of its slaves.
const BusPort = "demo:bus"

// instrument is a slave whose memory a function brings up to date before each request.
type instrument struct {
	mu      sync.Mutex
	memory  slave.Memory
	stepped time.Time
	// step takes the seconds since the last step.
	step func(elapsed float64)
}

func (in *instrument) Answer(request modbus.Message) modbus.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.step(time.Since(in.stepped).Seconds())
	in.stepped = time.Now()
	return in.memory.Answer(request)
}

// add makes registers exist, and returns them.
func (in *instrument) add(table modbus.Table, address, count int) []uint16 {
	in.memory.Add(table, address, count)
	return in.memory.Cells(table, address, count)
}

// NewBus returns the firmware of a bus: a power meter as slave 2, a drive that takes only function 16 as slave 5,
// and a temperature controller as slave 17.
func NewBus() Firmware {
	devices := map[int]answerer{2: newMeter(), 5: newDrive(), 17: newController()}
	return func(line *End) { serve(line, devices) }
}

func newMeter() *instrument {
	in := &instrument{memory: slave.Memory{Name: "Demo meter"}, stepped: time.Now()}
	live, totals := in.add(modbus.Input, 0, 20), in.add(modbus.Input, 70, 4)
	copy(in.add(modbus.Holding, 100, 4), modbus.Unpack(modbus.Holding, []byte("PM-20417"), 4))
	put := func(words []uint16, value float64) {
		bits := math.Float32bits(float32(math.Round(value*100) / 100))
		words[0], words[1] = uint16(bits>>16), uint16(bits)
	}
	age, energy := 0.0, 1520.0
	in.step = func(elapsed float64) {
		age += elapsed
		volts, amps := 230+2*math.Sin(age/3), 4+1.5*math.Sin(age/7)
		energy += volts * amps * elapsed / 3.6e6
		put(live[0:], volts)
		put(live[6:], amps)
		put(live[12:], volts*amps*0.95)
		put(live[18:], volts*amps)
		put(totals[0:], 50+0.03*math.Sin(age))
		put(totals[2:], energy)
	}
	return in
}

func newDrive() *instrument {
	in := &instrument{memory: slave.Memory{Name: "Demo drive", OnlyMultiple: true}, stepped: time.Now()}
	command, state := in.add(modbus.Holding, 0x2000, 2), in.add(modbus.Holding, 0x2100, 3)
	const run, remote = 0x0001, 0x0400
	command[0], command[1] = remote, 3500
	speed := 0.0
	in.step = func(elapsed float64) {
		wanted := float64(command[0]&run) * float64(command[1])
		speed += (wanted - speed) * (1 - math.Exp(-elapsed/2))
		state[0], state[1], state[2] = command[0]&run, uint16(math.Round(speed)), uint16(speed/50)
	}
	return in
}

func newController() *instrument {
	in := &instrument{memory: slave.Memory{Name: "Demo controller"}, stepped: time.Now()}
	words := in.add(modbus.Holding, 0, 4)
	words[1], words[3] = 650, 1
	temperature := 220.0
	in.step = func(elapsed float64) {
		missing := float64(int16(words[1])) - temperature
		temperature += missing * (1 - math.Exp(-elapsed/20))
		words[0], words[2] = uint16(int16(math.Round(temperature))), uint16(min(max(30+missing, 0), 100))
	}
	return in
}
