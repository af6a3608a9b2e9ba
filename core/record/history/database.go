package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// version is that of the schema and of what is packed into it.
const version = 1

const schema = `
CREATE TABLE IF NOT EXISTS device (
	id INTEGER PRIMARY KEY, label TEXT NOT NULL,
	end_offset INTEGER NOT NULL, end_position INTEGER NOT NULL, is_open INTEGER NOT NULL);
INSERT OR IGNORE INTO device VALUES (1, '{}', 0, 0, 0);
CREATE TABLE IF NOT EXISTS blocks (
	start INTEGER PRIMARY KEY, end_offset INTEGER NOT NULL, position INTEGER NOT NULL, end_position INTEGER NOT NULL,
	first_ns INTEGER NOT NULL, last_ns INTEGER NOT NULL, records BLOB NOT NULL, data BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS blocks_by_time ON blocks (last_ns, first_ns, end_offset);
CREATE INDEX IF NOT EXISTS blocks_by_text ON blocks (end_position);
CREATE TABLE IF NOT EXISTS bookmarks (at INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS derived (kind TEXT, start INTEGER, value BLOB NOT NULL, PRIMARY KEY (kind, start));
PRAGMA user_version = 1;`

// pragmas are set on each connection. A commit is on the disk when it returns, and the log stays near 1 MiB.
var pragmas = []string{
	"busy_timeout(5000)", "synchronous(FULL)", "wal_autocheckpoint(256)", "journal_size_limit(1048576)",
}

// errNoDatabase says that nothing has been written for a device yet.
var errNoDatabase = coded.Errorf("no_history", "there is no history")

// database is an open file.
type database struct {
	*sql.DB
	file fs.FileInfo
}

func connect(path string) (*database, error) {
	const connections = 4
	file, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoDatabase
	} else if err != nil {
		return nil, err
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": pragmas}.Encode(),
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetConnMaxIdleTime(time.Minute)
	return &database{db, file}, nil
}

// open returns the device's database. One that has been removed or replaced meanwhile is looked for again.
func (d *Device) open(ctx context.Context) (*database, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.db != nil {
		if now, err := os.Stat(d.path); err == nil && os.SameFile(now, d.db.file) {
			return d.db, nil
		}
		d.disconnect()
	}
	db, err := connect(d.path)
	if err != nil {
		return nil, err
	}
	var stored int
	err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&stored)
	switch {
	case err != nil:
	case stored == 0: // Its maker was killed, or is still at work.
		err = errNoDatabase
	case stored > version:
		err = coded.Errorf("history_newer", "it is from a newer SerialDeck (format %d), and is left as it is", stored)
	default:
		d.db = db
		return db, nil
	}
	_ = db.Close() // Nothing was written.
	return nil, err
}

// create makes the database. Its caller has claimed the device.
func (d *Device) create(ctx context.Context) (*database, error) {
	// SQLite gives the files beside it the same mode.
	file, err := os.OpenFile(d.path, os.O_CREATE|os.O_WRONLY, disk.Private)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	db, err := connect(d.path)
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"+schema+"COMMIT;")
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	return d.open(ctx)
}

// disconnect needs the mutex.
func (d *Device) disconnect() {
	if d.db != nil {
		_ = d.db.Close() // Each commit is on the disk already.
	}
	d.db = nil
	d.oldest.Store(math.MaxInt64)
	d.dropCopies()
}

func (d *Device) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.disconnect()
}

// change runs statements as one. All that write to a device in this program take turns.
func (d *Device) change(ctx context.Context, db *database, statements func(*sql.Tx) error) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // After a commit it does nothing.
	if err := statements(tx); err != nil {
		return err
	}
	var oldest sql.Null[int64]
	if err := tx.QueryRowContext(ctx, "SELECT min(start) FROM blocks").Scan(&oldest); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	d.setOldest(oldest)
	return nil
}

// execAll runs statements that have the same arguments.
func execAll(ctx context.Context, tx *sql.Tx, statements []string, arguments ...any) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement, arguments...); err != nil {
			return err
		}
	}
	return nil
}

// emptyLog moves what SQLite's log holds into the database, and cuts the log to nothing.
func (d *Device) emptyLog(ctx context.Context, db *database) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	var isBusy bool
	err := db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&isBusy, new(int), new(int))
	if err == nil && isBusy {
		return coded.Errorf("history_read_elsewhere", "another program is reading it")
	}
	return err
}

// IsDamage reports whether an error says that a database is broken, and not just out of reach.
func IsDamage(err error) bool {
	const primaryCode = 0xFF
	fault, isFromSQLite := errors.AsType[*sqlite.Error](err)
	if !isFromSQLite {
		return errors.Is(err, errBadLabel)
	}
	code := fault.Code() & primaryCode
	return code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB
}

// setAside gives a damaged database another name, and says so. Its caller has claimed the device.
func (d *Device) setAside(damage error) (*coded.Message, error) {
	d.close()
	aside := fmt.Sprint(d.path, asideMark, time.Now().UnixMilli())
	for _, ending := range companions {
		if err := os.Rename(d.path+ending, aside+ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, errors.Join(damage, err)
		}
	}
	news := coded.New("history_set_aside", "The history was damaged (%v). It is kept as %s, and a new one has begun",
		damage, aside)
	d.store.report(news)
	return news, nil
}
