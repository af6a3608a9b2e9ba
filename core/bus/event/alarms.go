package event

import (
	"slices"
	"time"
)

// mostWaiting bounds the alarms that wait to be acknowledged. The oldest stay in the record.
const mostWaiting = 1000

// Alarm is a row that was beyond a limit, or a slave that was lost.
type Alarm struct {
	// Event is the first that raised it.
	Event
	// Count says how often it was raised. EndedAt is zero while it lasts.
	Count   int
	EndedAt time.Time
}

// Subject is what an alarm is about: a slave's row or, with no name, the slave.
type Subject struct {
	Slave int
	Name  string
}

// Subject returns the event's.
func (e Event) Subject() Subject { return Subject{e.Slave, e.Name} }

// Raises reports whether the event begins an alarm, and Ends whether it ends one.
func (e Event) Raises() bool { return e.Kind == Lost || e.Kind == TooLow || e.Kind == TooHigh }

// Ends is described with Raises.
func (e Event) Ends() bool { return e.Kind == Returned || e.Kind == Normal }

// Alarms follows a port's events. The zero value has seen none.
type Alarms struct {
	// Waiting holds those that have not been acknowledged, oldest first.
	Waiting []Alarm
	// Lasting has the kind of each that has not ended, acknowledged or not.
	Lasting map[Subject]Kind
}

// Apply takes the next event.
func (a *Alarms) Apply(e Event) {
	if e.Kind == Acknowledged {
		a.Waiting = nil
	}
	if !e.Raises() && !e.Ends() || a.Lasting[e.Subject()] == e.Kind {
		return
	}
	for i := range a.Waiting {
		if earlier := &a.Waiting[i]; earlier.Subject() == e.Subject() && earlier.EndedAt.IsZero() {
			earlier.EndedAt = e.Time
		}
	}
	delete(a.Lasting, e.Subject())
	if e.Raises() {
		a.raise(e)
	}
}

func (a *Alarms) raise(e Event) {
	if a.Lasting == nil {
		a.Lasting = map[Subject]Kind{}
	}
	a.Lasting[e.Subject()] = e.Kind
	i := slices.IndexFunc(a.Waiting, func(other Alarm) bool {
		return other.Subject() == e.Subject() && other.Kind == e.Kind
	})
	if i < 0 {
		a.Waiting = append(a.Waiting[max(len(a.Waiting)-mostWaiting+1, 0):], Alarm{Event: e, Count: 1})
		return
	}
	a.Waiting[i].Count++
	a.Waiting[i].EndedAt = time.Time{}
}
