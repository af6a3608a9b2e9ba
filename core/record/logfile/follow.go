package logfile

import (
	"context"
	"io"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"strings"
	"time"
)

const (
	batchBytes = 32 << 10
	batchTime  = 50 * time.Millisecond
	// unfinishedWait is how long a line with no end yet stays off the disk.
	unfinishedWait = 500 * time.Millisecond
)

// follower copies a journal to a file at its own pace. It never slows the port.
type follower struct {
	journal *journal.Journal
	out     io.Writer
	next    int64
	batch   []byte
	err     error
	// begun is what has been written of a line that is still growing. The rest of it is written at due.
	begun string
	due   time.Time
}

// Follow writes what is recorded from an offset on, until ctx ends or a write
// fails. With options it writes lines with times and senders; with nil, the received bytes.
func Follow(ctx context.Context, j *journal.Journal, from int64, out io.Writer, options func() lines.Options) error {
	f := follower{journal: j, out: out, next: from}
	for last := false; !last && f.err == nil; {
		grew := j.Grew.Next()
		last = ctx.Err() != nil
		oldest, end := j.Bounds()
		if lost := j.Lost(f.next, oldest); lost > 0 {
			f.err = coded.Errorf("disk_too_slow_bytes",
				"the disk is too slow: %d bytes left the scrollback before they were written", lost)
		} else if options == nil {
			f.copyBytes(end)
		} else {
			o := options()
			o.Hex, o.Floor = false, from
			f.copyLines(o, end, last)
		}
		f.flush()
		if f.err == nil {
			f.wait(ctx, grew)
		}
	}
	return f.err
}

func (f *follower) flush() {
	if len(f.batch) > 0 && f.err == nil {
		_, f.err = f.out.Write(f.batch)
	}
	f.batch = f.batch[:0]
}

func (f *follower) add(data ...byte) {
	f.batch = append(f.batch, data...)
	if len(f.batch) >= batchBytes {
		f.flush()
	}
}

func (f *follower) copyBytes(end int64) {
	for r, lost := range f.journal.From(f.next).Records(end) {
		if oldest, _ := f.journal.Bounds(); lost > 0 && oldest > f.next { // Evicted meanwhile; the next round reports it.
			return
		}
		f.next = r.End()
		if r.Kind.Direction() == "rx" {
			f.add(r.Data...)
		}
	}
}

// copyLines writes a line that is still growing too, and adds the rest of it later.
func (f *follower) copyLines(o lines.Options, end int64, last bool) {
	var growing *lines.Line
	text := ""
	for line := range lines.Scan(f.journal, o, f.next, end) {
		if growing != nil {
			f.finishLine(text, growing.Next)
		}
		growing, text = &line, line.Stamped()
		isStream := line.Kind == journal.Received || line.Kind == journal.Keys
		if last || !isStream || line.Data[len(line.Data)-1] == '\n' {
			f.finishLine(text, line.Next)
			growing = nil
		}
	}
	switch {
	case growing == nil || text == f.begun:
		f.due = time.Time{}
	case f.due.IsZero():
		f.due = time.Now().Add(unfinishedWait)
	case !time.Now().Before(f.due):
		f.extendLine(text)
	}
}

// extendLine writes what is new in the current line. One that was painted over is written again.
func (f *follower) extendLine(text string) {
	rest, extends := strings.CutPrefix(text, f.begun)
	if !extends {
		rest = "\n" + text
	}
	f.add([]byte(rest)...)
	f.begun, f.due = text, time.Time{}
}

func (f *follower) finishLine(text string, next int64) {
	f.extendLine(text)
	f.add('\n')
	f.begun, f.next = "", next
}

// wait returns when there may be something to write.
func (f *follower) wait(ctx context.Context, grew <-chan struct{}) {
	var due <-chan time.Time
	if !f.due.IsZero() {
		due = time.After(time.Until(f.due))
	}
	select {
	case <-grew:
		_ = notify.Sleep(ctx, batchTime) // After a cancel, the next round is the last.
	case <-due:
	case <-ctx.Done():
	}
}
