package config

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/base/coded"
	"strings"
)

// Folder is the Keeper for items that each have a file, so that a damaged one costs no other.
type Folder[T any] struct {
	Dir     string
	Version int
	NameOf  func(T) string
	// LeftOut words why a file is not used. Check says what is wrong with an item that has been read.
	LeftOut func(path string, cause error) error
	Check   func(path string, item T) error

	// paths holds each item's file, by its folded name. The shelf makes one change at a time.
	paths map[string]string
}

func (f *Folder[T]) file(path string) File[T] { return File[T]{Path: path, Version: f.Version} }

// Load implements Keeper.
func (f *Folder[T]) Load() (items []T, err error) {
	f.paths = map[string]string{}
	entries, err := os.ReadDir(f.Dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".json") {
			continue
		}
		path := filepath.Join(f.Dir, entry.Name())
		item, fault := f.read(path)
		if fault != nil {
			err = errors.Join(err, f.LeftOut(path, fault))
			continue
		}
		items = append(items, item)
		f.paths[FoldName(f.NameOf(item))] = path
	}
	return items, err
}

func (f *Folder[T]) read(path string) (T, error) {
	item, err := f.file(path).Load()
	if err == nil {
		err = f.Check(path, item)
	}
	if namesake := f.paths[FoldName(f.NameOf(item))]; err == nil && namesake != "" {
		err = coded.Errorf("name_twice", "%s has the same name as %s", path, namesake)
	}
	return item, err
}

var notInFileNames = regexp.MustCompile(`[^\pL\pN]+`)

// FileWord makes any text safe as part of a file's name.
func FileWord(text string) string {
	return strings.Trim(notInFileNames.ReplaceAllString(text, "-"), "-")
}

func (f *Folder[T]) pathOf(name string) string {
	folded := FoldName(name)
	if path := f.paths[folded]; path != "" {
		return path
	}
	sum := sha256.Sum256([]byte(folded)) // It tells apart names that differ only in what a file name cannot have.
	return filepath.Join(f.Dir, fmt.Sprintf("%.40s-%x.json", FileWord(name), sum[:3]))
}

// Change implements Keeper.
func (f *Folder[T]) Change(ctx context.Context, name string, change func(stored *T) (*T, error)) error {
	file := f.file(f.pathOf(name))
	stored, err := file.Load()
	if err != nil {
		return err
	}
	changed := &stored
	if f.NameOf(stored) == "" {
		changed = nil
	}
	changed, err = change(changed)
	if err != nil {
		return err
	}
	if changed == nil {
		delete(f.paths, FoldName(name))
		return os.RemoveAll(file.Path)
	}
	f.paths[FoldName(name)] = file.Path
	return file.Update(ctx, func(item *T) { *item = *changed })
}
