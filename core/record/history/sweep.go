package history

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"slices"
	"time"
)

const (
	// A sweep is due when one part in sweepShare of the limit has been written. It leaves room for several such parts.
	sweepShare, spareShares = 64, 4
	// reserve is left free on the disk, or one part in reserveShare of a small one.
	reserve, reserveShare = 512 << 20, 20
	// The first sweep for age waits for firstExpiry, so that a clock that is wrong at the start has been set.
	firstExpiry, sweepInterval = 10 * time.Minute, 10 * time.Minute
	// mostRemovedAtOnce keeps the writer's wait short.
	mostRemovedAtOnce = 512
)

// checkRoom keeps history from taking the last of the disk.
func (s *Store) checkRoom() error {
	free, total, err := s.room(s.dir)
	if least := min(reserve, total/reserveShare); err == nil && free < least {
		return coded.Errorf("history_no_room", "the disk of %s has less than %d MiB free", s.dir, max(least>>20, 1))
	}
	return nil // If the system does not tell, a write does.
}

// KeepWithinLimits sweeps from time to time, and when the limits change, until ctx ends.
// changed returns a channel that is closed when they may have.
func (s *Store) KeepWithinLimits(ctx context.Context, changed func() <-chan struct{}) {
	const settleTime = 2 * time.Second
	swept, due := s.limits(), time.After(firstExpiry)
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
			due = time.After(sweepInterval)
		case <-changed():
			if notify.Sleep(ctx, settleTime) != nil || s.limits() == swept {
				continue
			}
		}
		swept = s.limits()
		s.reportUnlessEnded(ctx, errors.Join(s.Expire(ctx, s.now()), s.Sweep(ctx)))
	}
}

// now is the time of day, unless the clock has jumped ahead during this run.
func (s *Store) now() time.Time {
	return slices.MinFunc([]time.Time{time.Now().Round(0), s.started.Round(0).Add(time.Since(s.started))},
		time.Time.Compare)
}

func (s *Store) reportUnlessEnded(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.report(coded.Errorf("history_not_trimmed", "old history could not be removed: %w", err))
	}
}

func (s *Store) sweepIfDue(ctx context.Context) {
	isFirst := s.hasSwept.CompareAndSwap(false, true)
	if isFirst || s.unswept.Load() >= s.limits().Bytes/sweepShare {
		s.reportUnlessEnded(ctx, s.Sweep(ctx))
	}
}

// Sweep brings the store within its size. The largest histories lose their oldest blocks, so a device that floods
// takes nothing from one that has less than an equal share.
func (s *Store) Sweep(ctx context.Context) error {
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	s.unswept.Store(0)
	files, err := s.files()
	limit := s.limits().Bytes
	most := fairShare(files, limit-limit/sweepShare*spareShares)
	for _, f := range files {
		switch {
		case f.size <= most:
		case f.isAside:
			err = errors.Join(err, removeDatabase(filepath.Join(s.dir, f.name)))
		default:
			d := s.deviceIn(f.name)
			err = errors.Join(err, d.describe(d.shrink(ctx, most)))
		}
	}
	return err
}

// fairShare is the size to which the largest files must shrink for all to fit.
func fairShare(files []file, room int64) int64 {
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.size, b.size) })
	for i, f := range files {
		if share := room / int64(len(files)-i); f.size > share {
			return share
		}
		room -= f.size
	}
	return math.MaxInt64
}

func (d *Device) shrink(ctx context.Context, size int64) error {
	db, err := d.open(ctx)
	for err == nil {
		var excess int64
		err = db.QueryRowContext(ctx, "SELECT page_count * page_size - ? FROM pragma_page_count, pragma_page_size", size).
			Scan(&excess)
		if err != nil || excess <= 0 {
			break
		}
		var end sql.Null[int64]
		err = db.QueryRowContext(ctx, `SELECT max(end_offset) FROM (
			SELECT end_offset, sum(size) OVER (ORDER BY start) - size AS before FROM (
				SELECT start, end_offset, length(records) + length(data) AS size FROM blocks ORDER BY start LIMIT ?))
			WHERE before < ?`, mostRemovedAtOnce, excess).Scan(&end)
		if err != nil || !end.Valid {
			break
		}
		err = d.removeBefore(ctx, db, end.V)
	}
	if err == nil {
		_ = d.emptyLog(ctx, db) // If a reader is in the way, the next commits do it.
	}
	if errors.Is(err, errNoDatabase) {
		return nil
	}
	return err
}

func (d *Device) removeBefore(ctx context.Context, db *database, offset int64) error {
	return d.change(ctx, db, func(tx *sql.Tx) error {
		return execAll(ctx, tx, []string{
			"DELETE FROM blocks WHERE start < ?", "DELETE FROM bookmarks WHERE at < ?", "DELETE FROM derived WHERE start < ?",
		}, offset)
	})
}

// Expire removes what is past the age limit at a time.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	files, err := s.files()
	cutoff := now.Add(-s.limits().Age)
	for _, f := range files {
		if f.isAside && f.modified.Before(cutoff) {
			err = errors.Join(err, removeDatabase(filepath.Join(s.dir, f.name)))
		} else if !f.isAside {
			d := s.deviceIn(f.name)
			err = errors.Join(err, d.describe(d.expire(ctx, cutoff, now)))
		}
	}
	return err
}

// expire removes only blocks that no recent one comes before. One that does has a time that the clock got wrong.
func (d *Device) expire(ctx context.Context, cutoff, now time.Time) error {
	db, err := d.open(ctx)
	if err != nil {
		return nil //nolint:nilerr // Whoever reads or records the device is told.
	}
	var end sql.Null[int64]
	err = db.QueryRowContext(ctx, `SELECT max(end_offset) FROM blocks INDEXED BY blocks_by_time WHERE last_ns < ?1
		AND start < coalesce((SELECT start FROM blocks WHERE +last_ns BETWEEN ?1 AND ?2 ORDER BY start LIMIT 1), ?3)`,
		cutoff.UnixNano(), now.Add(24*time.Hour).UnixNano(), int64(math.MaxInt64)).Scan(&end)
	if err != nil || !end.Valid {
		return err
	}
	if err := d.removeBefore(ctx, db, end.V); err != nil {
		return err
	}
	_ = d.emptyLog(ctx, db) // If a reader is in the way, the next commits do it.
	if d.Oldest() == math.MaxInt64 {
		_ = d.whileUnclaimed(func() error { // One that is being recorded stays, and one that is empty takes little room.
			d.close()
			return errors.Join(removeDatabase(d.path), os.Remove(d.lockPath()))
		})
	}
	return nil
}
