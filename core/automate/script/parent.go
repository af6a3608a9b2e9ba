package script

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"serialdeck/core/base/coded"
	"strings"
	"sync/atomic"
	"time"
)

// Tools is what a script can call.
type Tools interface {
	Names() []string
	// Call returns a JSON value.
	Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error)
}

// opening is the parent's first message.
type opening struct {
	Source string
	Tools  []string
}

// request is a message of the child's. It has one of these.
type request struct {
	Print *string   `json:",omitempty"`
	Call  *toolCall `json:",omitempty"`
	// Plan names all the tests, before any has begun.
	Plan []string `json:",omitempty"`
	// Begins names a test that begins, and Test is its outcome.
	Begins string  `json:",omitempty"`
	Test   *Test   `json:",omitempty"`
	End    *ending `json:",omitempty"`
}

type toolCall struct {
	Name      string
	Arguments json.RawMessage
	Line      int
}

type ending struct {
	Error    string
	IsSyntax bool
}

// answer is the parent's to a toolCall.
type answer struct {
	Value json.RawMessage `json:",omitempty"`
	Error string          `json:",omitempty"`
}

var running atomic.Int32

// Run runs a script to its end, or to that of ctx.
func Run(ctx context.Context, s Script, tools Tools) (Result, error) {
	defer running.Add(-1)
	switch {
	case running.Add(1) > MaxRunning:
		return Result{}, coded.Errorf("scripts_running_already", "%d scripts are running already", MaxRunning)
	case len(s.Source) > MaxSource:
		return Result{}, coded.Errorf("script_longer_than", "the script is longer than %d KiB", MaxSource>>10)
	}
	self, err := os.Executable()
	if err != nil {
		return Result{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, coded.Errorf("time_limit_passed",
		"its time limit of %v passed", s.Timeout))
	defer cancel()
	child := exec.CommandContext(ctx, self)
	child.Env = append(os.Environ(), childVariable+"=1")
	toChild, inErr := child.StdinPipe()
	fromChild, outErr := child.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return Result{}, err
	}
	if err := child.Start(); err != nil {
		return Result{}, coded.Errorf("script_process_did", "the script's process did not start: %w", err)
	}
	p := &parent{Script: s, tools: tools, began: time.Now(), result: Result{Tests: []Test{}}}
	end := p.serve(ctx, json.NewEncoder(toChild), json.NewDecoder(fromChild))
	cut := context.Cause(ctx)
	_ = toChild.Close()
	_ = child.Wait() // Its state says all.
	if end == nil {
		end = p.whyCut(cut, child.ProcessState)
	}
	return p.conclude(*end), nil
}

// parent serves one child.
type parent struct {
	Script
	tools  Tools
	began  time.Time
	result Result
	// head and tail are the output that is kept. skipped counts the bytes between them.
	head, tail []byte
	skipped    int
	// test names the one under way, and line is that of the last call.
	test string
	plan []string
	line int
}

// serve returns nil if the child has not said how it ended.
func (p *parent) serve(ctx context.Context, toChild *json.Encoder, fromChild *json.Decoder) *ending {
	err := toChild.Encode(opening{p.Source, p.tools.Names()})
	for err == nil && ctx.Err() == nil {
		var r request
		err = fromChild.Decode(&r)
		switch {
		case r.End != nil:
			return r.End
		case r.Print != nil:
			p.keep(*r.Print)
		case r.Plan != nil:
			p.plan = r.Plan
		case r.Begins != "":
			p.test = r.Begins
		case r.Test != nil:
			p.addTest(*r.Test)
		case r.Call != nil:
			err = toChild.Encode(p.call(ctx, *r.Call))
		}
	}
	return nil
}

func (p *parent) call(ctx context.Context, c toolCall) answer {
	p.line = c.Line
	value, err := p.tools.Call(ctx, c.Name, c.Arguments)
	if err != nil {
		return answer{Error: err.Error()}
	}
	return answer{Value: value}
}

func (p *parent) keep(line string) {
	if p.OnPrint != nil {
		p.OnPrint(line)
	}
	if len(p.head) < maxOutput/2 {
		p.head = append(append(p.head, line...), '\n')
		return
	}
	p.tail = append(append(p.tail, line...), '\n')
	if extra := len(p.tail) - maxOutput/2; extra > 0 {
		p.tail, p.skipped = p.tail[extra:], p.skipped+extra
	}
}

func (p *parent) addTest(test Test) {
	p.result.Tests, p.test = append(p.result.Tests, test), ""
	if p.OnTest != nil {
		p.OnTest(test)
	}
}

func (p *parent) whyCut(cause error, state *os.ProcessState) *ending {
	why := fmt.Sprintf("the script's process ended (%v)", state)
	switch {
	case cause != nil:
		why = "the script was cut short: " + cause.Error()
	case state.ExitCode() == outOfMemory:
		why = fmt.Sprintf("the script used more than %d MiB of memory", MaxMemory>>20)
	}
	if p.line > 0 {
		why = fmt.Sprintf("at or after line %d: %s", p.line, why)
	}
	if p.test != "" {
		p.addTest(Test{Name: p.test, Error: why})
	}
	for _, name := range p.plan[len(p.result.Tests):] {
		p.addTest(Test{Name: name, Error: "it was not run"})
	}
	return &ending{Error: why}
}

func (p *parent) conclude(end ending) Result {
	r := p.result
	r.Error, r.SyntaxError, r.ElapsedMs = end.Error, end.IsSyntax, time.Since(p.began).Milliseconds()
	for _, test := range r.Tests {
		r.Error = cmp.Or(r.Error, test.Error)
	}
	r.Passed = r.Error == ""
	if p.skipped > 0 {
		p.head = fmt.Appendf(p.head, "[… %d bytes left out …]\n", p.skipped)
	}
	r.Output = strings.ToValidUTF8(string(p.head)+string(p.tail), "")
	return r
}
