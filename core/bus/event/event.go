// Package event is what happens on a bus besides its frames: alarms, lost slaves and failed requests.
//
// Invariant: an event is a coded note in the port's journal, and nothing else. So it is kept, shown and forgotten
// with the traffic around it.
package event

import (
	"context"
	"errors"
	"reflect"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"time"
)

// Kind is the code of an event's note.
type Kind string

// The kinds.
const (
	Lost         Kind = "slave_lost"
	Returned     Kind = "slave_returned"
	TooLow       Kind = "alarm_low"
	TooHigh      Kind = "alarm_high"
	Normal       Kind = "alarm_ended"
	Acknowledged Kind = "alarms_acknowledged"
	Polled       Kind = "map_polled"
	TimedOut     Kind = "request_timed_out"
	Damaged      Kind = "reply_damaged"
)

// Event is one note. Which fields are set depends on its kind.
type Event struct {
	Kind   Kind
	Time   time.Time
	Offset int64
	Slave  int
	// Name is a row's or a map's, and Value the row's as it was shown.
	Name, Value string
	// Function is that of the request that failed.
	Function modbus.Function
}

// SlaveLost and the functions after it make the notes. Of knows the order of their values.
func SlaveLost(slave int) *coded.Message {
	return coded.New("slave_lost", "Slave %d does not answer", slave)
}

// SlaveReturned follows SlaveLost.
func SlaveReturned(slave int) *coded.Message {
	return coded.New("slave_returned", "Slave %d answers again", slave)
}

// RowChanged is for a row that is now TooLow, TooHigh or Normal.
func RowChanged(kind Kind, slave int, name, value string) *coded.Message {
	switch kind {
	case TooLow:
		return coded.New("alarm_low", "Alarm on slave %d: %s is too low, at %s", slave, name, value)
	case TooHigh:
		return coded.New("alarm_high", "Alarm on slave %d: %s is too high, at %s", slave, name, value)
	}
	return coded.New("alarm_ended", "Slave %d: %s is back to normal, at %s", slave, name, value)
}

// AlarmsAcknowledged is for all that a port has had.
func AlarmsAcknowledged() *coded.Message {
	return coded.New("alarms_acknowledged", "The alarms were acknowledged")
}

// MapPolled says which map gives a slave's registers their meaning.
func MapPolled(slave int, name string) *coded.Message {
	return coded.New("map_polled", "Polling slave %d with the map %s", slave, name)
}

// RequestFailed is for an error for which modbus.Unanswered is true.
func RequestFailed(r modbus.Request, err error) *coded.Message {
	if errors.Is(err, modbus.ErrBadResponse) {
		return coded.New("reply_damaged", "%[1]v", err, r.Slave, int(r.Function))
	}
	return coded.New("request_timed_out", "%[1]v", err, r.Slave, int(r.Function))
}

// Of returns the event that a note stands for, without its time. ok is false for any other note.
func Of(m *coded.Message) (e Event, ok bool) {
	if m == nil {
		return e, false
	}
	whole := func(i int) int { // It is an int64 once it has been on the disk.
		if i < len(m.Values) && reflect.ValueOf(m.Values[i]).CanInt() {
			return int(reflect.ValueOf(m.Values[i]).Int())
		}
		return 0
	}
	text := func(i int) (text string) {
		if i < len(m.Values) {
			text, _ = m.Values[i].(string)
		}
		return text
	}
	e = Event{Kind: Kind(m.Code), Slave: whole(0)}
	switch e.Kind {
	case TimedOut, Damaged:
		e.Slave, e.Function = whole(1), modbus.Function(whole(2))
	case TooLow, TooHigh, Normal, Polled, Lost, Returned, Acknowledged:
		e.Name, e.Value = text(1), text(2)
	default:
		return Event{}, false
	}
	return e, true
}

// In returns the event that a record is, if it is one.
func In(r journal.Record) (Event, bool) {
	e, ok := Of(r.Message)
	e.Time, e.Offset = r.Time, r.Offset
	return e, ok
}

// Derivation finds the events in a record, but for the failed requests, which may be millions.
var Derivation = history.Derivation[[]Event]{Kind: "bus events 1", Derive: find}

func find(_ context.Context, j *journal.Journal, window journal.Span, _ []Event) (found []Event, err error) {
	for record := range j.Runs(window.From, window.To) {
		isCut := record.Position > 0 // The window before has its start.
		if e, ok := In(record); ok && !isCut && e.Kind != TimedOut && e.Kind != Damaged {
			found = append(found, e)
		}
	}
	return found, nil
}

// Each calls a function with those that Derivation finds in a span, in order.
func Each(ctx context.Context, j *journal.Journal, span journal.Span, use func(Event)) error {
	for window, err := range Derivation.Windows(ctx, j, span) {
		if err != nil {
			return err
		}
		for _, e := range window.Found {
			if e.Offset >= span.From && e.Offset < span.To {
				use(e)
			}
		}
	}
	return nil
}
