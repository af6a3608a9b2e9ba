package lines

import (
	"cmp"
	"context"
	"regexp"
	"serialdeck/core/record/journal"
	"slices"
	"strings"
)

const (
	// MostShapes bounds the memory of a summary. Lines of further shapes are only counted.
	MostShapes   = 50_000
	longestShape = 160
)

// Group is the received lines that have one shape.
type Group struct {
	Count int
	// Example is the first of them, and Offset is its place.
	Example string
	Offset  int64
}

// Summary is received text by the shape of its lines.
type Summary struct {
	// Groups is sorted with the rarest first.
	Groups []Group
	Lines  int
	// Ungrouped counts the lines that came after MostShapes was reached, and had a new shape.
	Ungrouped int
	// Next is where the summary ends.
	Next int64
}

// Summarize groups the received lines that a query selects. Numbers, addresses and ids do not change a line's shape.
func Summarize(ctx context.Context, j *journal.Journal, o Options, q Query) (Summary, error) {
	q.To = min(q.To, j.End())
	if q.Last > 0 {
		q.From = max(q.From, Before(j, o, q.To, q.Last))
	}
	picker, summary, places := newPicker(o, q), Summary{Next: q.To}, map[string]int{}
	o.sieve = picker.sieve
	var shape []byte
	for raw := range split(j, o, q.From, q.To) {
		if ctx.Err() != nil {
			return Summary{}, context.Cause(ctx)
		}
		if raw.Next <= q.From || raw.Kind != journal.Received {
			continue
		}
		for _, e := range picker.matches(ctx, raw) {
			shape = appendShape(shape[:0], e.Text)
			if len(shape) == 0 {
				continue
			}
			summary.Lines++
			if place, known := places[string(shape)]; known {
				summary.Groups[place].Count++
			} else if len(places) < MostShapes {
				places[string(shape)] = len(summary.Groups)
				summary.Groups = append(summary.Groups, Group{1, e.Text, e.Offset})
			} else {
				summary.Ungrouped++
			}
		}
	}
	summary.Groups = mergeByRareWords(summary.Groups, places)
	slices.SortStableFunc(summary.Groups, func(a, b Group) int { return cmp.Compare(a.Count, b.Count) })
	return summary, nil
}

// mergeByRareWords joins many shapes that differ only in words that hardly recur, such as names or random tokens.
func mergeByRareWords(groups []Group, places map[string]int) (merged []Group) {
	const rare, many = 3, 10
	shapes, uses := make([]string, len(groups)), map[string]int{}
	for shape, place := range places {
		shapes[place] = shape
		for _, word := range shapeWord.FindAllString(shape, -1) {
			uses[word] += groups[place].Count
		}
	}
	alike := map[string]int{}
	for place, shape := range shapes {
		shapes[place] = shapeWord.ReplaceAllStringFunc(shape, func(word string) string {
			if uses[word] <= rare {
				return "#"
			}
			return word
		})
		alike[shapes[place]]++
	}
	firstOf := map[string]int{}
	for place, shape := range shapes {
		if first, seen := firstOf[shape]; seen && alike[shape] >= many && shapeLetters.MatchString(shape) {
			merged[first].Count += groups[place].Count
			continue
		}
		firstOf[shape] = len(merged)
		merged = append(merged, groups[place])
	}
	return merged
}

var (
	shapeWord    = regexp.MustCompile(`[A-Za-z#]+`)
	shapeLetters = regexp.MustCompile(`[A-Za-z]`)
)

// appendShape keeps one space between words, drops all others, and writes # for each number or run of numbers, such
// as a time or an address.
func appendShape(shape []byte, text string) []byte {
	for len(text) > 0 && len(shape) < longestShape {
		length := 0
		for length < len(text) && (isDigit(text[length]) || isLetter(text[length])) {
			length++
		}
		switch {
		case length > 0:
			shape = appendWord(shape, text[:length])
		case text[0] != ' ':
			shape = append(shape, text[0])
		}
		text = text[max(length, 1):]
	}
	return shape
}

func appendWord(shape []byte, word string) []byte {
	if n := len(shape); n > 0 && (shape[n-1] == '#' || isLetter(shape[n-1])) {
		shape = append(shape, ' ')
	}
	if isValue(word) {
		return appendNumber(shape)
	}
	for i := range len(word) {
		if isDigit(word[i]) {
			shape = appendNumber(shape)
		} else {
			shape = append(shape, word[i])
		}
	}
	return shape
}

// appendNumber takes a sign or a separator before the number for part of it.
func appendNumber(shape []byte) []byte {
	if n := len(shape); n > 0 && (shape[n-1] == '-' || shape[n-1] == '+') {
		shape = shape[:n-1]
		if n > 1 && isLetter(shape[n-2]) {
			shape = append(shape, ' ')
		}
	}
	if n := len(shape); n > 1 && shape[n-2] == '#' && strings.IndexByte(".:,/ ", shape[n-1]) >= 0 {
		shape = shape[:n-1]
	}
	if n := len(shape); n > 0 && shape[n-1] == '#' {
		return shape
	}
	return append(shape, '#')
}

// isValue reports whether a word is a number in hex, or an id that mixes letters and digits.
func isValue(word string) bool {
	const shortestID = 8
	word = strings.TrimPrefix(word, "0x")
	allHex, numbers := true, 0
	for i := range len(word) {
		small := word[i] | 0x20
		allHex = allHex && (isDigit(word[i]) || small >= 'a' && small <= 'f')
		if isDigit(word[i]) && (i == 0 || !isDigit(word[i-1])) {
			numbers++
		}
	}
	return allHex && (numbers > 0 || len(word)%2 == 0) || numbers > 1 && len(word) >= shortestID
}

func isDigit(b byte) bool  { return b >= '0' && b <= '9' }
func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }
