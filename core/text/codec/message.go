package codec

import (
	"encoding/hex"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"strings"
	"unicode"
)

// LineEndings lists the names that Ending knows.
var LineEndings = []string{"None", "CR", "LF", "CRLF"}

// Ending returns the characters for a line ending's name, in any letter case.
func Ending(name string) string {
	return map[string]string{"CR": "\r", "LF": "\n", "CRLF": "\r\n"}[strings.ToUpper(name)]
}

// Terminate adds the named line ending unless text already ends a line.
func Terminate(text, ending string) string {
	if strings.HasSuffix(text, "\r") || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + Ending(ending)
}

// ParseHex reads bytes written as 01 03, 0103, 0x01,0x03 or 01-03. A lone digit
// is refused unless 0x marks it as a whole byte: "1 03" could be a slip for "10 3".
func ParseHex(text string) ([]byte, error) {
	groups := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",-:;，", r) })
	var data []byte
	for _, group := range groups {
		digits, marked := strings.CutPrefix(strings.ToLower(group), "0x")
		if marked && len(digits) == 1 {
			digits = "0" + digits
		}
		var err error
		data, err = hex.AppendDecode(data, []byte(digits))
		switch {
		case errors.Is(err, hex.ErrLength):
			return nil, coded.Errorf("hex_odd",
				"bad hex: %.24q has an odd number of digits; write two for each byte, as in 01 0A", group)
		case err != nil || digits == "":
			return nil, coded.Errorf("hex_not_digits", "bad hex: %.24q is not made of the digits 0-9 and A-F", group)
		}
	}
	if len(data) == 0 {
		return nil, coded.Errorf("hex_empty", "bad hex: there are no bytes; write them as in 01 0A")
	}
	return data, nil
}

// Hex writes bytes as 4F 4B.
func Hex(data []byte) string { return fmt.Sprintf("% X", data) }

// Message turns typed input into bytes. Text gets the line ending; hex gets nothing.
func Message(input string, isHex bool, e Encoding, ending string) ([]byte, error) {
	if isHex {
		return ParseHex(input)
	}
	return e.Encode(Terminate(input, ending))
}
