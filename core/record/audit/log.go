// Package audit records what AI clients do.
//
// Invariant: a slow or failed disk never holds up a call, and entries that are lost leave a mark.
package audit

import (
	"serialdeck/core/base/notify"
	"serialdeck/core/record/logfile"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// Recent is how many entries stay in memory.
	Recent    = 500
	maxDetail = 2048
)

// The actions.
const (
	Connect    = "CONNECT"
	Disconnect = "DISCONNECT"
	Refuse     = "REFUSE"
	Call       = "CALL"
	Gap        = "GAP"
)

// Entry is one thing that a client did.
type Entry struct {
	Time   time.Time `json:"time"`
	Client string    `json:"client"`
	IP     string    `json:"ip"`
	Action string    `json:"action"`
	// Detail is, for a call, tool(arguments).
	Detail string `json:"detail"`
	// Decision is what the AI mode, or the engineer, made of the call.
	Decision string `json:"decision,omitempty"`
	// Outcome is empty while a call runs, and then "ok" or its error.
	Outcome string `json:"outcome,omitempty"`
}

// Log is safe for concurrent use.
type Log struct {
	// Changed is raised when an entry is added or finished.
	Changed notify.Signal

	// OnFault, if set, is told when saving begins to fail.
	OnFault func(error)

	writing sync.Mutex
	file    *logfile.File
	// unsaved waits for the disk, and dropped counts the entries that there was no room for.
	unsaved []Entry
	dropped int

	mu      sync.Mutex
	fault   error
	entries []*Entry
	total   int
}

// Running is an entry that is shown, but not yet complete or saved.
type Running struct {
	log   *Log
	entry *Entry
}

// Begin adds an entry.
func (l *Log) Begin(e Entry) Running {
	e.Time, e.Detail = time.Now(), clip(e.Detail)
	l.mu.Lock()
	l.entries = append(l.entries[max(len(l.entries)-Recent+1, 0):], &e)
	l.total++
	l.mu.Unlock()
	l.Changed.Raise()
	return Running{l, &e}
}

// Redact replaces the detail.
func (r Running) Redact(detail string) {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	r.entry.Detail = clip(detail)
}

// Finish completes and saves the entry.
func (r Running) Finish(decision, outcome string) {
	r.log.mu.Lock()
	r.entry.Decision, r.entry.Outcome = decision, clip(outcome)
	done := *r.entry
	r.log.mu.Unlock()
	r.log.store(done)
	r.log.Changed.Raise()
}

// Add records something that has no outcome to wait for.
func (l *Log) Add(e Entry) { l.Begin(e).Finish("", "") }

func clip(text string) string {
	if len(text) <= maxDetail {
		return text
	}
	return strings.ToValidUTF8(text[:maxDetail], "") + "…"
}

// Last returns up to n entries, oldest first, and the number ever added.
func (l *Log) Last(n int) (entries []Entry, total int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries = slices.Grow(entries, min(n, len(l.entries)))
	for _, e := range l.entries[max(len(l.entries)-n, 0):] {
		entries = append(entries, *e)
	}
	return entries, l.total
}
