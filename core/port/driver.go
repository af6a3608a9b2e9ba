package port

import (
	"context"
	"errors"
	"maps"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"
	"slices"
	"strings"
)

// Driver is a source of ports: the operating system, the network, files or simulated devices.
type Driver interface {
	List() ([]Info, error)
	// Reach says what opening a name would touch. It touches nothing itself.
	Reach(name string) (Reach, error)
	// Open returns when ctx ends, at the latest.
	Open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (Device, error)
}

// Reach is what a name leads to. The checks of an assistant's access follow from it. The zero value is a local device.
type Reach struct {
	// Host is the HOST:PORT that is connected to.
	Host string
	// File is the path of a recording that is read. The name ends in it.
	File string
	// DataOnly is that of its Limits, where the name alone tells.
	DataOnly string
	// IsDemo marks a device that the app only simulates.
	IsDemo bool
	// DefaultKey, if set, is a setting that such a port starts with, at DefaultValue.
	DefaultKey, DefaultValue string
}

// Reach implements Driver.
func (System) Reach(string) (Reach, error) { return Reach{}, nil }

// Open implements Driver.
func (System) Open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (Device, error) {
	return openUnlessCancelled(ctx, func() (Device, error) { return openSystem(name, s, l) })
}

// openUnlessCancelled returns when ctx ends. A device that opens after that, as a Bluetooth port may, is closed again.
func openUnlessCancelled(ctx context.Context, open func() (Device, error)) (Device, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	type outcome struct {
		device Device
		err    error
	}
	opened := make(chan outcome)
	go func() { // It ends when the system answers.
		device, err := open()
		select {
		case opened <- outcome{device, err}:
		case <-ctx.Done():
			if err == nil {
				_ = device.Close() // Nobody is left to tell.
			}
		}
	}()
	select {
	case o := <-opened:
		return o.device, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Router is a Driver that chooses another by the scheme of a port's name, such as "demo" in demo:plc.
type Router struct {
	// System takes the names that have no scheme.
	System  Driver
	Schemes map[string]Driver
}

// List returns the system's ports, and then those of each scheme.
func (r Router) List() ([]Info, error) {
	ports, err := r.System.List()
	for _, scheme := range slices.Sorted(maps.Keys(r.Schemes)) {
		more, listErr := r.Schemes[scheme].List()
		ports, err = append(ports, more...), errors.Join(err, listErr)
	}
	return ports, err
}

func (r Router) driverFor(name string) (Driver, error) {
	scheme, rest, hasScheme := strings.Cut(name, ":")
	if driver := r.Schemes[strings.ToLower(scheme)]; driver != nil && hasScheme {
		return driver, nil
	}
	if strings.HasPrefix(rest, "//") {
		known := strings.Join(slices.Sorted(maps.Keys(r.Schemes)), ", ")
		return nil, coded.Errorf("cannot_open_not",
			"cannot open %s: %w; %.20q is not a kind of port (the kinds are: %s)", name, ErrNotFound,
			scheme, known)
	}
	return r.System, nil
}

// Reach implements Driver.
func (r Router) Reach(name string) (Reach, error) {
	driver, err := r.driverFor(name)
	if err != nil {
		return Reach{}, err
	}
	return driver.Reach(name)
}

// Open implements Driver.
func (r Router) Open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (Device, error) {
	driver, err := r.driverFor(name)
	if err != nil {
		return nil, err
	}
	device, err := driver.Open(ctx, name, s, l)
	if _, notAddress := ParseHostPort(name); errors.Is(err, ErrNotFound) && notAddress == nil {
		err = coded.Errorf("cannot_open_network",
			"cannot open %s: %w; for a network port write tcp://%[1]s or rfc2217://%[1]s", name, ErrNotFound)
	}
	return device, err
}
