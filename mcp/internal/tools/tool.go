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
	// Compact asks for results that say each thing once.
	Compact bool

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

	// jobName is set for a tool whose work can take long. That work is listed under it in the background.
	jobName string

	errors errorStyle
	decode func(json.RawMessage) (work, error)
}

// work is a call whose arguments are in order.
type work struct {
	run func(context.Context, *call) (*result, error)
	// inBackground says that it is to run as a job, on the port of this name.
	inBackground bool
	portName     string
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
	// usedPort is the port that the call was for, if any. portName is its name, or that of a device that is not open.
	usedPort         *session.Port
	tool, portName   string
	isOfSeveralPorts bool
	// forRest says how to get what a compact result is too long for.
	forRest string
	errand  *errand
	// begin, if set, lets the call that started this job return.
	begin func()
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
	t.decode = func(raw json.RawMessage) (work, error) {
		var arguments A
		err := args.Decode(t.Params, raw, reflect.ValueOf(&arguments).Elem())
		if checked, ok := any(arguments).(interface{ check() error }); ok && err == nil {
			err = checked.check()
		}
		w := work{run: func(ctx context.Context, c *call) (*result, error) { return handle(ctx, c, arguments) }}
		if long, ok := any(arguments).(longArgs); ok {
			w.inBackground, w.portName = long.inBackground(), long.portName()
		}
		return w, session.BadArgument(err)
	}
	return t
}

// Declaration is the tool as clients see it listed.
func (t Tool) Declaration() protocol.Tool {
	declared := protocol.NewToolWithRawSchema(t.Name, t.Description, jsontext.Compact(args.SchemaOf(t.Params)))
	declared.Annotations = protocol.ToolAnnotation{
		ReadOnlyHint: new(t.Nature == Observes), DestructiveHint: new(t.Nature == Acts),
	}
	if t.Nature == Adjusts { // Those that act reach machines in the world, and those that observe need no hint.
		declared.Annotations.OpenWorldHint = new(false)
	}
	return declared
}
