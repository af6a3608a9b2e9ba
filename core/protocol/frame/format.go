// Package frame finds the frames of a protocol in a stream, says what they mean, and wraps payloads for sending.
// Each protocol is a row of presets.
// One Cutter feeds the Frames view, the plot, Modbus sniffing, captures and serial_frames.
//
// Invariants:
//   - The frames that are found do not depend on how the stream was split into pieces.
//   - A Cutter holds little more than MaxFrame for each direction, whatever it is fed.
package frame

import (
	"cmp"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/numbers"
	"strings"
	"time"
)

// MaxFrame is the most bytes in a frame. A length field that says more is taken for noise.
const MaxFrame = 8192

const (
	longestMarker = 16
	// usualPause is the silence after which a decoder stops waiting for a doubtful frame.
	usualPause = 100 * time.Millisecond
	defaultGap = 20 * time.Millisecond
)

// LengthTypes lists the types that a length field can have.
var LengthTypes = []string{"u8", "u16le", "u16be"}

// Format describes a protocol: a preset, or markers and a length of its own.
// SLIP, COBS and Gap only say where a frame ends, so they take a checksum and fields too.
type Format struct {
	Name   string `json:"name"`
	Preset string `json:"preset,omitempty"`
	// Start and End are hex.
	Start string `json:"start,omitempty"`
	End   string `json:"end,omitempty"`
	Size  int    `json:"size,omitempty"`
	// A frame's size is the field at LengthAt plus LengthAdd, if LengthType is set.
	LengthAt   int    `json:"length_at,omitempty"`
	LengthType string `json:"length_type,omitempty"`
	LengthAdd  int    `json:"length_add,omitempty"`
	// The checksum ends the frame, before End, and covers the bytes from ChecksumFrom. Its order is le unless it is be.
	Checksum      string `json:"checksum,omitempty"`
	ChecksumFrom  int    `json:"checksum_from,omitempty"`
	ChecksumOrder string `json:"checksum_order,omitempty"`
	// Fields are in every frame, whatever its message.
	Fields   []Field   `json:"fields,omitempty"`
	Messages []Message `json:"messages,omitempty"`
	// GapMs is the pause that ends a frame of the preset Gap.
	GapMs int `json:"gap_ms,omitempty"`
	// ByAssistant marks a saved format that assistants may replace.
	ByAssistant bool `json:"by_assistant,omitempty"`

	// These are for the preset Numbers, and are not stored. Headings name its columns until the text has others.
	Headings []string       `json:"-"`
	Numbers  numbers.Choice `json:"-"`
	Encoding codec.Encoding `json:"-"`
}

// ForModbus returns the preset for a framing.
func ForModbus(framing modbus.Framing) Format {
	return Format{Preset: "modbus-" + strings.ToLower(string(framing))}
}

// IsModbus reports whether the format is one of the Modbus presets.
func (f Format) IsModbus() bool { return strings.HasPrefix(f.Preset, "modbus-") }

// TakesContent reports whether a checksum and fields can be given.
func (f Format) TakesContent() bool {
	row, _ := f.preset()
	return row.takesContent
}

// Codec is a format that has been checked. It is safe for concurrent use.
type Codec struct {
	Format Format

	// fresh makes a decoder's own protocol, since some remember earlier frames.
	fresh func() protocol
	// shared is used only for what needs no memory.
	shared  protocol
	preset  preset
	content content
}

// Compile checks the format. Its errors name the key that is wrong.
func (f Format) Compile() (*Codec, error) {
	if err := f.checkPreset(); err != nil {
		return nil, err
	}
	content, err := f.content()
	if err != nil {
		return nil, err
	}
	row, _ := f.preset()
	c := &Codec{Format: f, preset: row, content: content, fresh: func() protocol { return row.build(f, content) }}
	if f.Preset == "" {
		own, err := f.ownProtocol(content)
		if err != nil {
			return nil, err
		}
		end, _ := marker("end", f.End) // ownProtocol has checked it.
		c.fresh, c.content.trailer = func() protocol { return own }, len(end)
	}
	c.shared = c.fresh()
	return c, nil
}

// MustCompile is Compile for a format that is written in the source.
func (f Format) MustCompile() *Codec {
	c, err := f.Compile()
	if err != nil {
		panic(err)
	}
	return c
}

func (f Format) checkPreset() error {
	_, isKnown := f.preset()
	hasBounds := f.Start != "" || f.End != "" || f.Size != 0 || f.LengthType != ""
	switch {
	case !isKnown:
		return coded.Errorf("preset_not", "preset must be one of %s, not %.40q", strings.Join(Presets(), ", "), f.Preset)
	case f.Preset != "" && hasBounds:
		return coded.Errorf("preset_says_where",
			"the preset %s says where frames begin and end; leave out start, end, size and the length",
			f.Preset)
	case !f.TakesContent() && (f.Checksum != "" || len(f.Fields)+len(f.Messages) > 0):
		return coded.Errorf("preset_own_checksum", "the preset %s has its own checksum and fields; leave them out", f.Preset)
	case f.GapMs < 0, f.GapMs != 0 && f.Preset != Gap:
		return coded.Errorf("gap_ms_positive", "gap_ms is a positive time for the preset gap")
	case f.LengthType == "" && (f.LengthAt != 0 || f.LengthAdd != 0):
		return coded.Errorf("length_length_add", "length_at and length_add need length_type")
	}
	return f.Numbers.Check()
}

func marker(key, text string) ([]byte, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	data, err := codec.ParseHex(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if len(data) > longestMarker {
		return nil, coded.Errorf("bytes_most", "%s may have %d bytes at most", key, longestMarker)
	}
	return data, nil
}

// Wrap returns the frame that carries a payload.
func (c *Codec) Wrap(payload []byte) ([]byte, error) {
	frame, err := c.shared.wrap(payload)
	if err == nil && len(frame) > MaxFrame {
		return nil, coded.Errorf("frame_would_bytes",
			"the frame would have %d bytes, and the limit is %d", len(frame), MaxFrame)
	}
	return frame, err
}

// WrapTyped is Wrap for what a user has typed: text for the formats that are text, and otherwise hex.
func (c *Codec) WrapTyped(input string) ([]byte, error) {
	if c.IsText() {
		return c.Wrap([]byte(input))
	}
	payload, err := codec.ParseHex(input)
	if err != nil {
		return nil, err
	}
	return c.Wrap(payload)
}

// IsText reports whether frames are lines of text.
func (c *Codec) IsText() bool { return c.preset.isText }

// HasChecksum reports whether a frame that is OK has passed one.
func (c *Codec) HasChecksum() bool {
	return c.Format.Checksum != "" || c.preset.hasChecksum
}

// Pause is the silence after which the line counts as quiet.
func (c *Codec) Pause() time.Duration {
	if c.Format.Preset == Gap {
		return cmp.Or(notify.Millis(c.Format.GapMs), defaultGap)
	}
	return usualPause
}
