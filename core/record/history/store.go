// Package history keeps each device's traffic on disk, in an SQLite database of its own.
//
// Invariants:
//   - A database holds a journal's records under their own offsets. What is missing between two blocks was never
//     written, or has been removed.
//   - One writer at a time adds to a database, in any number of programs, and only where it has left off itself.
//   - Nothing here is waited for by a port's reader.
//   - A database from a newer release is left as it is, and a damaged one is kept aside.
//   - Only the table blocks is the truth. The table derived can be emptied at any time.
package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	extension = ".db"
	// asideMark follows the name of a database that was found damaged.
	asideMark = ".damaged-"
)

// Limits bound all of a store's devices together.
type Limits struct {
	Bytes int64
	Age   time.Duration
}

// Store is a folder of databases. It touches the disk only when it is used.
type Store struct {
	dir string
	// limits is nil for a store that only reads.
	limits func() Limits
	// report is told of faults that have no caller.
	report func(error)
	// room tells the free and the whole size of the disk.
	room    func(dir string) (free, total int64, err error)
	started time.Time

	sweeping sync.Mutex
	// unswept counts the bytes that were written since the last sweep.
	unswept  atomic.Int64
	hasSwept atomic.Bool

	mu sync.Mutex
	// devices holds them by their files' names.
	devices map[string]*Device
}

// Open returns the store in a folder. Close ends it.
func Open(dir string, limits func() Limits, report func(error)) *Store {
	dir, _ = filepath.Abs(dir) // With no working folder, the first use says what is wrong.
	return &Store{
		dir: dir, limits: limits, report: report, room: roomOnDisk, started: time.Now(), devices: map[string]*Device{},
	}
}

// OpenToRead returns a store that records and removes nothing.
func OpenToRead(dir string, report func(error)) *Store { return Open(dir, nil, report) }

// Dir is the store's folder.
func (s *Store) Dir() string { return s.dir }

// Close closes the databases. Their writers must have been released.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.devices {
		d.close()
	}
}

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

// fileName is readable, and safe whatever a device calls itself.
func fileName(key string) string {
	const longest = 40
	word := notInFileNames.ReplaceAllString(strings.ToLower(key), "-")
	word = strings.Trim(word[max(len(word)-longest, 0):], "-")
	hash := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s-%x%s", cmp.Or(word, "port"), hash[:6], extension)
}

// Device returns the history that is kept under a key. It need not exist yet.
func (s *Store) Device(key string) *Device { return s.deviceIn(fileName(key)) }

func (s *Store) deviceIn(file string) *Device {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.devices[file] == nil {
		d := &Device{store: s, path: filepath.Join(s.dir, file)}
		d.oldest.Store(math.MaxInt64)
		s.devices[file] = d
	}
	return s.devices[file]
}

// Listed is a device with what its database says of it.
type Listed struct {
	Device *Device
	State
}

// All returns every device that has a file, sound or not.
func (s *Store) All() (devices []*Device, err error) {
	files, err := s.files()
	for _, file := range files {
		name, _, _ := strings.Cut(file.name, asideMark)
		if d := s.deviceIn(name); !slices.Contains(devices, d) {
			devices = append(devices, d)
		}
	}
	return devices, err
}

// List returns the devices that have any history, the most recent first. With an error it returns the others.
func (s *Store) List(ctx context.Context) (all []Listed, err error) {
	devices, err := s.All()
	for _, d := range devices {
		state, fault := d.State(ctx)
		err = errors.Join(err, fault)
		if fault == nil && state.Held.Size() > 0 {
			all = append(all, Listed{d, state})
		}
	}
	slices.SortFunc(all, func(a, b Listed) int { return b.Last.Compare(a.Last) })
	return all, err
}

// file is a database, with the files that SQLite keeps beside it.
type file struct {
	name     string
	size     int64
	modified time.Time
	isAside  bool
}

// companions are the endings of the files that make up a database.
var companions = []string{"", "-wal", "-shm"}

var databaseName = regexp.MustCompile(`^[a-z0-9-]+-[0-9a-f]{12}\.db(\.damaged-\d+)?$`)

// files lists only what the store has made, since its folder may hold the user's own files too.
func (s *Store) files() (all []file, err error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if databaseName.MatchString(entry.Name()) {
			all = append(all, statDatabase(filepath.Join(s.dir, entry.Name())))
		}
	}
	return all, err
}

func statDatabase(path string) file {
	f := file{name: filepath.Base(path)}
	f.isAside = strings.Contains(f.name, asideMark)
	for _, ending := range companions {
		if stat, err := os.Stat(path + ending); err == nil {
			f.size += stat.Size()
			f.modified = cmp.Or(f.modified, stat.ModTime())
		}
	}
	return f
}

func removeDatabase(path string) (err error) {
	for _, ending := range companions {
		if fault := os.Remove(path + ending); !errors.Is(fault, fs.ErrNotExist) {
			err = errors.Join(err, fault)
		}
	}
	return err
}
