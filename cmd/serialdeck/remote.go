package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"serialdeck/core/base/notify"
	"serialdeck/mcp"
	"strings"
	"time"
)

// parseRemote adds the flags that reach a running app, and parses.
func parseRemote(flags *flag.FlagSet, args []string) (remote *mcp.Remote, tokenFile string, rest []string, err error) {
	remote = &mcp.Remote{IsCommandLine: true}
	flags.StringVar(&remote.Address, "bind", defaultHTTP, "")
	flags.StringVar(&tokenFile, "token-file", "", "")
	rest, err = parse(flags, args)
	if err == nil {
		remote.Token, err = readToken(tokenFile)
	}
	return remote, tokenFile, rest, err
}

func callTool(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("call", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "")
	remote, _, rest, err := parseRemote(flags, args)
	if err != nil {
		return err
	}
	if len(rest) == 0 {
		return usageError{errors.New("call needs the name of a tool")}
	}
	arguments := map[string]string{}
	for _, pair := range rest[1:] {
		key, value, ok := strings.Cut(pair, "=")
		if _, twice := arguments[key]; !ok || twice {
			return usageError{fmt.Errorf("each argument must be key=value, and given once, not %q", pair)}
		}
		arguments[key] = value
	}
	outcome, err := remote.Call(ctx, rest[0], arguments)
	switch {
	case err != nil:
		return err
	case outcome.IsError:
		return errors.New(outcome.Content[0].Text)
	case *asJSON && outcome.StructuredContent != nil:
		fmt.Println(string(outcome.StructuredContent))
		return commandFailure(outcome)
	}
	for i, content := range outcome.Content {
		if i > 0 {
			warn(content.Text)
		} else if content.Text != "" {
			fmt.Println(strings.TrimSuffix(content.Text, "\n"))
		}
	}
	return commandFailure(outcome)
}

// commandFailure keeps "call … && next" from going on after a shell command, a flash, a script or a job that failed or
// has not ended.
func commandFailure(outcome mcp.Outcome) error {
	verdict := struct {
		Completed bool   `json:"completed"`
		ExitCode  int    `json:"exit_code"`
		Passed    bool   `json:"passed"`
		Job       int    `json:"job"`
		State     string `json:"state"`
	}{Completed: true, Passed: true}
	_ = json.Unmarshal(outcome.StructuredContent, &verdict) // A result with no such fields says nothing against it.
	isJobUndone := verdict.Job != 0 && verdict.State != "" && verdict.State != "done"
	if !verdict.Completed || verdict.ExitCode != 0 || !verdict.Passed || isJobUndone {
		return errors.New("the command did not succeed")
	}
	return nil
}

func bridgeStdio(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("stdio", flag.ContinueOnError)
	configDir := flags.String("config-dir", "", "")
	isCompact := flags.Bool("compact", false, "")
	remote, tokenFile, rest, err := parseRemote(flags, args)
	if err != nil {
		return err
	}
	if len(rest) > 0 {
		return usageError{fmt.Errorf("stdio takes no argument such as %q", rest[0])}
	}
	if !listening(ctx, remote.Address) {
		if err := startApp(ctx, remote.Address, "--config-dir", *configDir, "--token-file", tokenFile); err != nil {
			return err
		}
	}
	remote.Compact, remote.IsCommandLine = *isCompact, false
	return remote.Bridge(ctx, os.Stdin, os.Stdout)
}

func listening(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

// startApp starts SerialDeck in a process of its own, which outlives the bridge since other clients may share it.
func startApp(ctx context.Context, address string, args ...string) error {
	const patience = 20 * time.Second
	if at, err := net.ResolveTCPAddr("tcp", address); err != nil || !at.IP.IsLoopback() {
		return fmt.Errorf("nothing answers on %s, and only an app on this machine can be started", address)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args = append(args, "--bind", address)
	if !hasDisplay() {
		args = append(args, "--headless", "--tcp", mcp.Off)
	}
	app := exec.CommandContext(context.WithoutCancel(ctx), self, args...)
	app.SysProcAttr = detached()
	if err := app.Start(); err != nil {
		return err
	}
	go func() { _ = app.Wait() }() // Ends with the app, or with this process.
	warn(fmt.Sprintf("started SerialDeck as process %d (window: %t)", app.Process.Pid, hasDisplay()))
	ctx, cancel := context.WithTimeoutCause(ctx, patience,
		fmt.Errorf("SerialDeck did not come up on %s; run it by hand to see why", address))
	defer cancel()
	for !listening(ctx, address) {
		if err := notify.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
