package history

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"runtime"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"slices"
	"sync"
	"time"
)

const (
	// A long read takes ever more blocks at a time, up to largestBatch, and reads a batch ahead.
	largestBatch = 64
	mostRecent   = 32
	// readTime ends a read of a disk that hangs. A journal has no context to give.
	readTime = 30 * time.Second
)

// recentSegments holds those that were read last, since a view reads the same few for each frame.
type recentSegments struct {
	mu sync.Mutex
	// all has the latest last.
	all []*journal.Segment
}

func (r *recentSegments) find(matches func(*journal.Segment) bool) *journal.Segment {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range slices.Backward(r.all) {
		if matches(s) {
			r.all = append(slices.Delete(r.all, i, i+1), s)
			return s
		}
	}
	return nil
}

// keep leaves out a segment that was read before something was forgotten.
func (d *Device) keep(s *journal.Segment, edition int64) {
	r := &d.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	if edition == d.edition.Load() {
		r.all = append(slices.Delete(r.all, 0, max(len(r.all)-mostRecent+1, 0)), s)
	}
}

func (d *Device) dropCopies() {
	d.recent.mu.Lock()
	defer d.recent.mu.Unlock()
	d.edition.Add(1)
	d.recent.all = nil
}

// Oldest implements journal.Archive.
func (d *Device) Oldest() int64 { return d.oldest.Load() }

// batch is blocks that have been read, with a marker in place of each that could not be.
type batch struct {
	segments []*journal.Segment
	// next is where the following batch begins, and edition is the device's from before the read.
	next, edition int64
	isSound       bool
}

// Between implements journal.Archive.
func (d *Device) Between(from, to int64) iter.Seq[*journal.Segment] {
	return func(yield func(*journal.Segment) bool) {
		holdsFrom := func(s *journal.Segment) bool { return s.Span().From <= from && from < s.Span().To }
		for from < to && from >= d.Oldest() {
			s := d.recent.find(holdsFrom)
			if s == nil {
				break
			}
			if !yield(s) {
				return
			}
			from = s.Span().To
		}
		for b := range d.batches(from, to) {
			for _, s := range b.segments {
				if b.isSound {
					d.keep(s, b.edition)
				}
				if !yield(s) {
					return
				}
			}
		}
	}
}

// batches reads ahead once its caller has shown that it reads on.
func (d *Device) batches(from, to int64) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		const aheadFrom = 8
		size := 1
		for ; from < to && size < aheadFrom; size *= 2 {
			b := d.readBatch(from, to, size)
			if !yield(b) {
				return
			}
			from = b.next
		}
		ahead, unwanted := make(chan batch, 1), make(chan struct{})
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(unwanted)
		reader.Go(func() {
			defer close(ahead)
			for ; from < to; size = min(2*size, largestBatch) {
				b := d.readBatch(from, to, size)
				select {
				case ahead <- b:
					from = b.next
				case <-unwanted:
					return
				}
			}
		})
		for b := range ahead {
			if !yield(b) {
				return
			}
		}
	}
}

func (d *Device) readBatch(from, to int64, size int) batch {
	b := batch{next: to, edition: d.edition.Load()}
	blocks, err := d.query(`start >= coalesce((SELECT max(start) FROM blocks WHERE start <= ?1), 0)
		AND start < ?2 AND end_offset > ?1 ORDER BY start LIMIT ?3`, from, to, size)
	if err != nil {
		b.segments = d.markUnreadable(block{Span: journal.Span{From: from, To: to}}, err)
		return b
	}
	if len(blocks) == size {
		b.next = max(blocks[size-1].To, from+1)
	}
	unpacked, faults := unpackAll(blocks)
	b.isSound = errors.Join(faults...) == nil
	for i, fault := range faults {
		if fault != nil {
			b.segments = append(b.segments, d.markUnreadable(blocks[i], fault)...)
		} else {
			b.segments = append(b.segments, unpacked[i])
		}
	}
	return b
}

