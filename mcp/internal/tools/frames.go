package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"serialdeck/core/access"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/analyse/series"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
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

type fieldArgs struct {
	Name  string  `arg:"name,required" range:"1,60"`
	At    int     `arg:"at,required" range:"0,8191"`
	Type  string  `arg:"type,required"`
	Scale float64 `arg:"scale"`
}

type formatArgs struct {
	Preset        string      `arg:"preset"`
	Start         string      `arg:"start" help:"Hex marker."`
	End           string      `arg:"end" help:"Hex marker."`
	Size          int         `arg:"size" range:"1,8192"`
	LengthAt      *int        `arg:"length_at" range:"0,8190" help:"Frame size = this field + length_add."`
	LengthType    string      `arg:"length_type" choices:"u8,u16le,u16be"`
	LengthAdd     int         `arg:"length_add" range:"-8192,8192"`
	Checksum      string      `arg:"checksum" help:"sum8, xor8, or a name such as CRC-16/CCITT-FALSE. It ends the frame, before end."`
	ChecksumFrom  int         `arg:"checksum_from" range:"0,8191"`
	ChecksumOrder string      `arg:"checksum_order" choices:"le,be" help:"Default le."`
	Fields        []fieldArgs `arg:"fields" most:"64" help:"Types such as u8, i16le, f32be. Every offset counts from the frame's first byte."`
	GapMs         int         `arg:"gap_ms" range:"1,10000" help:"For gap; default 20."`
}

type framesArgs struct {
	formatArgs
	Count      *int    `arg:"count" default:"20" range:"1,1000"`
	FromOffset *int64  `arg:"from_offset" range:"0,9e15"`
	Send       *string `arg:"send" range:"1,32768" help:"A hex payload to wrap in the format and write. The next received frame is returned."`
	TimeoutMs  int     `arg:"timeout_ms" default:"1000" range:"1,600000"`
	Stats      bool    `arg:"stats"`
	timeArgs
	portArg
}

func frameTools() []Tool {
	tools := []Tool{
		declare(Tool{
			Name: "serial_frames", Nature: Acts, errors: allAsResults,
			Description: "Decode the traffic as frames, with checksum verdicts and fields, and return the newest. " +
				"It consumes nothing. " +
				"With no format it uses the one chosen in the window.",
		}, serialFrames),
	}
	preset := slices.IndexFunc(tools[0].Params, func(p args.Param) bool { return p.Name == "preset" })
	tools[0].Params[preset].Help = frame.DescribePresets() + ", or a saved format."
	return tools
}

func (a framesArgs) check() error {
	if a.Send != nil && a.FromOffset != nil {
		return errors.New("give send or from_offset, not both")
	}
	if a.Send != nil && (a.isGiven() || a.Stats) {
		return errors.New("since, until and stats are for reading; leave out send")
	}
	return nil
}

// codec takes a preset or a saved format, with what the other arguments add to it.
func (a formatArgs) codec(c *call, profile config.PortSettings) (*frame.Codec, error) {
	var f frame.Format
	bounded := a.Start != "" || a.End != "" || a.Size != 0 || a.LengthAt != nil || a.LengthType != ""
	if a.Preset != "" || !bounded {
		var err error
		f, err = c.Formats.Get(cmp.Or(a.Preset, profile.FrameFormat))
		if errors.Is(err, formats.ErrNoFormat) {
			return nil, errors.New("no frame format is chosen for this port; give a preset, or start with size, " +
				"end or a length field")
		} else if err != nil {
			return nil, err
		}
	}
	f.Start, f.End, f.Size = cmp.Or(a.Start, f.Start), cmp.Or(a.End, f.End), cmp.Or(a.Size, f.Size)
	f.LengthType, f.LengthAdd, f.GapMs = cmp.Or(a.LengthType, f.LengthType), cmp.Or(a.LengthAdd, f.LengthAdd),
		cmp.Or(a.GapMs, f.GapMs)
	if a.LengthAt != nil {
		f.LengthAt, f.LengthType = *a.LengthAt, cmp.Or(f.LengthType, "u8")
	}
	if a.Checksum != "" {
		f.Checksum, f.ChecksumFrom, f.ChecksumOrder = a.Checksum, a.ChecksumFrom, a.ChecksumOrder
	} else if a.ChecksumFrom != 0 || a.ChecksumOrder != "" {
		return nil, errors.New("checksum_from and checksum_order need checksum")
	}
	if a.Fields != nil {
		f.Fields = nil
	}
	for _, field := range a.Fields {
		f.Fields = append(f.Fields, frame.Field(field))
	}
	f.Encoding = profile.Encoding
	return f.Compile()
}

