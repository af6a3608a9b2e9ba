// Package tools declares what assistants can call. It knows no transport, and holds no serial logic.
package tools

import (
	"context"
	"encoding/json"
	"reflect"
	"serialdeck/core/app"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/args"
	"serialdeck/mcp/internal/jsontext"
	"slices"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

// DialectVersion is the version by which scripts recognise the TCP dialect.
const DialectVersion = "0.2.0"

// Services are what the tools work with.
type Services struct {
	*app.App
	Version string

	// forScript, if set, is where a call puts what a script gets in place of the result's fields.
	forScript *json.RawMessage
}

// Nature is what a tool's annotations promise.
type Nature uint8

// The natures.
const (
	// Observes changes nothing on the device.
	Observes Nature = iota + 1
	// Adjusts changes the app's state in a way that is easily undone.
	Adjusts
	// Acts can change the device or a file.
	Acts
)

// Tool is one declaration: name, schema, annotations, error style and handler.
type Tool struct {
	Name        string
	Description string
	Nature      Nature
	// OnlyOverTCP keeps a tool out of the other lists, which must stay short. Most have a serial_* twin.
	OnlyOverTCP bool
	Params      []args.Param
	// hides, if set, says which of a call's arguments stay out of the audit log.
	hides func(name string, all map[string]json.RawMessage) bool
	// usesPort marks a tool that only observes, and yet transmits or takes unread text.
	usesPort bool

	errors errorStyle
	run    func(context.Context, *call, json.RawMessage) (*result, error)
}

// All returns every tool.
func All() []Tool {
	return slices.Concat(
		serialPortTools(), consoleTools(), waitTools(), []Tool{detectTool()}, shellTools(),
		[]Tool{historyTool(), screenTool()},
		fileTools(), jobTools(), portTools(), dataTools(), configTools(), infoTools(),
		modbusTools(), plcTools(), mapTools(), serveTools(), frameTools(), []Tool{captureTool()}, firmwareTools(), smpTools(),
		[]Tool{bootsTool(), snapshotTool(), reportTool()}, scriptTools())
}

// call is what a handler works with.
type call struct {
	Services
	client *session.Client
	// tool is the name of the one that was called. portName is set if it has read a device that is not open.
	tool, portName   string
	isOfSeveralPorts bool
	reporter
}

// giveScript is for a tool whose result is text alone.
func (c *call) giveScript(value any) {
	if c.forScript != nil {
		*c.forScript = jsontext.Compact(value)
	}
}

// declare ties a tool to its handler. A's tags describe the arguments, and its
// check method, if it has one, the rules that involve several.
func declare[A any](t Tool, handle func(context.Context, *call, A) (*result, error)) Tool {
	if t.errors == 0 {
		panic("tools: " + t.Name + " states no error style")
	}
	t.Params = args.Of(reflect.TypeFor[A]())
	t.run = func(ctx context.Context, c *call, raw json.RawMessage) (*result, error) {
		var arguments A
		err := args.Decode(t.Params, raw, reflect.ValueOf(&arguments).Elem())
		if checked, ok := any(arguments).(interface{ check() error }); ok && err == nil {
			err = checked.check()
		}
		if err != nil {
			return nil, session.BadArgument(err)
		}
		return handle(ctx, c, arguments)
	}
	return t
}

// Declaration is the tool as clients see it listed.
func (t Tool) Declaration() protocol.Tool {
	declared := protocol.NewToolWithRawSchema(t.Name, t.Description, jsontext.Compact(args.SchemaOf(t.Params)))
	declared.Annotations = protocol.ToolAnnotation{
		ReadOnlyHint: new(t.Nature == Observes), DestructiveHint: new(t.Nature == Acts),
	}
	if t.Nature != Acts { // The others keep the default, since they change machines in the world.
		declared.Annotations.OpenWorldHint = new(false)
	}
	return declared
}
