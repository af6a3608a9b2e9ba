package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"serialdeck/core/session"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// JSON-RPC error code for everything that is not the caller's mistake.
const codeFault = -1

// nature is what a tool's annotations promise.
type nature uint8

const (
	// observes changes nothing on the device.
	observes nature = iota + 1
	// adjusts changes the app's state in a way that is easily undone.
	adjusts
	// acts can change the device or a file.
	acts
)

// tool is one declaration: name, schema, annotations and handler.
type tool struct {
	name        string
	description string
	nature      nature
	// twinned tools have a serial_* counterpart, and are listed over TCP only.
	twinned bool

	params []param
	run    func(context.Context, *call, json.RawMessage) (*protocol.CallToolResult, error)
}

// call is what a handler works with.
type call struct {
	*Server
	client *session.Client
	reporter
}

// declare ties a tool to its handler. A's tags describe the arguments, and its
// check method, if it has one, the rules that involve several.
func declare[A any](t tool, handle func(context.Context, *call, A) (*protocol.CallToolResult, error)) tool {
	t.params = paramsOf(reflect.TypeFor[A]())
	t.run = func(ctx context.Context, c *call, raw json.RawMessage) (*protocol.CallToolResult, error) {
		var args A
		err := decode(t.params, raw, reflect.ValueOf(&args).Elem())
		if checked, ok := any(args).(interface{ check() error }); ok && err == nil {
			err = checked.check()
		}
		if err != nil {
			return nil, session.BadArgument(err)
		}
		return handle(ctx, c, args)
	}
	return t
}

func (t tool) declaration() protocol.Tool {
	declared := protocol.NewToolWithRawSchema(t.name, t.description, marshal(schemaOf(t.params), ""))
	declared.Annotations = protocol.ToolAnnotation{
		ReadOnlyHint:    new(t.nature == observes),
		DestructiveHint: new(t.nature == acts),
		OpenWorldHint:   new(false),
	}
	return declared
}

// answer turns a handler's error into what the tool's family specifies.
func (t tool) answer(result *protocol.CallToolResult, err error) (*protocol.CallToolResult, error) {
	if _, bad := errors.AsType[session.ArgumentError](err); bad {
		return nil, server.NewHandlerError(rpcError{protocol.INVALID_PARAMS, err.Error()})
	}
	if err != nil && strings.HasPrefix(t.name, "serial_") { // This family's faults are results.
		result = structured(struct {
			Error string `json:"error"`
		}{err.Error()}, err.Error())
		result.IsError = true
	} else if err != nil {
		return nil, server.NewHandlerError(rpcError{codeFault, err.Error()})
	}
	return result, nil
}

type rpcError struct {
	code    int
	message string
}

func (e rpcError) Error() string { return e.message }

func (e rpcError) JSONRPCError() protocol.JSONRPCError {
	return protocol.JSONRPCError{JSONRPC: protocol.JSONRPC_VERSION, Error: protocol.JSONRPCErrorDetails{Code: e.code, Message: e.message}}
}

// marshal is for this package's own types, which always encode.
func marshal(v any, indent string) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

func pretty(v any) string { return string(marshal(v, "  ")) }

func text(s string) *protocol.CallToolResult { return protocol.NewToolResultText(s) }

// structured gives fields that stand alone, and text for clients that show only that.
func structured(fields any, text string) *protocol.CallToolResult {
	return protocol.NewToolResultStructured(fields, text)
}

// fields is structured with the same JSON as its text.
func fields(v any) *protocol.CallToolResult { return structured(v, pretty(v)) }
