package auto

import (
	"serialdeck/core/access"
	"serialdeck/core/config"
	"strings"
)

// kind is one of the two automations.
type kind int

const (
	send kind = iota
	reply
	kinds
)

func (k kind) jobName() string { return [kinds]string{"auto-send", "auto-reply"}[k] }

// switchKey is the key that turns the automation on and off.
func (k kind) switchKey() config.Key {
	return config.Must([kinds]string{config.AutoSendKey, config.AutoReplyKey}[k])
}

// kindOf finds the automation that a key sets up.
func kindOf(key config.Key) (k kind, isOurs bool) {
	switch {
	case strings.HasPrefix(key.Name, "auto_send"):
		return send, true
	case strings.HasPrefix(key.Name, "auto_reply"):
		return reply, true
	}
	return 0, false
}

// takesOver reports whether a change by editor makes a running automation theirs.
func takesOver(editor, owner *access.Principal) bool {
	return editor.Role() == access.Assistant && owner.Role() != access.Assistant
}
