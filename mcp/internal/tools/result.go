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
	var members map[string]json.RawMessage
	if json.Unmarshal(jsontext.Compact(r.StructuredContent), &members) == nil && members != nil {
		members[field] = jsontext.Compact(note)
		r.StructuredContent = members
	}
}

// namePort adds the port to a result's fields, and to its text where that is the same JSON.
func namePort(r *result, name string) {
	_, isJob := r.StructuredContent.(jobReport)
	if _, isNamed := r.StructuredContent.(portReport); isNamed || isJob || r.StructuredContent == nil {
		return
	}
	was := jsontext.Compact(r.StructuredContent)
	if members, ok := r.StructuredContent.(map[string]json.RawMessage); ok && members["port"] != nil {
		return
	}
	named := slices.Concat(was[:len(was)-1], []byte(`,"port":`), jsontext.Compact(name), []byte("}"))
	r.StructuredContent = json.RawMessage(named)
	if first, ok := r.Content[0].(protocol.TextContent); ok && first.Text == string(was) {
		r.Content[0] = protocol.NewTextContent(string(named))
	}
}
