package shell

import "serialdeck/core/session"

// UnfinishedTag is the word in the markers of the command that is unfinished.
func UnfinishedTag(t session.Target) string { return unfinishedOn(t).tag }
