// Package simulator plays Modbus slaves, made from register maps, on a port or over TCP.
//
// Invariant: a change is made whole or not at all, and a simulator ends with its job.
package simulator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"slices"
	"sync"
	"time"
)

// keptWrites is how many of the masters' writes are remembered.
const keptWrites = 50

// Write is one that a master has made.
type Write struct {
	At time.Time
	modbus.Request
}

// Simulator is the slaves that answer at one place.
type Simulator struct {
	// Job is what stops it. Its place is the port, or the address that is listened on.
	Job *access.Job

	changed *notify.Signal
	overTCP bool

	mu       sync.Mutex
	devices  map[int]*device
	requests int
	writes   []Write
}

// Slaves lists the ids in order.
func (s *Simulator) Slaves() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.devices))
}

// Traffic returns how many requests were for its slaves, and the latest writes, oldest first.
func (s *Simulator) Traffic() (requests int, writes []Write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests, slices.Clone(s.writes)
}

// Values returns the rows of all slaves.
func (s *Simulator) Values() (values []Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.devices)) {
		d := s.devices[id]
		d.move()
		for _, point := range d.points {
			values = append(values, d.value(point))
		}
	}
	return values
}

// device needs the mutex.
func (s *Simulator) device(id int) (*device, error) {
	if d := s.devices[id]; d != nil {
		return d, nil
	}
	return nil, fmt.Errorf("slave %d is not simulated there; those that are: %s", id,
		codec.List(slices.Sorted(maps.Keys(s.devices))))
}

// locate finds a row's name or an address in a slave. A row that names its own slave is found there.
// It needs the mutex.
func (s *Simulator) locate(id int, name string) (*device, Value, error) {
	d, err := s.device(id)
	if err != nil {
		return nil, Value{}, err
	}
	if row, named := d.names.Named(name); named {
		d = cmp.Or(s.devices[row.Slave.Or(id)], d)
	}
	point, err := d.find(name)
	if err != nil {
		return nil, Value{}, err
	}
	d.move()
	return d, d.value(point), nil
}

// Value returns one row or address of a slave.
func (s *Simulator) Value(id int, name string) (Value, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, value, err := s.locate(id, name)
	return value, err
}

// Behaviour returns how a slave answers.
func (s *Simulator) Behaviour(id int) Behaviour {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.devices[id]; d != nil {
		return d.behaviour
	}
	return Behaviour{}
}

// Change is what can be set on one slave.
type Change struct {
	Slave int
	// Values holds a number, a state's name or a motion such as "sine 20 30 60", by a row's name or an address.
	Values map[string]string
	// Behave, if set, changes how it answers.
	Behave func(*Behaviour)
}

func (c Change) describe() string {
	text := fmt.Sprint("Slave ", c.Slave)
	for _, name := range slices.Sorted(maps.Keys(c.Values)) {
		text += "\n" + name + " = " + c.Values[name]
	}
	return text
}

// mayChange keeps an assistant from leaving its work in a job that Pause does not stop.
func (s *Simulator) mayChange(ctx context.Context, c *session.Client, detail string) error {
	if c.Role() != access.Engineer && c.Role() != s.Job.Owner.Role() {
		return fmt.Errorf("refused: that simulator belongs to %s", s.Job.Owner.Title())
	}
	return c.Permit(ctx, s.Job.Place.Name(), access.Intent{Action: "change the Modbus simulator", Detail: detail})
}

// Set makes the whole change, or none of it.
func (s *Simulator) Set(ctx context.Context, c *session.Client, change Change) error {
	if err := s.mayChange(ctx, c, change.describe()); err != nil {
		return err
	}
	return s.apply(change)
}

func (s *Simulator) apply(change Change) error {
	defer s.changed.Raise()
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.device(change.Slave)
	if err != nil {
		return session.BadArgument(err)
	}
	var sets []func()
	for _, name := range slices.Sorted(maps.Keys(change.Values)) {
		owner, value, err := s.locate(change.Slave, name)
		if err != nil {
			return session.BadArgument(err)
		}
		set, err := owner.prepare(value.Point, change.Values[name])
		if err != nil {
			return session.BadArgument(fmt.Errorf("%.40s: %w", name, err))
		}
		sets = append(sets, set)
	}
	for _, set := range sets {
		set()
	}
	if change.Behave != nil {
		change.Behave(&d.behaviour)
	}
	return nil
}

// adopt takes over the slaves of a simulator that has not been started.
func (s *Simulator) adopt(other *Simulator) error {
	defer s.changed.Raise()
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range other.devices {
		if s.devices[id] != nil {
			return coded.Errorf("slave_simulated_already",
				"slave %d is simulated there already; set its values, or stop the simulator first", id)
		}
	}
	maps.Copy(s.devices, other.devices)
	return nil
}

// handle implements slave.Handler.
func (s *Simulator) handle(ctx context.Context, asked modbus.Message) slave.Response {
	response, delay := s.answer(asked)
	if err := notify.Sleep(ctx, delay); err != nil {
		response.Silent = true
	}
	return response
}

func (s *Simulator) answer(asked modbus.Message) (response slave.Response, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.devices[asked.Slave]
	if isServerItself := s.overTCP && (asked.Slave == 0 || asked.Slave == modbus.LastAnySlave); d == nil &&
		isServerItself {
		d = s.devices[slices.Min(slices.Collect(maps.Keys(s.devices)))]
	}
	switch {
	case d != nil:
		response, delay = d.answer(asked), d.behaviour.Delay
	case s.overTCP:
		return slave.Response{Message: asked.Refusal(modbus.NoGatewayReply)}, 0
	case asked.Slave != 0:
		return slave.Response{Silent: true}, 0
	default:
		for _, d := range s.devices {
			if each := d.answer(asked); !each.Silent && !each.Function.Refused() {
				response = each
			}
		}
		response.Silent = true
	}
	s.requests++
	if response.Function.Table() != "" && response.Function.Writes() {
		request, _ := modbus.ParseRequest(asked) // It has been carried out.
		s.writes = append(s.writes[max(len(s.writes)-keptWrites+1, 0):], Write{time.Now(), request})
	}
	s.changed.Raise()
	return response, delay
}

var errNoSimulator = coded.Errorf("no_simulator_running", "no simulator is running there; start one first")
