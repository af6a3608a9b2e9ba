// Package pattern applies regular expressions to a great deal of device output.
package pattern

import (
	"context"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
)

// heavyWork is the product of a pattern's size and a text's length from which one match may take a noticeable time.
const heavyWork = 1 << 20

// Matcher applies a pattern to lines, and gives up in the middle of one when its caller leaves.
type Matcher struct {
	pattern *regexp.Regexp
	size    int
}

// NewMatcher returns a matcher for a pattern.
func NewMatcher(pattern *regexp.Regexp) *Matcher {
	m := &Matcher{pattern: pattern, size: heavyWork}
	if program, err := syntax.Compile(treeOf(pattern).Simplify()); err == nil {
		m.size = len(program.Inst)
	}
	return m
}

func treeOf(pattern *regexp.Regexp) *syntax.Regexp {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil { // Only a POSIX pattern gets here. Nothing is known about it.
		return &syntax.Regexp{Op: syntax.OpAnyChar}
	}
	return tree
}

// Matches reports whether the pattern occurs in text. Once ctx has ended the answer means nothing.
func (m *Matcher) Matches(ctx context.Context, text string) bool {
	if m.size*len(text) < heavyWork {
		return m.pattern.MatchString(text)
	}
	return m.pattern.MatchReader(untilDone{ctx, strings.NewReader(text)})
}

// Find returns where the first match and its groups are in text, or nil.
func (m *Matcher) Find(ctx context.Context, text string) []int {
	if m.size*len(text) < heavyWork {
		return m.pattern.FindStringSubmatchIndex(text)
	}
	return m.pattern.FindReaderSubmatchIndex(untilDone{ctx, strings.NewReader(text)})
}

// untilDone ends its text early when ctx does.
type untilDone struct {
	ctx  context.Context
	text *strings.Reader
}

func (r untilDone) ReadRune() (rune, int, error) {
	if r.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}

// NeedsLineEnding reports whether every match would hold a CR or LF, so that no single line can match.
func NeedsLineEnding(pattern *regexp.Regexp) bool { return needsLineEnding(treeOf(pattern)) }

func needsLineEnding(tree *syntax.Regexp) bool {
	needing := 0
	for _, part := range tree.Sub {
		if needsLineEnding(part) {
			needing++
		}
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return strings.ContainsAny(string(tree.Rune), "\r\n")
	case syntax.OpCharClass:
		return string(tree.Rune) == "\n\n\r\r"
	case syntax.OpAlternate:
		return needing == len(tree.Sub)
	}
	return needing > 0 && !isOptional(tree)
}

func isOptional(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpStar || tree.Op == syntax.OpQuest || tree.Op == syntax.OpRepeat && tree.Min == 0
}
