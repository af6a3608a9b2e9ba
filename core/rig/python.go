package rig

import (
	_ "embed"
	"testing"
)

//go:embed repl.py
var replScript string

// Python starts a stand-in for a MicroPython board whose files are in dir. An old one has no raw-paste.
func Python(t testing.TB, dir string, isOld bool) *Pty {
	t.Helper()
	program := []string{"/usr/bin/python3", "-c", replScript}
	if isOld {
		program = append(program, "old")
	}
	return Shell(t, dir, program...)
}
