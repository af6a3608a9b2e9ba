package task

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// stopWithChildren makes Stop end the whole process tree. idf.py, for one, leaves the flashing to a child.
func stopWithChildren(command *exec.Cmd) {
	noWindow := &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	command.SysProcAttr = noWindow
	command.Cancel = func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		kill := exec.CommandContext(ctx, "taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid))
		kill.SysProcAttr = noWindow
		return kill.Run() // If this fails, WaitDelay ends the program itself.
	}
}
