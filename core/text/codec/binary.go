package codec

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// terminalControls are the control characters that belong in text.
const terminalControls = "\a\b\t\n\r\x1b"

// Oddness returns the share of characters, from 0 to 1, that do not belong in text.
func (e Encoding) Oddness(raw []byte) float64 {
	odd, all := 0, 0
	for {
		r, size := e.Next(raw)
		if size == 0 {
			return float64(odd) / float64(max(all, 1))
		}
		if r == utf8.RuneError || unicode.IsControl(r) && !strings.ContainsRune(terminalControls, r) {
			odd++
		}
		all, raw = all+1, raw[size:]
	}
}

// IsBinary reports whether bytes are better shown as hex than as text.
func (e Encoding) IsBinary(raw []byte) bool { return e.Oddness(raw) >= 0.25 }
