//go:build unix

package main

import "syscall"

// detached keeps a child out of reach of the signals that end its parent's group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// leaveOwnConsole has nothing to do: only Windows opens a console for a program.
func leaveOwnConsole() {}
