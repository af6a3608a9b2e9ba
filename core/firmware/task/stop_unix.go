//go:build unix

package task

import (
	"os/exec"
	"syscall"
)

// stopWithChildren makes Stop end the whole process group. idf.py, for one, leaves the flashing to a child.
func stopWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
