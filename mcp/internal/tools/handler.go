package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/audit"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Call runs the tool for a client, and records that in the audit log.
func (t Tool) Call(
	ctx context.Context, s Services, client *session.Client, request protocol.CallToolRequest,
) (*result, error) {
	c := &call{Services: s, client: client, tool: t.Name, reporter: reporter{server: server.ServerFromContext(ctx)}}
	if meta := request.Params.Meta; meta != nil {
		c.token = meta.ProgressToken
	}
	ctx, cancel := notify.Either(ctx, client.Context())
	defer cancel()
	stopBeating := c.keepAlive(ctx)
	defer stopBeating()

	if t.Nature == Observes && !t.usesPort {
		ctx = session.OnlyLooks(ctx)
	}
	ctx, trace := session.StartTrace(ctx)
	finishEntry := t.beginEntry(c, request.Params.RawArguments, trace)
	answer, err := t.run(ctx, c, request.Params.RawArguments)
	finishEntry(err)

	interference := trace.Interference()
	switch {
	case err != nil && interference != "":
		return t.errors.report(fmt.Errorf("%w. %s", err, interference))
	case err != nil:
		return t.errors.report(err)
	case interference != "":
		annotate(answer, "engineer_activity", interference)
	}
	switch {
	case c.isOfSeveralPorts:
	case c.portName != "":
		namePort(answer, c.portName)
	case trace.Port != nil:
		namePort(answer, trace.Port.Name())
	}
	return answer, nil
}

// beginEntry logs a call. While any port asks for a password, the arguments are shown only once the call has
// proved to be about something else. A call with a misspelt argument never proves that.
func (t Tool) beginEntry(c *call, arguments json.RawMessage, trace *session.Trace) (finish func(error)) {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	open := fmt.Sprintf("%s(%s)", t.Name, t.loggable(arguments))
	private := t.Name + "(private)"
	mayBeSecret := t.Nature != Observes && slices.ContainsFunc(c.Hub.Roster().Ports, (*session.Port).AsksForSecret)

	entry := audit.Entry{Client: c.client.Name(), IP: c.client.IP, Action: audit.Call, Detail: open}
	if mayBeSecret {
		entry.Detail = private
	}
	running := c.Log.Begin(entry)
	trace.OnSecret = func() { running.Redact(private) }
	return func(err error) {
		secret := trace.Secret || mayBeSecret && err != nil && !trace.ReachedPort
		if !secret {
			running.Redact(open)
		}
		running.Finish(string(trace.Decision), outcome(err, secret))
	}
}

// loggable returns a call's arguments, less those that may hold a password for a prompt that is yet to come.
func (t Tool) loggable(arguments json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if t.hides == nil || json.Unmarshal(arguments, &members) != nil {
		return jsontext.Compact(arguments)
	}
	for name, value := range members {
		if t.hides(name, members) {
			members[name] = jsontext.Compact(fmt.Sprintf("(%d bytes, not logged)", len(value)))
		}
	}
	return jsontext.Compact(members)
}

func outcome(err error, secret bool) string {
	switch {
	case err == nil:
		return "ok"
	case secret:
		return "failed; the message is left out, since it may repeat a password"
	}
	return err.Error()
}
