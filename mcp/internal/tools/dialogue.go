package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"serialdeck/core/automate/script"
	"serialdeck/core/console/shell"
	"serialdeck/core/console/wait"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/watch"
	"strings"
	"time"
)

type sendLineArgs struct {
	Text       string `arg:"text,required" range:"0,65536"`
	LineEnding string `arg:"line_ending" choices:"none,lf,cr,crlf"`
	portArg
}

type expectArgs struct {
	Pattern string  `arg:"pattern,required" range:"1,1024"`
	Timeout float64 `arg:"timeout" default:"10" range:"0.001,86400"`
	portArg
}

// dialogue is a script's send and expect. It keeps its own place in each port's text, so that neither what came
// before the script nor another reader decides a test.
type dialogue struct {
	tools  map[string]Tool
	places map[*session.Port]*place
}

type place struct {
	position journal.Position
	// unanswered holds the lines that were sent since the last match.
	unanswered []string
	// habit is what the device had shown before the first of those.
	habit echo.Habit
}

func newDialogue(hub *session.Hub, own *session.Port, from *journal.Position) *dialogue {
	d := &dialogue{places: map[*session.Port]*place{}}
	for _, p := range hub.Roster().Ports {
		d.places[p] = &place{position: p.Journal.Position()}
	}
	if own != nil && from != nil {
		d.places[own] = &place{position: *from}
	}
	d.tools = map[string]Tool{
		script.SendTool:   declare(Tool{Name: script.SendTool, Nature: Acts, errors: allAsResults}, onPort(d.send)),
		script.ExpectTool: declare(Tool{Name: script.ExpectTool, Nature: Observes, errors: allAsResults}, onPort(d.expect)),
	}
	return d
}

func (d *dialogue) placeOn(p *session.Port) *place {
	if d.places[p] == nil {
		d.places[p] = &place{position: p.ReadPosition()}
	}
	return d.places[p]
}

// followTool passes over what a tool has read.
func (d *dialogue) followTool() {
	for p, at := range d.places {
		if read := p.ReadPosition(); read > at.position {
			*at = place{position: read}
		}
	}
}

// send passes over earlier output, which cannot be the answer. Further sends before a match do not.
func (d *dialogue) send(ctx context.Context, c *call, t session.Target, a sendLineArgs) (*result, error) {
	const mostEchoes = 16
	line := a.Text + codec.Ending(cmp.Or(a.LineEnding, shell.LineEnding(t, a.Text, "lf")))
	data, err := t.Status().Settings.Encoding.Encode(line)
	if err != nil || len(data) == 0 {
		return nil, cmp.Or(err, errors.New("there is nothing to send"))
	}
	at := d.placeOn(t.Port)
	request := session.SendRequest{Data: data}
	if at.unanswered == nil {
		request.Ready = func() { at.position, at.habit = t.Journal.Position(), t.EchoHabit() }
	}
	_, err = c.client.Send(ctx, t, request)
	at.unanswered = append(at.unanswered[max(len(at.unanswered)-mostEchoes, 0):], line)
	c.giveScript(nil)
	return text("sent"), err
}

func (d *dialogue) expect(ctx context.Context, c *call, t session.Target, a expectArgs) (*result, error) {
	const lastLines = 6
	compiled, wholeLine, err := compileWaited(a.Pattern)
	if err != nil {
		return nil, err
	}
	at := d.placeOn(t.Port)
	request := wait.Request{
		From: new(t.Journal.OffsetAt(at.position)), Timeout: time.Duration(a.Timeout * float64(time.Second)),
	}
	request.Options = watch.Options{
		Encoding: t.Status().Settings.Encoding, Patterns: []*regexp.Regexp{compiled}, WholeLine: []bool{wholeLine},
		Context: lastLines,
	}
	request.Echo, request.Habit, at.unanswered = at.unanswered, at.habit, nil
	watched, err := wait.For(ctx, c.client, t, request)
	if err != nil {
		return nil, err
	}
	if watched.Match == nil {
		return nil, missed(a, watched, crashNote(ctx, t.Port, watched.From))
	}
	at.position = journal.Position(watched.Match.End)
	c.giveScript(watched.Match.Groups)
	return text("matched"), nil
}

// missed says what the device printed in place of the pattern.
func missed(a expectArgs, watched wait.Result, crashed string) error {
	rows := []string{fmt.Sprintf("%#q did not come within %g s", a.Pattern, a.Timeout)}
	if watched.Gone != nil {
		rows[0] = fmt.Sprintf("%#q did not come: %v", a.Pattern, watched.Gone)
	}
	if len(watched.Before) == 0 {
		rows[0] += "; the device printed nothing"
	} else {
		rows = append(rows, "The device's last output:")
	}
	for _, line := range watched.Before {
		rows = append(rows, "  "+shorten(line, longestContext))
	}
	return errors.New(strings.TrimSpace(strings.Join(append(rows, crashed), "\n")))
}
