// Package trigger acts when a device prints a pattern. The table of triggers is the engineer's, and no tool sets one.
// Auto-reply is one more trigger, which is set through its keys.
//
// Invariants:
//   - A trigger never sees the echo of what a trigger has sent.
//   - One that keeps firing on the same text, right after the triggers' own actions, is switched off.
//     Auto-reply is not, since it is specified to answer every occurrence.
//   - Nothing that arrived during an earlier opening, or before a trigger was set, is acted on.
package trigger

import (
	"cmp"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"serialdeck/core/text/match/pattern"
	"slices"
	"sync"
)

// Action is what a trigger does.
type Action string

// The actions.
const (
	// SendLine sends the text with the port's line ending, and SendExactly sends it with its escapes read.
	SendLine    Action = "send-line"
	SendExactly Action = "send-exactly"
	Bookmark    Action = "bookmark"
	Notify      Action = "notify"
	// RunScript runs the saved script that the text names.
	RunScript Action = "script"
	// autoReply sends auto_reply_response. Its pattern is plain text, which may span lines. No table has it.
	autoReply Action = "auto-reply"
)

// Actions lists them all.
var Actions = []Action{SendLine, SendExactly, Bookmark, Notify, RunScript}

// MaxTriggers bounds a port's table.
const MaxTriggers = 32

// Trigger is a row of the table.
type Trigger struct {
	Pattern string `json:"pattern"`
	Action  Action `json:"action"`
	Text    string `json:"text,omitempty"`
	Off     bool   `json:"off,omitempty"`
}

// Check says what is wrong with a trigger on a port with these settings.
func (t Trigger) Check(settings config.PortSettings) error {
	compiled, err := regexp.Compile(t.Pattern)
	switch {
	case err != nil:
		return err
	case compiled.MatchString(""):
		return coded.Errorf("pattern_matches_even", "the pattern %q matches even where there is no text", t.Pattern)
	case pattern.NeedsLineEnding(compiled):
		return coded.Errorf("pattern_needs_line",
			"the pattern %q needs a line ending, but sees one line at a time; use ^ and $", t.Pattern)
	case !slices.Contains(Actions, t.Action):
		return coded.Errorf("not_action", "%q is not an action", t.Action)
	case t.Text == "" && (t.Action == SendExactly || t.Action == RunScript):
		return coded.Errorf("trigger_needs_text", "the trigger on %q needs its text or script", t.Pattern)
	case t.Text != "" && t.Action == Bookmark:
		return coded.Errorf("bookmark_no_text", "a bookmark has no text, so leave out %q", t.Text)
	}
	_, err = t.reply(settings)
	return err
}

// reply returns what the trigger sends, if anything.
func (t Trigger) reply(settings config.PortSettings) ([]byte, error) {
	if t.Action != SendLine && t.Action != SendExactly {
		return nil, nil
	}
	return config.QuickCommand{Data: t.Text, Escapes: t.Action == SendExactly}.Bytes(settings)
}

// Notice is what a Notify trigger last had to say. Number counts the port's notices.
type Notice struct {
	Number int
	Text   string
}

// table is what a port keeps.
type table struct {
	mu       sync.Mutex
	triggers []Trigger
	// setAt is the position in the received text at which they were set.
	setAt  journal.Position
	notice Notice
}

// Of returns a port's triggers. The slice must not be changed.
func Of(p *session.Port) []Trigger {
	triggers, _ := session.Attached[table](p).current()
	return triggers
}

func (t *table) current() (triggers []Trigger, setAt journal.Position) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.triggers, t.setAt
}

// Set replaces a port's triggers. One that is not valid is kept, switched off.
func Set(p *session.Port, triggers []Trigger) (err error) {
	triggers = slices.Clone(triggers)
	for i, trigger := range triggers {
		fault := trigger.Check(p.Status().Settings)
		if i >= MaxTriggers {
			fault = coded.Errorf("port_triggers", "a port may have %d triggers", MaxTriggers)
		}
		if fault != nil {
			triggers[i].Off, err = true, cmp.Or(err, coded.Errorf("trigger_off", "trigger %d is off: %w", i+1, fault))
		}
	}
	change(p, func(t *table) { t.triggers, t.setAt = triggers, p.Journal.Position() })
	return err
}

// LastNotice returns a port's latest notice.
func LastNotice(p *session.Port) Notice {
	t := session.Attached[table](p)
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.notice
}

func change(p *session.Port, edit func(*table)) {
	defer p.Announce()
	t := session.Attached[table](p)
	t.mu.Lock()
	defer t.mu.Unlock()
	edit(t)
}

func switchOff(p *session.Port, which func(Trigger) bool) {
	change(p, func(t *table) {
		t.triggers, t.setAt = slices.Clone(t.triggers), p.Journal.Position()
		for i, trigger := range t.triggers {
			t.triggers[i].Off = trigger.Off || which(trigger)
		}
	})
}

func anyOn(triggers []Trigger) bool {
	return slices.ContainsFunc(triggers, func(t Trigger) bool { return !t.Off })
}
