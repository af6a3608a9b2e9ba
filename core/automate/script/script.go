// Package script runs Starlark scripts, which call the tools as functions.
//
// Invariants:
//   - A script runs in a child process, so it cannot stall or kill the app. The child ends when its input closes.
//   - All that it can do is print, wait, and ask its parent to call a tool.
package script

import (
	"context"
	"fmt"
	"io"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

// The limits of a script.
const (
	MaxSource = 256 << 10
	MaxMemory = 256 << 20
	// MaxRunning is how many run at once.
	MaxRunning = 8
	// DefaultTimeout is for a script that the engineer starts.
	DefaultTimeout = time.Hour
	MaxTimeout     = 24 * time.Hour
	// maxOutput is how much of what it prints is kept: the first and the last half.
	maxOutput = 1 << 20
	maxTests  = 1000
)

// Script is one to run.
type Script struct {
	// Name is how its job is listed.
	Name    string
	Source  string
	Timeout time.Duration
	// From, if set, is the position in the received text at which its first expect starts. By default that is now.
	From *journal.Position
	// OnPrint and OnTest, if set, are told of each printed line and each finished test.
	OnPrint func(line string)
	OnTest  func(Test)
}

// Test is the outcome of one test_ function.
type Test struct {
	Name      string `json:"name"`
	Passed    bool   `json:"passed"`
	Error     string `json:"error,omitempty"`
	ElapsedMs int64  `json:"elapsed_ms"`
}

// Result is how a script ended.
type Result struct {
	Passed bool   `json:"passed"`
	Output string `json:"output"`
	// Error is what ended the script, or else the first failure of a test. It begins with its line.
	Error string `json:"error,omitempty"`
	// SyntaxError says that nothing was run, because the source is wrong.
	SyntaxError bool   `json:"syntax_error,omitempty"`
	Tests       []Test `json:"tests"`
	ElapsedMs   int64  `json:"elapsed_ms"`
}

// FailedInTest reports whether Error is one of the tests' own.
func (r Result) FailedInTest() bool {
	return !r.Passed && slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Error == r.Error })
}

// Verdict is the result in a sentence.
func (r Result) Verdict() *coded.Message {
	failed := len(slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Passed }))
	seconds := float64(r.ElapsedMs) / 1000
	switch {
	case r.Passed && len(r.Tests) > 0:
		return coded.New("tests_passed", "Passed: %d of %d tests, in %.1f s", len(r.Tests), len(r.Tests), seconds)
	case r.Passed:
		return coded.New("run_passed", "Passed in %.1f s", seconds)
	case failed > 0:
		return coded.New("tests_failed", "Failed: %d of %d tests, in %.1f s", failed, len(r.Tests), seconds)
	}
	return coded.New("run_failed", "Failed after %.1f s", seconds)
}

// Runner runs a script as a job of a client's. Its tools act on p, which may be nil, unless they name a port.
// A script that fails is no error.
type Runner interface {
	RunScript(ctx context.Context, c *session.Client, p *session.Port, s Script) (Result, error)
}

// Note puts the outcome of a script into a port's traffic.
func Note(p *session.Port, name string, r Result, err error) {
	switch firstLine, _, _ := strings.Cut(r.Error, "\n"); {
	case err != nil:
		p.NoteCoded("script_not_run", "The script %s did not run: %v", name, err)
	case r.Passed:
		p.NoteCoded("script_passed", "The script %s passed", name)
	default:
		p.NoteCoded("script_failed", "The script %s failed: %s", name, firstLine)
	}
}

// ReadSource reads a script's file.
func ReadSource(path string) (string, error) {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	source, err := io.ReadAll(io.LimitReader(disk.TextReader(file), MaxSource+1))
	if err == nil && len(source) > MaxSource {
		err = coded.Errorf("longer_than_kib", "%s is longer than %d KiB", path, MaxSource>>10)
	}
	return string(source), err
}

// Shorten cuts the middle out of a text that is longer than limit.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit/2], text[len(text)-limit/2:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(text)-len(head)-len(tail), tail),
		"")
}
