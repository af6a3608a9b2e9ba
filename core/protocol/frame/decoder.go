package frame

import (
	"context"
	"serialdeck/core/record/journal"
	"time"
)

// cutAfter is how many bytes of a backlog are gathered before frames are looked for.
const cutAfter = 32 << 10

// readStep is how much is read between two looks at the clock or the context.
const readStep = 256 << 10

// Counts is what a decoder has met.
type Counts struct {
	// Frames includes the Bad ones.
	Frames, Bad int64
	// Skipped counts the bytes that belong to no frame.
	Skipped int64
}

// Decoder is a cursor on a journal. It consumes nothing, and holds little more than MaxFrame for each direction.
type Decoder struct {
	Counts

	codec          *Codec
	journal        *journal.Journal
	next           int64
	received, sent stream
	// current is the stream of the last record, whose time is last. grewAt is when this decoder saw it arrive.
	current      *stream
	last, grewAt time.Time
	settled      bool
}

// NewDecoder returns a decoder that starts at an offset.
func (c *Codec) NewDecoder(j *journal.Journal, from int64) *Decoder {
	d := &Decoder{codec: c, journal: j, next: from}
	p := c.fresh()
	d.received.init(p, &d.Counts)
	d.sent.init(p, &d.Counts)
	d.current = &d.received
	return d
}

// Read decodes what has arrived, but about so many bytes at most, and reports whether that was all.
// The frame that emit gets is valid for the call, and can be copied.
func (d *Decoder) Read(most int64, emit func(*Frame)) (caughtUp bool) {
	oldest, end := d.journal.Bounds()
	to := min(end, max(d.next, oldest)+most)
	if d.settled && d.next < to {
		d.grewAt, d.settled = time.Now(), false
	}
	for record := range d.journal.Records(d.next, to) {
		d.add(record, emit)
	}
	d.next = max(d.next, to)
	if !d.settled {
		d.settled = to == end && time.Until(d.quietAt()) <= 0
		d.current.cut(d.settled, emit)
	}
	return to == end
}

// ReadFor is Read for about so long at most, for a view that shows a long backlog as it goes.
func (d *Decoder) ReadFor(limit time.Duration, emit func(*Frame)) (caughtUp bool) {
	for began := time.Now(); !d.Read(readStep, emit); {
		if time.Since(began) > limit {
			return false
		}
	}
	return true
}

// ReadAll decodes all that has arrived so far.
func (d *Decoder) ReadAll(ctx context.Context, emit func(*Frame)) error {
	for end := d.journal.End(); !d.Read(readStep, emit) && d.next < end; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// Finish decides what it can as if the line had gone quiet.
func (d *Decoder) Finish(emit func(*Frame)) { d.current.cut(true, emit) }

// quietAt is when the line counts as quiet. A replay's records are old when they arrive.
func (d *Decoder) quietAt() time.Time {
	if d.last.After(d.grewAt) && d.last.Before(time.Now()) {
		return d.last.Add(d.codec.pause)
	}
	return d.grewAt.Add(d.codec.pause)
}

func (d *Decoder) add(record journal.Record, emit func(*Frame)) {
	if record.Offset != d.next { // What lay between has left the scrollback.
		d.received.drop()
		d.sent.drop()
	}
	d.next = record.End()
	s := &d.sent
	if record.Kind == journal.Received || record.Kind == journal.FrameIn {
		s = &d.received
	}
	if record.Kind == journal.Note || record.Kind != journal.Received && d.codec.Format.Preset == Numbers {
		return
	}
	if s != d.current || record.Kind != journal.Received || record.Time.Sub(d.last) > d.codec.pause {
		d.current.cut(true, emit)
	}
	d.current, d.last = s, record.Time
	s.add(record)
	if len(s.pending) > cutAfter {
		s.cut(false, emit)
	}
}

// Decided is the offset before which no further frame is expected to begin.
func (d *Decoder) Decided() int64 {
	if d.settled || len(d.current.pending) == 0 {
		return d.next
	}
	return d.current.offset()
}

// Next is the offset that the next Read starts at.
func (d *Decoder) Next() int64 { return d.next }

// Settled reports whether the line had gone quiet at the last Read.
func (d *Decoder) Settled() bool { return d.settled }

// Await returns when another Read may find more: bytes have arrived, or the line has gone quiet.
func (d *Decoder) Await(ctx context.Context) error {
	grew := d.journal.Grew.Next()
	if d.journal.End() > d.next {
		return context.Cause(ctx)
	}
	var quiet <-chan time.Time
	if !d.settled {
		quiet = time.After(time.Until(d.quietAt()))
	}
	select {
	case <-grew:
	case <-quiet:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
