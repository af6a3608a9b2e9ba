package main

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// detached keeps a child off its parent's console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// leaveOwnConsole closes the console that Windows opened for a start from the desktop.
// One that a shell shares stays, so the one program serves both uses.
func leaveOwnConsole() {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	var processes [2]uint32
	if sharing, _, _ := kernel.NewProc("GetConsoleProcessList").Call(uintptr(unsafe.Pointer(&processes)),
		uintptr(len(processes))); sharing == 1 {
		_, _, _ = kernel.NewProc("FreeConsole").Call() // At worst, it stays open.
	}
}
