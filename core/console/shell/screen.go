package shell

import (
	"context"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/terminal"
	"serialdeck/core/session"
	"serialdeck/core/text/vt"
	"slices"
	"strings"
)

var (
	// placing is a sequence that puts the cursor anywhere on the screen, as only full-screen programs often do.
	placing    = regexp.MustCompile(`\x1b\[[\d;]*[Hf]`)
	anyPrompt  = regexp.MustCompile(`[#$>%❯] ?$`)
	errEditing = coded.Errorf("nothing_sent_full",
		"nothing was sent: a full-screen program, such as vi, top or less, has the screen; "+
			"use it or leave it with serial_screen")
)

// checkScreen refuses a screen on which a command would be taken for keys. A shell inside tmux is no such screen.
func checkScreen(ctx context.Context, t session.Target) error {
	if err := terminal.Of(t.Port).CatchUp(ctx); err != nil {
		return err
	}
	screen := terminal.Of(t.Port).Snapshot()
	if t.Journal.Position() == t.StartPosition() { // The screen is an earlier opening's.
		return nil
	}
	beforeCursor := vt.Text(screen.Grid[screen.Y][:min(screen.X, len(screen.Grid[screen.Y]))])
	tail := t.Journal.Tail(t.StartPosition(), 8*tailLength)
	sinceSent := t.Journal.Tail(t.SentAt(), len(tail))
	isDrawn := screen.Alternate || len(placing.FindAll(tail, 2)) == 2 || placing.Match(sinceSent)
	isEditor := slices.ContainsFunc(screen.Lines()[screen.Y:], func(row string) bool {
		return strings.TrimSpace(row) == "~"
	})
	isAtPrompt := anyPrompt.MatchString(beforeCursor) || anyPrompt.MatchString(promptRow(t)) && !screen.Alternate
	if isDrawn && (isEditor || !isAtPrompt) && !awaitsAnswer(t) {
		return errEditing
	}
	return nil
}

// awaitsAnswer reports whether the port's text ends in a prompt or a question that has a refusal of its own.
func awaitsAnswer(t session.Target) bool {
	row := promptRow(t)
	return loginPrompt.MatchString(row) || question.MatchString(row)
}
