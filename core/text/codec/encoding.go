// Package codec converts between what people type or read and bytes on a wire.
package codec

import (
	"cmp"
	"serialdeck/core/base/coded"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding names a character set. The zero value is UTF-8.
type Encoding string

// The names that may be chosen for a port, and for a file that is imported.
var (
	Encodings     = []string{"UTF-8", "GBK", "Big5", "Shift-JIS", "Latin-1"}
	FileEncodings = []string{"UTF-8", "Windows-1252", "GBK", "Big5", "Shift-JIS", "Windows-1251"}
)

var legacy = map[Encoding]encoding.Encoding{
	"GBK":       simplifiedchinese.GBK,
	"Big5":      traditionalchinese.Big5,
	"Shift-JIS": japanese.ShiftJIS,
	"Latin-1":   charmap.ISO8859_1,
}

// Encode refuses text that the character set cannot hold, so no substitute is sent.
func (e Encoding) Encode(text string) ([]byte, error) {
	set, ok := legacy[e]
	if !ok {
		return []byte(text), nil
	}
	data, err := set.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, coded.Errorf("not_in_encoding",
			"the text has a character that %s cannot hold; change the encoding or send hex", e)
	}
	return data, nil
}

// Next decodes the first character of raw. The size is 0 if it is not complete
// yet. A byte that starts no character gives U+FFFD.
func (e Encoding) Next(raw []byte) (r rune, size int) {
	if len(raw) > 0 && raw[0] < utf8.RuneSelf {
		return rune(raw[0]), 1
	}
	set, ok := legacy[e]
	if !ok {
		if !utf8.FullRune(raw) {
			return 0, 0
		}
		return utf8.DecodeRune(raw)
	}
	// Three bytes of room hold one character of these sets and never two wide ones.
	var out [3]byte
	for n := 1; n <= min(len(raw), 2); n++ {
		if _, used, _ := set.NewDecoder().Transform(out[:], raw[:n], false); used > 0 {
			r, _ = utf8.DecodeRune(out[:])
			return r, used
		}
	}
	if len(raw) >= 2 {
		return utf8.RuneError, 2 // One of Big5's few codes for a letter with an accent.
	}
	return 0, 0
}

// Decode returns the whole characters of raw and the bytes they took.
func (e Encoding) Decode(raw []byte) (text string, used int) {
	if e == "UTF-8" && utf8.Valid(raw) {
		return string(raw), len(raw)
	}
	var b strings.Builder
	b.Grow(len(raw))
	for {
		r, size := e.Next(raw[used:])
		if size == 0 {
			return b.String(), used
		}
		b.WriteRune(r)
		used += size
	}
}

// Decoder decodes a stream whose characters may be split between chunks.
type Decoder struct {
	Encoding Encoding
	tail     []byte
}

// Feed passes each character that chunk completes to emit, with its size in bytes.
func (d *Decoder) Feed(chunk []byte, emit func(r rune, size int)) {
	if len(d.tail) > 0 {
		chunk = append(d.tail, chunk...)
	}
	for {
		r, size := d.Encoding.Next(chunk)
		if size == 0 {
			d.tail = append([]byte(nil), chunk...)
			return
		}
		emit(r, size)
		chunk = chunk[size:]
	}
}

// DecodeFile turns a whole file into UTF-8. The encoding may also be any other name that web pages use for one.
// A byte order mark overrides it. Bytes that should be UTF-8 and are not stay as they are.
func (e Encoding) DecodeFile(raw []byte) ([]byte, error) {
	set, err := htmlindex.Get(cmp.Or(string(e), "UTF-8"))
	if err != nil {
		return nil, coded.Errorf("codec_encoding", "the encoding must be one of %s", strings.Join(FileEncodings, ", "))
	}
	if set == unicode.UTF8 {
		set = encoding.Nop
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(set.NewDecoder()), raw)
	return text, err
}
