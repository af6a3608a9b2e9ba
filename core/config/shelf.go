package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Keeper puts the items of a Shelf on the disk.
type Keeper[T any] interface {
	// Load returns the items that can be read, even with an error.
	Load() ([]T, error)
	// Change passes the stored item of a name, or nil, to change, and stores what that returns. nil deletes it.
	Change(ctx context.Context, name string, change func(stored *T) (*T, error)) error
}

// Shelf is the one store of what users save under a name: maps, frame formats and profiles.
// Names match in any letter case. Reading never waits for the disk.
type Shelf[T any] struct {
	// Kind is what messages call an item, such as "map".
	Kind   string
	NameOf func(T) string
	// BuiltIn items are there until one is saved under their name.
	BuiltIn []T
	Keeper  Keeper[T]

	changing sync.Mutex
	saved    atomic.Pointer[[]T]
}

// FoldName gives one spelling to all the ways to write a name.
func FoldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func indexOfName[T any](items []T, nameOf func(T) string, name string) int {
	name = FoldName(name)
	return slices.IndexFunc(items, func(item T) bool { return FoldName(nameOf(item)) == name })
}

// Open loads the shelf. It is usable even after an error.
func (s *Shelf[T]) Open() error {
	items, err := s.Keeper.Load()
	s.keep(items)
	return err
}

// Reload takes in what other instances have saved. If that cannot be read, what is in memory stays.
func (s *Shelf[T]) Reload() {
	s.changing.Lock()
	defer s.changing.Unlock()
	if items, err := s.Keeper.Load(); err == nil {
		s.keep(items)
	}
}

func (s *Shelf[T]) keep(items []T) {
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(FoldName(s.NameOf(a)), FoldName(s.NameOf(b))) })
	s.saved.Store(&items)
}

// All returns the saved items in order, and then the built-in ones.
func (s *Shelf[T]) All() []T {
	all := slices.Clone(*s.saved.Load())
	for _, item := range s.BuiltIn {
		if !s.IsSaved(s.NameOf(item)) {
			all = append(all, item)
		}
	}
	return all
}

// Names lists the names of All.
func (s *Shelf[T]) Names() (names []string) {
	for _, item := range s.All() {
		names = append(names, s.NameOf(item))
	}
	return names
}

// IsSaved reports whether a name is one of the user's own.
func (s *Shelf[T]) IsSaved(name string) bool {
	return indexOfName(*s.saved.Load(), s.NameOf, name) >= 0
}

// Get finds an item. The error lists those that there are.
func (s *Shelf[T]) Get(name string) (item T, err error) {
	for _, items := range [][]T{*s.saved.Load(), s.BuiltIn} {
		if i := indexOfName(items, s.NameOf, name); i >= 0 {
			return items[i], nil
		}
	}
	names := s.Names()
	if names == nil {
		return item, coded.Errorf("none_saved", "there is no %s %.40q; none has been saved", s.Kind, name)
	}
	return item, coded.Errorf("not_among_saved",
		"there is no %s %.40q; saved are %s", s.Kind, name, strings.Join(names, ", "))
}

// FreeName returns wanted, with a number if that name is taken.
func (s *Shelf[T]) FreeName(wanted string) string {
	all, name := s.All(), wanted
	for n := 2; indexOfName(all, s.NameOf, name) >= 0; n++ {
		name = fmt.Sprintf("%s %d", wanted, n)
	}
	return name
}

// Save stores an item, in place of any with its name.
func (s *Shelf[T]) Save(ctx context.Context, item T) error {
	return s.Change(ctx, s.NameOf(item), func(*T) (*T, error) { return &item, nil })
}

// Delete removes a saved item.
func (s *Shelf[T]) Delete(ctx context.Context, name string) error {
	return s.Change(ctx, name, func(*T) (*T, error) { return nil, nil })
}

// Change is Keeper.Change, for the disk and then for memory.
func (s *Shelf[T]) Change(ctx context.Context, name string, change func(stored *T) (*T, error)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	var changed *T
	err := s.Keeper.Change(ctx, name, func(stored *T) (_ *T, err error) {
		changed, err = change(stored)
		return changed, err
	})
	if err != nil {
		return coded.Errorf("config_not_saved", "the %s was not saved: %w", s.Kind, err)
	}
	s.keep(withItem(slices.Clone(*s.saved.Load()), indexOfName(*s.saved.Load(), s.NameOf, name), changed))
	return nil
}

// withItem puts an item, or with nil none, in the place of the one at an index, which is -1 if there is none.
func withItem[T any](items []T, index int, item *T) []T {
	switch {
	case index >= 0 && item != nil:
		items[index] = *item
	case index >= 0:
		items = slices.Delete(items, index, index+1)
	case item != nil:
		items = append(items, *item)
	}
	return items
}

// listFile is the Keeper for items that share one file, whose document has the type D.
type listFile[D, T any] struct {
	file   File[D]
	list   func(*D) *[]T
	nameOf func(T) string
}

// OpenListFile opens a shelf whose items share one file. A damaged file is set aside.
func OpenListFile[D, T any](s *Shelf[T], file File[D], list func(*D) *[]T) error {
	s.Keeper = listFile[D, T]{file, list, s.NameOf}
	err := s.Open()
	if errors.Is(err, ErrDamaged) {
		err = file.SetAside(err)
	}
	return err
}

func (f listFile[D, T]) Load() ([]T, error) {
	document, err := f.file.Load()
	return *f.list(&document), err
}

func (f listFile[D, T]) Change(ctx context.Context, name string, change func(stored *T) (*T, error)) error {
	var refusal error
	err := f.file.Update(ctx, func(document *D) {
		items := f.list(document)
		index := indexOfName(*items, f.nameOf, name)
		var item *T
		if index >= 0 {
			item = &(*items)[index]
		}
		item, refusal = change(item)
		if refusal == nil {
			*items = withItem(*items, index, item)
		}
	})
	return cmp.Or(err, refusal)
}
