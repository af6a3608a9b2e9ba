package poll

import (
	"errors"
	"maps"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"slices"
	"sync"
	"time"
)

// Counters say how one slave has answered.
type Counters struct {
	Slave    int `json:"slave"`
	Requests int `json:"requests"`
	Timeouts int `json:"timeouts"`
	// BadChecksums counts all replies that were damaged, or did not fit their request.
	BadChecksums int `json:"bad_checksums"`
	Exceptions   int `json:"exceptions"`
	// MeanMs and SlowestMs run from the start of a request to the end of its reply.
	MeanMs    float64 `json:"mean_ms"`
	SlowestMs float64 `json:"slowest_ms"`

	waited time.Duration
}

type counters struct {
	mu     sync.Mutex
	slaves map[int]Counters
}

func tenthsOfMs(d time.Duration) float64 {
	return float64(d.Round(100*time.Microsecond).Microseconds()) / 1000
}

// count leaves out requests that did not go out, and broadcasts.
func (all *counters) count(r modbus.Request, reply modbus.Reply, err error) {
	if r.Broadcast || !modbus.Answered(err) && !modbus.Unanswered(err) {
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.slaves[r.Slave]
	c.Slave = r.Slave
	c.Requests++
	switch {
	case errors.Is(err, modbus.ErrBadResponse):
		c.BadChecksums++
	case modbus.Unanswered(err):
		c.Timeouts++
	default:
		if err != nil {
			c.Exceptions++
		}
		c.waited += reply.Took
		c.MeanMs = tenthsOfMs(c.waited / time.Duration(c.Requests-c.Timeouts-c.BadChecksums))
		c.SlowestMs = max(c.SlowestMs, tenthsOfMs(reply.Took))
	}
	if all.slaves == nil {
		all.slaves = map[int]Counters{}
	}
	all.slaves[r.Slave] = c
}

// Counters returns those of each slave that has been asked on a port, in order. Scans are not counted.
func (s *Service) Counters(p *session.Port) []Counters {
	all := &s.bus(p).counters
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.SortedFunc(maps.Values(all.slaves), func(a, b Counters) int { return a.Slave - b.Slave })
}

// ResetCounters starts a port's counters afresh.
func (s *Service) ResetCounters(p *session.Port) {
	defer s.Changed.Raise()
	all := &s.bus(p).counters
	all.mu.Lock()
	defer all.mu.Unlock()
	all.slaves = nil
}

// HasAnswered reports whether any slave has answered on a port.
func (s *Service) HasAnswered(p *session.Port) bool {
	return slices.ContainsFunc(s.Counters(p), func(n Counters) bool { return n.Requests > n.Timeouts+n.BadChecksums })
}
