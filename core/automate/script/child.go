package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

const (
	// childVariable in the environment makes this program a script's process.
	childVariable = "SERIALDECK_SCRIPT_PROCESS"
	outOfMemory   = 3
	// A printed line and a message are cut to these lengths.
	longestLine, longestMessage = 64 << 10, 2000
)

// The child is this same program. It takes over here, and not in main, so that no program with this package in it
// can start itself again by running a script.
func init() {
	if os.Getenv(childVariable) != "" {
		runChild()
		os.Exit(0)
	}
}

// child is the script's side.
type child struct {
	toParent *json.Encoder
	answers  chan answer
	began    time.Time
	// dropsResult holds the places of the calls that are a statement by themselves.
	dropsResult map[place]bool
}

func runChild() {
	signal.Ignore(os.Interrupt) // Ctrl-C at a terminal is the parent's to act on.
	debug.SetMemoryLimit(MaxMemory * 3 / 4)
	debug.SetMaxStack(MaxMemory)
	go watchMemory()
	fromParent := json.NewDecoder(os.Stdin)
	var start opening
	if fromParent.Decode(&start) != nil {
		return
	}
	c := &child{toParent: json.NewEncoder(os.Stdout), answers: make(chan answer, 1), began: time.Now()}
	go func() { // It ends with the process.
		for {
			var a answer
			if fromParent.Decode(&a) != nil {
				os.Exit(1)
			}
			c.answers <- a
		}
	}()
	c.tell(request{End: c.run(start)})
}

// watchMemory ends the process when the script takes too much.
func watchMemory() {
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(used)
		if used[0].Value.Uint64() > MaxMemory {
			os.Exit(outOfMemory)
		}
	}
}

func (c *child) tell(r request) {
	if c.toParent.Encode(r) != nil {
		os.Exit(1)
	}
}

func (c *child) run(start opening) *ending {
	predeclared := c.builtins(start.Tools)
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}
	file, program, err := starlark.SourceProgramOptions(options, "script", start.Source, predeclared.Has)
	if err != nil {
		return &ending{Error: describe(err), IsSyntax: true}
	}
	tests, err := testsOf(file)
	if err != nil {
		return &ending{Error: err.Error(), IsSyntax: true}
	}
	c.dropsResult = callsThatDropTheirResult(file)
	c.tell(request{Plan: tests})
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, line string) {
		c.tell(request{Print: new(Shorten(line, longestLine))})
	}}
	globals, err := program.Init(thread, predeclared)
	if err != nil {
		return &ending{Error: describe(err)}
	}
	for _, name := range tests {
		c.runTest(thread, name, globals[name])
	}
	return &ending{}
}

// place is that of a call's opening bracket.
type place struct{ line, column int32 }

func callsThatDropTheirResult(file *syntax.File) map[place]bool {
	places := map[place]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.ExprStmt); ok {
			if call, ok := statement.X.(*syntax.CallExpr); ok {
				places[place{call.Lparen.Line, call.Lparen.Col}] = true
			}
		}
		return true
	})
	return places
}

// testsOf lists the test functions in order. One that would never run is an error, since it would seem to pass.
func testsOf(file *syntax.File) (names []string, err error) {
	syntax.Walk(file, func(node syntax.Node) bool {
		def, isDef := node.(*syntax.DefStmt)
		switch {
		case !isDef || !strings.HasPrefix(strings.ToLower(def.Name.Name), "test_") || err != nil:
		case slices.Contains(names, def.Name.Name):
			err = fmt.Errorf("line %d: there are two functions named %s", def.Def.Line, def.Name.Name)
		case !slices.Contains(file.Stmts, syntax.Stmt(def)):
			err = fmt.Errorf("line %d: %s must not be indented", def.Def.Line, def.Name.Name)
		case len(names) == maxTests:
			err = fmt.Errorf("line %d: a script may have %d tests at most", def.Def.Line, maxTests)
		default:
			names = append(names, def.Name.Name)
		}
		return err == nil
	})
	return names, err
}

func (c *child) runTest(thread *starlark.Thread, name string, function starlark.Value) {
	c.tell(request{Begins: name})
	began := time.Now()
	_, err := starlark.Call(thread, function, nil, nil)
	test := Test{Name: name, Passed: err == nil, ElapsedMs: time.Since(began).Milliseconds()}
	if err != nil {
		test.Error = describe(err)
	}
	c.tell(request{Test: &test})
}

// describe puts the line before an error, and those that called it after.
func describe(err error) string {
	if fault, ok := errors.AsType[syntax.Error](err); ok {
		return fmt.Sprintf("line %d: %s", fault.Pos.Line, fault.Msg)
	}
	if faults, ok := errors.AsType[resolve.ErrorList](err); ok {
		return fmt.Sprintf("line %d: %s", faults[0].Pos.Line, faults[0].Msg)
	}
	fault, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err.Error()
	}
	var places []string
	for _, frame := range slices.Backward(fault.CallStack) {
		if frame.Pos.Line > 0 {
			places = append(places, fmt.Sprint("line ", frame.Pos.Line))
		}
	}
	return strings.Join(places, ", called from ") + ": " + Shorten(fault.Msg, longestMessage)
}
