package lines

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"regexp"
	"serialdeck/core/record/journal"
	"slices"
	"strings"
)

// Level is how serious a log line says that it is.
type Level int

// The levels. A line that names none has NoLevel.
const (
	NoLevel Level = iota
	Debug
	Info
	Warning
	Error
)

var levelMark = regexp.MustCompile(`^(?:` +
	`([EWIDV]) \([\d:.]+\) ` + // ESP-IDF
	`|\[[ \d]+\]\[([EWIDV])\]` + // Arduino on an ESP32
	`|(?:\[[ \d:.,-]+\] )?<(err|wrn|inf|dbg)> ` + // Zephyr
	`|<([0-7])>` + // The kernel's raw form
	`|\w+ *:(emerg|alert|crit|err|warn|notice|info|debug) *: ` + // dmesg -x
	`)`)

var levelNames = map[Level][]string{
	Error:   {"E", "err", "0", "1", "2", "3", "emerg", "alert", "crit"},
	Warning: {"W", "wrn", "4", "warn"},
	Info:    {"I", "inf", "5", "6", "notice", "info"},
}

// LevelOf reads the level of a line of ESP-IDF, Zephyr or the Linux kernel.
func LevelOf(text string) Level {
	const longestMark = 48
	match := levelMark.FindStringSubmatch(text[:min(len(text), longestMark)])
	if match == nil {
		return NoLevel
	}
	name := strings.Join(match[1:], "")
	for level, names := range levelNames {
		if slices.Contains(names, name) {
			return level
		}
	}
	return Debug
}

// Filter chooses lines. The zero value keeps them all.
type Filter struct {
	// Search finds the hits. With Only, no other lines are kept but Context on each side of one.
	Search  *Search
	Only    bool
	Context int
	// Exclude hides lines, and so does a level below Least. A line with no level is not hidden for that.
	Exclude *Search
	Least   Level
	// Hide, if set, hides the received lines whose text it accepts.
	Hide func(text string) bool
}

// Narrows reports whether any line can be left out.
func (f Filter) Narrows() bool { return f.Only && f.Search != nil || f.hides() }

func (f Filter) hides() bool { return f.Exclude != nil || f.Least > NoLevel || f.Hide != nil }

// Run returns the hits among the lines that overlap from..to and, if the filter narrows, the lines to show.
func (f Filter) Run(ctx context.Context, j *journal.Journal, o Options, from, to int64) (hits, shown []Span) {
	only := f.Only && f.Search != nil
	earlier := from
	if only {
		earlier = Before(j, o, from, f.Context) // A hit there may give context here.
	}
	if f.Search != nil {
		hits = slices.Collect(f.Search.Find(ctx, j, o, earlier, to))
	}
	switch {
	case f.hides() || only && f.Context > 0:
		hits, shown = f.scan(ctx, j, o, Span{earlier, to}, hits)
	case only:
		shown = slices.Clone(hits)
	}
	tooEarly := func(s Span) bool { return s.Next <= from }
	return slices.DeleteFunc(hits, tooEarly), slices.DeleteFunc(shown, tooEarly)
}

func (f Filter) scan(ctx context.Context, j *journal.Journal, o Options, part Span, found []Span) (hits, shown []Span) {
	var excluded, before []Span
	if f.Exclude != nil {
		excluded = slices.Collect(f.Exclude.Find(ctx, j, o, part.Offset, part.Next))
	}
	after := 0
	for line := range Scan(j, o, part.Offset, part.Next) {
		if ctx.Err() != nil {
			break
		}
		span := Span{line.Offset, line.Next}
		isHit := takeSpan(&found, span)
		if takeSpan(&excluded, span) || f.tooLow(line) ||
			f.Hide != nil && line.Kind == journal.Received && f.Hide(line.Text()) {
			continue
		}
		if isHit {
			hits = append(hits, span)
			shown, before = append(shown, before...), before[:0]
			after = f.Context + 1
		}
		if after > 0 || !f.Only || f.Search == nil {
			shown, after = append(shown, span), after-1
		} else if f.Context > 0 {
			before = append(before[max(len(before)-f.Context+1, 0):], span)
		}
	}
	return hits, shown
}

func (f Filter) tooLow(line Line) bool {
	if f.Least == NoLevel || line.Kind != journal.Received {
		return false
	}
	level := LevelOf(line.Text())
	return level != NoLevel && level < f.Least
}

// takeSpan drops spans up to this one from a sorted list, and reports whether it was among them.
func takeSpan(spans *[]Span, span Span) (found bool) {
	for len(*spans) > 0 && (*spans)[0].Offset <= span.Offset {
		found = (*spans)[0].Offset == span.Offset
		*spans = (*spans)[1:]
	}
	return found
}

// Export writes the lines of a span that the filter keeps, with times and senders.
func (f Filter) Export(ctx context.Context, w io.Writer, j *journal.Journal, o Options, span journal.Span) error {
	oldest, end := j.Bounds()
	out, written := bufio.NewWriter(w), int64(0)
	for from, to := range Steps(max(span.From, o.Floor, oldest), min(span.To, end)) {
		shown := []Span{{from, to}}
		if f.Narrows() {
			_, shown = f.Run(ctx, j, o, max(Before(j, o, from, f.Context), span.From), to)
		}
		for _, part := range joinNeighbours(shown) {
			for line := range Scan(j, o, max(part.Offset, written), part.Next) {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if line.Offset < written {
					continue
				}
				written = line.Next
				if _, err := fmt.Fprintln(out, line.Stamped()); err != nil {
					return err
				}
			}
		}
	}
	return cmp.Or(context.Cause(ctx), out.Flush())
}

// Steps cuts a long stretch into parts that are quick to go through, so that progress can be shown between them.
func Steps(from, to int64) iter.Seq2[int64, int64] {
	const step = 32 << 20
	return func(yield func(from, to int64) bool) {
		for start := from; start < to; start += step {
			if !yield(start, min(start+step, to)) {
				return
			}
		}
	}
}

func joinNeighbours(spans []Span) (joined []Span) {
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && joined[last].Next == span.Offset {
			joined[last].Next = span.Next
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}
