package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// codeFault is the JSON-RPC error code for everything that is not the caller's mistake.
const codeFault = -1

type result = protocol.CallToolResult

// errorStyle says how a tool reports what went wrong. A released tool keeps its style:
// a caller that catches today's error would take an isError result for success.
type errorStyle uint8

const (
	// rpcErrors makes everything a JSON-RPC error.
	rpcErrors errorStyle = iota + 1
	// faultsAsResults makes faults isError results. Bad arguments are JSON-RPC errors.
	faultsAsResults
	// allAsResults makes both isError results, which clients show to the model. It is for new tools.
	allAsResults
)

func (style errorStyle) report(err error) (*result, error) {
	_, badArgument := errors.AsType[session.ArgumentError](err)
	switch {
	case badArgument && style != allAsResults:
		return nil, server.NewHandlerError(rpcError{protocol.INVALID_PARAMS, err.Error()})
	case style == rpcErrors:
		return nil, server.NewHandlerError(rpcError{codeFault, err.Error()})
	}
	failure := structured(struct {
		Error string `json:"error"`
	}{err.Error()}, err.Error())
	failure.IsError = true
	return failure, nil
}

type rpcError struct {
	code    int
	message string
}

func (e rpcError) Error() string { return e.message }

func (e rpcError) JSONRPCError() protocol.JSONRPCError {
	details := protocol.JSONRPCErrorDetails{Code: e.code, Message: e.message}
	return protocol.JSONRPCError{JSONRPC: protocol.JSONRPC_VERSION, Error: details}
}

func text(s string) *result { return protocol.NewToolResultText(s) }

// structured gives fields that stand alone, and text for clients that show only that.
func structured(fields any, text string) *result {
	return protocol.NewToolResultStructured(fields, text)
}

// fields is structured with the same JSON as its text.
func fields(v any) *result { return structured(v, string(jsontext.Compact(v))) }

// addNotes is annotate for what the caller should know about a result. It adds one text item for all of them.
func addNotes(r *result, notes ...string) *result {
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	if len(notes) > 0 {
		annotate(r, "note", strings.Join(notes, " "))
	}
	return r
}

// noteIf gives a note for addNotes, or none.
func noteIf(applies bool, format string, args ...any) string {
	if !applies {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// annotate adds a note to the text, and to the fields under a name, since those must stand alone.
func annotate(r *result, field, note string) {
	r.Content = append(r.Content, protocol.NewTextContent(note))
	setMember(r, field, note)
}

// setMember sets one of a result's fields, if it has any.
func setMember(r *result, field string, value any) {
	var members map[string]json.RawMessage
	if json.Unmarshal(jsontext.Compact(r.StructuredContent), &members) == nil && members != nil {
		members[field] = jsontext.Compact(value)
		r.StructuredContent = members
	}
}

// namePort adds the port to a result's fields, and to its text where that is the same JSON.
func namePort(r *result, name string) {
	if r.StructuredContent == nil {
		return
	}
	was := jsontext.Compact(r.StructuredContent)
	var has struct{ Port json.RawMessage }
	if json.Unmarshal(was, &has) != nil || has.Port != nil {
		return
	}
	named := withMember(was, "port", name)
	r.StructuredContent = named
	if first, ok := r.Content[0].(protocol.TextContent); ok && first.Text == string(was) {
		r.Content[0] = protocol.NewTextContent(string(named))
	}
}

// withMember adds a text to a JSON object, which may be nil.
func withMember(object json.RawMessage, name, text string) json.RawMessage {
	member := fmt.Sprintf("%q:%s}", name, jsontext.Compact(text))
	if len(object) <= len("{}") {
		return json.RawMessage("{" + member)
	}
	return slices.Concat(object[:len(object)-1], []byte(","+member))
}

// textItems lists a result's text items.
func textItems(r *result) (texts []string) {
	for _, item := range r.Content {
		var decoded struct{ Text string }
		_ = json.Unmarshal(jsontext.Compact(item), &decoded) // Every item of ours has a text.
		texts = append(texts, decoded.Text)
	}
	return texts
}

// within returns as many items as fit into room bytes, and at least one.
func within[T any](items []T, room int) []T {
	for i, item := range items {
		if room -= len(jsontext.Compact(item)) + 1; room < 0 && i > 0 {
			return items[:i]
		}
	}
	return append([]T{}, items...)
}