// namedValues is a JSON object that keeps the order of a frame's fields.
type namedValues []frame.Value

func (values namedValues) MarshalJSON() ([]byte, error) {
	var members []string
	for i, v := range values {
		if slices.ContainsFunc(values[i+1:], func(later frame.Value) bool { return later.Name == v.Name }) {
			continue
		}
		value := json.RawMessage(v.String())
		if v.Text != "" {
			value = jsontext.Compact(v.Text)
		} else if math.IsNaN(v.Number) || math.IsInf(v.Number, 0) {
			value = json.RawMessage("null")
		}
		members = append(members, fmt.Sprintf("%s:%s", jsontext.Compact(v.Name), value))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

type frameReport struct {
	Offset    int64       `json:"offset"`
	Time      string      `json:"time"`
	Direction string      `json:"direction"`
	Hex       string      `json:"hex"`
	OK        bool        `json:"ok"`
	Summary   string      `json:"summary"`
	Fields    namedValues `json:"fields"`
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
}

// readsOn reports whether the oldest frames are wanted, and not the newest.
func (a framesArgs) readsOn() bool { return a.FromOffset != nil || a.Since != "" }

func serialFrames(ctx context.Context, c *call, a framesArgs) (*result, error) {
	if a.Send != nil {
		return onNamedPort(sendFrame)(ctx, c, a)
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
	d := &decoding{framesArgs: a}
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
	answer := d.result(decoder, statsNote, r.notes(),
		noteIf(lost > 0, "What came before offset %d has left the scrollback.", r.span.From+lost))
	c.lookedTo(r, d.report.NextOffset)
	return c.withPortUsed(answer, r.Port, a.Port), nil
}

func sendFrame(ctx context.Context, c *call, t session.Target, a framesArgs) (*result, error) {
	format, err := a.codec(c, t.Status().Settings)
	if err != nil {
		return nil, err
	}
	d := &decoding{framesArgs: a, codec: format}
	decoder, err := d.exchange(ctx, c, t)
	if err != nil {
		return nil, err
	}
	return d.result(decoder), nil
}

func (d *decoding) result(decoder *frames.Decoder, notes ...string) *result {
	d.report.Total, d.report.Bad, d.report.SkippedBytes = decoder.Frames, decoder.Bad, decoder.Skipped
	leftOut := d.fillReport(decoder.Decided())
	isCut := d.Since != "" && decoder.Frames > int64(len(d.report.Frames)) && !d.Stats
	return addNotes(structured(d.report, d.text()), append([]string{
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
			for _, value := range d.codec.Values(f) {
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

// exchange returns the first frame that begins after the write.
func (d *decoding) exchange(ctx context.Context, c *call, t session.Target) (decoder *frames.Decoder, err error) {
	payload, err := codec.ParseHex(*d.Send)
	if err != nil {
		return nil, badArgument("send", err)
	}
	packet, err := d.codec.Wrap(payload)
	if err != nil {
		return nil, badArgument("send", err)
	}
	d.report.Sent = codec.Hex(packet)
	err = c.client.Converse(ctx, t, access.Sending(packet), notify.Millis(d.TimeoutMs),
		func(ctx context.Context, talk *session.Conversation) error {
			before := t.Journal.End()
			if err := talk.Say(ctx, packet); err != nil {
				return err
			}
			// A frame that was under way at the write must be known for one, and not taken for the answer.
			decoder = frames.NewDecoder(d.codec, t.Journal, before-frame.MaxFrame)
			decoder.Read(min(before, frame.MaxFrame), func(*frame.Frame) {})
			decoder.Counts = frame.Counts{}
			waiting, cancel := context.WithDeadline(ctx, talk.Deadline)
			defer cancel()
			for d.frames == nil && !d.report.TimedOut {
				d.report.TimedOut = decoder.Await(waiting) != nil
				decoder.Read(math.MaxInt32, func(f *frame.Frame) {
					if d.frames == nil && !f.IsOwn && f.Offset >= before && t.Journal.PositionAt(f.Offset) >= talk.Position() {
						d.frames = append(d.frames, *f)
					}
				})
			}
			d.report.TimedOut = d.frames == nil
			return context.Cause(ctx)
		})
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
			d.codec.Summary(&f), d.codec.Values(&f),
		}
		budget -= len(jsontext.Compact(report))
		if budget < 0 && len(d.report.Frames) > 0 {
			break
		}
		d.report.Frames = append(d.report.Frames, report)
		if d.readsOn() || d.Send != nil {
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
	if d.Send != nil {
		rows[0] = "Sent " + shorten(r.Sent, longestLine) + "." + noteIf(r.TimedOut,
			" Timed out: no frame came within %d ms.", d.TimeoutMs)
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
