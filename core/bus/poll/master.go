package poll

import (
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
)

// master is a port's Modbus master. Whoever has the line may use it.
type master struct {
	modbus.Bus
	target session.Target
	// heard is the journal offset up to which it knows the traffic.
	heard int64
}

// MasterOn returns the master for a line, told of what has passed there since it last had it.
func MasterOn(wire *session.Wire) *modbus.Bus {
	const longestBacklog = 4096
	target := wire.Target()
	m := session.Attached[master](target.Port)
	if m.target != target {
		m.target = target
		m.Reopened()
	}
	options, end := BusOptions(target.Port), target.Journal.End()
	for record := range target.Journal.Records(max(m.heard, end-longestBacklog), end) {
		if record.Kind == journal.Received || record.Kind == journal.Sent {
			m.Overhear(options, record.Data, record.Time)
		}
	}
	m.heard = end
	return &m.Bus
}
