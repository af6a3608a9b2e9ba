package crash

import (
	"bytes"
	"context"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/match/pattern"
	"serialdeck/core/text/vt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	longestLine = 2048
	// A crash keeps this many lines, and ends after this many in a row that are not its own.
	mostLines, mostStrays = 400, 8
	// mostCrashes bounds the list. The first half of it stays, since the first crash is often the cause of the rest.
	mostCrashes = 1000
	// quietTime is how long a line with no ending has to stand before it counts.
	quietTime = 300 * time.Millisecond
)

// report is a crash that is being, or has been, printed.
type report struct {
	Crash
	dialect *dialect
	// start is what its first line was recognised by.
	start  string
	strays int
	// isSealed says that nothing joins it any more.
	isSealed bool
	// boardHash is the start of its ELF file's hash, if the board has printed that.
	boardHash string
	// placed is the crash as the source places it. It is nil after a line has been added.
	placed *Crash
	source source
}

func (r *report) add(line Line) (goesOn bool) {
	r.strays++
	if r.dialect.belongs.MatchString(line.Text) {
		r.strays = 0
	}
	r.Lines, r.placed = append(r.Lines, line), nil
	r.noteSeal(line)
	if r.dialect.ends.MatchString(line.Text) {
		return false
	}
	if r.strays >= mostStrays {
		r.Lines = r.Lines[:max(len(r.Lines)-r.strays, 1)]
	}
	return r.strays < mostStrays && len(r.Lines) < mostLines
}

func (r *report) noteSeal(line Line) {
	r.isSealed = r.isSealed || r.dialect.seals != nil && r.dialect.seals.MatchString(line.Text)
}

// scanner reads a journal's received text, once.
type scanner struct {
	journal *journal.Journal
	sieve   *pattern.Sieve
	// line is the unfinished line, which ends at the cursor.
	line   []byte
	cursor *journal.Cursor

	reports []*report
	// dropped counts those that the list had no room for, and changes all that has happened to it.
	dropped, changes int
	// open takes the next lines. suspect is a fault line that has not yet been followed by pc and lr.
	open, suspect *report
	// boardHash is the last that the board has printed, at the time hashAt.
	boardHash string
	hashAt    time.Time
	// keepsAll lifts the bound on the list, for a stretch that has one of its own.
	keepsAll bool
}

func newScanner(j *journal.Journal, from journal.Position) *scanner {
	return &scanner{journal: j, cursor: j.TextFrom(from), sieve: hintSieve().Clone()}
}

var hintSieve = sync.OnceValue(func() *pattern.Sieve { return pattern.NewSieve("UTF-8", hints) })

// catchUp reads what has arrived.
func (s *scanner) catchUp(ctx context.Context) {
	s.readTo(ctx, s.journal.Position())
	if _, _, arrived := s.journal.TimedText(s.cursor.Position() - 1); s.waitsForQuiet() &&
		time.Since(arrived) >= quietTime {
		s.endLine(s.cursor.Position())
	}
}

func (s *scanner) readTo(ctx context.Context, end journal.Position) {
	for s.cursor.Position() < end && ctx.Err() == nil {
		run := s.cursor.Text(int(end - s.cursor.Position()))
		if len(run.Data) == 0 {
			break
		}
		if run.Lost > 0 { // The rest of the line has left the scrollback.
			s.line, s.open, s.suspect = nil, nil, nil
		}
		s.feed(run.Data, run.Start)
	}
}

// waitsForQuiet reports whether the unfinished line may be the last that a halted board has printed.
func (s *scanner) waitsForQuiet() bool {
	return len(s.line) > 0 && (s.inCrash() || s.sieve.Passes(s.line))
}

func (s *scanner) inCrash() bool { return s.open != nil || s.suspect != nil }

func (s *scanner) feed(data []byte, position journal.Position) {
	takeTo := func(from, to int) int {
		part := data[from:to]
		if ending := bytes.IndexByte(part, '\n'); ending >= 0 {
			part = part[:ending+1]
		}
		s.extend(part, position+journal.Position(from+len(part)))
		return from + len(part)
	}
	first := takeTo(0, len(data))
	done, last := first, max(bytes.LastIndexByte(data, '\n')+1, first)
	for start := range s.sieve.Lines(data[first:last]) {
		for done < first+start && s.inCrash() {
			done = takeTo(done, last)
		}
		done = takeTo(first+start, last)
	}
	for done < last && s.inCrash() {
		done = takeTo(done, last)
	}
	takeTo(last, len(data))
}

