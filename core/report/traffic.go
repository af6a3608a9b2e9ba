package report

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/bus/event"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"strings"
	"time"
)

const (
	mostNotes, mostSent = 500, 5000
	longestText         = 200
)

// entry is a line of the record, or the same line several times in a row.
type entry struct {
	Time, Until time.Time
	Count       int
	By, Text    string
}

// traffic is what the record has besides Modbus frames.
type traffic struct {
	Notes, Sent        []entry
	hasText, hasFrames bool
}

// add reports whether there was room.
func add(entries *[]entry, most int, r journal.Record, text string) bool {
	if len([]rune(text)) > longestText {
		text = fmt.Sprintf("%.*s…", longestText, text)
	}
	if n := len(*entries) - 1; n >= 0 && (*entries)[n].By == sender(r.Origin) && (*entries)[n].Text == text {
		(*entries)[n].Count++
		(*entries)[n].Until = r.Time
		return true
	}
	if len(*entries) < most {
		*entries = append(*entries, entry{r.Time, r.Time, 1, sender(r.Origin), text})
		return true
	}
	return false
}

// sender names the engineer for a reader who may be someone else.
func sender(origin string) string {
	if origin == access.EngineerName {
		return access.Engineer.String()
	}
	return origin
}

func (s *section) readTraffic(ctx context.Context, p Port) error {
	t, notesLeftOut, sentLeftOut := &s.Traffic, 0, 0
	for r := range p.Journal.Runs(p.Span.From, p.Span.To) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		switch r.Kind {
		case journal.Received:
			t.hasText = true
		case journal.FrameIn, journal.FrameOut:
			t.hasFrames = true
		case journal.Note:
			e, isEvent := event.In(r)
			isShownElsewhere := isEvent && e.Kind != event.Acknowledged && e.Kind != event.Polled
			if !isShownElsewhere && !add(&t.Notes, mostNotes, r, vt.Plain(string(r.Data))) {
				notesLeftOut++
			}
		case journal.Sent, journal.Keys:
			if _, isFrame := p.Framing.Decode(r.Data); isFrame {
				t.hasFrames = true
			} else if s.Writes++; !add(&t.Sent, mostSent, r, sentText(r, p.Values.Encoding)) {
				sentLeftOut++
			}
		}
	}
	if notesLeftOut > 0 {
		s.caution("Only the first %d notes are listed; %d more are in the record.", mostNotes, notesLeftOut)
	}
	if sentLeftOut > 0 {
		s.caution("Only the first %d messages that were sent are listed; %d more are in the record.", mostSent, sentLeftOut)
	}
	return nil
}

// sentText leaves single keys out, since what they come to is in the device's echo.
func sentText(r journal.Record, encoding codec.Encoding) string {
	data := r.Data[:min(len(r.Data), 4*longestText)]
	switch {
	case r.Kind == journal.Keys:
		return "(keys typed in the terminal)"
	case encoding.Oddness(data) > 0:
		return codec.Hex(data)
	}
	return strings.TrimSpace(vt.PlainText(encoding, data))
}
