package pattern

import (
	"slices"
	"unicode/utf8"
)

// gramBytes is the length of the pieces that a digest notes, in 1<<digestOrder bits.
const gramBytes, digestOrder = 4, 16

// Digest tells of a long text which words it cannot hold, so that a search need not read it.
type Digest struct {
	// Bits has one set for each piece of the text. It is empty if the text may hold anything.
	Bits []byte
}

// NewDigest returns that of no text.
func NewDigest() Digest { return Digest{make([]byte, 1<<digestOrder/8)} }

// gramFolds merges letter case, and all digits, of which logs have every combination.
var gramFolds = func() (folds [256]byte) {
	for b := range folds {
		folds[b] = byte(b)
	}
	fold(folds[:])
	for digit := '0'; digit <= '9'; digit++ {
		folds[digit] = '0'
	}
	return folds
}()

func bitOf(gram uint32) uint32 { return gram * 0x9E3779B1 >> (32 - digestOrder) }

// Add notes raw text. If that has anything but colours that could form a word, the digest rules out nothing any more.
func (d *Digest) Add(raw []byte) {
	text, isPlain := new(Sieve).prepare(raw)
	if !isPlain || len(d.Bits) == 0 {
		d.Bits = nil
		return
	}
	var gram uint32
	for _, b := range text {
		gram = gram<<8 | uint32(gramFolds[b])
		bit := bitOf(gram)
		d.Bits[bit/8] |= 1 << (bit % 8)
	}
}

// RulesOut reports whether no line of a digest's text can match.
func (s *Sieve) RulesOut(d Digest) bool {
	return s != nil && s.shapes == nil && len(d.Bits) == 1<<digestOrder/8 && !slices.ContainsFunc(s.needles, d.mayHold)
}

// mayHold judges only ASCII, which is the same in every encoding.
func (d Digest) mayHold(word []byte) bool {
	if slices.Max(word) >= utf8.RuneSelf {
		return true
	}
	var gram uint32
	for i, b := range word {
		gram = gram<<8 | uint32(gramFolds[b])
		if bit := bitOf(gram); i >= gramBytes-1 && d.Bits[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}
