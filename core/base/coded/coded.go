// Package coded makes errors and notes that have a code and values.
// Their own text is for tools, logs and the command line.
// The window words them for a person, in either language, from assets/messages.json.
//
// Invariant: nothing finds out what a message says by looking at its text.
package coded

import "fmt"

// Message is an error or a note.
type Message struct {
	Code string
	// Format is that of its own text.
	Format string
	// Values must not change. Those that are errors or Terms are worded too.
	Values []any

	english error
}

// Term is one of the app's own short phrases, such as the name of a job. The window looks it up whole.
type Term string

// New formats as fmt.Errorf does. The code must be a literal, so that a test can find it.
func New(code, format string, values ...any) *Message {
	return &Message{Code: code, Format: format, Values: values, english: fmt.Errorf(format, values...)}
}

// Errorf is New for an error.
func Errorf(code, format string, values ...any) error { return New(code, format, values...) }

func (m *Message) Error() string { return m.english.Error() }

func (m *Message) Unwrap() error { return m.english }

// Message implements Worded.
func (m *Message) Message() *Message { return m }

// Worded is an error of any type that has a code.
type Worded interface{ Message() *Message }
