package python

import (
	"bytes"
	"context"
	"regexp"
	"serialdeck/core/base/coded"
	"time"
)

// lastStatement is put after the user's code, and prints reachedEnd. A board says nothing of SystemExit.
const (
	lastStatement = "\nprint(end='\\x04\\x05')"
	reachedEnd    = endOfText + "\x05"
)

var (
	errRestarted = coded.Errorf("board_restarted", "the board has restarted")
	// freshStart is the normal prompt under its banner.
	freshStart = regexp.MustCompile(`(?:for more information\.|CircuitPython \d[^\n]*)\r*\n>>> $`)
)

// running is the user's code while it runs. The board ends its output and its traceback each with Ctrl-D, but the code
// may print that too. So what looks like the end is tested with Ctrl-A, which the board answers only once it is idle.
type running struct {
	*REPL
	output func([]byte)
	// held is empty, or begins with what may be the end of the output. recent is the last that has arrived.
	held, recent []byte
	hasTested    bool

	traceback []byte
	// endedEarly says that the code has not reached its last line.
	endedEarly bool
}

// await gives what the code prints to output, until it has ended. It can be called again after errSilent.
func (r *running) await(ctx context.Context, deadline time.Time) error {
	const longestTraceback, longestBanner = 16 << 10, 256
	for time.Now().Before(deadline) {
		data, err := r.wire.Receive(ctx, deadline)
		if err != nil {
			return err
		}
		r.held = append(r.held, data...)
		r.recent = append(r.recent[max(len(r.recent)-longestBanner, 0):], data...)
		if r.takeEnd() {
			return nil
		}
		if freshStart.Match(r.recent) {
			r.output(r.held)
			r.isBusy = false
			return errRestarted
		}
		if !r.hasTested && bytes.Contains(r.held, []byte(endOfText+">")) {
			r.hasTested = true
			if err := r.wire.Send(ctx, []byte(enterRaw)); err != nil {
				return err
			}
		}
		sure, _, _ := bytes.Cut(r.held, []byte(endOfText))
		count := max(len(sure), len(r.held)-longestTraceback)
		r.output(r.held[:count])
		r.held = r.held[count:]
	}
	return errSilent
}

// takeEnd reports whether the raw REPL's banner has come, and then takes apart what is before it.
func (r *running) takeEnd() bool {
	before, _, isIdle := bytes.Cut(r.held, []byte(rawBanner))
	second := bytes.LastIndex(before, []byte(endOfText))
	first := bytes.LastIndex(before[:max(second, 0)], []byte(endOfText))
	if !isIdle || first < 0 {
		return false
	}
	printed, isWhole := bytes.CutSuffix(before[:first], []byte(reachedEnd))
	r.output(printed)
	r.traceback, r.endedEarly, r.isBusy = before[first+1:second], !isWhole, false
	return true
}
