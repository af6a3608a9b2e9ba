package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"serialdeck/core/firmware/task"
	"serialdeck/mcp"
	"syscall"
)

// exitStatus ends the program with the code of a command that has said its own words.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// runWith runs a command while the app does without a port.
func runWith(ctx context.Context, args []string) error {
	var remote mcp.Remote
	var dirs folders
	flags := flag.NewFlagSet("with", flag.ContinueOnError)
	port := flags.String("port", "", "")
	flags.StringVar(&remote.Address, "bind", defaultHTTP, "")
	flags.StringVar(&dirs.configDir, "config-dir", "", "")
	words, err := parseLeading(flags, args)
	if err != nil {
		return err
	}
	if len(words) == 0 {
		return usageError{errors.New("with needs a command, as in: serialdeck with -- make flash")}
	}
	if err := dirs.useDefaults(); err != nil {
		return err
	}
	code := -1
	ctx = context.WithoutCancel(ctx) // A signal is for the command, whose end is then reported.
	runOn := func(port string) int {
		code = runHere(ctx, words, port)
		return code
	}
	if listening(ctx, remote.Address) {
		err = remote.Borrow(ctx, dirs.configDir, *port, filepath.Base(words[0]), runOn)
	} else {
		runOn(*port)
	}
	if code < 0 {
		return err
	}
	if err != nil {
		warn(err)
	}
	return exitStatus(code)
}

// runHere runs a command in this terminal, and returns its exit code as a shell would give it.
func runHere(ctx context.Context, words []string, port string) (exitCode int) {
	const misuse, notFound, bySignal = 2, 127, 128
	words, err := task.FillPort(words, port)
	if err != nil {
		warn(err)
		return misuse
	}
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endingSignals()...)
	defer signal.Stop(signals)
	if err := command.Start(); err != nil {
		warn(err)
		return notFound
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = command.Wait() // Its state tells.
	}()
	for {
		select {
		case received := <-signals:
			_ = command.Process.Signal(received) // On Windows the console has told it.
		case <-ended:
			if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return bySignal + int(status.Signal())
			}
			return command.ProcessState.ExitCode()
		}
	}
}
