package lines

import (
	"bytes"
	"regexp"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/vt"
	"strings"
	"time"
)

// repaintPause is longer than the gaps within one write of a device.
const repaintPause = 30 * time.Millisecond

var (
	// editing is an escape sequence that moves the cursor or erases, and colour one that does neither.
	editing = regexp.MustCompile(`\x1b\[[0-9;?]*[A-LP@]`)
	colour  = regexp.MustCompile(`^(?:\x1b\[[0-9;]*m)+[^\x1b]`)
	// progress is a percentage, a count such as 3/20, a bar or a spinner. reading is a percentage that is measured.
	progress = regexp.MustCompile(`\d ?%|(?:^|[ (\[])\d+(?:/| / | of )\d+(?:$|[ )\]])|\[[#=>. ` +
		`-]{4,}\]|^[|/\\-]$| [|/\\-]$`)
	reading  = regexp.MustCompile(`(?i)= ?[\d.]+ ?%|\brh|hum|\bsoc\b|\bbat|duty`)
	prompted = regexp.MustCompile(`^\S{0,40} ?[#$>] `)
)

// isRepaint decides what a lone CR at the end of the line so far means. It ends the line, unless there is a sign
// that the next record paints the same row again: a progress line does that, and so does a line editor.
func (s *splitter) isRepaint(next journal.Record) bool {
	held := bytes.TrimRight(s.line.Data, "\r")
	paint := held[bytes.LastIndexByte(held, '\r')+1:]
	text := vt.PlainRow(s.Encoding, paint)
	beginsAlike := text != "" && next.Data[0] == text[0]
	switch {
	case strings.TrimSpace(text) == "", editing.Match(paint):
		return true
	case next.Data[0] == 0x1B && !colour.Match(s.peek(next.Offset)):
		return true
	case beginsAlike && prompted.MatchString(text):
		return true
	case beginsAlike && s.crFollowedPause && next.Time.Sub(s.crTime) < repaintPause:
		return true // The CR was sent at the start of the new text, and not at the end of the old.
	}
	return strings.ContainsAny(text, "%/[|\\-f") && progress.MatchString(text) && !reading.MatchString(text)
}

// peek returns a few bytes from an offset on, however they arrived.
func (s *splitter) peek(offset int64) []byte {
	const enough = 24
	data, _ := bytesBetween(s.journal, offset, offset+enough)
	return data
}
