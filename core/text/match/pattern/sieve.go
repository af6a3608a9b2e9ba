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
	// shapes is set for the patterns that have no word worth looking for.
	shapes  *shapeFinder
	anyCase bool
	buffer  []byte
	hits    []int
}

// NewSieve returns a sieve for lines that match any of the patterns. It is nil if one of them can match anywhere.
func NewSieve(e codec.Encoding, patterns ...*regexp.Regexp) *Sieve {
	const tellingWord = 3
	s := &Sieve{}
	var allShapes []shape
	for _, p := range patterns {
		words, shapes := requiredWords(treeOf(p)), requiredShapes(treeOf(p))
		isShorter := func(s shape) bool { return len(s) <= shortest(words) }
		if shapes != nil && shortest(words) < tellingWord && !slices.ContainsFunc(shapes, isShorter) {
			allShapes = append(allShapes, shapes...)
		} else if !s.addWords(e, words) {
			return nil
		}
	}
	if s.anyCase {
		for _, needle := range s.needles {
			fold(needle)
		}
	}
	if allShapes != nil {
		s.shapes = newShapeFinder(allShapes, s.anyCase)
		if s.shapes == nil {
			return nil
		}
	}
	return s
}

func (s *Sieve) addWords(e codec.Encoding, words []word) (areUsable bool) {
	for _, w := range words {
		needle, err := e.Encode(w.text)
		if err != nil {
			return false
		}
		s.needles, s.anyCase = append(s.needles, needle), s.anyCase || w.anyCase
	}
	return words != nil
}

// Clone returns the same sieve for another goroutine.
func (s *Sieve) Clone() *Sieve {
	if s == nil {
		return nil
	}
	return &Sieve{needles: s.needles, shapes: s.shapes, anyCase: s.anyCase}
}

// Passes reports whether a line may match.
func (s *Sieve) Passes(line []byte) bool {
	if s == nil {
		return true
	}
	text, plain := s.prepare(line)
	return !plain || s.shapes != nil && s.shapes.index(text) >= 0 ||
		slices.ContainsFunc(s.needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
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
	s.hits = s.hits[:0]
	for _, needle := range s.needles {
		s.addHits(text, func(rest []byte) int { return bytes.Index(rest, needle) })
	}
	if s.shapes != nil {
		s.addHits(text, s.shapes.index)
	}
	slices.Sort(s.hits)
	return slices.Compact(s.hits), true
}

func (s *Sieve) addHits(text []byte, index func([]byte) int) {
	lineFeed := []byte{'\n'}
	for number := 0; ; number++ {
		at := index(text)
		if at < 0 {
			return
		}
		number += bytes.Count(text[:at], lineFeed)
		s.hits = append(s.hits, number)
		_, text, _ = bytes.Cut(text[at:], lineFeed)
	}
}

// prepare drops colours and folds the case. plain is false if something else could split a word or form one.
func (s *Sieve) prepare(raw []byte) (text []byte, plain bool) {
	if bytes.IndexByte(raw, '\b') >= 0 || bytes.IndexByte(raw, '\a') >= 0 {
		return nil, false
	}
	const kelvin, longS = "\u212A", "\u017F" // In any letter case these are k and s.
	if s.anyCase && (bytes.Contains(raw, []byte(kelvin)) || bytes.Contains(raw, []byte(longS))) {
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
