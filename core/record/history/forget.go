package history

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"strings"
)

// Forget removes a span, with its bookmarks and all that was derived from it. The marker, which may be nil, takes its
// place. Then the file is written anew, so that none of the bytes stay in it. Copies that were set aside as damaged go
// too, since nobody can tell what they hold. Nobody may be recording the device.
func (d *Device) Forget(ctx context.Context, span journal.Span, marker *journal.Segment) error {
	return d.whileUnclaimed(func() error {
		defer d.dropCopies()
		if err := d.removeAsides(); err != nil {
			return err
		}
		db, err := d.open(ctx)
		if errors.Is(err, errNoDatabase) {
			return nil
		}
		if err == nil {
			err = d.cutOut(ctx, db, span, marker)
		}
		if IsDamage(err) && span == journal.Everywhere {
			d.close()
			err = removeDatabase(d.path)
			return d.describe(err)
		}
		if err != nil {
			return d.describe(err)
		}
		if err := d.rewrite(ctx, db); err != nil {
			return coded.Errorf("history_not_wiped",
				"it is forgotten, but its bytes may still be in the file, so forget it again: %w", d.describe(err))
		}
		return nil
	})
}

func (d *Device) removeAsides() error {
	files, err := d.store.files()
	for _, f := range files {
		if strings.HasPrefix(f.name, filepath.Base(d.path)+asideMark) {
			err = errors.Join(err, removeDatabase(filepath.Join(d.store.dir, f.name)))
		}
	}
	return err
}

func (d *Device) cutOut(ctx context.Context, db *database, span journal.Span, marker *journal.Segment) error {
	const overlaps = "start < ?2 AND end_offset > ?1"
	straddling, err := d.query(overlaps+" AND (start < ?1 OR end_offset > ?2)", span.From, span.To)
	if err != nil {
		return err
	}
	var kept []*journal.Segment
	for _, b := range straddling {
		if s, err := b.unpack(); err == nil { // One that cannot be read goes whole.
			kept = append(kept, s.Part(journal.Span{From: b.From, To: span.From})...)
			kept = append(kept, s.Part(journal.Span{From: span.To, To: b.To})...)
		}
	}
	state, err := d.readState(ctx, db)
	if err != nil {
		return err
	}
	if marker != nil && marker.Span().To <= state.End {
		kept = append(kept, marker)
	}
	return d.change(ctx, db, func(tx *sql.Tx) error {
		d.dropCopies() // First, so that nothing which is being derived is stored afterwards.
		err := execAll(ctx, tx, []string{
			"DELETE FROM blocks WHERE " + overlaps, "DELETE FROM bookmarks WHERE at >= ?1 AND at < ?2",
		}, span.From, span.To)
		if err == nil { // A window also takes headings from those before it.
			_, err = tx.ExecContext(ctx, "DELETE FROM derived WHERE start > ?", span.From-WindowBytes-Margin)
		}
		for _, s := range kept {
			b, fault := pack(s)
			err = errors.Join(err, fault, b.insert(ctx, tx))
		}
		return err
	})
}

// rewrite leaves no page, and no part of one, that still holds what was deleted.
func (d *Device) rewrite(ctx context.Context, db *database) error {
	d.changing.Lock()
	_, err := db.ExecContext(ctx, "VACUUM")
	d.changing.Unlock()
	if err != nil {
		return err
	}
	return d.emptyLog(ctx, db)
}
