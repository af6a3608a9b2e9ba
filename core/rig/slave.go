package rig

import (
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"slices"
	"sync"
	"testing"
	"time"
)

// Slave is Modbus slave 1 behind an adapter. Each of its registers starts with its own address as its value.
type Slave struct {
	// Delay is how long it takes. It is deaf meanwhile.
	Delay time.Duration
	// Echoes makes the adapter send every request back, and Absent leaves nobody behind it.
	Echoes, Absent bool
	// Refuses, if set, is the exception that every write gets.
	Refuses byte
	// Most, if set, is what a written value is clamped at.
	Most uint16
	// Clears gives, for a register, another that a write to it sets to 0.
	Clears map[int]int

	mu        sync.Mutex
	memory    slave.Memory
	writes    []modbus.Request
	busyUntil time.Time
}

// Plug returns a pty that leads to the slave.
func (s *Slave) Plug(t testing.TB) *Pty {
	s.memory.AddAll()
	for address := range 1 << 16 {
		s.memory.Cells(modbus.Holding, address, 1)[0] = uint16(address)
	}
	device := NewPty(t)
	device.Flash(func(line *demo.End) {
		var replies sync.WaitGroup
		defer replies.Wait()
		for {
			request, _, err := demo.NextRequest(line)
			if err != nil {
				return
			}
			if s.Echoes {
				_, _ = line.Write(modbus.RTU.Encode(request))
			}
			if reply, answers := s.answer(request); answers {
				replies.Go(func() {
					time.Sleep(s.Delay)
					_, _ = line.Write(modbus.RTU.Encode(reply))
				})
			}
		}
	})
	return device
}

func (s *Slave) answer(asked modbus.Message) (reply modbus.Message, answers bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Absent || asked.Slave != 1 || time.Now().Before(s.busyUntil) {
		return reply, false
	}
	s.busyUntil = time.Now().Add(s.Delay)
	request, _ := modbus.ParseRequest(asked)
	if !request.Writes() {
		return s.memory.Answer(asked), true
	}
	s.writes = append(s.writes, request)
	if s.Refuses != 0 {
		return asked.Refusal(s.Refuses), true
	}
	reply = s.memory.Answer(asked)
	if cell := s.memory.Cells(modbus.Holding, request.Address, 1); s.Most > 0 {
		cell[0] = min(cell[0], s.Most)
	}
	if other, clears := s.Clears[request.Address]; clears {
		s.memory.Cells(modbus.Holding, other, 1)[0] = 0
	}
	return reply, true
}

// Holding returns a register's value.
func (s *Slave) Holding(address int) uint16 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.memory.Cells(modbus.Holding, address, 1)[0]
}

// Writes returns those that it has heard.
func (s *Slave) Writes() []modbus.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}
