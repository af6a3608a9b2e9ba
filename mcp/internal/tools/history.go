package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"serialdeck/core/console/shell"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/vt"
	"strings"
)

const (
	historyBytes = 16384
	// On the compact endpoint a page leaves room for its other fields. One that comes with a digest is shorter still.
	compactPageBytes, digestPageBytes = 10_000, 800
	longestExample                    = 120
)

type historyArgs struct {
	Pattern    string   `arg:"pattern" range:"0,4096" help:"RE2. Only matching lines are returned."`
	Exclude    string   `arg:"exclude" range:"0,4096" help:"Leave out lines that match this one."`
	Context    int      `arg:"context" default:"0" limit:"0,100" help:"Lines on each side of a match."`
	Summary    bool     `arg:"summary" help:"Find the odd lines and odd numbers in a long log."`
	Stats      bool     `arg:"stats" help:"Give min, max, mean and slope of each named number."`
	Compact    bool     `arg:"compact" help:"Plain lines, without times or offsets."`
	Hex        bool     `arg:"hex" help:"Give and match each line's bytes too."`
	LastLines  *int     `arg:"last_lines" default:"100" limit:"1,100000" help:"The newest so many. No default with from_offset or since."`
	FromOffset *int64   `arg:"from_offset" limit:"0,9e15" help:"Read on from here, such as a next_offset."`
	Selection  bool     `arg:"selection" default:"false" help:"Only the lines that the engineer has shared."`
	MaxBytes   *int     `arg:"max_bytes" default:"16384" limit:"1,1048576" help:"For a summary the default is 900."`
	Ports      []string `arg:"ports" most:"8" help:"Merge these by time."`
	timeArgs
	portArg
}

func historyTool() Tool {
	return declare(Tool{
		Name: "serial_history", Nature: Observes, errors: faultsAsResults,
		Description: "Read, search or summarise traffic, also of earlier days or a closed device. Consumes nothing. " +
			"With since alone it tells what happened: boots, crashes, alarms and rare lines. since last is since your " +
			"last look.",
	}, serialHistory)
}

func (a historyArgs) check() error {
	_, pattern := compileOptional("pattern", a.Pattern)
	_, exclude := compileOptional("exclude", a.Exclude)
	switch {
	case len(a.Ports) > 0 && (a.Port != "" || a.FromOffset != nil || a.Selection):
		return errors.New("ports cannot be given with port, from_offset or selection; choose by since and until")
	case len(a.Ports) > 0 && (a.Summary || a.Stats):
		return errors.New("summary and stats are for one port; give port in place of ports")
	}
	return cmp.Or(pattern, exclude)
}

// compileOptional gives nil for an empty pattern.
func compileOptional(name, pattern string) (compiled *regexp.Regexp, err error) {
	if pattern != "" {
		compiled, err = regexp.Compile(pattern)
	}
	if err != nil {
		err = badArgument(fmt.Sprintf("%s %.200q", name, pattern), err)
	}
	return compiled, err
}

func (a historyArgs) query(span journal.Span) lines.Query {
	q := lines.Query{
		From: span.From, To: span.To, Context: a.Context, Last: valueOr(a.LastLines, 100),
		MaxBytes: valueOr(a.MaxBytes, historyBytes), Hex: a.Hex, TextOnly: a.Compact, Cleaner: shell.Markers{},
	}
	q.Pattern, _ = compileOptional("pattern", a.Pattern) // check has compiled both.
	q.Exclude, _ = compileOptional("exclude", a.Exclude)
	if a.FromOffset != nil || a.Selection || a.Summary || a.Stats || a.Since != "" {
		q.Last = valueOr(a.LastLines, 0)
	}
	return q
}

// wantsDigest reports whether the call asks what happened on one port in a stretch of time.
func (a historyArgs) wantsDigest() bool {
	return a.Since != "" && a.FromOffset == nil && a.Pattern == "" && len(a.Ports) == 0
}

