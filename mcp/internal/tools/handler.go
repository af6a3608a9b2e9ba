package tools

import (
	"cmp"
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
	arguments := request.Params.RawArguments
	c := &call{Services: s, client: client, tool: t.Name, errand: newErrand(arguments)}
	c.server = server.ServerFromContext(ctx)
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
	run := &toolRun{Tool: t, trace: trace, finishEntry: t.beginEntry(c, arguments, trace)}
	var answer *result
	var err error
	run.work, err = t.decode(arguments)
	switch {
	case err != nil:
		run.finishEntry(err)
	case run.inBackground:
		answer, err = run.startJob(ctx, c)
	case c.forScript != nil:
		answer, err = run.perform(ctx, c)
	default:
		answer, err = run.performAsErrand(ctx, c)
	}
	if c.Compact {
		return c.compacted(answer, err), nil
	}
	if err != nil {
		return t.errors.report(err)
	}
	return answer, nil
}

// toolRun is one call of a tool, from its entry in the audit log to its result.
type toolRun struct {
	Tool
	work
	trace       *session.Trace
	finishEntry func(error)
}

// perform does the work, and adds what the caller should know of its circumstances.
func (r *toolRun) perform(ctx context.Context, c *call) (*result, error) {
	answer, err := r.run(ctx, c)
	r.finishEntry(err)
	c.usedPort = cmp.Or(c.usedPort, r.trace.Port)
	if c.portName == "" && c.usedPort != nil {
		c.portName = c.usedPort.Name()
	}
	interference := r.trace.Interference()
	switch {
	case err != nil && interference != "":
		return nil, fmt.Errorf("%w. %s", err, interference)
	case err != nil:
		return nil, err
	case interference != "":
		annotate(answer, "engineer_activity", interference)
	}
	if c.Compact {
		giveFields(answer)
	}
	if c.portName != "" && !c.isOfSeveralPorts {
		namePort(answer, c.portName)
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
