package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/record/journal"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// Device is one device's history. It implements journal.Archive, and is safe for concurrent use.
type Device struct {
	store *Store
	path  string

	oldest atomic.Int64
	// edition counts the times that copies of what it holds have gone out of date.
	edition atomic.Int64
	// readFaults counts the reads that have failed, and lastFault is why the last one did.
	readFaults atomic.Int64
	lastFault  atomic.Pointer[error]
	recent     recentSegments
	changing   sync.Mutex

	mu sync.Mutex
	db *database

	claimMu sync.Mutex
	// claimant is who may add to the database. It holds the lock, which keeps other programs out.
	claimant any
	lock     *flock.Flock
}

// Label says whose history it is, and how to read it.
type Label struct {
	// Name is the port that the device was last open as, and Target what that name led to, if it was a link.
	Name   string `json:"name"`
	Target string `json:"target,omitempty"`
	// Identity is a USB adapter's.
	Identity string `json:"usb,omitempty"`
	// Settings holds keys by name.
	Settings map[string]string `json:"settings,omitempty"`
}

// State is what a database says of itself. It is zero if there is none.
type State struct {
	Label
	// Held reaches from the oldest to the newest block, whose times are First and Last.
	Held        journal.Span
	First, Last time.Time
	// End and Position are where the next record goes.
	End      int64
	Position journal.Position
	// IsOpen says that its writer is still at work, or was killed.
	IsOpen bool
}

var errBadLabel = errors.New("it does not say whose it is")

// State reads the database.
func (d *Device) State(ctx context.Context) (State, error) {
	db, err := d.open(ctx)
	var state State
	if err == nil {
		state, err = d.readState(ctx, db)
	}
	if errors.Is(err, errNoDatabase) {
		return State{}, nil
	}
	return state, d.describe(err)
}

func (d *Device) readState(ctx context.Context, db *database) (s State, err error) {
	var label []byte
	var oldest, newest, first, last sql.Null[int64]
	err = db.QueryRowContext(ctx, `SELECT label, end_offset, end_position, is_open,
		(SELECT min(start) FROM blocks), (SELECT end_offset FROM blocks ORDER BY start DESC LIMIT 1),
		(SELECT first_ns FROM blocks ORDER BY start LIMIT 1), (SELECT last_ns FROM blocks ORDER BY start DESC LIMIT 1)
		FROM device`).Scan(&label, &s.End, &s.Position, &s.IsOpen, &oldest, &newest, &first, &last)
	if errors.Is(err, sql.ErrNoRows) || err == nil && json.Unmarshal(label, &s.Label) != nil {
		return s, errBadLabel
	}
	if err != nil {
		return s, err
	}
	d.setOldest(oldest)
	if oldest.Valid {
		s.Held, s.First, s.Last = journal.Span{From: oldest.V, To: newest.V}, time.Unix(0, first.V), time.Unix(0, last.V)
	}
	return s, nil
}

func (d *Device) setOldest(oldest sql.Null[int64]) {
	if !oldest.Valid {
		oldest.V = math.MaxInt64
	}
	d.oldest.Store(oldest.V)
}

// describe names the file in an error, which may be nil.
func (d *Device) describe(err error) error {
	if err == nil {
		return nil
	}
	return coded.Errorf("history_file", "the history in %s: %w", d.path, err)
}

// Exists reports whether the device has a database.
func (d *Device) Exists() bool { return d.Size() > 0 }

// Size is the room that the history takes on the disk.
func (d *Device) Size() int64 { return statDatabase(d.path).size }

func (d *Device) bookmarks(ctx context.Context) (marks []int64, err error) {
	db, err := d.open(ctx)
	if errors.Is(err, errNoDatabase) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return queryAll(ctx, db, func(at *int64) []any { return []any{at} }, "SELECT at FROM bookmarks ORDER BY at")
}

// queryAll returns a value for each row. fields says where a row's columns go.
func queryAll[T any](
	ctx context.Context, db *database, fields func(*T) []any, query string, arguments ...any,
) (all []T, err error) {
	rows, err := db.QueryContext(ctx, query, arguments...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // Err tells.
	for rows.Next() {
		var value T
		if err := rows.Scan(fields(&value)...); err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, rows.Err()
}

// ID is the name of the device's file, without its ending.
func (d *Device) ID() string { return strings.TrimSuffix(filepath.Base(d.path), extension) }

// ErrClaimed says that somebody else is adding to a device's history.
var ErrClaimed = coded.Errorf("history_claimed", "another SerialDeck, or another port, is recording this device")

// claim makes somebody the device's only writer, until release.
func (d *Device) claim(claimant any) error {
	d.claimMu.Lock()
	defer d.claimMu.Unlock()
	if d.claimant != nil && d.claimant != claimant {
		return ErrClaimed
	}
	if d.claimant != nil && d.lockIsInPlace() {
		return nil
	}
	d.unlock()
	if err := os.MkdirAll(d.store.dir, disk.PrivateFolder); err != nil {
		return coded.Errorf("cannot_make_folder", "cannot make the folder for history: %w", err)
	}
	lock := flock.New(d.lockPath(), flock.SetPermissions(disk.Private))
	if isLocked, err := lock.TryLock(); err != nil {
		return err
	} else if !isLocked {
		return ErrClaimed
	}
	d.claimant, d.lock = claimant, lock
	return nil
}

func (d *Device) lockPath() string { return d.path + ".lock" }

// lockIsInPlace is false once the user has removed the folder.
func (d *Device) lockIsInPlace() bool {
	_, err := os.Stat(d.lockPath())
	return err == nil
}

func (d *Device) release(claimant any) {
	d.claimMu.Lock()
	defer d.claimMu.Unlock()
	if d.claimant == claimant {
		d.unlock()
	}
}

func (d *Device) unlock() {
	if d.lock != nil {
		_ = d.lock.Unlock() // The system frees it with the program at the latest.
	}
	d.claimant, d.lock = nil, nil
}

// whileUnclaimed runs work while nobody can add to the database.
func (d *Device) whileUnclaimed(work func() error) error {
	claimant := new(int)
	if err := d.claim(claimant); err != nil {
		return err
	}
	defer d.release(claimant)
	return work()
}
