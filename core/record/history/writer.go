package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
	"slices"
	"time"
)

const (
	// largestCommit bounds the bytes that are written at once.
	largestCommit = 4 << 20
	// longestBlock lets the age limit reach what a quiet device has said.
	longestBlock = time.Hour
)

// errOvertaken says that the database has grown since a writer last added to it.
var errOvertaken = coded.Errorf("history_overtaken",
	"another SerialDeck has recorded this device meanwhile; reconnect to record it here")

// IsTaken reports whether an error says that somebody else records a device, or has.
func IsTaken(err error) bool { return errors.Is(err, ErrClaimed) || errors.Is(err, errOvertaken) }

// End is where a device's history ends.
type End struct {
	State
	// Size is the room that it takes on the disk.
	Size int64
	// News, if set, is what to tell the user about it.
	News *coded.Message

	device    *Device
	bookmarks []int64
}

// End reads where the history ends now.
func (d *Device) End(ctx context.Context) (end End, err error) {
	end.device, end.Size = d, d.Size()
	end.State, err = d.State(ctx)
	if err == nil {
		end.bookmarks, err = d.bookmarks(ctx)
	}
	return end, err
}

// Resume is End for somebody who is about to write. It gives another program a moment to finish, and sets a damaged
// database aside. With an error the result is usable all the same.
func (d *Device) Resume(ctx context.Context) (end End, err error) {
	const tries, pause = 10, 30 * time.Millisecond
	if !d.Exists() {
		return End{device: d}, nil
	}
	for range tries {
		err = d.whileUnclaimed(func() (err error) {
			end, err = d.recover(ctx)
			return err
		})
		if end.device != nil {
			return end, err
		}
		if !errors.Is(err, ErrClaimed) || notify.Sleep(ctx, pause) != nil {
			break
		}
	}
	return d.End(ctx)
}

// recover needs the claim.
func (d *Device) recover(ctx context.Context) (End, error) {
	end, err := d.End(ctx)
	if IsDamage(err) {
		end = End{device: d}
		end.News, err = d.setAside(err)
	}
	if end.IsOpen {
		end.News = coded.New("history_cut",
			"SerialDeck did not end normally: after %s, what came was not recorded", end.Last.Format(time.DateTime))
	}
	return end, err
}

// Journal returns a view of the history up to here, for reading.
func (e End) Journal() *journal.Journal {
	j := journal.New(0)
	j.Join(e.device, e.End, e.Position, e.bookmarks)
	return j.WithPast()
}

// Join makes the history a journal's past, and returns the writer of what the journal records from now on.
func (e End) Join(j *journal.Journal) *Writer {
	j.Join(e.device, e.End, e.Position, e.bookmarks)
	start := j.End()
	return &Writer{
		Device: e.device, journal: j, written: journal.Span{From: start, To: start}, end: e.End, bookmarks: e.bookmarks,
	}
}

// Writer follows a journal at its own pace, and adds it to a device's history. It is for one goroutine at a time.
type Writer struct {
	Device  *Device
	journal *journal.Journal
	// written is the latest stretch of the journal that is on the disk whole. The next record is at its end.
	written journal.Span
	// end is the database's, as this writer has left it.
	end int64
	// tail is where the block begins that was not yet full, if there is one. edition is the device's at that time.
	tail    *int64
	edition int64
	// label and bookmarks are as they were last written.
	label     []byte
	bookmarks []int64
	// isOpen says that the database is marked as being written.
	isOpen bool
}

// Follows reports whether a history still ends where this writer has left it.
func (w *Writer) Follows(e End) bool { return e.device == w.Device && e.End == w.end }

// IsOpen reports whether the writer has written since it was last released.
func (w *Writer) IsOpen() bool { return w.isOpen }

// SkipTo leaves out all that came before an offset, for good.
func (w *Writer) SkipTo(offset int64) {
	if offset > w.written.To {
		w.written, w.tail = journal.Span{From: offset, To: offset}, nil
	}
}

// Save writes the journal up to an offset. After an error, the next call tries the same records again.
func (w *Writer) Save(ctx context.Context, label Label, to int64) error {
	for hasBegunAnew := false; w.written.To < to; {
		err := w.commit(ctx, label, to)
		if IsDamage(err) && !hasBegunAnew {
			err, hasBegunAnew = w.beginAnew(err), true
		}
		if err != nil {
			return err
		}
		w.Device.store.sweepIfDue(ctx)
	}
	return w.saveBesides(ctx, label)
}

// beginAnew sets a damaged database aside. What is still in memory goes into the next one too.
func (w *Writer) beginAnew(damage error) error {
	news, err := w.Device.setAside(damage)
	if err != nil {
		return err
	}
	oldest, _ := w.journal.Bounds()
	w.written.From = min(max(w.written.From, oldest), w.written.To)
	w.written.To = w.written.From
	w.journal.Append(journal.Note, journal.Source{Message: news}, []byte(news.Error()))
	return nil
}

// database returns the one to write to.
func (w *Writer) database(ctx context.Context) (*database, error) {
	d := w.Device
	if err := d.claim(w); err != nil {
		return nil, err
	}
	if err := d.store.checkRoom(); err != nil {
		return nil, err
	}
	db, err := d.open(ctx)
	if !errors.Is(err, errNoDatabase) {
		return db, err
	}
	w.end, w.tail, w.bookmarks = 0, nil, nil
	return d.create(ctx)
}

