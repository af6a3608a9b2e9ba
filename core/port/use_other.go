//go:build !linux

package port

// Holders names the other processes that have a device open. This system does not tell.
func Holders(string) []string { return nil }
