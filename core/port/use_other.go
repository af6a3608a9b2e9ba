//go:build !linux

package port

import "context"

// IsHeld reports whether another program has a device open. This system does not tell.
func IsHeld(string) bool { return false }

// WatchUse never signals, since this system does not tell who uses a device.
func WatchUse(context.Context, string) (uses <-chan struct{}, await func()) { return nil, func() {} }
