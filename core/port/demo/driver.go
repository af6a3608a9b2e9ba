package demo

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/uart"
	"slices"
	"sync"
)

// Board is a simulated device that can be plugged into a Driver.
type Board struct {
	port.Info
	Firmware Firmware
}

// Scheme begins the names of the demo boards.
const Scheme = "demo"

// Driver offers simulated boards.
type Driver struct {
	mu     sync.Mutex
	boards []Board
	open   map[string]*Device
}

// Plug adds boards.
func (d *Driver) Plug(boards ...Board) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.boards = append(d.boards, boards...)
}

// Unplug removes a board, and cuts its line if it is open.
func (d *Driver) Unplug(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.boards = slices.DeleteFunc(d.boards, func(b Board) bool { return b.Name == name })
	if device := d.open[name]; device != nil {
		device.line.Cut()
		delete(d.open, name)
	}
}

// Device returns the named board if it is open.
func (d *Driver) Device(name string) *Device {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.open[name]
}

// List implements port.Driver.
func (d *Driver) List() (ports []port.Info, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, b := range d.boards {
		ports = append(ports, b.Info)
	}
	return ports, err
}

// Open starts a board's firmware.
func (d *Driver) Open(_ context.Context, name string, s uart.Settings, l uart.Lines) (port.Device, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.boards, func(b Board) bool { return b.Name == name })
	switch {
	case i < 0:
		return nil, coded.Errorf("cannot_open", "cannot open %s: %w", name, port.ErrNotFound)
	case d.open[name] != nil:
		return nil, coded.Errorf("cannot_open", "cannot open %s: %w", name, port.ErrBusy)
	case d.open == nil:
		d.open = map[string]*Device{}
	}
	device := Start(d.boards[i].Firmware, s, l)
	device.onClose = func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.open[name] == device {
			delete(d.open, name)
		}
	}
	d.open[name] = device
	return device, nil
}

// OfferDemo plugs in the demo boards, unless they are there already.
func (d *Driver) OfferDemo() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.ContainsFunc(d.boards, func(b Board) bool { return b.Name == ConsolePort }) {
		d.boards = append(d.boards, Board{port.Info{Name: ConsolePort, Description: "Simulated console"}, Console},
			Board{port.Info{Name: PLCPort, Description: "Simulated PLC"}, NewPLC().Run},
			Board{port.Info{Name: BusPort, Description: "Simulated Modbus bus"}, NewBus()},
			Board{port.Info{Name: SensorPort, Description: "Simulated binary sensor"}, Sensor})
	}
}

// Reach implements port.Driver. The demo sensor starts with its own frame format.
func (*Driver) Reach(name string) (port.Reach, error) {
	if name == SensorPort {
		return port.Reach{IsDemo: true, DefaultKey: "frame_format", DefaultValue: frame.DemoSensor.Name}, nil
	}
	return port.Reach{IsDemo: true}, nil
}
