package lines

import (
	"strconv"
	"strings"
	"unicode"
)

const (
	longestShape = 160
	// mostNumbers bounds those of one line that are looked at.
	mostNumbers = 16
)

// Shape is what lines have in common that differ only in their numbers, addresses and ids.
func Shape(text string) string { return string(appendShape(nil, text)) }

// appendShape keeps one space between words, drops all others, and writes # for each number or run of numbers, such
// as a time or an address.
func appendShape(shape []byte, text string) []byte {
	text = afterNoise(text)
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

// afterNoise is the text that follows a line's garbage, as a reset makes it. A line with too little of that is kept.
func afterNoise(text string) string {
	const shortestText = 16
	at := strings.LastIndex(text, "\uFFFD")
	if at < 0 {
		return text
	}
	rest := strings.TrimLeftFunc(text[at:], func(r rune) bool { return r > unicode.MaxASCII && !unicode.IsLetter(r) })
	if len(rest) < shortestText || !strings.Contains(rest, " ") {
		return text
	}
	return rest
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
	word, isMarked := cutHexMark(word)
	allHex, numbers := true, 0
	for i := range len(word) {
		small := word[i] | 0x20
		allHex = allHex && (isDigit(word[i]) || small >= 'a' && small <= 'f')
		if isDigit(word[i]) && (i == 0 || !isDigit(word[i-1])) {
			numbers++
		}
	}
	return allHex && (isMarked || numbers > 0 || len(word)%2 == 0) || numbers > 1 && len(word) >= shortestID
}

func isDigit(b byte) bool  { return b >= '0' && b <= '9' }
func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func cutHexMark(word string) (digits string, isMarked bool) {
	if len(word) > 2 && word[0] == '0' && word[1]|0x20 == 'x' {
		return word[2:], true
	}
	return word, false
}

// Number is a quantity in a line.
type Number struct {
	Value float64
	// IsDuration marks one with a unit of time.
	IsDuration bool
}

// AppendNumbers adds a line's quantities. A logger's stamp, a time of day, an address and an id are none.
func AppendNumbers(numbers []Number, text string) []Number {
	start := len(numbers)
	for at := stampLength(text); at < len(text) && len(numbers)-start < mostNumbers; {
		end := at
		for end < len(text) && isPartOfWord(text, at, end) {
			end++
		}
		if end > at && isDigit(text[at]) {
			if number, isQuantity := readNumber(text, at, end); isQuantity {
				numbers = append(numbers, number)
			}
		}
		at = max(end, at+1)
	}
	return numbers
}

// stampLength is that of a start such as "I (1234)" or "[   1.234567]".
func stampLength(text string) int {
	const latestOpening = 2
	opening := strings.IndexAny(text[:min(len(text), latestOpening+1)], "([")
	if opening < 0 {
		return 0
	}
	stamp := strings.TrimLeft(text[opening+1:], "0123456789 .,:-")
	if stamp == "" || stamp[0] != ')' && stamp[0] != ']' || stamp[1:] == "" {
		return 0
	}
	return len(text) - len(stamp)
}

// isPartOfWord takes in a point or a colon between two digits, so that a time or a version stays in one piece.
func isPartOfWord(text string, start, i int) bool {
	if isDigit(text[i]) || isLetter(text[i]) {
		return true
	}
	isBetween := i > start && i+1 < len(text)
	if isBetween && text[i] == ':' && i-start >= 2 && (i-start == 2 || text[i-3] == ':') { // Also in a MAC address.
		return isValue(text[i-2:i]) && i+2 < len(text) && isValue(text[i+1:i+3])
	}
	return isBetween && text[i] == '.' && isDigit(text[i-1]) && isDigit(text[i+1])
}

func readNumber(text string, start, end int) (number Number, isQuantity bool) {
	const longestCode, addressLength = 5, 8
	word := text[start:end]
	if digits, isMarked := cutHexMark(word); isMarked {
		code, err := strconv.ParseUint(digits, 16, 32)
		return Number{Value: float64(code)}, err == nil && len(digits) <= longestCode
	}
	unit := strings.TrimLeft(word, "0123456789.")
	if len(word) >= addressLength && !strings.Contains(word, ".") && isValue(word) ||
		strings.ContainsAny(unit, ":0123456789") {
		return number, false
	}
	value, err := strconv.ParseFloat(word[:len(word)-len(unit)], 64)
	if isSigned := start > 0 && text[start-1] == '-'; isSigned && (start == 1 || !isPartOfWord(text, start-2, start-2)) {
		value = -value
	}
	if unit == "" {
		unit, _, _ = strings.Cut(strings.TrimPrefix(text[end:min(end+10, len(text))], " "), " ")
	}
	switch strings.TrimRight(unit, ".,;)") {
	case "ns", "us", "ms", "s", "sec", "secs", "seconds", "msec", "msecs", "usec", "usecs":
		number.IsDuration = true
	}
	number.Value = value
	return number, err == nil
}
