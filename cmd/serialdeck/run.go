package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/automate/script"
	"serialdeck/core/base/disk"
	"serialdeck/core/firmware/crash"
	"serialdeck/mcp"
	"strings"
	"time"
)

var errBadScript = errors.New("the script was not run")

// scriptRun is one use of serialdeck run.
type scriptRun struct {
	options
	script script.Script
	junit  string
	remote *mcp.Remote
}

func parseRun(args []string) (r scriptRun, err error) {
	flags := flag.NewFlagSet("run", flag.ContinueOnError)
	r.declareBoardFlags(flags)
	flags.StringVar(&r.port, "port", "", "")
	flags.StringVar(&r.junit, "junit", "", "")
	flags.DurationVar(&r.script.Timeout, "timeout", script.DefaultTimeout, "")
	var rest []string
	r.remote, _, rest, err = parseRemote(flags, args)
	switch {
	case err != nil:
		return r, err
	case len(rest) != 1:
		return r, usageError{errors.New("run needs one script file")}
	case r.script.Timeout < time.Millisecond || r.script.Timeout > script.MaxTimeout:
		return r, usageError{errors.New("--timeout must be from 1ms to 24h")}
	case r.port == "" && (r.line.BaudRate != 0 || r.tasks != nil || r.elf != "" || r.folders != folders{}):
		return r, usageError{
			errors.New("--baud, --task, --elf, --config-dir and --history-dir need --port; " +
				"without it the running app's settings hold"),
		}
	}
	r.script.Name = filepath.Base(rest[0])
	r.script.Source, err = script.ReadSource(rest[0])
	if err != nil {
		return r, fmt.Errorf("%w: %w", errBadScript, err)
	}
	if strings.TrimSpace(r.script.Source) == "" {
		return r, fmt.Errorf("%w: %s is empty", errBadScript, rest[0])
	}
	return r, nil
}

func runScript(ctx context.Context, args []string) error {
	r, err := parseRun(args)
	if errors.Is(err, errBadScript) {
		return errors.Join(err, r.writeReport(script.Result{Error: err.Error()}))
	}
	if err != nil {
		return err
	}
	r.script.OnPrint, r.script.OnTest = func(line string) { fmt.Println(line) }, printTest
	run := r.onOwnPort
	if r.port == "" {
		run = r.inRunningApp
	}
	result, err := run(ctx)
	if err != nil {
		result = script.Result{Error: err.Error()}
	}
	err = errors.Join(err, r.writeReport(result))
	switch {
	case err != nil:
		return err
	case result.SyntaxError:
		return fmt.Errorf("%w: %s, %s", errBadScript, r.script.Name, result.Error)
	case result.Passed:
		fmt.Println(result.Verdict())
		return nil
	case result.FailedInTest():
		return result.Verdict()
	}
	return fmt.Errorf("%w: %s, %s", result.Verdict(), r.script.Name, result.Error)
}

// writeReport is called however the run ends, so that an earlier report never stands for this one.
func (r scriptRun) writeReport(result script.Result) error {
	if r.junit == "" {
		return nil
	}
	_, err := disk.Replace(r.junit, func(out io.Writer) error { return result.WriteJUnit(out, r.script.Name) })
	return err
}

func printTest(test script.Test) {
	if test.Passed {
		fmt.Printf("PASS %s (%d ms)\n", test.Name, test.ElapsedMs)
		return
	}
	fmt.Printf("FAIL %s, %s\n", test.Name, strings.ReplaceAll(test.Error, "\n", "\n     "))
}

// onOwnPort starts from the shipped settings unless a config folder is named, so that a test runs the same everywhere.
func (r scriptRun) onOwnPort(ctx context.Context) (result script.Result, err error) {
	r.headless, r.demo = true, strings.HasPrefix(r.port, "demo:")
	r.followConfigDir()
	if r.configDir == "" {
		r.configDir, err = os.MkdirTemp("", "serialdeck")
		if err != nil {
			return result, err
		}
		defer func() { _ = os.RemoveAll(r.configDir) }() // What is left is in the temporary folder.
	}
	err = withDeck(ctx, r.options, func(d *deck) error {
		if d.StartFaults != nil {
			warn(d.StartFaults)
		}
		p, err := d.Open(ctx, d.port, d.line)
		if err != nil {
			return err
		}
		if d.elf != "" {
			crash.SetELF(p, d.elf)
		}
		r.script.From = new(p.ReadPosition()) // Opening resets some boards, and their boot log counts.
		result, err = d.RunScript(ctx, d.Engineer, p, r.script)
		return err
	})
	return result, err
}

// inRunningApp has an assistant's rights, like every client.
func (r scriptRun) inRunningApp(ctx context.Context) (result script.Result, err error) {
	outcome, err := r.remote.Call(ctx, "serial_script", map[string]string{
		"source": r.script.Source, "timeout_ms": fmt.Sprint(r.script.Timeout.Milliseconds()), "max_bytes": "1100000",
	})
	switch {
	case err != nil:
		return result, fmt.Errorf("%w; give --port to run without the app", err)
	case outcome.IsError:
		return result, errors.New(outcome.Content[0].Text)
	}
	err = json.Unmarshal(outcome.StructuredContent, &result)
	fmt.Print(result.Output)
	for _, test := range result.Tests {
		printTest(test)
	}
	return result, err
}
