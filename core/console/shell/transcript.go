package shell

import (
	"bytes"
	"fmt"
	"regexp"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	// keep is how much of each end of a long output is returned.
	keep = 8 << 10
	// markerSpan is the longest that a marker can be with kernel messages in it.
	markerSpan = 2048
	kernelLine = `(?:\r?\[[ \d]+\.\d+\][^\n]*\n)*`
)

var kernelLines = regexp.MustCompile(kernelLine)

// marker matches start, and then a number and end if there is an end. The kernel
// writes its messages to the console between any two characters.
func marker(start, end string) *regexp.Regexp {
	var parts []string
	for _, r := range start {
		parts = append(parts, regexp.QuoteMeta(string(r)))
	}
	if end != "" {
		parts = append(parts, `((?:\d`+kernelLine+`)+)`+regexp.QuoteMeta(end))
	}
	return regexp.MustCompile(strings.Join(parts, kernelLine))
}

// transcript is the shell's text without escape sequences, and with plain line
// feeds. Of what has passed through the window it keeps only the two ends.
type transcript struct {
	parser     *vt.Parser
	window     []byte
	head, tail []byte
	total      int
}

func (t *transcript) add(decoder *codec.Decoder, data []byte) {
	if t.parser == nil {
		t.parser = new(vt.NewParser(ansi.Handler{}))
	}
	decoder.Feed(data, func(r rune, _ int) {
		if !t.parser.Feed(r) {
			return
		}
		if r == '\n' {
			t.window = bytes.TrimRight(t.window, "\r")
		}
		t.window = utf8.AppendRune(t.window, r)
	})
}

// find passes on the text before the marker, or all that cannot be part of one.
func (t *transcript) find(m *regexp.Regexp) (number string, found bool) {
	at := m.FindSubmatchIndex(t.window)
	if at == nil {
		t.pass(max(len(t.window)-markerSpan, 0))
		return "", false
	}
	if len(at) > 2 && at[2] >= 0 {
		number = string(kernelLines.ReplaceAll(t.window[at[2]:at[3]], nil))
	}
	t.pass(at[0])
	t.window = t.window[at[1]-at[0]:]
	return number, true
}

func (t *transcript) pass(n int) {
	text := t.window[:n]
	t.window, t.total = t.window[n:], t.total+n
	first := min(keep-len(t.head), n)
	t.head, t.tail = append(t.head, text[:first]...), append(t.tail, text[first:]...)
	t.tail = t.tail[max(len(t.tail)-keep, 0):]
}

// holdBack takes from the end of the window what may be the first part of a marker that begins with start.
func (t *transcript) holdBack(start string) string {
	held := partialMarker(string(t.window), start)
	t.window = t.window[:len(t.window)-len(held)]
	return held
}

// partialMarker returns the end of text if that is the first part of such a marker.
func partialMarker(text, start string) string {
	at := strings.LastIndexByte(text, start[0])
	if at < 0 || !strings.HasPrefix(start, text[at:]) && strings.TrimRight(text[at:], "0123456789") != start {
		return ""
	}
	return text[at:]
}

// passed returns all the text since the last marker but one, or its two ends.
func (t *transcript) passed() (text string, omitted int) {
	t.pass(len(t.window))
	omitted = t.total - len(t.head) - len(t.tail)
	if omitted == 0 {
		return string(t.head) + string(t.tail), 0
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", t.head, omitted, t.tail), ""), omitted
}

// Printed gathers output in UTF-8 that has no markers in it. Of a long one it keeps the two ends.
type Printed struct {
	transcript transcript
	decoder    codec.Decoder
}

// Add takes the next bytes.
func (p *Printed) Add(data []byte) {
	p.transcript.add(&p.decoder, data)
	p.transcript.pass(max(len(p.transcript.window)-markerSpan, 0))
}

// Text returns the output, and how many bytes are left out of its middle.
func (p *Printed) Text() (text string, omitted int) { return p.transcript.passed() }
