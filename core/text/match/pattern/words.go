package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// mostWords bounds the passes that one pattern costs.
const mostWords = 32

// word is text that appears among a line's bytes just as it is shown.
type word struct {
	text    string
	anyCase bool
}

// requiredWords returns words of which every match holds at least one. It is nil if there are no such words.
func requiredWords(tree *syntax.Regexp) []word {
	switch {
	case tree.Op == syntax.OpLiteral:
		return longestWord(string(tree.Rune), tree.Flags&syntax.FoldCase != 0)
	case tree.Op == syntax.OpAlternate:
		return wordsOfEach(tree.Sub)
	case isOptional(tree):
		return nil
	}
	var best []word
	for _, part := range tree.Sub {
		if words := requiredWords(part); shortest(words) > shortest(best) {
			best = words
		}
	}
	return best
}

func wordsOfEach(choices []*syntax.Regexp) (all []word) {
	for _, choice := range choices {
		words := requiredWords(choice)
		all = append(all, words...)
		if words == nil || len(all) > mostWords {
			return nil
		}
	}
	return all
}

func shortest(words []word) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b word) int { return len(a.text) - len(b.text) }).text)
}

// longestWord leaves out what may stand for other bytes: a space may be a tab, and ␀ is how a NUL is shown.
func longestWord(literal string, anyCase bool) []word {
	standsForOthers := func(r rune) bool {
		hasOtherCase := anyCase && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r
		return r <= ' ' || r == utf8.RuneError || r >= '␀' && r <= '␡' || hasOtherCase || unicode.IsMark(r)
	}
	parts := strings.FieldsFunc(literal, standsForOthers)
	if len(parts) == 0 {
		return nil
	}
	return []word{{slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }), anyCase}}
}
