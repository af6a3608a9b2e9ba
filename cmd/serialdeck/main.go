// SerialDeck is a serial terminal that an engineer and AI assistants share.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
)

const (
	appID   = "io.serialdeck.app"
	release = "0.3.0"
)

// usageError is a mistake on the command line.
type usageError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals()...)
	err := run(ctx, os.Args[1:])
	stop()
	if status, isCommands := errors.AsType[exitStatus](err); isCommands {
		os.Exit(int(status))
	}
	switch _, misuse := errors.AsType[usageError](err); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
	case misuse:
		fmt.Fprintf(os.Stderr, "serialdeck: %v\nRun serialdeck --help for the usage.\n", err)
		os.Exit(2)
	case errors.Is(err, errBadScript):
		warn(err)
		os.Exit(2)
	case err != nil:
		warn(err)
		os.Exit(1)
	}
}

// endingSignals are those at which the app cleans up and ends. Under nohup a hang-up stays ignored.
func endingSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

func warn(message any) { fmt.Fprintln(os.Stderr, "serialdeck:", message) }

func run(ctx context.Context, args []string) error {
	commands := map[string]func(context.Context, []string) error{
		"ports": listPorts, "call": callTool, "stdio": bridgeStdio, "run": runScript, "history": showHistory,
		"with": runWith, "skill": showSkill,
	}
	if len(args) > 0 && commands[args[0]] != nil {
		return commands[args[0]](ctx, args[1:])
	}
	return serve(ctx, args)
}

// version is the release, with the commit if the build recorded one.
func version() string {
	text := release
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			text += fmt.Sprintf("+%.10s", setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			text += ".modified"
		}
	}
	return text
}