// commit writes some of the journal, with the tail of the last commit again at its start.
func (w *Writer) commit(ctx context.Context, label Label, to int64) error {
	db, err := w.database(ctx)
	if err != nil {
		return err
	}
	labelText, err := json.Marshal(label)
	if err != nil {
		return err
	}
	edition, most := w.Device.edition.Load(), min(largestCommit, w.Device.store.limits().Bytes/sweepShare)
	gathered := w.gather(to, most, edition)
	blocks := make([]block, len(gathered.segments))
	for i, s := range gathered.segments {
		blocks[i], err = pack(s)
		if err != nil {
			return err
		}
		w.Device.store.unswept.Add(int64(len(blocks[i].data) + len(blocks[i].records)))
	}
	err = w.Device.change(ctx, db, func(tx *sql.Tx) error {
		moved, err := tx.ExecContext(ctx,
			"UPDATE device SET label = ?, end_offset = ?, end_position = ?, is_open = 1 WHERE end_offset = ?",
			string(labelText), gathered.written.To, int64(w.journal.PositionAt(gathered.written.To)), w.end)
		if err != nil {
			return err
		}
		if count, _ := moved.RowsAffected(); count == 0 { // SQLite always tells.
			return errOvertaken
		}
		for i := 0; i < len(blocks) && err == nil; i++ {
			err = blocks[i].insert(ctx, tx)
		}
		return err
	})
	if errors.Is(err, errOvertaken) {
		w.Device.release(w)
	}
	if err != nil {
		return err
	}
	w.written, w.end, w.tail, w.edition = gathered.written, gathered.written.To, gathered.tail, edition
	w.label, w.isOpen = labelText, true
	w.journal.SetArchived(w.written)
	return nil
}

// gathering is segments that are about to be written, and the writer's state once they are.
type gathering struct {
	segments []*journal.Segment
	written  journal.Span
	tail     *int64
}

// gather copies about so many bytes at most. Where records have left memory unwritten, a marker says so.
func (w *Writer) gather(to, most, edition int64) gathering {
	j := w.journal.Snapshot()
	g, from := gathering{written: w.written}, w.written.To
	if oldest, _ := j.Bounds(); w.tail != nil && *w.tail >= oldest && edition == w.edition {
		from = *w.tail
	}
	var open *journal.Segment
	for r := range j.Records(from, to) {
		if r.Offset > g.written.To {
			g.segments = append(g.segments, gapMarker(j, journal.Span{From: g.written.To, To: r.Offset})...)
			g.written.From = r.Offset
		}
		g.written.To = max(g.written.To, r.End())
		if open != nil && !isStale(open, r) {
			r = open.Take(r)
		}
		for len(r.Data) > 0 {
			open = journal.NewSegment(r.Offset, j.PositionAt(r.Offset))
			g.segments, g.tail = append(g.segments, open), new(r.Offset)
			r = open.Take(r)
		}
		if most -= g.written.To - max(from, w.written.To); most <= 0 {
			return g
		}
		from = g.written.To
	}
	g.written.To = to
	return g
}

func isStale(s *journal.Segment, next journal.Record) bool {
	first, _ := s.Times()
	return next.Time.Sub(first) > longestBlock
}

func gapMarker(j *journal.Journal, gap journal.Span) []*journal.Segment {
	note := coded.New("history_gap", "%d bytes are missing here: the disk was full, slow or failing", gap.Size())
	if marker := journal.Marker(gap, j.PositionAt(gap.To), j.TimeAt(gap.To), note); marker != nil {
		return []*journal.Segment{marker}
	}
	return nil
}

// saveBesides writes the bookmarks and the label, if they have changed. That needs no claim.
func (w *Writer) saveBesides(ctx context.Context, label Label) error {
	marks := w.journal.Bookmarks()
	ours, _ := slices.BinarySearch(marks, w.end)
	marks = marks[:ours]
	labelText, err := json.Marshal(label)
	isRelabelled := w.label != nil && !slices.Equal(labelText, w.label)
	if err != nil || slices.Equal(marks, w.bookmarks) && !isRelabelled {
		return err
	}
	db, err := w.Device.open(ctx)
	if errors.Is(err, errNoDatabase) {
		return nil
	} else if err != nil {
		return err
	}
	err = w.Device.change(ctx, db, func(tx *sql.Tx) (err error) {
		if isRelabelled {
			_, err = tx.ExecContext(ctx, "UPDATE device SET label = ?", string(labelText))
		}
		return errors.Join(err, execForMissing(ctx, tx, "DELETE FROM bookmarks WHERE at = ?", w.bookmarks, marks),
			execForMissing(ctx, tx, "INSERT OR IGNORE INTO bookmarks VALUES (?)", marks, w.bookmarks))
	})
	if err == nil {
		w.bookmarks = marks
	}
	if err == nil && isRelabelled {
		w.label = labelText
	}
	return err
}

// execForMissing runs a statement for each offset that a sorted list does not have.
func execForMissing(ctx context.Context, tx *sql.Tx, statement string, offsets, sorted []int64) error {
	for _, offset := range offsets {
		if _, isThere := slices.BinarySearch(sorted, offset); isThere {
			continue
		}
		if _, err := tx.ExecContext(ctx, statement, offset); err != nil {
			return err
		}
	}
	return nil
}

// Release lets others record the device. If the record is complete, it marks the history as ended properly.
// A later Save goes on, unless somebody else has recorded meanwhile.
func (w *Writer) Release(ctx context.Context, isComplete bool) error {
	defer w.Device.release(w)
	wasOpen := w.isOpen
	w.isOpen, w.tail = false, nil
	if !wasOpen || !isComplete {
		return nil
	}
	db, err := w.Device.open(ctx)
	if errors.Is(err, errNoDatabase) {
		return nil
	} else if err != nil {
		return err
	}
	return w.Device.change(ctx, db, func(tx *sql.Tx) error {
		return execAll(ctx, tx, []string{"UPDATE device SET is_open = 0 WHERE end_offset = ?"}, w.end)
	})
}
