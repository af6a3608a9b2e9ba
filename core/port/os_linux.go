package port

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	getTermios     = unix.TCGETS
	permissionCure = "join the group that owns it (usually: sudo usermod -aG dialout $USER), then log in again"
)

func setTermios(fd int, t *unix.Termios) error { return unix.IoctlSetTermios(fd, unix.TCSETS, t) }

func flushOutput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCOFLUSH) }

func holder(name string) string { return cmp.Or(strings.Join(Holders(name), " or "), unknownHolder) }

// Holders names the other processes that have a device open, as far as /proc shows them.
func Holders(name string) []string {
	device := Canonical(name)
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	var holders []string
	for _, link := range links {
		process := filepath.Dir(filepath.Dir(link))
		pid := filepath.Base(process)
		if target, _ := os.Readlink(link); target == device && pid != fmt.Sprint(os.Getpid()) {
			holders = append(holders, fmt.Sprintf("%s (process %s)", attribute(process, "comm"), pid))
		}
	}
	return slices.Compact(holders)
}
