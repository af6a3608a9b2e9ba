package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/analyse/series"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/codec"
	"serialdeck/mcp/internal/args"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
	"time"
)

const (
	defaultFrames = 20
	// framesBudget keeps a result under 4 kB, unless the caller has given a count.
	framesBudget, largestFramesResult = 3500, 1 << 20
)

type framesArgs struct {
	formatArgs
	Count      *int              `arg:"count" default:"20" limit:"1,1000"`
	FromOffset *int64            `arg:"from_offset" limit:"0,9e15"`
	Send       *string           `arg:"send" range:"1,32768" help:"A hex payload to wrap in the format and write."`
	Message    string            `arg:"message" help:"In place of send: build this one from values."`
	Values     map[string]string `arg:"values" most:"128" help:"Field name → value."`
	Expect     string            `arg:"expect" help:"The message that answers. With none, the next frame is returned."`
	SaveAs     string            `arg:"save_as" help:"Keep the format under this name, for the window too."`
	TimeoutMs  int               `arg:"timeout_ms" default:"1000" limit:"1,600000"`
	Stats      bool              `arg:"stats"`
	timeArgs
	portArg
}

func frameTools() []Tool {
	tools := []Tool{
		declare(Tool{
			Name: "serial_frames", Nature: Acts, errors: allAsResults,
			Description: "Decode binary traffic as frames with fields, or send one and get its reply. With no format it " +
				"uses the window's, and names its messages. Reading consumes nothing.",
		}, serialFrames),
	}
	preset := slices.IndexFunc(tools[0].Params, func(p args.Param) bool { return p.Name == "preset" })
	tools[0].Params[preset].Help = frame.DescribePresets() + ", or a saved format."
	return tools
}

func (a framesArgs) sends() bool { return a.Send != nil || a.Message != "" }

func (a framesArgs) check() error {
	switch {
	case a.Send != nil && a.Message != "":
		return errors.New("give send or message, not both")
	case a.Values != nil && a.Message == "", a.Expect != "" && !a.sends():
		return errors.New("values need message, and expect needs message or send")
	case a.sends() && a.FromOffset != nil:
		return errors.New("give send or from_offset, not both")
	case a.sends() && (a.isGiven() || a.Stats || a.SaveAs != ""):
		return errors.New("since, until, stats and save_as are for reading; leave out send and message")
	}
	return nil
}

type frameReport struct {
	Offset    int64       `json:"offset"`
	Time      string      `json:"time"`
	Direction string      `json:"direction"`
	Hex       string      `json:"hex,omitempty"`
	OK        bool        `json:"ok"`
	Summary   string      `json:"summary,omitempty"`
	Message   string      `json:"message,omitempty"`
	Fields    namedValues `json:"fields"`
}

// sayOnce leaves out a frame's bytes and summary if its fields explain it.
func (r *frameReport) sayOnce(c *frame.Codec, f *frame.Frame) {
	const headerFields = 3 // A preset has not understood a frame of which it gives only these.
	isExplained := len(r.Fields) > headerFields
	if c.Format.TakesContent() {
		isExplained = len(r.Fields) > 0 && c.Remark(f) == ""
	}
	if r.OK && isExplained {
		r.Hex, r.Summary = "", ""
	}
	if r.OK && c.Format.Preset == frame.NMEA { // A sentence with no fields is its own summary.
		r.Hex = ""
	}
}

type framesReport struct {
	Frames       []frameReport `json:"frames"`
	Total        int64         `json:"total"`
	Bad          int64         `json:"bad"`
	SkippedBytes int64         `json:"skipped_bytes"`
	// NextOffset is where a later call goes on.
	NextOffset int64          `json:"next_offset"`
	Series     []seriesReport `json:"series,omitzero"`
	Sent       string         `json:"sent,omitempty"`
	ReplyMs    *float64       `json:"reply_ms,omitempty"`
	TimedOut   bool           `json:"timed_out,omitempty"`
}

// decoding is one call of serial_frames.
type decoding struct {
	framesArgs
	codec  *frame.Codec
	frames []frame.Frame
	report framesReport
	// statistics are those of the received frames' fields.
	statistics series.Statistics
	isCompact  bool
}

// readsOn reports whether the oldest frames are wanted, and not the newest.
func (a framesArgs) readsOn() bool { return a.FromOffset != nil || a.Since != "" }

func serialFrames(ctx context.Context, c *call, a framesArgs) (*result, error) {
	if a.sends() {
		return onNamedPort(sendFrame)(ctx, c, a)
	}
	if a.SaveAs != "" {
		note, err := saveFormat(ctx, c, a)
		if err != nil {
			return nil, err
		}
		return structured(struct {
			Saved string `json:"saved"`
			Note  string `json:"note"`
		}{a.SaveAs, note}, note), nil
	}
	r, err := c.read(ctx, a.Port, a.timeArgs)
	if err == nil {
		err = c.client.Permit(ctx, r.Name, access.Intent{Observes: true})
	}
	var lost int64
	if err == nil && a.FromOffset != nil {
		lost, err = c.startAt(ctx, r, *a.FromOffset)
	}
	if err != nil {
		return nil, err
	}
	d := &decoding{framesArgs: a, isCompact: c.Compact}
	d.codec, err = a.codec(c, r.Values.PortSettings)
	if err != nil {
		return nil, err
	}
	decoder, err := d.read(ctx, r)
	if err != nil {
		return nil, err
	}
	var statsNote string
	if a.Stats {
		d.report.Series, statsNote = reportStatistics(&d.statistics, statsBytes)
	}
	answer := d.result(decoder.Counts, decoder.Decided(), statsNote, r.notes(), describeMessages(d.codec),
		noteIf(lost > 0, "What came before offset %d has left the scrollback.", r.span.From+lost))
	c.lookedTo(r, d.report.NextOffset)
	return c.withPortUsed(answer, r.Port, a.Port), nil
}

