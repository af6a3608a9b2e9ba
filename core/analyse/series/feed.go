package series

import (
	"context"
	"io"
	"math"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"sync"
	"sync/atomic"
	"time"
)

// mostRecent is how much of a record with a history a feed holds every point of, before it thins the older part.
const mostRecent = 16 * history.WindowBytes

// Feed gives the series in a record, from its oldest byte on.
type Feed struct {
	// looked is raised when times has changed.
	looked notify.Signal
	times  atomic.Pointer[[2]int64]
	// headings are those of the newest line that was read.
	headings atomic.Pointer[[]string]

	mu   sync.Mutex
	past past
	// store has the values from the offset start on. decoder is nil until the past has been read.
	store   *Store
	start   int64
	decoder *frames.Decoder
	extract Extractor
}

// NewFeed returns one that has read nothing yet.
func NewFeed(j *journal.Journal, source Source) *Feed {
	f := &Feed{past: past{source: source, journal: j}, store: &Store{}}
	f.times.Store(&[2]int64{0, math.MaxInt64})
	f.headings.Store(new([]string))
	return f
}

// Headings returns the names that bare columns of numbers have now.
func (f *Feed) Headings() []string { return *f.headings.Load() }

// Look says which times are in view. Where that is a short stretch of the past, every point of it is read.
func (f *Feed) Look(from, to int64) {
	if *f.times.Swap(&[2]int64{from, to}) != [2]int64{from, to} {
		f.looked.Raise()
	}
}

// Follow reads until ctx ends, and shows a snapshot whenever there is more, but no more often than rest allows.
// A later call goes on where it stopped.
func (f *Feed) Follow(ctx context.Context, rest time.Duration, show func([]*Series)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	showAll := func() { show(f.past.join(f.store.Snapshot())) }
	for shown := int64(-1); ctx.Err() == nil; {
		looked := f.looked.Next()
		if f.decoder == nil || f.past.journal.Archive() != nil && f.decoder.Next()-f.start > mostRecent {
			shown = -1
			if f.begin(ctx, showAll) != nil {
				return
			}
		}
		headings := f.Headings()
		caughtUp := f.decoder.ReadFor(rest, func(fr *frame.Frame) {
			if fr.Offset >= f.start {
				f.store.Add(fr.Time, f.extract(fr))
			}
			headings = frame.HeadingsOf(fr)
		})
		f.headings.Store(&headings)
		if f.store.rows != shown {
			showAll()
		}
		shown = f.store.rows
		if times := f.times.Load(); caughtUp && f.past.look(ctx, times[0], times[1]) {
			showAll()
		}
		if caughtUp {
			_ = notify.Sleep(ctx, rest) // The loop's condition notices a cancel.
			_ = f.decoder.AwaitOr(ctx, looked)
		}
	}
}

// begin leaves all but the latest part of a history to the past.
func (f *Feed) begin(ctx context.Context, progress func()) error {
	j := f.past.journal
	f.decoder, f.store, f.start = nil, &Store{}, 0
	if j.Archive() != nil {
		f.start = max(history.WindowStart(max(j.End()-history.WindowBytes/2, 0)), f.past.end())
	}
	if err := f.past.extend(ctx, f.start, progress); err != nil {
		return err
	}
	codec := f.past.source.codecAfter(f.past.headingsBefore(len(f.past.windows)))
	f.decoder, f.extract = frames.NewDecoder(codec, j, max(f.start-frame.MaxFrame, 0)), f.past.source.newExtractor()
	return nil
}

// Export writes every value of some of the feed's series between two times, those that were thinned too.
func (f *Feed) Export(ctx context.Context, w io.Writer, all []*Series, from, to int64) error {
	j, source, out := f.past.journal, f.past.source, newTable(w, all)
	if oldest, end := j.Bounds(); j.Archive() == nil || history.WindowStart(end) <= oldest {
		return out.finish(out.add(ctx, all, from, to))
	}
	// A value's time can be a little later than that of its bytes.
	span := j.During(time.Unix(0, from).Add(-time.Second), time.Unix(0, to))
	headings := source.Derivation().Before(ctx, j, span.From).Headings
	var err error
	for start := history.WindowStart(span.From); start < span.To && err == nil; start += history.WindowBytes {
		var store *Store
		store, headings, err = source.read(ctx, j, journal.Span{From: start, To: start + history.WindowBytes}, headings)
		if err == nil {
			err = out.add(ctx, store.all, from, to)
		}
	}
	return out.finish(err)
}