// narrow applies from_offset and selection. It returns how many of the bytes that were asked for are no longer held.
func (a historyArgs) narrow(ctx context.Context, c *call, r *reading) (lost int64, err error) {
	if a.FromOffset != nil {
		lost, err = c.startAt(ctx, r, *a.FromOffset)
	}
	if !a.Selection || err != nil {
		return lost, err
	}
	var shared [2]int64
	if r.Port != nil {
		shared = r.Port.Status().Selection
	}
	if shared[0] == shared[1] {
		return 0, errors.New("the engineer has shared no selection; they select lines and choose Share with AI")
	}
	r.span, r.hasOffset = journal.Span{From: max(valueOr(a.FromOffset, 0), shared[0]), To: shared[1]}, true
	return lost, nil
}

type historyLine struct {
	Port      string `json:"port,omitempty"`
	Offset    int64  `json:"offset"`
	Time      string `json:"time"`
	Direction string `json:"direction"`
	Origin    string `json:"origin"`
	Text      string `json:"text"`
	Hex       string `json:"hex,omitempty"`
}

// historyReport has one of Lines, Text, Groups and Series. A stretch of time that is cut gets Groups too.
type historyReport struct {
	Lines        []historyLine   `json:"lines,omitzero"`
	Text         *string         `json:"text,omitempty"`
	Groups       []historyGroup  `json:"groups,omitzero"`
	Outliers     []outlierReport `json:"outliers,omitzero"`
	Series       []seriesReport  `json:"series,omitzero"`
	Events       []eventReport   `json:"events,omitempty"`
	TotalGroups  int             `json:"total_groups,omitempty"`
	TotalLines   int             `json:"total_lines,omitempty"`
	TotalMatches *int            `json:"total_matches,omitempty"`
	NextOffset   int64           `json:"next_offset"`
	// NextSince is where a timeline that was cut goes on.
	NextSince string `json:"next_since,omitempty"`
	Truncated *bool  `json:"truncated,omitempty"`
	BytesLost int64  `json:"bytes_lost,omitempty"`
}

func serialHistory(ctx context.Context, c *call, a historyArgs) (*result, error) {
	if c.Compact && a.MaxBytes == nil && !a.Summary && !a.Stats {
		a.MaxBytes = new(compactPageBytes)
		if a.wantsDigest() && a.LastLines == nil {
			a.MaxBytes = new(digestPageBytes)
		}
	}
	if len(a.Ports) > 0 {
		return serialTimeline(ctx, c, a)
	}
	r, err := c.read(ctx, a.Port, a.timeArgs)
	if err != nil {
		return nil, err
	}
	lost, err := a.narrow(ctx, c, r)
	if err != nil {
		return nil, err
	}
	report, query := historyReport{BytesLost: lost, NextOffset: r.span.To}, a.query(r.span)
	var text, note string
	if a.Summary || a.Stats {
		text, note, err = report.addDigests(ctx, r, query, a)
	} else {
		note, err = report.addPage(ctx, r, query, a)
	}
	if err != nil {
		return nil, err
	}
	c.lookedTo(r, report.NextOffset)
	if c.Compact && report.Groups != nil { // The digest has told all, and must not tell it again.
		c.lookedTo(r, r.span.To)
	}
	answer := fields(report)
	if a.Summary || a.Stats || a.Compact && report.Groups == nil && report.Events == nil {
		answer = structured(report, cmp.Or(text, valueOr(report.Text, "")))
	}
	return addNotes(answer, noteIf(lost > 0, "%d bytes from that offset on are no longer held.", lost),
		noteIf(a.Context > 0 && (a.Pattern == "" || a.Summary || a.Stats),
			"context was ignored: it needs a pattern, and no summary."), note, r.notes()), nil
}

// addPage also says what happened in a stretch of time, so that one call tells even if its lines do not fit.
func (r *historyReport) addPage(ctx context.Context, read *reading, q lines.Query, a historyArgs) (string, error) {
	page, err := lines.History(ctx, read.Journal, read.Lines(), q)
	if err != nil {
		return "", err
	}
	note := r.addTotals(page, q)
	if a.Compact {
		r.Text = new(plainLines(page.Entries, a.Hex))
	} else {
		r.addLines(page.Entries)
	}
	if !a.wantsDigest() {
		return note, nil
	}
	eventsNote, err := r.addEvents(ctx, read)
	if err != nil || !page.Truncated || read.span.Size() > largestUnaskedSummary {
		return strings.TrimSpace(note + " " + eventsNote), err
	}
	summary, err := lines.Summarize(ctx, read.Journal, read.Lines(), q)
	r.addSummary(summary, summaryBytes)
	r.Truncated = new(true)
	return strings.TrimSpace(note + " events, groups (the rarest lines) and outliers cover the whole time. " +
		eventsNote), err
}

