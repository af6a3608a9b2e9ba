package access

import (
	"context"
	"fmt"
	"serialdeck/core/text/codec"
)

// Intent says what an operation does. The zero value is taken for a change.
type Intent struct {
	// Observes marks an operation that only reads.
	Observes bool
	// Action completes "... wants to", and Detail shows exactly what.
	Action, Detail string
	// Subject, if set, is a name that follows the action.
	Subject string
	// Describe, if set, is called for the detail only when the engineer is to be asked.
	Describe func(context.Context) string
	// AlwaysAsk asks the engineer even in Full mode, and about a client that they trust.
	AlwaysAsk bool
	// IsRaw marks an operation that sends bytes of the caller's choice. Data holds them, if they are all known by now.
	IsRaw bool
	Data  []byte
}

// Sending is the intent to write these bytes.
func Sending(data []byte) Intent {
	return Intent{Action: "send data", IsRaw: true, Data: data, Describe: func(context.Context) string {
		const most = 8192
		shown := data[:min(len(data), most)]
		detail := fmt.Sprintf("%d bytes: %q\n\n%s", len(data), shown, codec.Hex(shown))
		if len(data) > most {
			detail += fmt.Sprintf("\n\n… and %d more bytes, which are not shown", len(data)-most)
		}
		return detail
	}}
}
