package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/core/automate/script"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

// RunScript runs a script as a job of the client's, with every tool but serial_script.
func RunScript(
	ctx context.Context, services Services, client *session.Client, p *session.Port, s script.Script,
) (r script.Result, err error) {
	services.Compact = false // A script gets the same values from every endpoint.
	name := strings.TrimSpace(fmt.Sprintf("script %.40s", s.Name))
	err = client.RunJob(ctx, session.PlaceOf(p), name, func(ctx context.Context, job *session.Client) (err error) {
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
	switch {
	case answer.IsError:
		return nil, errors.New(textItems(answer)[0])
	case answer.StructuredContent != nil:
		return jsontext.Compact(answer.StructuredContent), nil
	}
	return jsontext.Compact(textItems(answer)[0]), nil
}

// scriptValue is a decoded value as a script gets it: a number if it is one, with every digit.
func scriptValue(text string) json.RawMessage {
	if _, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return jsontext.Compact(text)
}
