package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

const (
	// longestShape is how many characters of a shape are looked for. All of a sieve's shapes must fit into 64 bits.
	longestShape, shapeBits = 8, 64
	// mostSteps bounds what is made of a pattern with nested repeats.
	mostSteps = 256
)

// class lists the bytes that one character may be. It is nil for a character that may stand for other bytes.
type class []byte

// shape is characters that follow one another, such as four capitals and a digit.
type shape []class

// requiredShapes returns shapes of which every match holds at least one. It is nil if there are no such shapes.
func requiredShapes(tree *syntax.Regexp) (all []shape) {
	switch tree.Op {
	case syntax.OpCapture:
		return requiredShapes(tree.Sub[0])
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			shapes := requiredShapes(choice)
			if shapes == nil {
				return nil
			}
			all = append(all, shapes...)
		}
		return all
	}
	var longest, current shape
	for _, step := range stepsOf(tree) {
		current = append(current, step)
		if step == nil {
			current = nil
		}
		if len(current) > len(longest) {
			longest = current
		}
	}
	if longest == nil {
		return nil
	}
	return []shape{longest[:min(len(longest), longestShape)]}
}

// stepsOf lists the classes of a match in their order, with nil wherever anything may come between.
func stepsOf(tree *syntax.Regexp) (steps []class) {
	gap := []class{nil}
	switch tree.Op {
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary:
	case syntax.OpCharClass:
		steps = []class{classOf(tree.Rune...)}
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); other != r &&
				tree.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			steps = append(steps, classOf(ranges...))
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range tree.Sub {
			steps = append(steps, stepsOf(part)...)
		}
	case syntax.OpPlus:
		once := stepsOf(tree.Sub[0])
		steps = slices.Concat(once, gap, once)
	case syntax.OpRepeat:
		steps = slices.Repeat(stepsOf(tree.Sub[0]), min(tree.Min, longestShape))
		if tree.Max != tree.Min || tree.Min > longestShape {
			steps = slices.Concat(steps, gap, steps)
		}
	default:
		steps = gap
	}
	if len(steps) > mostSteps {
		return gap
	}
	return steps
}

// classOf takes the low and high end of each range. Only visible ASCII is the same in a line's bytes as in its text.
func classOf(ranges ...rune) (members class) {
	for ends := range slices.Chunk(ranges, 2) {
		if ends[0] <= ' ' || ends[1] > '~' {
			return nil
		}
		for r := ends[0]; r <= ends[1]; r++ {
			members = append(members, byte(r))
		}
	}
	return members
}

// shapeFinder looks for all its shapes at once, with one bit for each of their characters.
type shapeFinder struct {
	// fits has, for each byte, the characters that it may be.
	fits          [256]uint64
	firsts, lasts uint64
}

// newShapeFinder returns nil if the shapes are too many. isFolded says that the text will have been through fold.
func newShapeFinder(shapes []shape, isFolded bool) *shapeFinder {
	f, bit := &shapeFinder{}, 0
	for _, s := range shapes {
		if bit+len(s) > shapeBits {
			return nil
		}
		f.firsts |= 1 << bit
		for _, members := range s {
			if isFolded {
				members = slices.Clone(members)
				fold(members)
			}
			for _, b := range members {
				f.fits[b] |= 1 << bit
			}
			bit++
		}
		f.lasts |= 1 << (bit - 1)
	}
	return f
}

// index returns where the first shape in text ends, or -1.
func (f *shapeFinder) index(text []byte) int {
	firsts, lasts := f.firsts, f.lasts
	var matched uint64
	for i, b := range text {
		matched = (matched<<1 | firsts) & f.fits[b]
		if matched&lasts != 0 {
			return i
		}
	}
	return -1
}