// unpackAll uses several cores for a large batch.
func unpackAll(blocks []block) ([]*journal.Segment, []error) {
	const leastEach = 8
	segments, faults := make([]*journal.Segment, len(blocks)), make([]error, len(blocks))
	workers := max(min(runtime.GOMAXPROCS(0), len(blocks)/leastEach), 1)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < len(blocks); i += workers {
				segments[i], faults[i] = blocks[i].unpack()
			}
		})
	}
	running.Wait()
	return segments, faults
}

func (d *Device) markUnreadable(b block, cause error) []*journal.Segment {
	d.noteFault(cause)
	note := coded.New("history_unreadable", "%d bytes of history cannot be read here: %v", b.Size(), cause)
	if marker := journal.Marker(b.Span, b.position, b.time(), note); marker != nil {
		return []*journal.Segment{marker}
	}
	return nil
}

func (d *Device) noteFault(cause error) {
	fault := d.describe(cause)
	d.readFaults.Add(1)
	if earlier := d.lastFault.Swap(&fault); earlier == nil {
		d.store.report(coded.Errorf("history_read_fault", "part of a history cannot be read: %w", fault))
	}
}

// WatchReads returns a function that says why a read of a journal's past has failed since this call, if one has.
// Such a read leaves a note in place of what is missing, which a search would pass over.
func WatchReads(j *journal.Journal) (fault func() error) {
	d := DeviceOf(j)
	if d == nil {
		return func() error { return nil }
	}
	before := d.readFaults.Load()
	return func() error {
		if last := d.lastFault.Load(); last != nil && d.readFaults.Load() != before {
			return *last
		}
		return nil
	}
}

// DeviceOf returns the history that a journal has joined, or nil.
func DeviceOf(j *journal.Journal) *Device {
	d, _ := j.Archive().(*Device)
	return d
}

// read runs queries, unless there is no database.
func (d *Device) read(queries func(context.Context, *database) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), readTime)
	defer cancel()
	db, err := d.open(ctx)
	if errors.Is(err, errNoDatabase) {
		return nil
	} else if err != nil {
		return err
	}
	return queries(ctx, db)
}

func (d *Device) query(condition string, arguments ...any) (blocks []block, err error) {
	err = d.read(func(ctx context.Context, db *database) (err error) {
		blocks, err = queryAll(ctx, db, (*block).fields, "SELECT "+blockColumns+" FROM blocks WHERE "+condition,
			arguments...)
		return err
	})
	return blocks, err
}

// firstSound returns the first block that a query gives and that can be read, or nil.
func (d *Device) firstSound(condition string, argument int64) *journal.Segment {
	for skipped := 0; ; skipped++ {
		edition := d.edition.Load()
		blocks, err := d.query(condition+" LIMIT 1 OFFSET ?", argument, skipped)
		if err != nil {
			d.noteFault(err)
		}
		if len(blocks) == 0 {
			return nil
		}
		s, err := blocks[0].unpack()
		if err == nil {
			d.keep(s, edition)
			return s
		}
		d.noteFault(err)
	}
}

// WithText implements journal.Archive.
func (d *Device) WithText(position journal.Position) *journal.Segment {
	known := d.recent.find(func(s *journal.Segment) bool {
		start, end := s.Positions()
		return start <= position && position < end
	})
	if known != nil {
		return known
	}
	return d.firstSound("end_position > ? AND end_position > position ORDER BY end_position", int64(position))
}

// Near implements journal.Archive.
func (d *Device) Near(at time.Time) *journal.Segment {
	return d.firstSound("last_ns >= ? ORDER BY last_ns", at.UnixNano())
}

// During implements journal.Archive.
func (d *Device) During(since, until time.Time) journal.Span {
	var from, to sql.Null[int64]
	err := d.read(func(ctx context.Context, db *database) error {
		return db.QueryRowContext(ctx, `SELECT min(start), max(end_offset) FROM blocks INDEXED BY blocks_by_time
			WHERE last_ns >= ? AND first_ns <= ?`, since.UnixNano(), until.UnixNano()).Scan(&from, &to)
	})
	if err != nil {
		d.noteFault(err)
	}
	return journal.Span{From: from.V, To: to.V}
}
