package poll

import (
	"math"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"slices"
	"time"
)

// observe applies anybody's transaction to the rows that it touches.
func (t *Table) observe(r modbus.Request, reply modbus.Reply, err error) {
	if err != nil && (modbus.Answered(err) || !r.Writes()) {
		return // A failed read is blamed on rows by noteFailures, once it is known which.
	}
	defer t.service.Changed.Raise()
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.rows {
		switch row := &t.rows[i]; {
		case row.SlaveID != r.Slave && !r.Broadcast:
		case err == nil && reply.At.Before(row.At): // An overheard backlog is older than a poll.
		case r.Writes():
			row.observeWrite(&r, reply, err)
		default:
			if words := row.pairing.Take(&row.Point, &r, reply.Values, reply.At); words != nil {
				row.record(Reading{Words: words, At: reply.At})
				t.watch.see(row)
			}
		}
	}
}

func (l *Live) observeWrite(r *modbus.Request, reply modbus.Reply, err error) {
	_, _, touched, whole := l.Span(r)
	switch isKnown := err == nil && whole && !r.Broadcast && (!l.HasPower() || len(l.WordsIn(r)) > l.Size()); {
	case isKnown: // The slave may have clamped or ignored it, so it is no part of the trend.
		l.Reading = Reading{Words: l.WordsIn(r), At: reply.At, Written: true}
	case touched || l.Power.IsIn(r): // The old value no longer holds.
		l.pairing = regmap.Pairing{}
		l.record(Reading{At: time.Now(), Err: err})
	}
}

func (l *Live) record(reading Reading) {
	if l.Words != nil && reading.Words != nil && !slices.Equal(l.Words, reading.Words) {
		l.ChangedAt = reading.At
	}
	l.Reading = reading
	value := math.NaN()
	if reading.Words != nil {
		value = l.Number(reading.Words)
	}
	l.Trend = extendTrend(l.Trend, value)
}

func extendTrend(trend []float64, value float64) []float64 {
	return append(trend[max(len(trend)-trendLength+1, 0):], value)
}

func (t *Table) noteFailures(rows []*Live, readings []Reading) {
	failed := map[meaning]Reading{}
	for i, reading := range readings {
		if reading.Err != nil {
			failed[rows[i].meaning()] = reading
		}
	}
	if len(failed) == 0 {
		return
	}
	defer t.service.Changed.Raise()
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.rows {
		row := &t.rows[i]
		if reading, ok := failed[row.meaning()]; ok && !row.At.After(reading.At) {
			row.record(reading)
		}
	}
}
