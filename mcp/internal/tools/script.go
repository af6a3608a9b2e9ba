package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/automate/script"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

const scriptTool = "serial_script"

type scriptArgs struct {
	Source    string `arg:"source" range:"1,262144"`
	LocalPath string `arg:"local_path" range:"1,4096" help:"A file, in place of source."`
	TimeoutMs int    `arg:"timeout_ms" default:"60000" range:"1,86400000"`
	MaxBytes  int    `arg:"max_bytes" default:"2000" range:"100,1100000" help:"Of output."`
	portArg
}

func scriptTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: scriptTool, Nature: Acts, errors: allAsResults, hides: hidesSource,
			Description: "Run Starlark (like Python, with no import, try or f-strings) for loops and tests. " +
				"Every tool is a function with " +
				"keyword arguments that returns a dict. Also send(text), expect(pattern, timeout=10) giving the groups, " +
				"sleep(seconds), now(), " +
				"check(condition, message), print. Each def test_x() is a test.",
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
	s := script.Script{Source: a.Source, Timeout: notify.Millis(a.TimeoutMs)}
	s.OnPrint = func(line string) { c.progress(ctx, 0, 0, shorten(line, longestContext)) }
	if a.LocalPath != "" {
		path, err := c.Hub.Roots.Permit(ctx, c.client, jobPlace(p).Name(), "run", a.LocalPath)
		if err != nil {
			return nil, err
		}
		s.Source, err = script.ReadSource(path)
		if err != nil {
			return nil, err
		}
		s.Name = filepath.Base(path)
	}
	r, err := RunScript(ctx, c.Services, c.client, p, s)
	if err != nil {
		return nil, err
	}
	return reportScript(r, a.MaxBytes), nil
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

// nowhere is the place of a script that has no port.
type nowhere struct{}

func (nowhere) Name() string { return "" }

func jobPlace(p *session.Port) access.Place {
	if p == nil {
		return nowhere{}
	}
	return p
}

// RunScript runs a script as a job of the client's, with every tool but serial_script.
func RunScript(
	ctx context.Context, services Services, client *session.Client, p *session.Port, s script.Script,
) (r script.Result, err error) {
	name := strings.TrimSpace(fmt.Sprintf("script %.40s", s.Name))
	err = client.RunJob(ctx, jobPlace(p), name, func(ctx context.Context, job *session.Client) (err error) {
		job.Pin(p)
		box := &toolbox{Services: services, client: job, dialogue: newDialogue(services.Hub, p, s.From)}
		box.tools = slices.DeleteFunc(All(), func(t Tool) bool { return t.Name == scriptTool })
		r, err = script.Run(ctx, s, box)
		return err
	})
	return r, err
}

// toolbox calls tools for one script.
type toolbox struct {
	Services
	client   *session.Client
	tools    []Tool
	dialogue *dialogue
}

func (b *toolbox) Names() (names []string) {
	for _, t := range b.tools {
		names = append(names, t.Name)
	}
	return names
}

func (b *toolbox) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	tool, isShortForm := b.dialogue.tools[name]
	if !isShortForm {
		// The child has only these names.
		tool = b.tools[slices.IndexFunc(b.tools, func(t Tool) bool { return t.Name == name })]
		defer b.dialogue.followTool()
	}
	var request protocol.CallToolRequest
	request.Params.RawArguments = arguments
	tool.errors = allAsResults
	var given json.RawMessage
	b.forScript = &given
	answer, err := tool.Call(ctx, b.Services, b.client, request)
	if err != nil {
		return nil, err
	}
	if given != nil && !answer.IsError {
		return given, nil
	}
	return valueOf(answer)
}

// valueOf is a result's fields. A tool that has none gives its text.
func valueOf(answer *result) (json.RawMessage, error) {
	var first struct{ Text string }
	if len(answer.Content) > 0 {
		_ = json.Unmarshal(jsontext.Compact(answer.Content[0]), &first) // Every item of ours has a text.
	}
	switch {
	case answer.IsError:
		return nil, errors.New(first.Text)
	case answer.StructuredContent != nil:
		return jsontext.Compact(answer.StructuredContent), nil
	}
	return jsontext.Compact(first.Text), nil
}

// scriptValue is a decoded value as a script gets it: a number if it is one, with every digit.
func scriptValue(text string) json.RawMessage {
	if _, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return jsontext.Compact(text)
}
