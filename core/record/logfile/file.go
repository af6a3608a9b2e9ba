// Package logfile writes logs that rotate at a given size.
//
// Invariant: a log follows the journal at its own pace. If it falls out of the scrollback, it stops and says so.
package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// File appends to Path. When that would pass MaxBytes, it becomes NAME.1.EXT, and so on. The oldest are
// deleted once the older files together would fill more than Keep whole ones.
type File struct {
	Path     string
	MaxBytes int64
	Keep     int
	// Records says that each write is one whole line, and that several programs may share the file.
	Records bool
	// Header, if set, begins every file. A file that is there already is then moved aside, and never appended to.
	Header string

	file     *os.File
	identity fs.FileInfo
	size     int64
	// endUnknown says that the last bytes in the file may not be a whole write of ours.
	endUnknown bool
	begun      bool
}

// Older returns the name of the nth older file; the 0th is Path.
func (f *File) Older(n int) string {
	if n == 0 {
		return f.Path
	}
	extension := filepath.Ext(f.Path)
	return fmt.Sprintf("%s.%d%s", strings.TrimSuffix(f.Path, extension), n, extension)
}

// Open is optional. It finds a wrong path before the first write does.
func (f *File) Open() error {
	if f.file != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	stat, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	f.file, f.identity, f.size = file, stat, stat.Size()
	f.endUnknown = true
	if f.Header != "" && !f.begun && f.size > 0 {
		f.begun = true
		return errors.Join(f.rotate(), f.Open())
	}
	f.begun = true
	if f.Header != "" && f.size == 0 {
		_, err = f.append([]byte(f.Header))
	}
	return err
}

// Write keeps p in one file. If the file cannot be renamed, as on Windows while a viewer has it open,
// it grows past its bound until it can.
func (f *File) Write(p []byte) (int, error) {
	if f.Records { // Not every file system appends atomically, and only one program may rotate.
		lock := flock.New(f.Path + ".lock")
		_ = lock.Lock() // Where there are no locks, the record is still worth writing.
		defer func() { _ = lock.Close() }()
	}
	if err := f.catchUp(); err != nil {
		return 0, err
	}
	if f.isFull(len(p)) {
		_ = f.rotate() // The next write tries again.
		if err := f.Open(); err != nil {
			return 0, err
		}
	}
	if f.Records && f.endUnknown && f.endsMidLine() {
		if _, err := f.append([]byte("\n")); err != nil {
			return 0, err
		}
	}
	return f.append(p)
}

func (f *File) append(p []byte) (int, error) {
	n, err := f.file.Write(p)
	f.size += int64(n)
	f.endUnknown = err != nil
	return n, err
}

func (f *File) isFull(more int) bool {
	return f.size > int64(len(f.Header)) && f.size+int64(more) > f.MaxBytes
}

// catchUp notices that another program has added to the file, or renamed or deleted it.
func (f *File) catchUp() error {
	if f.file == nil {
		return f.Open()
	}
	stat, err := os.Stat(f.Path)
	if err != nil || !os.SameFile(stat, f.identity) {
		_ = f.Close() // What it held is no longer at the path.
		return f.Open()
	}
	f.endUnknown = f.endUnknown || stat.Size() != f.size
	f.size = stat.Size()
	return nil
}

// endsMidLine reports whether a crash has cut the last record short.
func (f *File) endsMidLine() bool {
	file, err := os.Open(f.Path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	last := []byte{'\n'}
	_, _ = file.ReadAt(last, f.size-1) // An empty file ends no line.
	return last[0] != '\n'
}

// rotate moves files only as far as the first free name, so that a rotation that keeps failing drops nothing more.
func (f *File) rotate() error {
	if err := f.Close(); err != nil {
		return err
	}
	for n := len(f.OlderFiles()) + 1; n > 0; n-- {
		if err := rename(f.Older(n-1), f.Older(n)); err != nil {
			return err
		}
	}
	return f.prune()
}

// OlderFiles lists those that exist, the newest first.
func (f *File) OlderFiles() (paths []string) {
	for n := 1; exists(f.Older(n)); n++ {
		paths = append(paths, f.Older(n))
	}
	return paths
}

func (f *File) prune() (err error) {
	room := int64(f.Keep) * f.MaxBytes
	for _, path := range f.OlderFiles() {
		if stat, missing := os.Lstat(path); missing == nil {
			room -= min(stat.Size(), f.MaxBytes)
		}
		if room < 0 {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// rename is replaced by a test that plays Windows.
var rename = os.Rename

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Close closes the file. A later write opens it again.
func (f *File) Close() error {
	file := f.file
	f.file = nil
	if file == nil {
		return nil
	}
	return file.Close()
}
