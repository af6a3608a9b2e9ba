package lines

import (
	"bytes"
	"context"
	"iter"
	"regexp"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/pattern"
	"serialdeck/core/text/vt"
	"strings"
)

// SearchKind says how a query is read.
type SearchKind int

// The kinds. Text matches in any letter case.
const (
	Text SearchKind = iota
	Regexp
	HexBytes
)

const searchWindow = 128 << 10

// Span is a line's place in the journal.
type Span struct{ Offset, Next int64 }

// Search finds lines.
type Search struct {
	// Pattern marks the matches within a line's text. It is nil for bytes.
	Pattern *regexp.Regexp
	lower   string
	// needle is what a search for bytes looks for.
	needle []byte
}

// NewSearch compiles a query.
func NewSearch(kind SearchKind, query string) (s *Search, err error) {
	s = &Search{}
	switch kind {
	case HexBytes:
		s.needle, err = codec.ParseHex(query)
	case Regexp:
		s.Pattern, err = regexp.Compile(query)
	default:
		s.lower = strings.ToLower(query)
		s.Pattern, err = regexp.Compile("(?i)" + regexp.QuoteMeta(query))
	}
	return s, err
}

// BytesIn reports which bytes of a line belong to a match of a search for bytes.
// A match may begin or end in another line.
func (s *Search) BytesIn(j *journal.Journal, line Raw) []bool {
	reach := int64(len(s.needle) - 1)
	around, start := bytesBetween(j, line.Offset-reach, line.Next+reach)
	inMatch := make([]bool, len(line.Data))
	for at := range around {
		if !bytes.HasPrefix(around[at:], s.needle) {
			continue
		}
		first := int(start-line.Offset) + at
		for i := max(first, 0); i < min(first+len(s.needle), len(inMatch)); i++ {
			inMatch[i] = true
		}
	}
	return inMatch
}

// matches also looks at what a CR has overwritten.
func (s *Search) matches(line Line, e codec.Encoding) bool {
	for _, text := range line.Paints(e) {
		if s.matchesText(text) {
			return true
		}
	}
	return s.matchesText(line.Text())
}

func (s *Search) matchesText(text string) bool {
	if s.lower != "" {
		return strings.Contains(strings.ToLower(text), s.lower)
	}
	return s.Pattern.MatchString(text)
}

// Find yields the matching lines that overlap from..to, in order.
func (s *Search) Find(ctx context.Context, j *journal.Journal, o Options, from, to int64) iter.Seq[Span] {
	if s.Pattern == nil {
		return s.findBytes(ctx, j, o, from, to)
	}
	return func(yield func(Span) bool) {
		if !o.Hex {
			o.sieve = pattern.NewSieve(o.Encoding, s.Pattern)
		}
		renderer := vt.NewLineRenderer(o.Encoding)
		for raw := range pieces(ctx, j, o, from, to) {
			if raw.Next <= from || raw.Kind == journal.Received && !o.sieve.Passes(raw.Data) {
				continue
			}
			line := Line{Raw: raw, Cells: o.render(renderer, raw)}
			if s.matches(line, o.Encoding) && !yield(Span{raw.Offset, raw.Next}) {
				return
			}
		}
	}
}

// findBytes yields every line that holds part of the needle.
func (s *Search) findBytes(ctx context.Context, j *journal.Journal, o Options, from, to int64) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		oldest, _ := j.Bounds()
		last := int64(-1)
		for at := max(from, oldest, o.Floor); at < to && ctx.Err() == nil; at += searchWindow {
			for _, place := range s.placesIn(j, Span{at, min(at+searchWindow, to)}) {
				for raw := range pieces(ctx, j, o, place.Offset, place.Next) {
					if raw.Next <= place.Offset || raw.Offset <= last {
						continue
					}
					last = raw.Offset
					if !yield(Span{raw.Offset, raw.Next}) {
						return
					}
				}
			}
		}
	}
}

// placesIn returns where the needle is, of those that begin in the window. Neighbours are merged.
func (s *Search) placesIn(j *journal.Journal, window Span) (places []Span) {
	length := int64(len(s.needle))
	data, start := bytesBetween(j, window.Offset, window.Next+length-1)
	for at := 0; ; at++ {
		hit := bytes.Index(data[at:], s.needle)
		if hit < 0 {
			return places
		}
		at += hit
		offset := start + int64(at)
		if n := len(places); n > 0 && offset <= places[n-1].Next {
			places[n-1].Next = offset + length
		} else {
			places = append(places, Span{offset, offset + length})
		}
	}
}

// bytesBetween returns what is held between two offsets, and where that starts.
func bytesBetween(j *journal.Journal, from, to int64) (data []byte, start int64) {
	start = from
	for r := range j.Records(from, to) {
		if data == nil {
			start = r.Offset
		}
		data = append(data, r.Data...)
	}
	return data, start
}
