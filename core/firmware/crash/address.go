package crash

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	// anyAddress is eight hex digits, with the word before them.
	anyAddress = regexp.MustCompile(`(?i)(?:\b([a-z]+)[\s:=(\[]+)?\b(0x)?([0-9a-f]{8})\b`)
	// returnWords come before an address that follows a call, and codeWords before any other that is code.
	returnWords = []string{"lr", "ra", "caller", "from", "ret", "return"}
	codeWords   = []string{"pc", "epc", "mepc", "at", "addr", "address", "func", "function", "handler", "callback"}
)

// AddressesIn places the code addresses in any line. A number that could as well be a count needs a word such as pc
// before it. A line that is part of a crash has its places already, and one from before the build may be another's.
func (l *List) AddressesIn(line string, offset int64, arrived time.Time) (frames []Frame) {
	holdsLine := func(c Crash) bool { return c.Offset <= offset && offset <= c.Lines[len(c.Lines)-1].Offset }
	if l.Table == nil || l.Warning != "" || arrived.Before(l.Table.Modified) || slices.ContainsFunc(l.Crashes, holdsLine) {
		return nil
	}
	const mostInLine, surelyNoCount = 16, 1 << 24
	for _, groups := range anyAddress.FindAllStringSubmatch(line, mostInLine) {
		word, address := strings.ToLower(groups[1]), parseHex(groups[3])
		isReturn := slices.Contains(returnWords, word)
		if isReturn || slices.Contains(codeWords, word) || groups[2] != "" && address >= surelyNoCount {
			frames = append(frames, Frame{Address: address, isReturn: isReturn})
		}
	}
	return slices.DeleteFunc(placeAll(l.Table, frames), func(f Frame) bool { return f.Function == "" || f.Address == 0 })
}
