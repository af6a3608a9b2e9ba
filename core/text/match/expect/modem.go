package expect

import (
	"serialdeck/core/text/match/echo"
	"slices"
	"strings"
)

// modemReply follows the answer to a command that may be an AT command.
type modemReply struct {
	command string
	isAT    bool
	// places says where in the capture's text each character of the current line is.
	places []int
	line   []rune
	// answer counts the visible characters of the finished lines that belong to the answer.
	answer int
	// stale is the length of the text that ends in a result which came before the echo.
	stale int
}

func newModemReply(command string) modemReply {
	command = strings.ToUpper(command)
	return modemReply{command: command, isAT: strings.HasPrefix(command, "AT")}
}

// add takes a character that is at a place in the text, and reports whether it completes a final result.
func (m *modemReply) add(r rune, place int, echoPending bool) bool {
	m.line, m.places = append(m.line, r), append(m.places, place)
	if r != '\n' {
		return m.isAT && string(m.line[:min(len(m.line), 3)]) == "> " // The modem waits for a message's text.
	}
	line := strings.TrimSpace(string(m.line))
	if !echoPending || !m.isUnsolicited(line) {
		m.answer += countVisible(m.line)
	}
	m.line, m.places = m.line[:0], m.places[:0]
	return isFinalResult(line)
}

func isFinalResult(line string) bool {
	speed, connects := strings.CutPrefix(line, "CONNECT ")
	return slices.Contains([]string{"OK", "ERROR", "CONNECT", "NO CARRIER", "BUSY"}, line) ||
		strings.HasPrefix(line, "+CME ERROR:") || strings.HasPrefix(line, "+CMS ERROR:") ||
		connects && speed[0] >= '0' && speed[0] <= '9'
}

// isUnsolicited recognises news such as "+CREG: 5" that the command did not ask for.
func (m *modemReply) isUnsolicited(line string) bool {
	name, _, _ := strings.Cut(line, ":")
	return m.isAT && (line == "RING" || strings.HasPrefix(name, "+") && !strings.Contains(m.command, name))
}

// dropEcho takes the last length characters of the line, and its ending, out of text.
func (m *modemReply) dropEcho(text []rune, length int) []rune {
	if length > 0 && length <= len(m.places) {
		text = text[:max(m.places[len(m.places)-length], m.stale)]
		m.line = m.line[:len(m.line)-length]
	}
	m.answer += countVisible(m.line)
	if m.isAT { // What came before the echo is no answer to it.
		m.answer = 0
	}
	m.line, m.places = m.line[:0], m.places[:0]
	return text
}

// started reports whether there is more than the undecided characters, which may be echo.
func (m *modemReply) started(undecided int, echoPending bool) bool {
	if m.answer > 0 {
		return true
	}
	if echoPending && m.isUnsolicited(strings.TrimSpace(string(m.line))) {
		return false
	}
	return countVisible(m.line) > undecided
}

func countVisible(text []rune) (n int) {
	for _, r := range text {
		if !echo.IsBlank(r) {
			n++
		}
	}
	return n
}
