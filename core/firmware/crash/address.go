package crash

import (
	"regexp"
	"serialdeck/core/firmware/symbols"
	"slices"
	"strings"
)

var (
	// anyAddress is eight hex digits, with the word before them.
	anyAddress = regexp.MustCompile(`(?i)(?:\b([a-z]+)[\s:=(\[]+)?\b(0x)?([0-9a-f]{8})\b`)
	// returnWords come before an address that follows a call, and codeWords before any other that is code.
	returnWords = []string{"lr", "ra", "caller", "from", "ret", "return"}
	codeWords   = []string{"pc", "epc", "mepc", "at", "addr", "address", "func", "function", "handler", "callback"}
)

// AddressesIn places the code addresses in any line. A number that could as well be a count needs a word such as pc
// before it.
func AddressesIn(table *symbols.Table, line string) (frames []Frame) {
	const mostInLine, surelyNoCount = 16, 1 << 24
	for _, groups := range anyAddress.FindAllStringSubmatch(line, mostInLine) {
		word, address := strings.ToLower(groups[1]), parseHex(groups[3])
		isReturn := slices.Contains(returnWords, word)
		if isReturn || slices.Contains(codeWords, word) || groups[2] != "" && address >= surelyNoCount {
			frames = append(frames, Frame{Address: address, isReturn: isReturn})
		}
	}
	return slices.DeleteFunc(placeAll(table, frames), func(f Frame) bool { return f.Function == "" || f.Address == 0 })
}
