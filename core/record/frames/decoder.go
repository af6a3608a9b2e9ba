// Package frames reads a journal as frames, as package lines reads it as lines.
//
// Invariant: frames are derived. Nothing is kept of them, so another format decodes the past anew.
package frames

import (
	"context"
	"math"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/journal"
	"time"
)

// readStep is how much is read between two looks at the clock or the context.
const readStep = 256 << 10

// Decoder is a cursor on a journal. It consumes nothing.
type Decoder struct {
	*frame.Cutter
	// Until is the offset at which it stops.
	Until int64

	pause   time.Duration
	journal *journal.Journal
	cursor  *journal.Cursor
	// grewAt is when this decoder last saw something arrive.
	grewAt  time.Time
	settled bool
}

// NewDecoder returns a decoder that starts at an offset.
func NewDecoder(c *frame.Codec, j *journal.Journal, from int64) *Decoder {
	return &Decoder{Cutter: c.NewCutter(), Until: math.MaxInt64, pause: c.Pause(), journal: j, cursor: j.From(from)}
}

// DecodeNow returns the frames from an offset on, without waiting for the line to go quiet. It is for a short stretch.
func DecodeNow(c *frame.Codec, j *journal.Journal, from int64) (frames []frame.Frame, counts frame.Counts) {
	keep := func(f *frame.Frame) { frames = append(frames, *f) }
	d := NewDecoder(c, j, from)
	d.Read(math.MaxInt32, keep)
	d.Finish(keep)
	return frames, d.Counts
}

// DecodeSpan emits the frames that begin in a span. It reads a little on each side, so that none is cut.
func DecodeSpan(
	ctx context.Context, c *frame.Codec, j *journal.Journal, span journal.Span, emit func(*frame.Frame),
) error {
	emitOwn := func(f *frame.Frame) {
		if f.Offset >= span.From && f.Offset < span.To {
			emit(f)
		}
	}
	d := NewDecoder(c, j, max(span.From-frame.MaxFrame, 0))
	for record, lost := range d.cursor.Records(min(span.To, j.End()) + frame.MaxFrame) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		d.addAfter(lost, record, emitOwn)
	}
	d.Finish(emitOwn)
	return nil
}

// addAfter first gives up what was pending, if bytes have been lost before the record.
func (d *Decoder) addAfter(lost int64, record journal.Record, emit func(*frame.Frame)) {
	if lost > 0 {
		d.Cut(false, emit)
		d.Drop()
	}
	d.add(record, emit)
}

// Read decodes what has arrived, but about so many bytes at most, and reports whether that was all.
// The frame that emit gets is valid for the call, and can be copied.
func (d *Decoder) Read(most int64, emit func(*frame.Frame)) (caughtUp bool) {
	end := min(d.journal.End(), d.Until)
	to := end
	for first := range d.journal.Records(d.Next(), end) { // What is missing before it does not count.
		to = min(end, first.Offset+most)
		break
	}
	if d.settled && d.Next() < to {
		d.grewAt, d.settled = time.Now(), false
	}
	for record, lost := range d.cursor.Records(to) {
		d.addAfter(lost, record, emit)
	}
	if !d.settled {
		d.settled = to == end && time.Until(d.quietAt()) <= 0
		d.Cut(d.settled, emit)
	}
	return to == end
}

// ReadFor is Read for about so long at most, for a view that shows a long backlog as it goes.
func (d *Decoder) ReadFor(limit time.Duration, emit func(*frame.Frame)) (caughtUp bool) {
	for began := time.Now(); !d.Read(readStep, emit); {
		if time.Since(began) > limit {
			return false
		}
	}
	return true
}

// ReadAll decodes all that has arrived so far.
func (d *Decoder) ReadAll(ctx context.Context, emit func(*frame.Frame)) error {
	for end := d.journal.End(); !d.Read(readStep, emit) && d.Next() < end; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// Finish decides what it can as if the line had gone quiet.
func (d *Decoder) Finish(emit func(*frame.Frame)) { d.Cut(true, emit) }

// quietAt is when the line counts as quiet. A replay's records are old when they arrive.
func (d *Decoder) quietAt() time.Time {
	if d.LastTime().After(d.grewAt) && d.LastTime().Before(time.Now()) {
		return d.LastTime().Add(d.pause)
	}
	return d.grewAt.Add(d.pause)
}

func (d *Decoder) add(record journal.Record, emit func(*frame.Frame)) {
	if record.Kind == journal.Note {
		return
	}
	source := frame.Source{
		Time: record.Time, Origin: record.Origin, IsSent: record.Kind.Direction() == "tx",
		IsOwn: record.Kind != journal.Received && !record.IsPassedOn(),
	}
	d.Add(frame.Piece{Source: source, Offset: record.Offset, Data: record.Data}, emit)
}

// Decided is the offset before which no further frame is expected to begin.
func (d *Decoder) Decided() int64 {
	if offset, isPending := d.Pending(); isPending && !d.settled {
		return offset
	}
	return d.Next()
}

// Next is the offset that the next Read starts at.
func (d *Decoder) Next() int64 { return d.cursor.Offset() }

// Settled reports whether the line had gone quiet at the last Read.
func (d *Decoder) Settled() bool { return d.settled }

// Await returns when another Read may find more: bytes have arrived, or the line has gone quiet.
func (d *Decoder) Await(ctx context.Context) error { return d.AwaitOr(ctx, nil) }

// AwaitOr is Await that also returns at an event.
func (d *Decoder) AwaitOr(ctx context.Context, event <-chan struct{}) error {
	var more <-chan struct{}
	if d.Next() < d.Until {
		more = d.cursor.More()
	}
	var quiet <-chan time.Time
	if !d.settled {
		quiet = time.After(time.Until(d.quietAt()))
	}
	select {
	case <-more:
	case <-event:
	case <-quiet:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