// serialTimeline gives the lines of several ports in the order of their times.
func serialTimeline(ctx context.Context, c *call, a historyArgs) (*result, error) {
	var readings []*reading
	var strands []lines.Strand
	for _, name := range a.Ports {
		r, err := c.read(ctx, name, a.timeArgs)
		if err != nil {
			return nil, err
		}
		readings, strands = append(readings, r), append(strands,
			lines.Strand{Journal: r.Journal, Options: r.Lines(), Span: r.span})
	}
	c.isOfSeveralPorts = true
	query := a.query(journal.Everywhere)
	timeline, err := lines.Weave(ctx, strands, query)
	if err != nil {
		return nil, err
	}
	report, rows := historyReport{Lines: []historyLine{}}, []string{}
	for _, line := range timeline.Lines {
		report.Lines = append(report.Lines, reportLine(readings[line.Strand].Name, line.Entry))
		rows = append(rows, readings[line.Strand].Name+": "+plainLines([]lines.Entry{line.Entry}, a.Hex))
	}
	notes := []string{report.addTotals(lines.Page{Matches: timeline.Matches, Truncated: timeline.Truncated}, query)}
	if timeline.Truncated {
		notes[0] = "Cut to the newest lines; narrow it, or raise last_lines and max_bytes."
	}
	if timeline.Truncated && query.Last == 0 {
		report.NextSince = report.Lines[len(report.Lines)-1].Time
		notes[0] = fmt.Sprintf("Cut after %d lines; go on with since %q.", len(report.Lines), report.NextSince)
	}
	for i, r := range readings {
		c.lookedTo(r, timeline.Next[i])
		notes = append(notes, noteIf(r.notes() != "", "%s: %s", r.Name, r.notes()))
	}
	if a.Compact {
		report.Lines, report.Text = nil, new(strings.Join(rows, "\n"))
		return addNotes(structured(report, *report.Text), notes...), nil
	}
	return addNotes(fields(report), notes...), nil
}

func (r *historyReport) addTotals(page lines.Page, query lines.Query) (note string) {
	searches := query.Pattern != nil || query.Exclude != nil
	r.NextOffset = page.Next
	if searches {
		r.TotalMatches = &page.Matches
	}
	if searches || page.Truncated {
		r.Truncated = &page.Truncated
	}
	note = noteIf(searches, "%d lines match. ", page.Matches)
	if query.Last == 0 {
		return noteIf(page.Truncated, "%sCut after %d lines; go on with from_offset %d.", note, len(page.Entries), page.Next)
	}
	return noteIf(page.Truncated,
		"%sCut to the newest %d lines; narrow it, use summary, or raise last_lines and max_bytes.", note, len(page.Entries))
}

func (r *historyReport) addLines(entries []lines.Entry) {
	r.Lines = []historyLine{}
	for _, e := range entries {
		r.Lines = append(r.Lines, reportLine("", e))
	}
}

func reportLine(port string, e lines.Entry) historyLine {
	direction := e.Kind.Direction()
	origin := cmp.Or(nameOf(e.Origin, e.Role), map[string]string{"rx": "device", "note": "serialdeck"}[direction])
	return historyLine{port, e.Offset, e.Time.Format(lines.TimeLayout), direction, origin, e.Text, e.Hex}
}

// plainLines marks only what the device did not send.
func plainLines(entries []lines.Entry, asHex bool) string {
	texts := make([]string, len(entries))
	for i, e := range entries {
		if asHex && e.Kind != journal.Note {
			e.Text = e.Hex
		}
		texts[i] = map[string]string{"tx": "→ ", "note": "• "}[e.Kind.Direction()] + e.Text
	}
	return strings.Join(texts, "\n")
}

// shorten makes a device's line fit for a result: no control characters, and about so many bytes at most.
func shorten(line string, most int) string {
	line = vt.Plain(strings.ReplaceAll(line, "\t", " "))
	if len(line) <= most {
		return line
	}
	return strings.ToValidUTF8(line[:most], "") + "…"
}
