package codec

import (
	"encoding/hex"
	"fmt"
	"strings"
)

var escapes = map[byte]byte{'r': '\r', 'n': '\n', 't': '\t', 'e': 0x1B, '0': 0, '\\': '\\'}

// Unescape encodes text in which \r, \n, \t, \e, \0, \\ and \x03 stand for single bytes.
func Unescape(text string, e Encoding) (data []byte, err error) {
	for {
		plain, rest, found := strings.Cut(text, `\`)
		encoded, err := e.Encode(plain)
		data = append(data, encoded...)
		if err != nil || !found {
			return data, err
		}
		b, length, ok := firstEscape(rest)
		if !ok {
			return nil, fmt.Errorf(`\%.3s is no escape; write \r, \n, \t, \e, \0, \\, or \x and two hex digits`, rest)
		}
		data, text = append(data, b), rest[length:]
	}
}

func firstEscape(text string) (b byte, length int, ok bool) {
	if len(text) >= 3 && text[0] == 'x' {
		if decoded, err := hex.DecodeString(text[1:3]); err == nil {
			return decoded[0], 3, true
		}
	}
	if text != "" {
		b, ok = escapes[text[0]]
	}
	return b, 1, ok
}
