package boots

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"slices"
	"strings"
	"time"
)

const (
	kindPrefix = "boots 2"
	// A line is just before a sign if it is among the last nearLines, and came within nearTime.
	nearLines, nearTime = 4, 2 * time.Second
	// longestAbsence is how long a port may be away, as a USB board is while it resets, and still have missed no boot.
	longestAbsence = 5 * time.Second
	longestText    = 80
)

// mark is a sign where it was found, or a break in the record.
type mark struct {
	Offset int64
	Time   time.Time
	// IsBreak says that nothing was recorded for a while after Time.
	IsBreak bool
	// Absence is how long the port was away after Time, if that is too short for a break.
	Absence           time.Duration
	Stage             stage
	Reason, Firmware  string
	IsLoader, Extends bool
}

// Finder says how boots are found.
type Finder struct {
	Options lines.Options
	// Own, if set, finds the first line of a boot in the user's own firmware.
	Own *regexp.Regexp
}

// NewFinder takes the user's own pattern, which may be empty.
func NewFinder(o lines.Options, own string) (f Finder, err error) {
	f.Options = lines.Options{Encoding: o.Encoding, BreakOnCR: o.BreakOnCR}
	if own == "" {
		return f, nil
	}
	f.Own, err = regexp.Compile(own)
	if err == nil && f.Own.MatchString("") {
		return Finder{Options: f.Options}, coded.Errorf("would_make_every", "%.60q would make every line a boot", own)
	}
	return f, err
}

// Derivation finds the marks.
func (f Finder) Derivation() history.Derivation[[]mark] {
	pattern := anySign
	kind := fmt.Sprint(kindPrefix, " ", f.Options.Encoding, " ", f.Options.BreakOnCR)
	if f.Own != nil {
		pattern, kind = pattern+"|(?:"+f.Own.String()+")", kind+" "+f.Own.String()
	}
	derive := func(ctx context.Context, j *journal.Journal, window journal.Span, _ []mark) ([]mark, error) {
		wanted, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		marks := breaksIn(j, window)
		query := lines.Query{From: window.From, To: window.To, Pattern: wanted}
		for line := range lines.Received(ctx, j, f.Options, query) {
			if line.Offset >= window.From {
				marks = append(marks, f.markOf(j, line))
			}
		}
		slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.Offset, b.Offset) })
		return marks, nil
	}
	return history.Derivation[[]mark]{Kind: kind, Derive: derive}
}

// resumingNotes are the codes of the notes with which a record goes on.
var resumingNotes = []string{
	"opened", "opened_at", "history_cut", "history_on", "history_gap", "history_forgotten", "history_removed",
}

func breaksIn(j *journal.Journal, window journal.Span) (breaks []mark) {
	for r := range j.Runs(window.From, window.To) {
		if r.Message == nil || !slices.Contains(resumingNotes, r.Message.Code) {
			continue
		}
		before := r.Time
		for earlier := range j.Records(max(r.Offset-1, 0), r.Offset) {
			before = earlier.Time
		}
		if isOpening := strings.HasPrefix(r.Message.Code, "opened"); !isOpening || r.Time.Sub(before) > longestAbsence {
			breaks = append(breaks, mark{Offset: r.Offset, Time: before, IsBreak: true})
		} else if r.Time.Sub(before) > nearTime {
			breaks = append(breaks, mark{Offset: r.Offset, Time: before, Absence: r.Time.Sub(before)})
		}
	}
	return breaks
}

func (f Finder) markOf(j *journal.Journal, line lines.Entry) mark {
	m := mark{Offset: line.Offset, Time: line.Time}
	text := strings.TrimSpace(line.Text)
	for _, s := range signs {
		match := s.pattern.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		expand := func(template string) string {
			return fmt.Sprintf("%.*s", longestText, s.pattern.ExpandString(nil, template, text, match))
		}
		m.Stage, m.Reason, m.Firmware = s.stage, expand(s.reason), expand(s.firmware)
		m.IsLoader, m.Extends = s.isLoader, s.extends
		if m.Stage != noStage {
			f.lookBack(j, &m, s)
		}
		break
	}
	if m.Stage == noStage && f.Own != nil && f.Own.MatchString(line.Text) {
		m.Stage = ownLine
	}
	return m
}

// lookBack moves a mark to the start of its lead-in, and takes the stage from one that is only quoted.
func (f Finder) lookBack(j *journal.Journal, m *mark, s sign) {
	const leavesRawREPL = 0x02
	options := f.Options
	options.ShowKeys = true
	offset, at := m.Offset, m.Time
	for line := range lines.Scan(j, options, lines.Before(j, options, offset, nearLines), offset) {
		text := strings.TrimSpace(line.Text())
		isSent := line.Kind.Direction() == "tx"
		switch lastByteAt := j.TimeAt(line.Next - 1); {
		case at.Sub(lastByteAt) > nearTime || line.Kind == journal.Note:
		case s.stage != resetStage && (quoting.MatchString(text) || isSent && text == "version"),
			s.stage == interpreter && isSent && bytes.IndexByte(line.Data, leavesRawREPL) >= 0:
			m.Stage = noStage
		case s.leadIn != nil && m.Offset == offset && s.leadIn.MatchString(text):
			m.Offset, m.Time = line.Offset, lastByteAt
		}
	}
}