func (d *decoding) result(counts frame.Counts, decided int64, notes ...string) *result {
	d.report.Total, d.report.Bad, d.report.SkippedBytes = counts.Frames, counts.Bad, counts.Skipped
	leftOut := d.fillReport(decided)
	isCut := d.Since != "" && counts.Frames > int64(len(d.report.Frames)) && !d.Stats
	answer := structured(d.report, d.text())
	if d.isCompact {
		answer = fields(d.report)
	}
	return addNotes(answer, append([]string{
		d.checksumAdvice(),
		noteIf(leftOut > 0, "%d frames were left out to keep the result short; give count to get more.", leftOut),
		noteIf(isCut, "These are the first; go on with from_offset %d.", d.report.NextOffset),
	}, notes...)...)
}

func (d *decoding) read(ctx context.Context, r *reading) (*frames.Decoder, error) {
	count, decoder := valueOr(d.Count, defaultFrames), frames.NewDecoder(d.codec, r.Journal, r.span.From)
	if d.Stats && d.Count == nil {
		count = 1
	}
	keep := func(f *frame.Frame) {
		if len(d.frames) < count {
			d.frames = append(d.frames, *f)
		} else if !d.readsOn() {
			d.frames = append(d.frames[1:], *f)
		}
		if d.Stats && !f.IsSent {
			for _, value := range d.codec.AppendSeries(nil, f) {
				d.statistics.Add(f.Time, value.Name, value.Number)
			}
		}
	}
	if d.Until != "" {
		decoder.Until = r.span.To
	}
	err := decoder.ReadAll(ctx, keep)
	switch {
	case err != nil || decoder.Decided() == decoder.Next():
	case d.Until != "" || !r.IsLive():
		decoder.Finish(keep)
	default: // A doubtful frame may hide good ones that have just arrived.
		patience, cancel := context.WithTimeout(ctx, 150*time.Millisecond)
		defer cancel()
		if decoder.Await(patience) == nil {
			err = decoder.ReadAll(ctx, keep)
		}
	}
	return decoder, err
}

// fillReport returns how many frames did not fit.
func (d *decoding) fillReport(decided int64) (leftOut int) {
	budget := framesBudget
	if d.Count != nil {
		budget = largestFramesResult
	}
	ordered := slices.Backward(d.frames)
	if d.readsOn() {
		ordered = slices.All(d.frames)
	}
	d.report.Frames, d.report.NextOffset = []frameReport{}, decided
	for _, f := range ordered {
		report := frameReport{
			f.Offset, f.Time.Format(lines.TimeLayout), f.Direction(), codec.Hex(f.Data), f.OK,
			d.codec.Summary(&f), d.codec.MessageOf(&f), d.codec.Values(&f),
		}
		if d.isCompact {
			report.sayOnce(d.codec, &f)
		}
		budget -= len(jsontext.Compact(report))
		if budget < 0 && len(d.report.Frames) > 0 {
			break
		}
		d.report.Frames = append(d.report.Frames, report)
		if d.readsOn() || d.sends() {
			d.report.NextOffset = f.End
		}
	}
	if !d.readsOn() {
		slices.Reverse(d.report.Frames)
	}
	return len(d.frames) - len(d.report.Frames)
}

func (d *decoding) text() string {
	r := d.report
	rows := []string{
		fmt.Sprintf("%d of %d frames; %d bad, %d bytes skipped.", len(r.Frames), r.Total, r.Bad, r.SkippedBytes),
	}
	if d.sends() {
		rows[0] = "Sent " + shorten(r.Sent, longestLine) + "." + noteIf(r.TimedOut,
			" Timed out: no %s came within %d ms.", cmp.Or(d.Expect, "frame"), d.TimeoutMs)
	}
	for _, f := range r.Frames {
		rows = append(rows,
			fmt.Sprintf("%d %s %s %s [%s]", f.Offset, f.Time[len(time.DateOnly)+1:], f.Direction, f.Summary, f.Hex))
	}
	return strings.TrimSpace(strings.Join(append(rows, describeSeries(r.Series)), "\n"))
}

// checksumAdvice names a checksum that fits, if none was given or most frames fail theirs.
func (d *decoding) checksumAdvice() string {
	format := d.codec.Format
	if !format.TakesContent() || format.Checksum != "" && 2*d.report.Bad <= d.report.Total {
		return ""
	}
	if guesses := d.codec.Suggest(d.frames); len(guesses) > 0 {
		return fmt.Sprintf("These frames end in a checksum: %s.", guesses[0])
	}
	return ""
}
