package tools

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/detect"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/expect"
	"strings"
	"unicode"
	"unicode/utf8"
)

type serialWriteArgs struct {
	Data       string `arg:"data,required"`
	Encoding   string `arg:"encoding" default:"text" choices:"text,hex"`
	LineEnding string `arg:"line_ending" default:"none" choices:"none,lf,cr,crlf"`
	portArg
}

type serialReadArgs struct {
	TimeoutMs     int    `arg:"timeout_ms" default:"1000" range:"1,600000" help:"For the whole read."`
	MaxBytes      int    `arg:"max_bytes" default:"4096" range:"1,1048576"`
	Encoding      string `arg:"encoding" default:"text" choices:"text,hex"`
	Until         string `arg:"until" default:"timeout" choices:"timeout,line,sequence"`
	Terminator    string `arg:"terminator" range:"0,4096" help:"For until sequence: literal text or, with that encoding, hex."`
	IdleTimeoutMs int    `arg:"idle_timeout_ms" range:"0,600000" help:"End after this much quiet that follows data."`
	portArg
}

type runCommandArgs struct {
	Command       string `arg:"command,required" help:"line_ending is added: LF by default, while modems and MicroPython want cr. May be empty."`
	LineEnding    string `arg:"line_ending" default:"lf" choices:"none,lf,cr,crlf"`
	TimeoutMs     int    `arg:"timeout_ms" default:"5000" range:"1,600000" help:"For the whole call."`
	IdleTimeoutMs *int   `arg:"idle_timeout_ms" default:"300" range:"1,600000" help:"Without until: the quiet that ends the reply."`
	Until         string `arg:"until" range:"0,4096" help:"A prompt to wait for: literal text, not a pattern. It never matches inside the command's echo."`
	ClearInput    bool   `arg:"clear_input" default:"true" help:"False keeps unread text, such as a boot log, in the reply."`
	StripANSI     bool   `arg:"strip_ansi" default:"true"`
	MaxBytes      int    `arg:"max_bytes" default:"65536" range:"1,1048576"`
	Compact       bool   `arg:"compact" default:"false" help:"Leave out raw_data and hex."`
	portArg
}

func consoleTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_write", Nature: Acts, errors: faultsAsResults,
			Description: "Write text or hex bytes once, and wait for no reply. No line ending is added by default.",
		}, onNamedPort(serialWrite)),
		declare(Tool{
			Name: "serial_read", Nature: Observes, usesPort: true, errors: faultsAsResults,
			Description: "Take unread bytes. All clients share one read position. To wait for text use serial_wait, and to " +
				"look back serial_history.",
		}, onPort(serialRead)),
		declare(Tool{
			Name: "serial_run_command", Nature: Acts, errors: faultsAsResults,
			Description: "Send a line to a bootloader, login or modem, and collect the reply, echo included. At a shell or " +
				"Python prompt use serial_exec.",
		}, onNamedPort(serialRunCommand)),
	}
}

func (a serialWriteArgs) check() error {
	if a.Encoding != "hex" {
		return nil
	}
	_, err := codec.ParseHex(a.Data)
	return badArgument("data", err)
}

func (a serialReadArgs) check() error {
	if a.Until == "sequence" && a.Terminator == "" {
		return errors.New("terminator is required when until is sequence")
	}
	return nil
}

func serialWrite(ctx context.Context, c *call, t session.Target, a serialWriteArgs) (*result, error) {
	data, err := codec.Message(a.Data, a.Encoding == "hex", t.Status().Settings.Encoding, "None")
	if err != nil {
		return nil, badArgument("data", err)
	}
	n, err := c.client.Send(ctx, t, session.SendRequest{Data: append(data, codec.Ending(a.LineEnding)...)})
	return fields(struct {
		BytesWritten int `json:"bytes_written"`
	}{n}), err
}

type readReport struct {
	Data         string        `json:"data"`
	RawData      *string       `json:"raw_data,omitempty"`
	Hex          *string       `json:"hex,omitempty"`
	BytesRead    int           `json:"bytes_read"`
	BytesWritten *int          `json:"bytes_written,omitempty"`
	StopReason   expect.Reason `json:"stop_reason"`
	Matched      bool          `json:"matched"`
	TimedOut     bool          `json:"timed_out"`
	BytesLost    int64         `json:"bytes_lost,omitempty"`
	SkippedBytes int64         `json:"skipped_bytes,omitempty"`
}

// notesOn says what a reply's text alone would hide.
func notesOn(reply session.Reply, timeoutMs int) []string {
	return []string{
		noteIf(reply.Reason == expect.Timeout, "Timed out after %d ms.", timeoutMs),
		noteIf(reply.Reason == expect.MaxBytes, "Cut at max_bytes; anything after it is still unread."),
		noteIf(reply.Skipped > 0, "Skipped %d unread bytes that came before the command; serial_history has them.",
			reply.Skipped),
		noteIf(reply.Lost > 0, "%d unread bytes were lost, since the scrollback was full.", reply.Lost),
		noteIf(reply.AtOldSpeed > 0, "The first %d bytes arrived before the speed was changed.", reply.AtOldSpeed),
	}
}

const wrongSpeedNote = "This does not look like text. If it should be, the speed may be wrong: call serial_detect."

