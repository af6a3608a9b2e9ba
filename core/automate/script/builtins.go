package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	starjson "go.starlark.net/lib/json"
	starmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
)

// The short forms that the parent carries out. They are tools that only scripts have.
const (
	SendTool   = "send_line"
	ExpectTool = "expect"
)

type builtin func(*starlark.Thread, starlark.Tuple, []starlark.Tuple) (starlark.Value, error)

func (c *child) builtins(tools []string) starlark.StringDict {
	functions := map[string]builtin{}
	for _, name := range tools {
		functions[name] = func(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value,
			error,
		) {
			if len(args) > 0 {
				return nil, fmt.Errorf("%s: give each argument by its name, as in port=\"COM3\"", name)
			}
			return c.call(thread, name, name, kwargs)
		}
	}
	maps.Copy(functions, map[string]builtin{
		"send": c.send, "expect": c.expect, "sleep": sleep, "now": c.now, "check": check,
	})
	predeclared := starlark.StringDict{"json": starjson.Module, "math": starmath.Module}
	for name, function := range functions {
		predeclared[name] = starlark.NewBuiltin(name,
			func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value,
				error,
			) {
				return function(thread, args, kwargs)
			})
	}
	return predeclared
}

// call has the parent call a tool. shown is the name that the script used.
func (c *child) call(thread *starlark.Thread, shown, tool string, kwargs []starlark.Tuple) (starlark.Value, error) {
	const longestArguments = 4 << 20
	arguments := starlark.NewDict(len(kwargs))
	for _, pair := range kwargs {
		_ = arguments.SetKey(pair[0], pair[1]) // A name is a string, and the dict is new.
	}
	encoded, err := starlark.Call(thread, starjson.Module.Members["encode"], starlark.Tuple{arguments}, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: an argument is not text, a number, a list or a dict (%w)", shown, errors.Unwrap(err))
	}
	text, _ := starlark.AsString(encoded)
	if len(text) > longestArguments {
		return nil, fmt.Errorf("%s: the arguments are longer than %d MiB", shown, longestArguments>>20)
	}
	if !isText(arguments) {
		return nil, fmt.Errorf("%s: a text holds bytes that are not UTF-8; send those as hex, with serial_write", shown)
	}
	at := thread.CallFrame(1).Pos
	c.tell(request{Call: &toolCall{tool, json.RawMessage(text), int(at.Line)}})
	a := <-c.answers
	if a.Error != "" {
		return nil, fmt.Errorf("%s: %s", shown, a.Error)
	}
	if failure := failureIn(a.Value); failure != "" && c.dropsResult[place{at.Line, at.Col}] {
		return nil, fmt.Errorf("%s: %s. To go on all the same, keep the result in a variable", shown, failure)
	}
	return starlark.Call(thread, starjson.Module.Members["decode"], starlark.Tuple{starlark.String(a.Value)}, nil)
}

// failureIn says what is wrong with a result that is no error. A script that does not look at it must not pass.
func failureIn(result json.RawMessage) string {
	verdict := struct {
		Completed, Matched bool
		ExitCode           int `json:"exit_code"`
		Output             string
		// Sent and TimedOut are those of a frame that nothing answered, and Frames holds the answer.
		Sent     string
		TimedOut bool `json:"timed_out"`
		Frames   []struct{ OK bool }
	}{Completed: true, Matched: true}
	_ = json.Unmarshal(result, &verdict) // A result of another shape has no verdict.
	switch {
	case !verdict.Completed:
		return "it had not ended at the time-out"
	case verdict.Sent != "" && len(verdict.Frames) > 0 && !verdict.Frames[0].OK:
		return "the frame that came back is damaged"
	case !verdict.Matched, verdict.Sent != "" && verdict.TimedOut:
		return "what it waited for did not come"
	case verdict.ExitCode != 0:
		return fmt.Sprintf("the exit code is %d, after %q", verdict.ExitCode, Shorten(verdict.Output, 300))
	}
	return ""
}

// isText reports whether every string in a value is UTF-8. JSON would change the bytes of one that is not.
func isText(value starlark.Value) bool {
	switch v := value.(type) {
	case starlark.String:
		return utf8.ValidString(string(v))
	case *starlark.Dict:
		return isText(slices.Concat(v.Items()...))
	case starlark.Iterable:
		for item := range starlark.Elements(v) {
			if !isText(item) {
				return false
			}
		}
	}
	return true
}

// named gives names to the arguments that came without.
func named(function string, args starlark.Tuple, kwargs []starlark.Tuple, names ...string) ([]starlark.Tuple, error) {
	if len(args) > len(names) {
		return nil, fmt.Errorf("%s: it takes %s", function, strings.Join(names, " and "))
	}
	for i, value := range args {
		if hasKeyword(kwargs, names[i]) {
			return nil, fmt.Errorf("%s: %s is given twice", function, names[i])
		}
		kwargs = append(kwargs, starlark.Tuple{starlark.String(names[i]), value})
	}
	return kwargs, nil
}

func hasKeyword(kwargs []starlark.Tuple, name string) bool {
	return slices.ContainsFunc(kwargs, func(pair starlark.Tuple) bool { return pair[0] == starlark.String(name) })
}

// send is the short form, unless it is given the argument of the tool with the same name.
func (c *child) send(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) == 0 && hasKeyword(kwargs, "data") {
		return c.call(thread, "send", "send", kwargs)
	}
	kwargs, err := named("send", args, kwargs, "text", "line_ending")
	if err != nil {
		return nil, err
	}
	return c.call(thread, "send", SendTool, kwargs)
}

func (c *child) expect(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	kwargs, err := named("expect", args, kwargs, "pattern", "timeout")
	if err != nil {
		return nil, err
	}
	return c.call(thread, "expect", ExpectTool, kwargs)
}

func sleep(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given starlark.Value
	if err := starlark.UnpackArgs("sleep", args, kwargs, "seconds", &given); err != nil {
		return nil, err
	}
	seconds, isNumber := starlark.AsFloat(given)
	if inRange := seconds >= 0 && seconds <= MaxTimeout.Seconds(); !isNumber || !inRange {
		return nil, fmt.Errorf("sleep: seconds must be a number from 0 to %.0f, not %s", MaxTimeout.Seconds(), given)
	}
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	return starlark.None, nil
}

// now is the seconds since 1970, by a clock that never steps.
func (c *child) now(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	seconds := float64(c.began.UnixMicro())/1e6 + time.Since(c.began).Seconds()
	return starlark.Float(seconds), starlark.UnpackArgs("now", args, kwargs)
}

func check(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var condition starlark.Value
	message := "the condition is false"
	if err := starlark.UnpackArgs("check", args, kwargs, "condition", &condition, "message?", &message); err != nil {
		return nil, err
	}
	if !condition.Truth() {
		return nil, errors.New("check: " + message)
	}
	return starlark.None, nil
}
