package history

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/gob"
	"iter"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
	"time"
)

const (
	// WindowBytes is the size of the spans that things are derived from. Each begins at a multiple of it.
	WindowBytes = 4 << 20
	// Margin is how far outside its window a derivation may read.
	Margin = 64 << 10
)

// WindowStart is the start of the window that holds an offset.
func WindowStart(offset int64) int64 { return offset / WindowBytes * WindowBytes }

// Derivation finds something in a record, such as its boots, a window at a time. What it finds in a window that is
// whole and on the disk is kept beside it, so that a week need not be read twice. T is stored with package gob.
type Derivation[T any] struct {
	// Kind names all that the result depends on besides the record, with a version.
	Kind string
	// Derive also gets the result for the window before, if that is known.
	Derive func(ctx context.Context, j *journal.Journal, window journal.Span, previous T) (T, error)
}

// Window is a span with what was found in it.
type Window[T any] struct {
	journal.Span
	Found T
}

// Windows yields those that overlap a span, in order. It ends after an error.
func (d Derivation[T]) Windows(ctx context.Context, j *journal.Journal, span journal.Span) iter.Seq2[Window[T], error] {
	return func(yield func(Window[T], error) bool) {
		oldest, end := j.Bounds()
		first := WindowStart(max(span.From, oldest))
		previous := d.Before(ctx, j, first)
		for start := first; start < min(span.To, end); start += WindowBytes {
			w := Window[T]{Span: journal.Span{From: start, To: min(start+WindowBytes, end)}}
			var err error
			w.Found, err = d.find(ctx, j, w.Span, previous)
			if !yield(w, err) || err != nil {
				return
			}
			previous = w.Found
		}
	}
}

// Before returns what is kept for the window before the one that holds an offset, or else nothing.
func (d Derivation[T]) Before(ctx context.Context, j *journal.Journal, offset int64) T {
	found, _ := d.Kept(ctx, j, WindowStart(offset)-WindowBytes)
	return found
}

func (d Derivation[T]) find(ctx context.Context, j *journal.Journal, window journal.Span, previous T) (T, error) {
	if found, isKept := d.Kept(ctx, j, window.From); isKept {
		return found, nil
	}
	device, readFault := DeviceOf(j), WatchReads(j)
	canKeep := isKeepable(j, window.From)
	var edition int64
	if canKeep {
		edition = device.edition.Load()
	}
	found, err := d.Derive(ctx, j, window, previous)
	if ctx.Err() != nil {
		return found, context.Cause(ctx)
	}
	var packed bytes.Buffer
	if canKeep && err == nil && readFault() == nil && gob.NewEncoder(&packed).Encode(found) == nil {
		device.keepDerived(ctx, d.Kind, window.From, packed.Bytes(), edition)
	}
	return found, err
}

// isKeepable reports whether all that can be read for a window is on the disk, and will not change.
func isKeepable(j *journal.Journal, start int64) bool {
	device := DeviceOf(j)
	return device != nil && start >= device.Oldest() &&
		j.IsArchived(journal.Span{From: start - Margin, To: start + WindowBytes + Margin})
}

// Kept returns what is kept for the window that begins at an offset.
// It takes a fault for a miss, since what is kept can always be made again.
func (d Derivation[T]) Kept(ctx context.Context, j *journal.Journal, start int64) (found T, isKept bool) {
	if !isKeepable(j, start) {
		return found, false
	}
	db, err := DeviceOf(j).open(ctx)
	var packed []byte
	if err == nil {
		err = db.QueryRowContext(ctx, "SELECT value FROM derived WHERE kind = ? AND start = ?", d.Kind, start).Scan(&packed)
	}
	if err == nil {
		packed, err = expander().DecodeAll(packed, nil)
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(packed)).Decode(&found)
	}
	if err != nil {
		return *new(T), false
	}
	return found, true
}

// keepDerived gives up in silence, for the same reason.
func (d *Device) keepDerived(ctx context.Context, kind string, start int64, value []byte, edition int64) {
	db, err := d.open(ctx)
	if err != nil || d.store.limits == nil || d.store.checkRoom() != nil {
		return
	}
	value = compressor().EncodeAll(value, nil)
	d.store.unswept.Add(int64(len(value)))
	_ = d.change(ctx, db, func(tx *sql.Tx) error {
		if edition != d.edition.Load() || start < d.Oldest() {
			return nil
		}
		return execAll(ctx, tx, []string{"INSERT OR REPLACE INTO derived VALUES (?, ?, ?)"}, kind, start, value)
	})
}

// Preparer is any Derivation.
type Preparer interface {
	// Name is its Kind.
	Name() string
	// Prepare derives the windows from an offset on that can be kept, at a tenth of one core at most.
	// It returns where to go on later.
	Prepare(ctx context.Context, j *journal.Journal, from int64) (next int64)
}

// Name implements Preparer.
func (d Derivation[T]) Name() string { return d.Kind }

// Prepare implements Preparer.
func (d Derivation[T]) Prepare(ctx context.Context, j *journal.Journal, from int64) (next int64) {
	const restFactor = 9
	oldest, _ := j.Bounds()
	next = max(from, WindowStart(oldest+WindowBytes-1))
	for ; ctx.Err() == nil && isKeepable(j, next); next += WindowBytes {
		began := time.Now()
		if _, isKept := d.Kept(ctx, j, next); !isKept {
			_, _ = d.find(ctx, j, journal.Span{From: next, To: next + WindowBytes}, d.Before(ctx, j, next))
		}
		_ = notify.Sleep(ctx, restFactor*time.Since(began)) // The loop's condition notices a cancel.
	}
	return next
}
