package logfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"serialdeck/core/journal"
	"serialdeck/core/lines"
	"serialdeck/core/notify"
	"time"
)

const (
	batchBytes = 32 << 10
	batchTime  = 50 * time.Millisecond
)

// follower copies a journal to a file at its own pace. It never slows the port.
type follower struct {
	journal *journal.Journal
	out     io.Writer
	next    int64
	batch   []byte
	err     error
}

// Follow writes what is recorded from an offset on, until ctx ends or a write
// fails. With options it writes lines with times and senders; with nil, the received bytes.
func Follow(ctx context.Context, j *journal.Journal, from int64, out io.Writer, options func() lines.Options) error {
	f := follower{journal: j, out: out, next: from}
	for last := false; !last && f.err == nil; {
		grew := j.Grew.Next()
		last = ctx.Err() != nil
		if oldest, end := j.Bounds(); oldest > f.next {
			f.err = fmt.Errorf("the disk is too slow: %d bytes left the scrollback before they were written", oldest-f.next)
		} else if options == nil {
			f.copyBytes(end)
		} else {
			o := options()
			o.Hex, o.Floor = false, from
			f.copyLines(o, end, last)
		}
		if f.flush(); f.err == nil {
			_ = errors.Join(notify.Wait(ctx, grew), notify.Sleep(ctx, batchTime)) // The next round is the last.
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
	if f.batch = append(f.batch, data...); len(f.batch) >= batchBytes {
		f.flush()
	}
}

func (f *follower) copyBytes(end int64) {
	for r := range f.journal.Records(f.next, end) {
		if r.Offset != f.next { // Evicted meanwhile; the next round reports it.
			return
		}
		if f.next = r.End(); r.Kind.Direction() == "rx" {
			f.add(r.Data...)
		}
	}
}

// copyLines holds back a line that may still grow.
func (f *follower) copyLines(o lines.Options, end int64, last bool) {
	held, heldNext := "", f.next
	for line := range lines.Scan(f.journal, o, f.next, end) {
		f.add([]byte(held)...)
		f.next, held, heldNext = heldNext, line.Stamped()+"\n", line.Next
		if growing := line.Kind == journal.Received || line.Kind == journal.Keys; last || !growing || line.Data[len(line.Data)-1] == '\n' {
			f.add([]byte(held)...)
			f.next, held = heldNext, ""
		}
	}
}