// speedNote is for a reply that was read as text.
func speedNote(reply session.Reply, t session.Target) string {
	return noteIf(detect.Garbled(reply.Raw[reply.AtOldSpeed:], t.Status().Settings.Encoding), wrongSpeedNote)
}

// withoutMarkers removes what serial_exec has wrapped a command in.
func withoutMarkers(text string) string { return shell.Markers{}.Clean(text) }

func reportOf(reply session.Reply) readReport {
	return readReport{
		SkippedBytes: reply.Skipped, Data: withoutMarkers(reply.Text), Hex: new(codec.Hex(reply.Raw)),
		BytesRead: len(reply.Raw), StopReason: reply.Reason, BytesLost: reply.Lost,
		Matched: reply.Reason == expect.Line || reply.Reason == expect.Sequence, TimedOut: reply.Reason == expect.Timeout,
	}
}

// sayOnce leaves out what only repeats data. The bytes stay where the text does not give them.
func (r *readReport) sayOnce() {
	isLost := func(c rune) bool {
		return c == utf8.RuneError || unicode.IsControl(c) && !strings.ContainsRune("\r\n\t\b\a\x1b", c)
	}
	r.RawData = nil
	if r.Hex != nil && (*r.Hex == r.Data || !strings.ContainsFunc(r.Data, isLost)) {
		r.Hex = nil
	}
}

// pointToHistory says where a cut result can be read whole.
func (c *call) pointToHistory(offset int64) {
	c.forRest = fmt.Sprintf("serial_history has all: give from_offset %d, compact and a large max_bytes.", offset)
}

func serialRead(ctx context.Context, c *call, t session.Target, a serialReadArgs) (*result, error) {
	options := expect.Options{Encoding: t.Status().Settings.Encoding, UntilLine: a.Until == "line", MaxBytes: a.MaxBytes}
	options.BreakOnCR = t.Status().View.CRBreaks
	if a.Until == "sequence" {
		options.Until = a.Terminator
	}
	if a.Encoding == "hex" {
		terminator, err := codec.ParseHex(options.Until)
		if err != nil {
			terminator = []byte(options.Until)
		}
		options.Encoding = expect.Bytes
		options.Until, _ = expect.Bytes.Decode(terminator)
	}
	c.pointToHistory(t.Journal.OffsetAt(t.ReadPosition()))
	reply, err := c.client.Read(ctx, t, session.Wait{
		Options: options, Timeout: notify.Millis(a.TimeoutMs), Idle: notify.Millis(a.IdleTimeoutMs),
	})
	report := reportOf(reply)
	if a.Encoding == "hex" {
		report.Data = *report.Hex
	}
	if c.Compact {
		report.sayOnce()
	}
	notes := append(notesOn(reply, a.TimeoutMs),
		noteIf(a.Terminator != "" && a.Until != "sequence", `terminator was ignored, since until is not "sequence".`))
	if a.Encoding == "text" {
		notes = append(notes, speedNote(reply, t))
	}
	return addNotes(structured(report, report.Data), notes...), err
}

func serialRunCommand(ctx context.Context, c *call, t session.Target, a runCommandArgs) (*result, error) {
	line, encoding := a.Command+codec.Ending(a.LineEnding), t.Status().Settings.Encoding
	data, err := encoding.Encode(line)
	if err != nil {
		return nil, badArgument("command", err)
	}
	request := session.CommandRequest{Data: data, KeepUnread: !a.ClearInput, Wait: session.Wait{
		Options: expect.Options{Encoding: encoding, StripANSI: a.StripANSI, Until: a.Until, Echo: line, MaxBytes: a.MaxBytes},
		Timeout: notify.Millis(a.TimeoutMs),
	}}
	if a.Until == "" {
		request.Idle = notify.Millis(valueOr(a.IdleTimeoutMs, 300))
	}
	unfinished := shell.Running(t)
	c.pointToHistory(t.Journal.End())
	if !a.ClearInput {
		c.pointToHistory(t.Journal.OffsetAt(t.ReadPosition()))
	}
	reply, err := c.client.Command(ctx, t, request)
	report := reportOf(reply)
	raw, _ := encoding.Decode(reply.Raw)
	report.BytesWritten, report.RawData = &reply.Written, new(withoutMarkers(raw))
	if a.Compact {
		report.Hex, report.RawData = nil, nil
	} else if c.Compact {
		report.sayOnce()
	}
	c.errand.leave(struct {
		Data string `json:"data"`
	}{report.Data})
	notes := append(notesOn(reply, a.TimeoutMs), speedNote(reply, t), lateNote(reply),
		noteIf(report.TimedOut && a.Until != "", "%q did not appear; until is literal text, and serial_wait takes patterns.",
			a.Until),
		noteIf(report.TimedOut && a.LineEnding == "lf" && !strings.Contains(reply.Text, "\n"),
			"No line came back; the device may want line_ending cr."),
		noteIf(unfinished != "", "This was input for the unfinished command %.80q.", unfinished),
		noteIf(a.IdleTimeoutMs != nil && a.Until != "", "idle_timeout_ms was ignored, since until is set."))
	return addNotes(structured(report, report.Data), notes...), err
}

func lateNote(reply session.Reply) string {
	return noteIf(reply.MayBeLate,
		"The command before this one had not been answered when this was sent, so this may be its reply. "+
			"Read on to see whether another follows.")
}
