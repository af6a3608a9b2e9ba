package tally

import (
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"slices"
	"time"
)

const (
	// MostWrites bounds those that are listed.
	MostWrites      = 20_000
	mostUnconfirmed = 50 * MostWrites
	// repeatsWithin is how many writes back the same one is looked for, as a master sends a few in a cycle.
	repeatsWithin = 16
)

// Outcome is what became of a write.
type Outcome string

// The outcomes.
const (
	NotConfirmed Outcome = "not confirmed"
	Acknowledged Outcome = "acknowledged"
	Refused      Outcome = "refused"
	Broadcast    Outcome = "broadcast"
)

// Write is one request, or the same one again and again with no other to its registers in between.
type Write struct {
	modbus.Request
	Time, Until time.Time
	Count       int
	// By is empty for another master.
	By      string
	Outcome Outcome
	// ReadBack is what the registers held right after an acknowledged write, if that was something else.
	ReadBack []uint16
}

// Writes lists them in order.
type Writes struct {
	all []Write
	// LeftOut counts those after the first MostWrites.
	LeftOut int
	// open is the latest, whose outcome may still change.
	open *Write
}

// All is for when the record has been read.
func (w *Writes) All() []Write {
	w.close()
	return w.all
}

func (w *Writes) add(f *frame.Frame, r modbus.Request) {
	w.close()
	r.Values, r.Data = slices.Clone(r.Values), slices.Clone(r.Data)
	w.open = &Write{Request: r, Time: f.Time, Until: f.Time, Count: 1, By: f.Origin, Outcome: NotConfirmed}
	if r.Broadcast {
		w.open.Outcome = Broadcast
	}
}

// settle lets a later word overrule an earlier one, which may have been an echo's.
func (w *Writes) settle(slave int, function modbus.Function, outcome Outcome) {
	if w.open != nil && w.open.Slave == slave && w.open.Function == function {
		w.open.Outcome = outcome
	}
}

// readBack compares a reading with the write just before it. A later one overrules it, as a device may be slow to take
// a value over.
func (w *Writes) readBack(reply *modbus.Heard, at time.Time) {
	const soon = time.Second
	write := w.open
	if write == nil || write.Outcome != Acknowledged || write.Slave != reply.Slave || at.Sub(write.Time) > soon {
		return
	}
	written, values := write.AsTableWrite(), reply.Values()
	from := written.Address - reply.Request.Address
	isCovered := written.Function.Table() == reply.Function.Table() && from >= 0 && from+len(written.Values) <= len(values)
	if !isCovered || written.Mask != nil {
		return
	}
	write.ReadBack = slices.Clone(values[from : from+len(written.Values)])
	if slices.Equal(write.ReadBack, written.Values) {
		write.ReadBack = nil
	}
}

func (w *Writes) close() {
	write := w.open
	w.open = nil
	if write == nil {
		return
	}
	for i := len(w.all) - 1; i >= max(len(w.all)-repeatsWithin, 0) && w.LeftOut == 0; i-- {
		earlier := &w.all[i]
		if earlier.isRepeatedBy(write) {
			earlier.Count++
			earlier.Until = write.Time
			return
		}
		if earlier.overlaps(write) {
			break
		}
	}
	if len(w.all) == MostWrites {
		w.LeftOut++
		return
	}
	w.all = append(w.all, *write)
}

func (w *Write) overlaps(other *Write) bool {
	sameTable := w.Function.Table() == other.Function.Table() && (w.Slave == other.Slave || w.Broadcast)
	return sameTable && w.Address <= other.Address+other.Request.Count && other.Address <= w.Address+w.Request.Count
}

func (w *Write) isRepeatedBy(other *Write) bool {
	return w.SameAs(other.Request) && w.By == other.By && w.Outcome == other.Outcome &&
		slices.Equal(w.ReadBack, other.ReadBack)
}
