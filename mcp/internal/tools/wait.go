package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"serialdeck/core/console/detect"
	"serialdeck/core/console/shell"
	"serialdeck/core/console/wait"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/core/session/typing"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/pattern"
	"serialdeck/core/text/match/watch"
	"strings"
	"time"
)

// Lines and groups are cut to these lengths, so that a result stays under 4 kB.
const longestLine, longestContext = 400, 160

// longestWait bounds a wait that is no job.
const longestWait = 10 * time.Minute

type replyArgs struct {
	On   string `arg:"on,required" range:"1,1024"`
	Send string `arg:"send,required" range:"1,4096"`
}

type waitArgs struct {
	Patterns   []string    `arg:"patterns" most:"16" range:"1,1024" help:"RE2, matched within a line or prompt, never in an echo. End one in \\n to wait for the whole line."`
	Send       *string     `arg:"send" range:"0,65536" help:"A line to write first."`
	LineEnding *string     `arg:"line_ending" default:"lf" choices:"none,lf,cr,crlf" help:"Added to send. Left out, it fits the prompt."`
	Reset      string      `arg:"reset" choices:"arduino,esp32" help:"In place of send: reset by DTR and RTS."`
	Replies    []replyArgs `arg:"replies" most:"16" help:"When the pattern on matches, write send at once, one time, with no line ending added."`
	TimeoutMs  *int        `arg:"timeout_ms" default:"10000" limit:"1,86400000" help:"Keep it under 45000, or set background: then the default is 600000."`
	Context    int         `arg:"context" default:"5" limit:"0,100" help:"Lines to return from before the end."`
	FromOffset *int64      `arg:"from_offset" limit:"0,9e15" help:"By default it starts at your last write, or at the unread output if that is later."`
	Job        int         `arg:"job" limit:"1,9e15" help:"Wait for this job, and get its result or what it has so far."`
	backgroundArg
	portArg
}

func waitTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_wait", Nature: Acts, errors: allAsResults, hides: hidesReplies, jobName: "a wait",
			Description: "Wait for the first of some patterns in any amount of output, such as a test's verdict, and get " +
				"only that line. It can send or reset first, and answer prompts in time. For work past 45 s set background, " +
				"here or on another tool, and collect the job with this tool.",
		}, serialWait),
	}
}

func hidesReplies(name string, all map[string]json.RawMessage) bool {
	return name == "replies" && typing.MentionsPassword(string(all[name]))
}

func (a waitArgs) check() error {
	watches := a.Patterns != nil || a.Send != nil || a.Reset != "" || a.Replies != nil || a.FromOffset != nil
	switch {
	case a.Send != nil && a.Reset != "":
		return errors.New("give send or reset, not both; replies can type after a reset")
	case a.Job != 0 && (watches || a.Background):
		return errors.New("job goes with timeout_ms alone")
	case a.Background && a.Patterns == nil && a.Replies == nil && a.TimeoutMs == nil:
		return errors.New("a wait in the background needs patterns, or else timeout_ms")
	case a.timeout() > longestWait && !a.Background:
		return fmt.Errorf("timeout_ms must be a whole number from 1 to %d, or more with background",
			longestWait.Milliseconds())
	}
	_, err := a.request("", "lf")
	return err
}

func (a waitArgs) timeout() time.Duration { return a.limit(a.TimeoutMs, 10*time.Second, longestWait) }

// lineEndingAtEnd finds a pattern that ends in a line ending, in its usual spellings.
var lineEndingAtEnd = regexp.MustCompile(`(?:(?:\\r|\r)[?*]?(?:\\n|\n)|\\[nr]|[\n\r]|\[\\r\\n\]\+?)$`)

// compileWaited turns a final line ending into $, and a wait for the whole line.
func compileWaited(text string) (compiled *regexp.Regexp, wholeLine bool, err error) {
	compiled, err = compileOptional("patterns", text)
	if err != nil || !pattern.NeedsLineEnding(compiled) {
		return compiled, false, err
	}
	if rest := lineEndingAtEnd.ReplaceAllString(text, "$$"); !strings.Contains(rest, `\n`) &&
		!strings.Contains(rest, `\r`) {
		text = rest
	}
	compiled, err = compileForLines("patterns", text)
	return compiled, true, err
}

// compileForLines also refuses a pattern that no line can match.
func compileForLines(name, text string) (*regexp.Regexp, error) {
	compiled, err := compileOptional(name, text)
	if err == nil && pattern.NeedsLineEnding(compiled) {
		err = badArgument(fmt.Sprintf("%s %.200q", name, text), errors.New("patterns see one line at a time; use ^ and $"))
	}
	return compiled, err
}

func (a waitArgs) request(encoding codec.Encoding, ending string) (r wait.Request, err error) {
	r.Options = watch.Options{Encoding: encoding, Context: a.Context}
	r.Reset, r.From, r.Timeout = uart.Wirings[a.Reset], a.FromOffset, a.timeout()
	for _, text := range a.Patterns {
		compiled, wholeLine, err := compileWaited(text)
		if err != nil {
			return r, err
		}
		r.Patterns, r.WholeLine = append(r.Patterns, compiled), append(r.WholeLine, wholeLine)
	}
	for _, reply := range a.Replies {
		on, err := compileForLines("replies: on", reply.On)
		if err != nil {
			return r, err
		}
		data, err := encoding.Encode(reply.Send)
		if err != nil {
			return r, badArgument("replies: send", err)
		}
		r.Replies = append(r.Replies, watch.Reply{On: on, Send: data})
	}
	if a.Send != nil {
		r.Send, err = encoding.Encode(*a.Send + codec.Ending(valueOr(a.LineEnding, ending)))
	}
	return r, badArgument("send", err)
}

