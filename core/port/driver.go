package port

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"serialdeck/core/protocol/uart"
	"slices"
	"strings"
)

// ContextOpener is a Driver whose opening can be cancelled. Open prefers it.
type ContextOpener interface {
	OpenContext(ctx context.Context, name string, s uart.Settings, l uart.Lines) (Device, error)
}

// Open opens a port with any driver, and returns when ctx ends.
// A device that opens after that, as a Bluetooth port may, is closed again.
func Open(ctx context.Context, d Driver, name string, s uart.Settings, l uart.Lines) (Device, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if opener, ok := d.(ContextOpener); ok {
		return opener.OpenContext(ctx, name, s, l)
	}
	type outcome struct {
		port Device
		err  error
	}
	opened := make(chan outcome)
	go func() { // It ends when the driver answers.
		p, err := d.Open(name, s, l)
		select {
		case opened <- outcome{p, err}:
		case <-ctx.Done():
			if err == nil {
				_ = p.Close() // Nobody is left to tell.
			}
		}
	}()
	select {
	case o := <-opened:
		return o.port, o.err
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

// Open implements Driver.
func (r Router) Open(name string, s uart.Settings, l uart.Lines) (Device, error) {
	return r.OpenContext(context.Background(), name, s, l)
}

// OpenContext implements ContextOpener.
func (r Router) OpenContext(ctx context.Context, name string, s uart.Settings, l uart.Lines) (Device, error) {
	scheme, rest, _ := strings.Cut(name, ":")
	if driver := r.Schemes[strings.ToLower(scheme)]; driver != nil && scheme != name {
		return Open(ctx, driver, name, s, l)
	}
	if strings.HasPrefix(rest, "//") {
		known := strings.Join(slices.Sorted(maps.Keys(r.Schemes)), ", ")
		return nil, fmt.Errorf("cannot open %s: %w; %.20q is not a kind of port (the kinds are: %s)", name, ErrNotFound, scheme, known)
	}
	p, err := Open(ctx, r.System, name, s, l)
	if _, notAddress := ParseHostPort(name); errors.Is(err, ErrNotFound) && notAddress == nil {
		err = fmt.Errorf("cannot open %s: %w; for a network port write tcp://%[1]s or rfc2217://%[1]s", name, ErrNotFound)
	}
	return p, err
}
