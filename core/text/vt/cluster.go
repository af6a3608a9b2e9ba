package vt

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A character with combining marks shares one cell. If Unicode has no single code for it,
// the cell's Rune is a number above unicode.MaxRune that stands for it here.

const (
	maxClusters     = 1 << 16
	maxClusterBytes = 24
)

var clusters = struct {
	sync.RWMutex
	texts   []string
	numbers map[string]rune
}{numbers: map[string]rune{}}

func isMark(r rune) bool { return r >= 0x300 && unicode.In(r, unicode.Mn, unicode.Me) }

// combine returns the Rune for a cell's text with one more mark. Past the limits, the mark is dropped.
func combine(base, mark rune) rune {
	text := norm.NFC.String(Cluster(base) + string(mark))
	if r, size := utf8.DecodeRuneInString(text); size == len(text) {
		return r
	}
	clusters.Lock()
	defer clusters.Unlock()
	if number, known := clusters.numbers[text]; known {
		return number
	}
	if len(text) > maxClusterBytes || len(clusters.texts) >= maxClusters {
		return base
	}
	clusters.texts = append(clusters.texts, text)
	clusters.numbers[text] = unicode.MaxRune + rune(len(clusters.texts))
	return clusters.numbers[text]
}

// Cluster returns the text that a cell's Rune stands for: a character, and any marks on it.
func Cluster(r rune) string {
	if r <= unicode.MaxRune {
		return string(r)
	}
	clusters.RLock()
	defer clusters.RUnlock()
	return clusters.texts[r-unicode.MaxRune-1]
}

// addMark puts a mark on the character that ends before a column.
func addMark(cells []Cell, column int, mark rune) {
	column = min(column, len(cells)) - 1
	if column > 0 && cells[column].Rune == 0 {
		column--
	}
	if column >= 0 && cells[column].Rune != 0 {
		cells[column].Rune = combine(cells[column].Rune, mark)
	}
}
