package pattern

// Literal follows one text through a stream, in constant time per character.
type Literal struct {
	Want []rune
	// Matched is how much of it the stream ends in.
	Matched  int
	fallback []int
}

// NewLiteral takes a text that is not empty.
func NewLiteral(text string) *Literal {
	l := &Literal{Want: []rune(text)}
	l.fallback = make([]int, len(l.Want)+1)
	for i := 1; i < len(l.Want); i++ {
		l.Step(l.Want[i])
		l.fallback[i+1] = l.Matched
	}
	l.Matched = 0
	return l
}

// Complete reports whether the stream ends in the whole text.
func (l *Literal) Complete() bool { return l.Matched == len(l.Want) }

// Step takes the next character.
func (l *Literal) Step(r rune) {
	for l.Matched > 0 && (l.Complete() || l.Want[l.Matched] != r) {
		l.Matched = l.fallback[l.Matched]
	}
	if l.Want[l.Matched] == r {
		l.Matched++
	}
}
