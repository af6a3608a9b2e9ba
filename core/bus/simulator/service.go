package simulator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"serialdeck/core/session"
	"slices"
	"strings"
	"sync"
)

const purpose = "the Modbus simulator"

// Service knows the simulators that are running. The zero value is ready, and each simulator ends with its job.
type Service struct {
	// Changed is raised when a simulator starts, ends, is changed or is asked something.
	Changed notify.Signal

	mu      sync.Mutex
	running []*Simulator
}

// Running lists the simulators, oldest first.
func (s *Service) Running() []*Simulator {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = slices.DeleteFunc(s.running, func(sim *Simulator) bool { return !sim.Job.Running() })
	return slices.Clone(s.running)
}

// Place is a port, or else an address to listen on for Modbus TCP.
type Place struct {
	Target session.Target
	Listen string
	// Public allows an address other than loopback.
	Public bool
}

// address is where a simulator listens, as a job's place.
type address string

func (a address) Name() string { return string(a) }

// parseListen takes HOST:PORT or modbus://HOST:PORT.
func parseListen(text string) (port.Address, error) {
	text = strings.Replace(strings.TrimSpace(text), "localhost", "127.0.0.1", 1)
	if !strings.Contains(text, "://") {
		text = port.Modbus + "://" + text
	}
	parsed, err := port.ParseAddress(text)
	parsed.Scheme = port.Modbus
	return parsed, session.BadArgument(err)
}

// Find returns the simulator at a place.
func (s *Service) Find(at Place) (*Simulator, error) {
	var name string
	if at.Listen == "" {
		name = at.Target.Name()
	} else if parsed, err := parseListen(at.Listen); err == nil {
		name = parsed.String()
	} else {
		return nil, err
	}
	for _, sim := range s.Running() {
		if sim.Job.Place.Name() == name && sim.overTCP == (at.Listen != "") {
			return sim, nil
		}
	}
	return nil, errNoSimulator
}

// Start simulates a map's slaves, as a job of the client's. If a simulator is running at the place, they join it.
// first names the id for the map's own slave, and what it starts with. A map with no rows has every address.
func (s *Service) Start(
	ctx context.Context, c *session.Client, at Place, m regmap.Map, first Change,
) (*Simulator, error) {
	sim, err := s.prepare(at, m, first)
	if err != nil {
		return nil, err
	}
	if running, err := s.Find(at); err == nil {
		if err := running.mayChange(ctx, c, fmt.Sprint("Add the slaves ", sim.Slaves())); err != nil {
			return nil, err
		}
		return running, running.adopt(sim)
	}
	if sim.overTCP {
		err = sim.listen(ctx, c, at)
	} else {
		err = sim.serve(ctx, c, at.Target)
	}
	if err != nil {
		return nil, err
	}
	defer s.Changed.Raise()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = append(s.running, sim)
	return sim, nil
}

func (s *Service) prepare(at Place, m regmap.Map, first Change) (*Simulator, error) {
	sim := &Simulator{changed: &s.Changed, overTCP: at.Listen != "", devices: map[int]*device{}}
	options := modbus.Options{Framing: modbus.TCP}
	if !sim.overTCP {
		if err := at.Target.Check(); err != nil {
			return nil, err
		}
		options = poll.BusOptions(at.Target.Port)
	}
	devices, err := newDevices(m, first.Slave)
	for _, d := range devices {
		sim.devices[d.id] = d
		err = errors.Join(err, modbus.Read(d.id, modbus.Holding, 0, 1).CheckFor(options))
	}
	if err != nil {
		return nil, session.BadArgument(err)
	}
	if sim.devices[first.Slave] == nil { // Every row names its own slave.
		first.Slave = devices[0].id
	}
	return sim, sim.apply(first)
}

// serve returns once the simulator has the line.
func (s *Simulator) serve(ctx context.Context, c *session.Client, t session.Target) (err error) {
	options, ready := poll.BusOptions(t.Port), make(chan error, 2)
	s.Job, err = c.StartJob(ctx, t.Port, "Modbus simulator", func(ctx context.Context, c *session.Client) error {
		defer s.changed.Raise()
		err := c.Serve(ctx, t, purpose, func(ctx context.Context, wire *session.Wire) error {
			ready <- nil
			wire.Note("The Modbus simulator answers on this port")
			server := slave.Server{
				Line: wire, Handler: s.handle, Framings: []modbus.Framing{options.Framing}, Echo: &poll.MasterOn(wire).Echo,
				Silence: options.Framing.Silence(wire.Settings()), CharacterTime: wire.Settings().WireTime(1),
			}
			if options.LocalEcho {
				server.Echo.Seen()
			}
			err := server.Serve(ctx)
			wire.Note("The Modbus simulator has ended: " + err.Error())
			return err
		})
		ready <- err
		return err
	})
	if err != nil {
		return err
	}
	select {
	case err = <-ready:
	case <-ctx.Done():
		err = context.Cause(ctx)
		s.Job.Stop(err)
	}
	return err
}

func (s *Simulator) listen(ctx context.Context, c *session.Client, at Place) error {
	wanted, err := parseListen(at.Listen)
	if err != nil {
		return err
	}
	socket, err := share.Listen(ctx, share.Options{Address: wanted, Public: at.Public})
	if err != nil {
		return coded.Errorf("simulator_cannot_listen", "cannot listen at %s: %w", wanted.HostPort, err)
	}
	wanted.HostPort = socket.Addr().String()
	s.Job, err = c.StartJob(ctx, address(wanted.String()), "Modbus simulator",
		func(ctx context.Context, _ *session.Client) error {
			defer s.changed.Raise()
			share.Accept(ctx, socket, func(conn net.Conn) {
				_ = slave.ServeTCP(ctx, conn, s.handle) // A client that leaves, however it does, is no fault of the simulator's.
			})
			return nil
		})
	if err != nil {
		_ = socket.Close() // Nothing was accepted.
	}
	return err
}
