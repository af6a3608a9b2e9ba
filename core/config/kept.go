package config

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// Kept is a file with its content in memory, so that reading never waits for the disk.
type Kept[T any] struct {
	file     File[T]
	updating sync.Mutex
	data     atomic.Pointer[T]
}

// Open loads a file, and sets it aside if it is damaged. It is usable even after an error.
func (k *Kept[T]) Open(file File[T]) error {
	loaded, err := file.Load()
	if errors.Is(err, ErrDamaged) {
		err = file.SetAside(err)
	}
	k.file = file
	k.data.Store(&loaded)
	return err
}

// Load returns the content, which must not be changed.
func (k *Kept[T]) Load() *T { return k.data.Load() }

// Update changes the file, and then the content in memory.
func (k *Kept[T]) Update(ctx context.Context, change func(*T)) error {
	k.updating.Lock()
	defer k.updating.Unlock()
	var changed T
	err := k.file.Update(ctx, func(data *T) {
		change(data)
		changed = *data
	})
	if err == nil {
		k.data.Store(&changed)
	}
	return err
}

// Reload reads the file again. If that fails, what is in memory stays.
func (k *Kept[T]) Reload() {
	k.updating.Lock()
	defer k.updating.Unlock()
	if loaded, err := k.file.Load(); err == nil {
		k.data.Store(&loaded)
	}
}
