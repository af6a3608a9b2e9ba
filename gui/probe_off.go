//go:build !probe

package gui

// startProbe does something only in the build for end-to-end tests.
func (w *Window) startProbe() {}
