// Package logfile writes logs that never outgrow their bound.
package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// File appends to Path. When that would pass MaxBytes, it becomes NAME.1.EXT, and so on up to Keep.
type File struct {
	Path     string
	MaxBytes int64
	Keep     int

	file *os.File
	size int64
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
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	stat, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	f.file, f.size = file, stat.Size()
	return nil
}

// Write keeps p in one file.
func (f *File) Write(p []byte) (int, error) {
	err := f.Open()
	if err == nil && f.size > 0 && f.size+int64(len(p)) > f.MaxBytes {
		err = f.rotate()
	}
	if err != nil {
		return 0, err
	}
	n, err := f.file.Write(p)
	f.size += int64(n)
	return n, err
}

func (f *File) rotate() error {
	if err := f.Close(); err != nil {
		return err
	}
	for n := f.Keep; n > 0; n-- {
		if err := os.Rename(f.Older(n-1), f.Older(n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return f.Open()
}

// Close closes the file. A later write opens it again.
func (f *File) Close() error {
	file := f.file
	if f.file = nil; file == nil {
		return nil
	}
	return file.Close()
}
