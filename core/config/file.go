package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"time"

	"github.com/gofrs/flock"
)

const (
	maxFileBytes = 16 << 20
	lockWait     = 5 * time.Second
)

// ErrDamaged marks a file whose content cannot be used.
var ErrDamaged = coded.Errorf("file_damaged", "is damaged")

// File is a versioned JSON document that only its user can read.
type File[T any] struct {
	Path    string
	Version int
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Load reads the document. A missing file gives the zero value.
func (f File[T]) Load() (T, error) {
	var zero T
	file, err := os.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return zero, nil
	}
	if err != nil {
		return zero, err
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(disk.TextReader(io.LimitReader(file, maxFileBytes)))
	if err != nil {
		return zero, err
	}
	var head envelope[json.RawMessage]
	err = json.Unmarshal(raw, &head)
	if err == nil && head.Version > f.Version {
		return zero, coded.Errorf("format_newer_serialdeck",
			"%s has format %d, from a newer SerialDeck, and is left as it is", f.Path, head.Version)
	}
	if err == nil && head.Version < 1 {
		err = errors.New(`it has no "version"`)
	}
	var data T
	if err == nil {
		err = json.Unmarshal(head.Data, &data)
	}
	if err != nil {
		return zero, fmt.Errorf("%s %w (%w)", f.Path, ErrDamaged, err)
	}
	return data, nil
}

// Update applies change to what is on disk now, under a lock, so two running
// instances keep each other's changes. A file that cannot be read is not replaced.
func (f File[T]) Update(ctx context.Context, change func(*T)) error {
	return f.locked(ctx, func() error {
		data, err := f.Load()
		if err != nil {
			return err
		}
		change(&data)
		return f.write(data)
	})
}

// Repair keeps a copy of a damaged file and puts data in its place. It returns a report of that.
// If it fails the damaged file stays, so the next start finds the same fault.
func (f File[T]) Repair(ctx context.Context, cause error, data T) error {
	aside := f.asideName()
	err := f.locked(ctx, func() error {
		damaged, err := os.ReadFile(f.Path)
		if err == nil {
			err = os.WriteFile(aside, damaged, 0o600)
		}
		if err == nil {
			err = f.write(data)
		}
		return err
	})
	if err != nil {
		return coded.Errorf("cannot_repaired", "%w, and cannot be repaired: %w", cause, err)
	}
	return coded.Errorf("kept_aside", "%w; it is kept as %s", cause, filepath.Base(aside))
}

func (f File[T]) asideName() string {
	return f.Path + ".damaged-" + time.Now().Format("20060102-150405.000")
}

func (f File[T]) locked(ctx context.Context, work func() error) error {
	dir := filepath.Dir(f.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return coded.Errorf("cannot_lock", "cannot lock %s: %w", dir, err)
	}
	defer func() { _ = lock.Close() }()
	return work()
}

// Encode returns the document as Load reads it.
func (f File[T]) Encode(data T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(envelope[T]{f.Version, data}); err != nil {
		return nil, err
	}
	if text.Len() > maxFileBytes {
		return nil, coded.Errorf("would_larger_than", "%s would be larger than %d MiB", f.Path, maxFileBytes>>20)
	}
	return text.Bytes(), nil
}

func (f File[T]) write(data T) error {
	text, err := f.Encode(data)
	if err != nil {
		return err
	}
	disk.DiscardAll(filepath.Dir(f.Path)) // The folder's lock is held.
	_, err = disk.ReplaceWithMode(f.Path, disk.Private, func(out io.Writer) error {
		_, err := out.Write(text)
		return err
	})
	return err
}

// SetAside renames a damaged file and returns a report of it.
func (f File[T]) SetAside(cause error) error {
	aside := f.asideName()
	if err := os.Rename(f.Path, aside); err != nil {
		return coded.Errorf("cannot_moved_aside", "%w, and cannot be moved aside: %w", cause, err)
	}
	return coded.Errorf("kept_aside", "%w; it is kept as %s", cause, filepath.Base(aside))
}
