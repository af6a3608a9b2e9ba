package tools

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/core/text/when"
	"strings"
	"time"
)

// timeArgs choose a stretch of a device's history.
type timeArgs struct {
	Since string `arg:"since" range:"0,64" help:"Such as 02:00, -10m, all, last. Default: this run."`
	Until string `arg:"until" range:"0,64"`
}

func (a timeArgs) isGiven() bool { return a.Since != "" || a.Until != "" }

func (a timeArgs) isSince(word string) bool {
	return strings.EqualFold(strings.TrimSpace(a.Since), word)
}

func (a timeArgs) times() (when.Range, error) {
	if a.isSince("all") || a.isSince("last") {
		a.Since = ""
	}
	times, err := when.ParseRange(a.Since, a.Until, time.Now())
	return times, session.BadArgument(err)
}

// reading is one call's look at a stretch of a device's traffic.
type reading struct {
	recorder.Subject
	timeArgs
	// span ends where the record did when the call began, at the latest.
	span  journal.Span
	times when.Range
	// hasOffset says that the call has named its start by an offset.
	hasOffset bool
	// look is what the client's last look is noted under.
	look      lookKey
	readFault func() error
}

// lookKey has a device's history or, where there is none, its port's name.
type lookKey struct {
	tool   string
	device *history.Device
	name   string
}

// read finds the port or device that a call names, and the stretch that it asks for.
func (c *call) read(ctx context.Context, name string, a timeArgs) (*reading, error) {
	times, err := a.times()
	if err != nil {
		return nil, err
	}
	subject, err := c.findSubject(ctx, name)
	if err != nil {
		return nil, err
	}
	r := &reading{Subject: subject, timeArgs: a, times: times, readFault: history.WatchReads(subject.Journal)}
	r.look = lookKey{tool: c.tool, device: history.DeviceOf(r.Journal)}
	if r.look.device == nil {
		r.look.name = r.Name
	}
	end := r.Journal.End()
	r.span = r.Journal.Within(times)
	r.span.To = min(r.span.To, end)
	if looked, hasLooked := c.client.LastLook(r.look); a.isSince("last") && hasLooked {
		r.span.From = looked
	} else if a.isSince("last") || !a.isGiven() {
		r.span.From = r.RunStart
	}
	return r, c.permitPast(ctx, r)
}

// findSubject takes an open port as every tool does. Any other name may be a closed device's, or a profile's.
func (c *call) findSubject(ctx context.Context, name string) (recorder.Subject, error) {
	t, err := c.client.Resolve(ctx, name)
	if err == nil {
		return c.History.SubjectOf(t.Port), nil
	}
	if !errors.Is(err, session.ErrNotConnected) {
		return recorder.Subject{}, err
	}
	if name == "" {
		all, _ := c.History.Devices(ctx) // Those that can be read will do.
		return recorder.Subject{}, fmt.Errorf("%w%s", err, noteIf(all != nil, ", or give port to read a history%s",
			recorder.DescribeOthers(all)))
	}
	subject, err := c.FindSubject(ctx, name)
	c.portName = subject.Name
	return subject, err
}

// permitPast keeps earlier runs from a caller who may be another user of this machine.
func (c *call) permitPast(ctx context.Context, r *reading) error {
	oldest, _ := r.Journal.Bounds()
	if c.client.Unverified() && max(r.span.From, oldest) < r.RunStart {
		return c.client.Confirm(ctx, r.Name, "read the history of earlier runs", "")
	}
	return nil
}

// startAt is for a call that gives an offset. It returns how many bytes from there on are not held.
func (c *call) startAt(ctx context.Context, r *reading, offset int64) (lost int64, err error) {
	if end := r.Journal.End(); offset > end {
		return 0, session.BadArgument(fmt.Errorf("from_offset %d is past the end of what %s holds, which is %d", offset,
			r.Name, end))
	}
	if !r.isGiven() || offset > r.span.From {
		r.span.From = offset
	}
	r.hasOffset = true
	for first := range r.Journal.Records(offset, r.Journal.End()) {
		return first.Offset - offset, c.permitPast(ctx, r)
	}
	return r.Journal.End() - offset, nil
}

// notes says what the caller may have expected of the stretch, and has not been given.
func (r *reading) notes() string {
	oldest, end := r.Journal.Bounds()
	first, last := r.Journal.TimeAt(oldest), r.Journal.TimeAt(end)
	var notes []string
	switch {
	case oldest == end:
	case !r.isGiven() && !r.hasOffset && oldest < r.RunStart:
		notes = append(notes,
			fmt.Sprintf("This covers only this run of the app. There is earlier history, from %s: give since.",
				first.Format(lines.TimeLayout)))
	case r.span.Size() == 0 && r.times != when.Range{}:
		notes = append(notes, "Nothing is recorded in that time. "+r.describeAround())
	case !r.times.Since.IsZero() && r.times.Since.Before(first):
		notes = append(notes, fmt.Sprintf("The record begins only at %s.", first.Format(lines.TimeLayout)))
	}
	if !r.IsLive() && r.span.Size() > 0 && r.times.Until.After(last) {
		notes = append(notes, fmt.Sprintf("The record ends at %s.", last.Format(lines.TimeLayout)))
	}
	if fault := r.readFault(); fault != nil {
		notes = append(notes, fmt.Sprintf("Part of it could not be read, and is left out: %v.", fault))
	}
	return strings.Join(notes, " ")
}

// describeAround tells a silent device from one that was not being recorded.
func (r *reading) describeAround() string {
	oldest, end := r.Journal.Bounds()
	describe := func(which string, offset int64) string {
		for line := range lines.Scan(r.Journal, r.Lines(), offset, offset+1) {
			return fmt.Sprintf("The %s is %q. ", which, shorten(line.Stamped(), longestExample))
		}
		return ""
	}
	var text string
	if r.span.From > oldest {
		text = describe("last line before it", lines.Before(r.Journal, r.Lines(), r.span.From, 1))
	}
	if r.span.From < end {
		text += describe("first line after it", r.span.From)
	}
	return strings.TrimSpace(text)
}

// lookedTo notes how far the client has now read, unless it has only looked back.
func (c *call) lookedTo(r *reading, offset int64) {
	if earlier, _ := c.client.LastLook(r.look); offset > earlier {
		c.client.NoteLook(r.look, offset)
	}
}

type keptReport struct {
	Port  string `json:"port"`
	From  string `json:"from"`
	To    string `json:"to"`
	Bytes int64  `json:"bytes"`
}

// reportKept lists the most recent devices with a history.
func (c *call) reportKept(ctx context.Context) (kept []keptReport, note string) {
	const most = 12
	all, err := c.History.Devices(ctx)
	kept = []keptReport{}
	for _, each := range all[:min(len(all), most)] {
		kept = append(kept, keptReport{
			each.Title, each.First.Format(lines.TimeLayout), each.Last.Format(lines.TimeLayout), each.Held.Size(),
		})
	}
	return kept, strings.TrimSpace(noteIf(len(all) > most, "%d older devices have a history too. ", len(all)-most) +
		noteIf(err != nil, "Not all history can be read: %v.", err))
}
