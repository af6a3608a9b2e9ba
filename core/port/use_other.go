//go:build !linux

package port

import "context"

// Holders names the other processes that have a device open. This system does not tell.
func Holders(string) []string { return nil }

// WatchUse never signals, since this system does not tell who uses a device.
func WatchUse(context.Context, string) (uses <-chan struct{}, await func()) { return nil, func() {} }