// extend adds bytes that end at a position. Of a very long line only the end is kept.
func (s *scanner) extend(part []byte, end journal.Position) {
	s.line = append(s.line, part...)
	if extra := len(s.line) - longestLine; extra > 0 {
		s.line = s.line[:copy(s.line, s.line[extra:])]
	}
	if bytes.HasSuffix(part, []byte{'\n'}) {
		s.endLine(end)
	}
}

func (s *scanner) endLine(end journal.Position) {
	raw, start := s.line, end-journal.Position(len(s.line))
	s.line = s.line[:0]
	isHinted := s.sieve.Passes(raw)
	if !isHinted && !s.inCrash() {
		return
	}
	text := vt.Plain(strings.ReplaceAll(vt.PlainRow("", raw), "\t", " "))
	text = strings.TrimRight(stamps.ReplaceAllString(text, ""), " ")
	if text != "" {
		s.take(Line{text, s.journal.OffsetAt(start)}, start, isHinted)
	}
}

func (s *scanner) take(line Line, position journal.Position, isHinted bool) {
	if isHinted {
		s.noteHash(line)
		if s.takeStart(line, position) {
			return
		}
	}
	if s.open == nil || s.open.dialect == cortexM {
		if s.followSuspect(line, position) {
			return
		}
	}
	if s.open == nil {
		return
	}
	s.changes++
	if goesOn := s.open.add(line); !goesOn {
		if strings.HasPrefix(line.Text, "KeyboardInterrupt") { // Ctrl-C is no crash.
			s.reports = slices.DeleteFunc(s.reports, func(r *report) bool { return r == s.open })
		}
		s.open = nil
	}
}

func (s *scanner) noteHash(line Line) {
	if groups := hashLine.FindStringSubmatch(line.Text); groups != nil && strings.Trim(groups[1], "0") != "" {
		s.boardHash, s.hashAt = groups[1], time.Now()
		if s.open != nil {
			s.open.boardHash = groups[1]
		}
	}
}

// takeStart reports whether the line has begun a crash.
func (s *scanner) takeStart(line Line, position journal.Position) bool {
	for _, d := range dialects {
		start := d.starts.FindString(line.Text)
		if start == "" {
			continue
		}
		if s.open != nil && s.open.takesIn(start, line) {
			return false
		}
		r := s.newReport(d, line, position)
		r.start = start
		r.noteSeal(line)
		s.begin(r)
		return true
	}
	return false
}

// takesIn reports whether a line that could begin a crash goes on with this one.
func (r *report) takesIn(start string, line Line) bool {
	isAgain := start == r.start && !r.dialect.ends.MatchString(line.Text)
	return r.dialect.joins.MatchString(start) && !isAgain && !r.isSealed
}

func (s *scanner) newReport(d *dialect, line Line, position journal.Position) *report {
	_, _, arrived := s.journal.TimedText(position)
	crash := Crash{Time: arrived, Offset: line.Offset, Position: position, Kind: d.kind, Lines: []Line{line}}
	return &report{Crash: crash, dialect: d, boardHash: s.boardHash}
}

func (s *scanner) begin(r *report) {
	if len(s.reports) == mostCrashes && !s.keepsAll {
		s.reports = slices.Delete(s.reports, mostCrashes/2, mostCrashes/2+1)
		s.dropped++
	}
	s.reports, s.open, s.suspect = append(s.reports, r), r, nil
	s.changes++
}

// suspectIsWeak reports whether a later fault line is a better start. That is so if the suspect names no kind of fault,
// and has no values under it or is only a heading in the dump before.
func (s *scanner) suspectIsWeak() bool {
	if s.suspect == nil {
		return true
	}
	hasValues := s.suspect.strays < len(s.suspect.Lines)-1
	return !namedFault.MatchString(s.suspect.Lines[0].Text) && (!hasValues || s.open != nil)
}

// followSuspect reports whether the line has completed a Cortex-M dump.
func (s *scanner) followSuspect(line Line, position journal.Position) bool {
	switch {
	case cortexM.starts.MatchString(line.Text) && s.suspectIsWeak():
		s.suspect = s.newReport(cortexM, line, position)
	case s.suspect == nil:
		return false
	case !s.suspect.add(line):
		s.suspect = nil
		return false
	}
	if !armPC.MatchString(line.Text) && !armLR.MatchString(line.Text) || !s.suspect.showsPCAndLR() {
		return false
	}
	if s.open != nil { // The dump before has taken these lines too.
		s.open.Lines = slices.DeleteFunc(slices.Clone(s.open.Lines), func(l Line) bool {
			return l.Offset >= s.suspect.Offset
		})
		s.open.placed = nil
	}
	s.begin(s.suspect)
	return true
}
