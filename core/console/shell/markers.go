package shell

import (
	"regexp"
	"serialdeck/core/session"
	"strings"
)

// The parts of what Exec types and what the shell prints for it.
// A terminal may have wrapped the echo anywhere in its tail.
const (
	anyTag = `@[a-z2-7]{8}`
	head   = `[\x15␕]?echo ` + anyTag + `'<'; command eval `
	tail   = `; echo ` + anyTag + `'(?:>'\$\?|='\$\{#_sd\})';'`
	// tailStart and tailEnd are the two parts of a tail that was wrapped.
	tailStart = `(?m:; echo @[a-z2-7]{0,8}(?:'[>='$?;{}#_sd]*)? ?(\r*)$)`
	tailEnd   = `(?m:^[; echo@a-z2-7]{0,16}(?:'?[>=]?'?\$?\?|'?=?'?\$?\{#_sd\})';')`
	printed   = anyTag + `(?:<|[>=]\d+;)(?:\r*\n)?`
)

var (
	wholeWrapper = regexp.MustCompile(head + `'(.*)'` + tail)
	wrapperParts = regexp.MustCompile(head + "|" + tail + "|" + printed + "|" + tailStart + "|" + tailEnd)
)

// Markers removes the wrapper's markers from text, and leaves the command.
type Markers struct {
	// awaited is the start of the end marker that has yet to come, if one has.
	awaited string
}

// MarkersOn also removes the first part of an unfinished command's end marker, which may be all that has arrived.
func MarkersOn(t session.Target) Markers {
	if t.Check() != nil || unfinishedOn(t) == nil {
		return Markers{}
	}
	return Markers{unfinishedOn(t).tag + ">"}
}

// Clean takes one line or several.
func (m Markers) Clean(text string) string {
	if !strings.Contains(text, "@") && !strings.Contains(text, "';'") {
		return text
	}
	if m.awaited != "" {
		text = strings.TrimSuffix(text, partialMarker(text, m.awaited))
	}
	text = wholeWrapper.ReplaceAllStringFunc(text, func(wrapper string) string {
		return strings.ReplaceAll(wholeWrapper.FindStringSubmatch(wrapper)[1], `'\''`, "'")
	})
	return wrapperParts.ReplaceAllString(text, "$1")
}
