package tools

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"serialdeck/core/automate/script"
	"serialdeck/core/session"
	"slices"
	"strings"
	"sync"
	"time"
)

const scriptTool = "serial_script"

type scriptArgs struct {
	Source    string `arg:"source" range:"1,262144"`
	LocalPath string `arg:"local_path" range:"1,4096" help:"A file, in place of source."`
	TimeoutMs *int   `arg:"timeout_ms" default:"60000" limit:"1,86400000" help:"In the background the default is an hour."`
	MaxBytes  int    `arg:"max_bytes" default:"2000" limit:"100,1100000" help:"Of output."`
	backgroundArg
	portArg
}

func scriptTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: scriptTool, Nature: Acts, errors: allAsResults, hides: hidesSource, jobName: "script",
			Description: "Run Starlark (like Python, with no import, try or f-strings) for loops and tests; past 45 s set " +
				"background. Every tool is a function with keyword arguments that returns a dict. Also send(text), " +
				"expect(pattern, timeout=10) giving the groups, sleep(seconds), now(), check(condition, message), print. " +
				"Each def test_x() is a test.",
		}, serialScript),
	}
}

// hidesSource hides a misspelt source too. The script's calls are logged one by one.
func hidesSource(name string, _ map[string]json.RawMessage) bool {
	return !slices.Contains([]string{"local_path", "timeout_ms", "max_bytes", "port"}, name)
}

func (a scriptArgs) check() error {
	if (a.Source == "") == (a.LocalPath == "") {
		return errors.New("give source or local_path, and not both")
	}
	return nil
}

func serialScript(ctx context.Context, c *call, a scriptArgs) (*result, error) {
	p, err := c.configuredPort(ctx, a.Port)
	if err != nil {
		return nil, err
	}
	s := script.Script{Source: a.Source, Timeout: a.limit(a.TimeoutMs, time.Minute, script.DefaultTimeout)}
	soFar := &scriptSoFar{limit: a.MaxBytes}
	c.errand.show(soFar.fields)
	s.OnTest = soFar.addTest
	s.OnPrint = func(line string) {
		soFar.addLine(line)
		c.progress(ctx, 0, 0, shorten(line, longestContext))
	}
	if a.LocalPath != "" {
		path, err := c.Hub.Roots.Permit(ctx, c.client, session.PlaceOf(p).Name(), "run", a.LocalPath)
		if err != nil {
			return nil, err
		}
		s.Source, err = script.ReadSource(path)
		if err != nil {
			return nil, err
		}
		s.Name = filepath.Base(path)
	}
	if c.begin != nil {
		c.begin()
	}
	r, err := RunScript(ctx, c.Services, c.client, p, s)
	if err != nil {
		return nil, err
	}
	return reportScript(r, a.MaxBytes), nil
}

// scriptSoFar is what a script has to show before its end: the last of its output, and its tests.
type scriptSoFar struct {
	limit int

	mu     sync.Mutex
	output []byte
	passed int
	failed []script.Test
}

func (s *scriptSoFar) addLine(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output = append(append(s.output, line...), '\n')
	s.output = s.output[max(len(s.output)-s.limit, 0):]
}

func (s *scriptSoFar) addTest(test script.Test) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if test.Passed {
		s.passed++
	} else {
		s.failed = append(s.failed, test)
	}
}

func (s *scriptSoFar) fields() any {
	s.mu.Lock()
	defer s.mu.Unlock()
	return struct {
		Output      string        `json:"output"`
		TestsPassed int           `json:"tests_passed,omitempty"`
		TestsFailed []script.Test `json:"tests_failed,omitempty"`
	}{strings.ToValidUTF8(string(s.output), ""), s.passed, within(s.failed, s.limit)}
}

// reportScript keeps the result small. The tests get as much room as the output, and failures come first.
func reportScript(r script.Result, limit int) *result {
	const testBytes = 60
	verdict, all := r.Verdict().Error(), len(r.Tests)
	r.Output = script.Shorten(r.Output, limit)
	room := limit
	keep := make([]bool, all)
	for _, passed := range []bool{false, true} {
		for i, test := range r.Tests {
			if test.Passed == passed && room > 0 {
				keep[i], room = true, room-testBytes-len(test.Name)-len(test.Error)
			}
		}
	}
	rows, kept := []string{r.Output + verdict}, []script.Test{}
	for i, test := range r.Tests {
		if keep[i] {
			kept = append(kept, test)
		}
		if keep[i] && !test.Passed {
			rows = append(rows, test.Name+", "+test.Error)
		}
	}
	r.Tests = kept
	if !r.Passed && !r.FailedInTest() {
		rows = append(rows, r.Error)
	}
	return addNotes(structured(r, strings.Join(rows, "\n")),
		noteIf(len(kept) < all, "%d of the %d tests are not listed; raise max_bytes to see them.", all-len(kept), all))
}
