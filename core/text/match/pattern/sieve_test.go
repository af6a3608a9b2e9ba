package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/require"
)

func TestTheSieveNeverHoldsBackALineThatMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 13))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	heldBack := 0
	for range 2000 {
		source := pick("", "(?i)")
		for range 1 + random.IntN(4) {
			source += pick("ab", "Bc", "中", " ", `\d`, "(ca|b1)", "(abc)?", "a{0,2}", "(1|)", "c+", "|a1", "^", "[ab]")
		}
		pattern, block := regexp.MustCompile(source), ""
		for range 300 {
			block += pick("a", "b", "c", "B", "1", " ", "中", "\x1b[31m", "\n")
		}
		block += pick("", "\x1b[K") + "\n"
		passed := map[int]bool{}
		for start := range NewSieve("", pattern).Lines([]byte(block)) {
			passed[start] = true
		}
		start := 0
		for line := range strings.Lines(block) {
			matches := pattern.MatchString(strings.TrimSuffix(ansi.Strip(line), "\n"))
			require.False(t, matches && !passed[start], "%s in %q", source, line)
			if !passed[start] {
				heldBack++
			}
			start += len(line)
		}
	}
	require.Greater(t, heldBack, 10_000)
}

func TestPatternsThatNoLineCanMatch(t *testing.T) {
	for source, needs := range map[string]bool{
		`OK\r\n`: true, `\n=>`: true, `a[\r\n]+`: true, `OK\r?$`: false,
		`a\n|b`: false, `a\s`: false,
	} {
		require.Equal(t, needs, NeedsLineEnding(regexp.MustCompile(source)), source)
	}
}

func TestShapesHoldBackNoLineThatGoWouldMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(29, 29))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var part func(depth int) string
	part = func(depth int) string {
		text := pick(`[A-C]`, `[a-k]`, `\d`, `\w`, `[:.]`, `:`, `k`, `\s`, `.`, `[^1]`, `\b`, `^`, `[1中]`)
		if depth > 0 && random.IntN(3) == 0 {
			text = "(" + part(depth-1) + pick("", "", "|") + part(depth-1) + ")"
		}
		return "(?:" + text + ")" + pick("", "", "", "+", "{2}", "{1,3}", "{2,}", "?", "*", "{9}")
	}
	heldBack := 0
	for range 3000 {
		patterns := []*regexp.Regexp{regexp.MustCompile(pick("", "", "(?i)") + part(2) + part(1) + part(0))}
		if random.IntN(3) == 0 {
			patterns = append(patterns, regexp.MustCompile(`(?i)abc`))
		}
		sieve, block := NewSieve("", patterns...), ""
		for range 200 {
			block += pick("A", "B", "a", "k", "K", "\u212A", "1", "2", "111111111", ":", " ", "中", "\x1b[0m", "\n")
		}
		block += "\n"
		passed, start := map[int]bool{}, 0
		for start := range sieve.Lines([]byte(block)) {
			passed[start] = true
		}
		for line := range strings.Lines(block) {
			require.Equal(t, passed[start], sieve.Passes([]byte(line)))
			if !passed[start] {
				heldBack++
				require.NotRegexp(t, patterns[0], strings.TrimSuffix(ansi.Strip(line), "\n"))
			}
			start += len(line)
		}
	}
	require.Greater(t, heldBack, 10_000)
}
