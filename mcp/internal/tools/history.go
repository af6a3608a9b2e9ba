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
	"serialdeck/core/session"
	"serialdeck/core/text/vt"
	"strings"
)

const (
	historyBytes = 16384
	// summaryBytes keeps a summary's fields and its text together under 2 kB.
	summaryBytes = 900
	// groupCost is about what a group's count and offset add to a result.
	groupCost      = 44
	longestExample = 120
)

type historyArgs struct {
	Pattern    string `arg:"pattern" range:"0,4096" help:"RE2. Only matching lines are returned."`
	Exclude    string `arg:"exclude" range:"0,4096" help:"Leave out lines that match this one."`
	Context    int    `arg:"context" default:"0" range:"0,100" help:"Lines on each side of a match."`
	Summary    bool   `arg:"summary" help:"Group lines by shape, rarest first, to find the odd ones."`
	Compact    bool   `arg:"compact" help:"Plain lines, without times or offsets."`
	Hex        bool   `arg:"hex" help:"Give and match each line's bytes too."`
	LastLines  *int   `arg:"last_lines" default:"100" range:"1,100000" help:"Keep the newest so many. With from_offset or summary there is no default."`
	FromOffset *int64 `arg:"from_offset" range:"0,9e15" help:"Read on from here, such as a next_offset."`
	Selection  bool   `arg:"selection" default:"false" help:"Only the lines that the engineer has shared."`
	MaxBytes   *int   `arg:"max_bytes" default:"16384" range:"1,1048576" help:"For a summary the default is 900."`
	portArg
}

func historyTool() Tool {
	return declare(Tool{
		Name: "serial_history", Nature: Observes, errors: faultsAsResults,
		Description: "Read, search or summarise the port's scrollback, with times and senders: boot logs, " +
			"what the engineer typed, what you missed. Consumes nothing.",
	}, onPort(serialHistory))
}

func (a historyArgs) check() error {
	_, pattern := compileOptional("pattern", a.Pattern)
	_, exclude := compileOptional("exclude", a.Exclude)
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

// query also returns how many of the bytes that were asked for are no longer held.
func (a historyArgs) query(t session.Target) (q lines.Query, lost int64, err error) {
	q = lines.Query{
		To: lines.Newest, Context: a.Context, Last: valueOr(a.LastLines, 100), MaxBytes: valueOr(a.MaxBytes, historyBytes),
		Hex: a.Hex, TextOnly: a.Compact, Cleaner: shell.Markers{},
	}
	q.Pattern, _ = compileOptional("pattern", a.Pattern) // check has compiled both.
	q.Exclude, _ = compileOptional("exclude", a.Exclude)
	if a.FromOffset != nil || a.Selection || a.Summary {
		q.Last = valueOr(a.LastLines, 0)
	}
	if a.FromOffset != nil {
		oldest, _ := t.Journal.Bounds()
		q.From, lost = *a.FromOffset, max(oldest-*a.FromOffset, 0)
	}
	if shared := t.Status().Selection; a.Selection {
		if shared[0] == shared[1] {
			return q, 0, errors.New("the engineer has shared no selection; they select lines and choose Share with AI")
		}
		q.From, q.To = max(q.From, shared[0]), shared[1]
	}
	return q, lost, nil
}

type historyLine struct {
	Offset    int64  `json:"offset"`
	Time      string `json:"time"`
	Direction string `json:"direction"`
	Origin    string `json:"origin"`
	Text      string `json:"text"`
	Hex       string `json:"hex,omitempty"`
}

type historyGroup struct {
	Count   int    `json:"count"`
	Example string `json:"example"`
	Offset  int64  `json:"offset"`
}

// historyReport has one of Lines, Text and Groups.
type historyReport struct {
	Lines        []historyLine  `json:"lines,omitzero"`
	Text         *string        `json:"text,omitempty"`
	Groups       []historyGroup `json:"groups,omitzero"`
	TotalGroups  int            `json:"total_groups,omitempty"`
	TotalLines   int            `json:"total_lines,omitempty"`
	TotalMatches *int           `json:"total_matches,omitempty"`
	NextOffset   int64          `json:"next_offset"`
	Truncated    *bool          `json:"truncated,omitempty"`
	BytesLost    int64          `json:"bytes_lost,omitempty"`
}

func serialHistory(ctx context.Context, c *call, t session.Target, a historyArgs) (*result, error) {
	query, lost, err := a.query(t)
	if err != nil {
		return nil, err
	}
	options := lines.OptionsFor(c.Hub.Values(t.Port))
	options.Hex = false
	report := historyReport{BytesLost: lost}
	notes := []string{
		noteIf(lost > 0, "%d bytes from that offset on are no longer held.", lost),
		noteIf(a.Context > 0 && (a.Pattern == "" || a.Summary), "context was ignored: it needs a pattern, and no summary."),
	}
	if a.Summary {
		summary, err := lines.Summarize(ctx, t.Journal, options, query)
		text, note := report.addSummary(summary, valueOr(a.MaxBytes, summaryBytes))
		return addNotes(structured(report, text), append(notes, note)...), err
	}
	page, err := lines.History(ctx, t.Journal, options, query)
	notes = append(notes, report.addTotals(page, query))
	if a.Compact {
		report.Text = new(plainLines(page.Entries, a.Hex))
		return addNotes(structured(report, *report.Text), notes...), err
	}
	report.addLines(page.Entries)
	return addNotes(fields(report), notes...), err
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
		direction := e.Kind.Direction()
		origin := cmp.Or(nameOf(e.Origin, e.Role), map[string]string{"rx": "device", "note": "serialdeck"}[direction])
		r.Lines = append(r.Lines, historyLine{e.Offset, e.Time.Format(lines.TimeLayout), direction, origin, e.Text, e.Hex})
	}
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

// addSummary takes as many groups as fit.
func (r *historyReport) addSummary(summary lines.Summary, room int) (text, note string) {
	r.Groups, r.TotalGroups, r.TotalLines, r.NextOffset = []historyGroup{}, len(summary.Groups), summary.Lines,
		summary.Next
	rows := []string{fmt.Sprintf("%d lines of %d shapes, rarest first:", summary.Lines, len(summary.Groups))}
	for _, group := range summary.Groups {
		example := shorten(group.Example, longestExample)
		room -= len(example) + groupCost
		if room < 0 && len(r.Groups) > 0 {
			break
		}
		r.Groups = append(r.Groups, historyGroup{group.Count, example, group.Offset})
		rows = append(rows, fmt.Sprintf("%d× %s", group.Count, example))
	}
	text = strings.Join(rows, "\n")
	left := len(summary.Groups) - len(r.Groups)
	r.Truncated = new(left > 0 || summary.Ungrouped > 0)
	return text, strings.TrimSpace(noteIf(left > 0, "%d more shapes; raise max_bytes or use exclude. ", left) +
		noteIf(summary.Ungrouped > 0, "%d lines are in no group, since there were over %d shapes.", summary.Ungrouped,
			lines.MostShapes))
}

// shorten makes a device's line fit for a result: no control characters, and about so many bytes at most.
func shorten(line string, most int) string {
	line = vt.Plain(strings.ReplaceAll(line, "\t", " "))
	if len(line) <= most {
		return line
	}
	return strings.ToValidUTF8(line[:most], "") + "…"
}
