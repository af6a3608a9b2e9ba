package shell

import (
	"cmp"
	"regexp"
	"serialdeck/core/session"
	"sync"
)

var (
	// atCommand is AT by itself, or with an extended or a basic command, as in AT+CSQ and ATE0.
	atCommand = regexp.MustCompile(`^(?i:at)(?:$|[^A-Za-z ]|[A-Z]{1,2}(?:$|[^A-Za-z]))`)
	// pythonRow is either of Python's prompts, with any indent.
	pythonRow = regexp.MustCompile(`^(?:>>>|\.\.\.) +$`)
)

// lastPrompt is the line ending that the last known prompt of an opening needed.
type lastPrompt struct {
	mu     sync.Mutex
	target session.Target
	ending string
}

// LineEnding names what to end a line with: the user's choice for the port or, until there is one, what the device
// needs. A shell and U-Boot take CR LF for two presses of Enter. Python and modems want CR.
// Anything else gets fallback.
func LineEnding(t session.Target, line, fallback string) string {
	if t.Check() != nil {
		return fallback
	}
	profile := t.Status().Settings
	if !profile.AdaptsLineEnding() {
		if profile.LineEnding == "None" {
			return fallback
		}
		return profile.LineEnding
	}
	last := session.Attached[lastPrompt](t.Port)
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.target != t {
		last.target, last.ending = t, ""
	}
	switch row := promptRow(t); {
	case pythonRow.MatchString(row):
		last.ending = "CR"
	case shellPrompt.MatchString(row), uBootPrompt.MatchString(row), loginPrompt.MatchString(row):
		last.ending = "LF"
	case atCommand.MatchString(line):
		return "CR"
	}
	return cmp.Or(last.ending, fallback)
}
