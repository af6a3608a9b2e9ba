package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/expect"
	"strings"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

const (
	maxReply = 1 << 20
	// commandQuiet ends the reply to send_command if no AT result line does.
	commandQuiet = 100 * time.Millisecond
)

type sendArgs struct {
	Data       string `arg:"data,required" range:"1,4194304" help:"Text, in which no escapes are interpreted, or hex bytes such as 48 65."`
	Hex        bool   `arg:"hex" default:"false" help:"Read data as hex. Nothing is added to it."`
	PauseAfter bool   `arg:"pause_after" default:"false" help:"Make the next read return only what follows this write, and hold polling, auto-send and auto-reply until then (30 s at most)."`
	LineEnding string `arg:"line_ending" choices:"None,CR,LF,CRLF" help:"Overrides the line_ending key."`
}

type readArgs struct {
	TimeoutMs int    `arg:"timeout_ms" default:"1000" range:"100,30000" help:"How long to wait if nothing is unread."`
	Format    string `arg:"format" default:"hex" choices:"hex,text,raw" help:"raw is Base64."`
	Resume    bool   `arg:"resume" default:"true" help:"End the pause of send's pause_after."`
	MaxBytes  int    `arg:"max_bytes" default:"65536" range:"1,1048576" help:"The rest stays unread."`
}

type sendCommandArgs struct {
	Command   string `arg:"command,required" range:"1,4194304" help:"CR LF is added unless it ends a line already."`
	TimeoutMs int    `arg:"timeout_ms" default:"1000" range:"100,30000"`
}

func dataTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "send", Nature: Acts, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Send text or hex bytes to the active port. Text gets the configured line ending unless it ends a " +
				"line already.",
		}, send),
		declare(Tool{
			Name: "read", Nature: Observes, usesPort: true, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Take unread bytes from the active port, waiting if there are none. " +
				"At the time-out the text is empty. " +
				"All clients share one read position.",
		}, read),
		declare(Tool{
			Name: "send_command", Nature: Acts, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Send a command and return its reply, less the echo. The reply ends at an AT result line (OK, " +
				"ERROR) or after 100 ms of quiet.",
		}, sendCommand),
		declare(Tool{
			Name: "clear_buffers", Nature: Adjusts, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Drop unread input and unsent output. The window's scrollback stays.",
		}, clearBuffers),
	}
}

func send(ctx context.Context, c *call, a sendArgs) (*result, error) {
	// Bad hex is the caller's mistake whether or not a port is open, so it is reported first.
	target, missing := c.client.Resolve(ctx, "")
	profile := c.Hub.Values(target.Port).PortSettings
	data, err := codec.Message(a.Data, a.Hex, profile.Encoding, cmp.Or(a.LineEnding, profile.LineEnding))
	if err := cmp.Or(badArgument("data", err), missing); err != nil {
		return nil, err
	}
	n, err := c.client.Send(ctx, target, session.SendRequest{Data: data, Pause: a.PauseAfter})
	outcome := fmt.Sprintf("Sent %d bytes", n)
	if a.PauseAfter {
		outcome += " (read loop paused)"
	}
	ignored := a.Hex && a.LineEnding != "" && a.LineEnding != "None"
	return addNotes(text(outcome), noteIf(ignored, "line_ending was ignored, since nothing is added to hex.")), err
}

// badArgument blames the named argument for err, which may be nil.
func badArgument(name string, err error) error {
	if err == nil {
		return nil
	}
	return session.BadArgument(fmt.Errorf("%s: %w", name, err))
}

type readContent struct {
	protocol.TextContent
	Format    string `json:"format"`
	Length    int    `json:"length"`
	BytesLost int64  `json:"bytes_lost,omitempty"`
}

func read(ctx context.Context, c *call, a readArgs) (*result, error) {
	target, err := c.client.Resolve(ctx, "")
	if err != nil {
		return nil, err
	}
	options := expect.Options{Encoding: expect.Bytes, MaxBytes: a.MaxBytes}
	if a.Format == "text" {
		options.Encoding = target.Status().Settings.Encoding
	}
	reply, err := c.client.Read(ctx, target, session.Wait{
		Options: options, Timeout: notify.Millis(a.TimeoutMs), Any: true,
	})
	if err != nil {
		return nil, err
	}
	if a.Resume {
		target.Resume()
	}
	switch a.Format {
	case "hex":
		reply.Text = codec.Hex(reply.Raw)
	case "raw":
		reply.Text = base64.StdEncoding.EncodeToString(reply.Raw)
	default:
		reply.Text = withoutMarkers(reply.Text)
	}
	content := readContent{protocol.NewTextContent(reply.Text), a.Format, len(reply.Raw), reply.Lost}
	return &result{Content: []protocol.Content{content}}, nil
}

func sendCommand(ctx context.Context, c *call, a sendCommandArgs) (*result, error) {
	target, err := c.client.Resolve(ctx, "")
	if err != nil {
		return nil, err
	}
	command, encoding := codec.Terminate(a.Command, "CRLF"), target.Status().Settings.Encoding
	data, err := encoding.Encode(command)
	if err != nil {
		return nil, badArgument("command", err)
	}
	reply, err := c.client.Command(ctx, target, session.CommandRequest{Data: data, Wait: session.Wait{
		Options: expect.Options{Encoding: encoding, Echo: command, AT: true, MaxBytes: maxReply},
		Timeout: notify.Millis(a.TimeoutMs), Idle: commandQuiet,
	}})
	answer := strings.TrimSpace(withoutMarkers(reply.Text))
	if err == nil && answer == "" {
		//nolint:staticcheck // Scripts match these words.
		err = fmt.Errorf("No response within %d ms; the command was sent", a.TimeoutMs)
	}
	return addNotes(text(answer), lateNote(reply),
		noteIf(reply.Reason == expect.Timeout, "Timed out after %d ms, while the reply was still arriving.", a.TimeoutMs),
		noteIf(reply.Reason == expect.MaxBytes, "Cut at 1 MiB; the rest is still unread.")), err
}

func clearBuffers(ctx context.Context, c *call, _ none) (*result, error) {
	target, err := c.client.Resolve(ctx, "")
	if err != nil {
		return nil, err
	}
	return text("Buffers cleared"), c.client.Flush(ctx, target, true, true)
}
