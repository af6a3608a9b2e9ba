package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/session"
	"strings"
)

type fieldArgs struct {
	Name   string   `arg:"name,required" range:"1,60"`
	At     int      `arg:"at,required"`
	Type   string   `arg:"type,required"`
	Scale  float64  `arg:"scale"`
	Offset float64  `arg:"offset"`
	Unit   string   `arg:"unit" range:"0,20"`
	Bits   string   `arg:"bits" help:"3 or 4-7."`
	States string   `arg:"states" help:"0=Idle; 1=Run."`
	Flags  string   `arg:"flags" help:"Names of bits, like states."`
	Count  int      `arg:"count" help:"An array, or a length."`
	Min    *float64 `arg:"min"`
	Max    *float64 `arg:"max"`
}

type messageArgs struct {
	Name      string      `arg:"name,required"`
	WhenAt    int         `arg:"when_at"`
	When      string      `arg:"when" help:"Hex at when_at that marks it."`
	Direction string      `arg:"direction" choices:"rx,tx"`
	Reply     string      `arg:"reply" help:"Default expect."`
	Fields    []fieldArgs `arg:"fields,brief" most:"64" help:"As the other fields."`
}

type formatArgs struct {
	Preset        string        `arg:"preset"`
	Start         string        `arg:"start" help:"Hex marker."`
	End           string        `arg:"end" help:"Hex marker."`
	Size          int           `arg:"size" limit:"1,8192"`
	LengthAt      *int          `arg:"length_at" limit:"0,8190" help:"Frame size = this field + length_add."`
	LengthType    string        `arg:"length_type" choices:"u8,u16le,u16be"`
	LengthAdd     int           `arg:"length_add" limit:"-8192,8192"`
	Checksum      string        `arg:"checksum" help:"sum8, xor8, or a name such as CRC-16/CCITT-FALSE. It ends the frame, before end."`
	ChecksumFrom  int           `arg:"checksum_from" limit:"0,8191"`
	ChecksumOrder string        `arg:"checksum_order" choices:"le,be" help:"Default le."`
	Fields        []fieldArgs   `arg:"fields" most:"64" help:"In every frame. Types such as u8, i16le, f32be, u64le, string, bytes. Every place counts from the frame's first byte."`
	Messages      []messageArgs `arg:"messages" most:"256" help:"Types of frame, each with its own fields."`
	GapMs         int           `arg:"gap_ms" limit:"1,10000" help:"For gap; default 20."`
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
	if a.Fields != nil { // They describe the frames anew.
		f.Fields, f.Messages = fieldsOf(a.Fields), nil
	}
	if a.Messages != nil {
		f.Messages = nil
	}
	for _, m := range a.Messages {
		f.Messages = append(f.Messages, frame.Message{
			Name: m.Name, WhenAt: m.WhenAt, When: m.When, Direction: m.Direction, Reply: m.Reply, Fields: fieldsOf(m.Fields),
		})
	}
	f.Encoding = profile.Encoding
	return f.Compile()
}

func fieldsOf(given []fieldArgs) (fields []frame.Field) {
	for _, field := range given {
		fields = append(fields, frame.Field(field))
	}
	return fields
}

// saveFormat also chooses it for a port that has none, so that the window shows it.
func saveFormat(ctx context.Context, c *call, a framesArgs) (note string, err error) {
	p, err := c.configuredPort(ctx, a.Port)
	if err != nil {
		return "", err
	}
	settings := c.Hub.Values(p).PortSettings
	checked, err := a.codec(c, settings)
	if err != nil {
		return "", err
	}
	f := checked.Format
	f.Name = strings.TrimSpace(a.SaveAs)
	ctx = access.AsOneAct(ctx, f.Name)
	intent := access.Intent{Action: "save a frame format", Detail: f.Name}
	if err := c.client.Permit(ctx, session.PlaceOf(p).Name(), intent); err != nil {
		return "", err
	}
	if err := c.Formats.SaveForAssistant(ctx, f); err != nil {
		return "", err
	}
	defer c.Hub.Changed.Raise()
	if p == nil || settings.FrameFormat != "" {
		return fmt.Sprintf("Saved as %q; give that as preset.", f.Name), nil
	}
	err = c.client.SetPortConfig(ctx, p, config.Must("frame_format"), f.Name)
	return fmt.Sprintf("Saved as %q, which this port now uses.", f.Name), err
}

// describeMessages lists what can be sent, for a caller that has not seen the format.
func describeMessages(c *frame.Codec) string {
	const room = 1200
	var all []string
	for _, m := range c.Format.Messages {
		if m.Direction == "rx" {
			continue
		}
		parameters, _ := c.Parameters(m.Name) // It is one of the format's.
		all = append(all, fmt.Sprintf("%s(%s)", m.Name, frame.Describe(parameters)))
	}
	return noteIf(all != nil, "Messages to send: %s.", shorten(strings.Join(all, "; "), room))
}
