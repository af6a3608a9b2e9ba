package port

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	getTermios     = unix.TCGETS
	permissionCure = "join the group that owns it (usually: sudo usermod -aG dialout $USER), then log in again"
)

func setTermios(fd int, t *unix.Termios) error { return unix.IoctlSetTermios(fd, unix.TCSETS, t) }

func flushOutput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCOFLUSH) }

// holder names a process that has the port open, as far as /proc shows it.
func holder(name string) string {
	device := Canonical(name)
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, link := range links {
		process := filepath.Dir(filepath.Dir(link))
		pid := filepath.Base(process)
		if target, _ := os.Readlink(link); target == device && pid != fmt.Sprint(os.Getpid()) {
			return fmt.Sprintf("%s (process %s), which has it open", attribute(process, "comm"), pid)
		}
	}
	return unknownHolder
}
