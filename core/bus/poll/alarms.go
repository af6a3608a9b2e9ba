package poll

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"slices"
	"sync"
	"time"
)

// lostAfter is how many requests in a row a slave that is being polled must miss, to count as lost.
const lostAfter = 3

// watch puts a port's events into its record, and knows the alarms that follow from them.
type watch struct {
	port *session.Port

	mu     sync.Mutex
	alarms event.Alarms
	// missed counts each slave's requests since its last answer.
	missed [modbus.LastAnySlave + 1]int
}

// note needs the mutex. A file that is being shown gets no notes.
func (w *watch) note(m *coded.Message) {
	e, _ := event.Of(m)
	if !w.port.Status().IsRecording() {
		w.port.NoteMessage(m)
	} else if e.Kind != event.Acknowledged {
		return
	}
	e.Time = time.Now()
	w.alarms.Apply(e)
	w.port.Announce()
}

func (w *watch) answered(slave int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.missed[slave] = 0
	if w.alarms.Lasting[event.Subject{Slave: slave}] == event.Lost {
		w.note(event.SlaveReturned(slave))
	}
}

func (w *watch) miss(slave int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.missed[slave]++
}

// checkLost is for a slave that is asked again and again, and has just answered nothing.
func (w *watch) checkLost(slave int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.missed[slave] >= lostAfter && w.alarms.Lasting[event.Subject{Slave: slave}] != event.Lost {
		w.note(event.SlaveLost(slave))
	}
}

// see takes a row that has just been read. One that has no value stays as it was.
func (w *watch) see(row *Live) {
	if !row.AlarmLow.Given && !row.AlarmHigh.Given || !row.IsAvailable(row.Words) || time.Since(row.At) > freshFor {
		return
	}
	var kind event.Kind
	switch row.Alarm(row.Words) {
	case regmap.Low:
		kind = event.TooLow
	case regmap.High:
		kind = event.TooHigh
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.alarms.Lasting[event.Subject{Slave: row.SlaveID, Name: row.Name}] != kind {
		w.note(event.RowChanged(kind, row.SlaveID, row.Name, row.Show(row.Words)))
	}
}

// recall finds the alarms anew in the port's history, so that they outlast a restart.
func (w *watch) recall(ctx context.Context) {
	var alarms event.Alarms
	past := w.port.Journal.WithPast()
	end := past.End()
	if event.Each(ctx, past, journal.Span{To: end}, alarms.Apply) != nil {
		return
	}
	defer w.port.Announce()
	w.mu.Lock()
	defer w.mu.Unlock()
	for record := range past.Runs(end, past.End()) {
		if e, ok := event.In(record); ok {
			alarms.Apply(e)
		}
	}
	w.alarms = alarms
}

// Alarms returns those of a port that have not been acknowledged, oldest first.
func (s *Service) Alarms(p *session.Port) []event.Alarm {
	w := &s.bus(p).watch
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.alarms.Waiting)
}

// Acknowledge is the engineer's. It does nothing if the port has had another alarm since those that were seen.
func (s *Service) Acknowledge(p *session.Port, seen []event.Alarm) {
	w := &s.bus(p).watch
	w.mu.Lock()
	defer w.mu.Unlock()
	if waiting := len(w.alarms.Waiting); waiting > 0 && waiting <= len(seen) {
		w.note(event.AlarmsAcknowledged())
	}
}
