package codec

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHexForms(t *testing.T) {
	for _, text := range []string{"01 03", "0103", "0x01,0x03", "01-03", " 01\n03 ", "0X1, 0x3", "01:03"} {
		data, err := ParseHex(text)
		require.NoError(t, err, text)
		require.Equal(t, []byte{1, 3}, data, text)
	}
	for text, cause := range map[string]string{
		"1 03": "odd", "010": "odd", "GG": "digits", "": "no bytes",
		"0x": "digits",
	} {
		_, err := ParseHex(text)
		require.ErrorContains(t, err, cause, text)
	}
}

func FuzzParseHex(f *testing.F) {
	f.Add("0x01,0x03 ab-CD")
	f.Fuzz(func(t *testing.T, text string) {
		if data, err := ParseHex(text); err == nil {
			again, err := ParseHex(Hex(data))
			require.NoError(t, err)
			require.Equal(t, data, again)
		}
	})
}

func TestCharactersSurviveAnySplit(t *testing.T) {
	for encoding, text := range map[Encoding]string{
		"UTF-8": "a中文😀", "GBK": "a中文€", "Big5": "許功a", "Shift-JIS": "表ｱa",
		"Latin-1": "éÿa",
	} {
		raw, err := encoding.Encode(text)
		require.NoError(t, err)
		decoder, got := Decoder{Encoding: encoding}, ""
		for _, b := range raw {
			decoder.Feed([]byte{b}, func(r rune, _ int) { got += string(r) })
		}
		require.Equal(t, text, got)
	}
}

func TestABadLeadByteDoesNotSwallowTheLineEnding(t *testing.T) {
	for _, encoding := range []Encoding{"UTF-8", "GBK", "Big5", "Shift-JIS"} {
		text, used := encoding.Decode([]byte("\xe4\nOK"))
		require.Equal(t, "\uFFFD\nOK", text, encoding)
		require.Equal(t, 4, used)
	}
}

func TestTextThatTheEncodingLacksIsRefused(t *testing.T) {
	_, err := Encoding("Latin-1").Encode("中")
	require.ErrorContains(t, err, "Latin-1 cannot hold")
}

func TestRulesForgiveFormAndRefuseMeaning(t *testing.T) {
	integer := Rule{Type: "integer", Min: 0, Max: 65535}
	for text, want := range map[string]int{"9600": 9600, "+7": 7, "1e3": 1000, "5.0": 5, "0x10": 16, "010": 10} {
		got, err := integer.Parse(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"1.5", "-1", "65536", "NaN", "", "true"} {
		_, err := integer.Parse(text)
		require.ErrorContains(t, err, "from 0 to 65535", text)
	}
}

func TestEscapesStandForSingleBytes(t *testing.T) {
	data, err := Unescape(`中\x03\xFF\r\n\e\\x\0`, "GBK")
	require.NoError(t, err)
	require.Equal(t, "\xD6\xD0\x03\xFF\r\n\x1b\\x\x00", string(data))
	for _, bad := range []string{`\x3`, `\q`, `end\`} {
		_, err := Unescape(bad, "")
		require.ErrorContains(t, err, "is no escape", bad)
	}
}
