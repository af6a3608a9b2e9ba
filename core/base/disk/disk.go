// Package disk holds the few ways in which the app reads and writes whole files.
//
// Invariant: a file gets its name only when all of it is on the disk, so a crash leaves the old content or the new.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const draftPattern = ".serialdeck-*.part"

// Private is the mode of a file that only its user can read, and PrivateFolder that of a folder.
const Private, PrivateFolder = 0o600, 0o700

// Draft is a file that has no name yet. Write it, Seal it, and then Publish or Discard it.
type Draft struct{ file *os.File }

// NewDraft makes an empty one in the folder where it will be published.
func NewDraft(dir string) (*Draft, error) {
	file, err := os.CreateTemp(dir, draftPattern)
	if err != nil {
		return nil, coded.Errorf("cannot_write",
			"cannot write in %s: %w", dir, errors.Unwrap(err)) // The draft's name would only confuse.
	}
	return &Draft{file}, nil
}

func (d *Draft) Write(data []byte) (int, error) { return d.file.Write(data) }

// Seal puts the content on the disk, and returns its size.
func (d *Draft) Seal(mode fs.FileMode) (size int64, err error) {
	_ = d.file.Chmod(mode) // Not every disk has modes.
	size, err = d.file.Seek(0, io.SeekCurrent)
	return size, errors.Join(err, d.file.Sync(), d.file.Close())
}

// Publish gives a sealed draft its name, in place of any file that has it.
func (d *Draft) Publish(path string) error { return os.Rename(d.file.Name(), path) }

// Discard removes the draft, unless it has been published.
func (d *Draft) Discard() {
	_ = d.file.Close() // It may be sealed.
	_ = os.Remove(d.file.Name())
}

// DiscardAll removes the drafts that a crash has left in a folder. The caller must be the folder's only writer.
func DiscardAll(dir string) {
	entries, _ := os.ReadDir(dir) // The write that follows meets the same fault.
	for _, entry := range entries {
		if isDraft, _ := filepath.Match(draftPattern, entry.Name()); isDraft {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Replace gives a file its new content whole, or leaves it as it was.
// The file keeps its mode, and a new one is Private.
func Replace(path string, write func(io.Writer) error) (size int64, err error) {
	mode := fs.FileMode(Private)
	if old, missing := os.Stat(path); missing == nil {
		mode = old.Mode().Perm()
	}
	return ReplaceWithMode(path, mode, write)
}

// ReplaceWithMode is Replace for a file that must have a certain mode.
func ReplaceWithMode(path string, mode fs.FileMode, write func(io.Writer) error) (size int64, err error) {
	draft, err := NewDraft(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	defer draft.Discard()
	if err := write(draft); err != nil {
		return 0, err
	}
	size, err = draft.Seal(mode)
	if err != nil {
		return 0, err
	}
	return size, draft.Publish(path)
}

// OpenRegular opens a file for reading, and refuses a pipe or a device, which could block.
func OpenRegular(path string) (*os.File, error) {
	stat, err := os.Stat(path) // Before Open, which would hang on a pipe.
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		return nil, coded.Errorf("not_regular_file", "%s is not a regular file", path)
	}
	return os.Open(path)
}

// TextReader reads a text file as editors save it: UTF-8, or whatever its byte order mark says.
func TextReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
