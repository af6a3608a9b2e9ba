package lines

import (
	"cmp"
	"context"
	"regexp"
	"serialdeck/core/record/journal"
	"slices"
)

const (
	// MostShapes bounds the memory of a summary. Lines of further shapes are only counted.
	MostShapes = 50_000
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
	// Outliers are the lines with a number that is far from those of all others of their shape, the farthest first.
	Outliers []Outlier
	// Next is where the summary ends.
	Next int64
}

// Summarize groups the received lines that a query selects. Numbers, addresses and ids do not change a line's shape.
func Summarize(ctx context.Context, j *journal.Journal, o Options, q Query) (Summary, error) {
	q.To = min(q.To, j.End())
	summary, places, odd := Summary{Next: q.To}, map[string]int{}, oddNumbers{}
	var shape []byte
	for e := range Received(ctx, j, o, q) {
		shape = appendShape(shape[:0], e.Text)
		if len(shape) == 0 {
			continue
		}
		summary.Lines++
		if place, known := places[string(shape)]; known {
			summary.Groups[place].Count++
			odd.add(place, summary.Groups[place], e)
		} else if len(places) < MostShapes {
			places[string(shape)] = len(summary.Groups)
			summary.Groups = append(summary.Groups, Group{1, e.Text, e.Offset})
		} else {
			summary.Ungrouped++
		}
	}
	if ctx.Err() != nil {
		return Summary{}, context.Cause(ctx)
	}
	summary.Outliers = odd.outliers()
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
