package poll

import (
	"serialdeck/core/bus/diagnose"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"time"
)

// Explain adds what the port's latest traffic shows to an error that says that a slave did not answer.
func (s *Service) Explain(p *session.Port, slave int, err error) error {
	if !modbus.Unanswered(err) {
		return err
	}
	return diagnose.Explain(err, s.Findings(p, slave))
}

// Findings says what the port's latest traffic shows about a slave, or with diagnose.AnySlave about all.
func (s *Service) Findings(p *session.Port, slave int) []diagnose.Finding {
	const latest, longestAgo = 8 << 10, 2 * time.Minute
	j := p.Journal
	from := max(j.End()-latest, p.Status().ConnectedAt, j.OffsetAtTime(time.Now().Add(-longestAgo)))
	return evidenceOn(p, p.Status().Applied, from).Findings(slave)
}

// evidenceOn reads a port's traffic from an offset on.
func evidenceOn(p *session.Port, line uart.Settings, from int64) *diagnose.Evidence {
	e := &diagnose.Evidence{Options: BusOptions(p), Line: line, Encoding: p.Status().Settings.Encoding}
	e.Read(p.Journal.Records(from, p.Journal.End()))
	return e
}
