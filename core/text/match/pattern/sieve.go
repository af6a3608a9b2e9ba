package pattern

import (
	"bytes"
	"encoding/binary"
	"iter"
	"regexp"
	"serialdeck/core/text/codec"
	"slices"
)

const escape = 0x1B

// Sieve tells from raw bytes which lines cannot match, so that those need not be decoded at all.
// A nil Sieve lets every line through. A Sieve serves one goroutine.
type Sieve struct {
	needles [][]byte
	anyCase bool
	buffer  []byte
	hits    []int
}

// NewSieve returns a sieve for lines that match any of the patterns. It is nil if one of them has no literal part.
func NewSieve(e codec.Encoding, patterns ...*regexp.Regexp) *Sieve {
	s := &Sieve{}
	for _, p := range patterns {
		words := requiredWords(treeOf(p))
		if words == nil {
			return nil
		}
		for _, w := range words {
			needle, err := e.Encode(w.text)
			if err != nil {
				return nil
			}
			s.needles, s.anyCase = append(s.needles, needle), s.anyCase || w.anyCase
		}
	}
	if s.anyCase {
		for _, needle := range s.needles {
			fold(needle)
		}
	}
	return s
}

// Clone returns the same sieve for another goroutine.
func (s *Sieve) Clone() *Sieve {
	if s == nil {
		return nil
	}
	return &Sieve{needles: s.needles, anyCase: s.anyCase}
}

// Passes reports whether a line may match.
func (s *Sieve) Passes(line []byte) bool {
	if s == nil {
		return true
	}
	text, plain := s.prepare(line)
	return !plain || slices.ContainsFunc(s.needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
}

// Lines yields the start and end of each line of block that may match. The block is whole lines.
func (s *Sieve) Lines(block []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		hits, known := s.hitLines(block)
		for number, start := 0, 0; start < len(block) && (!known || len(hits) > 0); number++ {
			end := start + bytes.IndexByte(block[start:], '\n') + 1
			passes := known && hits[0] == number
			if passes {
				hits = hits[1:]
			}
			if (passes || !known && s.Passes(block[start:end])) && !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// hitLines returns the numbers of the lines that hold a needle, if one pass can tell.
func (s *Sieve) hitLines(block []byte) (numbers []int, known bool) {
	if s == nil {
		return nil, false
	}
	text, plain := s.prepare(block)
	if !plain {
		return nil, false
	}
	lineFeed := []byte{'\n'}
	s.hits = s.hits[:0]
	for _, needle := range s.needles {
		for rest, number := text, 0; ; number++ {
			at := bytes.Index(rest, needle)
			if at < 0 {
				break
			}
			number += bytes.Count(rest[:at], lineFeed)
			s.hits = append(s.hits, number)
			_, rest, _ = bytes.Cut(rest[at:], lineFeed)
		}
	}
	slices.Sort(s.hits)
	return slices.Compact(s.hits), true
}

// prepare drops colours and folds the case. plain is false if something else could split a word or form one.
func (s *Sieve) prepare(raw []byte) (text []byte, plain bool) {
	if bytes.IndexByte(raw, '\b') >= 0 || bytes.IndexByte(raw, '\a') >= 0 {
		return nil, false
	}
	if !s.anyCase && bytes.IndexByte(raw, escape) < 0 {
		return raw, true
	}
	s.buffer = s.buffer[:0]
	for {
		at := bytes.IndexByte(raw, escape)
		if at < 0 {
			break
		}
		length := colourLength(raw[at:])
		if length == 0 {
			return nil, false
		}
		s.buffer, raw = append(s.buffer, raw[:at]...), raw[at+length:]
	}
	s.buffer = append(s.buffer, raw...)
	if s.anyCase {
		fold(s.buffer)
	}
	return s.buffer, true
}

// colourLength is the length of the colour sequence that data starts with, or 0.
func colourLength(data []byte) int {
	if len(data) < 3 || data[1] != '[' {
		return 0
	}
	for i, b := range data[2:] {
		if b == 'm' {
			return i + 3
		}
		if b < '0' || b > ';' {
			break
		}
	}
	return 0
}

// fold makes capitals small, eight bytes at a time.
// It also merges a few other characters, which only lets more lines through.
func fold(data []byte) {
	const letterBit = 0x4040404040404040 // Set in every letter, and never in a line feed.
	order := binary.LittleEndian
	for ; len(data) >= 8; data = data[8:] {
		eight := order.Uint64(data)
		order.PutUint64(data, eight|(eight&letterBit)>>1)
	}
	for i, b := range data {
		data[i] = b | (b&0x40)>>1
	}
}