type waitReport struct {
	Matched      bool     `json:"matched"`
	Index        *int     `json:"index"`
	Groups       []string `json:"groups"`
	Line         string   `json:"line"`
	Time         string   `json:"time,omitempty"`
	Before       []string `json:"before"`
	ElapsedMs    int64    `json:"elapsed_ms"`
	Offset       int64    `json:"offset"`
	SkippedLines int64    `json:"skipped_lines"`
	RepliesSent  int      `json:"replies_sent"`
	StopReason   string   `json:"stop_reason"`
	BytesLost    int64    `json:"bytes_lost,omitempty"`
}

func serialWait(ctx context.Context, c *call, a waitArgs) (*result, error) {
	if a.Job != 0 {
		return c.collect(ctx, a.Job, a.Port, a.timeout())
	}
	return onNamedPort(watchOutput)(ctx, c, a)
}

// latestLines is what a wait has to show before its end.
func (c *call) latestLines(ctx context.Context, t session.Target, count int) func() any {
	subject, from := c.History.SubjectOf(t.Port), t.Journal.End()
	return func() any {
		query := lines.Query{
			From: from, To: t.Journal.End(), Last: max(count, 1), MaxBytes: historyBytes, Cleaner: shell.Markers{},
		}
		page, _ := lines.History(context.WithoutCancel(ctx), t.Journal, subject.Lines(), query) // It is not cancelled.
		latest := []string{}
		for _, entry := range page.Entries {
			if entry.Kind == journal.Received {
				latest = append(latest, shorten(entry.Text, longestContext))
			}
		}
		return struct {
			Matched bool     `json:"matched"`
			Before  []string `json:"before"`
		}{Before: latest}
	}
}

func watchOutput(ctx context.Context, c *call, t session.Target, a waitArgs) (*result, error) {
	request, err := a.request(t.Status().Settings.Encoding, shell.LineEnding(t, valueOr(a.Send, ""), "lf"))
	if err != nil {
		return nil, err
	}
	request.Clean = shell.MarkersOn(t).Clean
	request.Progress = func(bytes int64) { c.progress(ctx, float64(bytes), 0, "bytes watched") }
	c.errand.show(c.latestLines(ctx, t, a.Context))
	watched, err := wait.For(ctx, c.client, t, request)
	if err != nil {
		return nil, err
	}
	report := reportOfWatch(watched)
	return addNotes(structured(report, report.text(a, watched.Gone)),
		noteIf(report.StopReason == "timeout", "Timed out after %d ms with no match.", a.timeout().Milliseconds()),
		noteIf(watched.Gone != nil && !report.Matched, "Ended with no match: %v.", watched.Gone),
		crashNote(ctx, t.Port, watched.From),
		noteIf(watched.Lost > 0, "%d bytes left the scrollback before they were watched, so a match may have been missed.",
			watched.Lost),
		noteIf(len(report.Groups) > 0 && watched.Match.MayGoOn,
			`The line had not ended, so a group may be cut short; end the pattern in \n to wait for that.`),
		noteIf(a.LineEnding != nil && a.Send == nil, "line_ending was ignored, since it is only added to send."),
		noteIf(!report.Matched && detect.SoundsGarbled(t.Port), wrongSpeedNote)), nil
}

func reportOfWatch(w wait.Result) waitReport {
	report := waitReport{
		Groups: []string{}, Before: w.Before, ElapsedMs: w.Elapsed.Milliseconds(), Offset: w.Offset,
		SkippedLines: w.Skipped, RepliesSent: w.RepliesSent, StopReason: "timeout", BytesLost: w.Lost,
	}
	for i, line := range w.Before {
		report.Before[i] = shorten(line, longestContext)
	}
	if w.Gone != nil {
		report.StopReason = "disconnected"
	}
	if w.Match == nil {
		return report
	}
	report.Matched, report.StopReason, report.Index, report.Line = true, "pattern", &w.Match.Index,
		shorten(w.Match.Line, longestLine)
	report.Time = w.Time.Format(lines.TimeLayout)
	for _, group := range w.Match.Groups {
		report.Groups = append(report.Groups, shorten(group, longestLine))
	}
	return report
}

func (r waitReport) text(a waitArgs, gone error) string {
	var outcome string
	switch {
	case r.Matched:
		outcome = fmt.Sprintf("Pattern %d (%.60s) matched after %d ms.", *r.Index, a.Patterns[*r.Index], r.ElapsedMs)
		outcome += noteIf(len(r.Groups) > 0, " Groups: %q.", r.Groups)
	case gone != nil:
		outcome = fmt.Sprintf("Disconnected after %d ms with no match (%v).", r.ElapsedMs, gone)
	default:
		outcome = fmt.Sprintf("Timed out after %d ms with no match.", a.timeout().Milliseconds())
		outcome += noteIf(len(r.Before) == 0 && r.SkippedLines == 0, " No text arrived.")
	}
	outcome += noteIf(len(a.Replies) > 0, " Sent %d of %d replies.", r.RepliesSent, len(a.Replies))
	outcome += noteIf(r.SkippedLines > 0, " Skipped %d earlier lines.", r.SkippedLines)
	rows := append([]string{outcome}, r.Before...)
	if r.Matched {
		rows = append(rows, r.Line)
	}
	return strings.Join(rows, "\n")
}
