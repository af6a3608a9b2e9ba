// Package command fills in a command's parameters, sends it, and waits for the reply that it expects.
//
// Invariant: only the expected reply counts. Other frames and the command's own echo are passed over.
package command

import (
	"fmt"
	"maps"
	"regexp"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"unicode"
)

// Command is ready to be sent.
type Command struct {
	Data []byte
	// Codec is set for a frame. Expect then names the message that answers it, if that is known.
	Codec  *frame.Codec
	Expect string
	// Pattern, if set, finds the line that answers any other command.
	Pattern *regexp.Regexp
}

// ForFrame returns the command for a whole frame. With no expect, it expects what the format says.
func ForFrame(c *frame.Codec, packet []byte, expect string) (Command, error) {
	if sent := c.Sent(packet); expect == "" && sent != nil {
		message, _ := c.Message(c.MessageOf(sent)) // One of no known type has no reply.
		expect = message.Reply
	}
	if expect == "" {
		return Command{Data: packet, Codec: c}, nil
	}
	reply, err := c.Message(expect)
	return Command{Data: packet, Codec: c, Expect: reply.Name}, err
}

var placeholder = regexp.MustCompile(`\{([\pL_][\pL\d_]*)\}`)

// Placeholders lists the names in braces in a command's data.
func Placeholders(data string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(data, -1) {
		if !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

// SlotOf returns the type and the limits of a parameter in a command's data. It is nil for free text.
func SlotOf(q config.QuickCommand, p config.Parameter) (*frame.Slot, error) {
	field := frame.Field{Name: p.Name, Type: p.Type, Scale: p.Step, Min: p.Min, Max: p.Max}
	switch {
	case q.Hex:
	case p.Step != 0:
		field.Type = "i64le"
	case p.Min != nil || p.Max != nil:
		field.Type = "f64le"
	default:
		return nil, nil
	}
	return field.Check()
}

// Prepare fills in a quick command. A parameter that is not among the values has its own.
func Prepare(
	q config.QuickCommand, values map[string]string, settings config.PortSettings, library *formats.Library,
) (Command, error) {
	all := map[string]string{}
	for _, p := range q.Parameters {
		all[p.Name] = p.Value
	}
	maps.Copy(all, values)
	if q.Message != "" {
		settings.FrameFormat = q.Format
	}
	if q.Message == "" && q.Checksum != config.Framed {
		return preparePlain(q, all, settings)
	}
	c, err := library.CodecFor(settings)
	if err != nil {
		return Command{}, err
	}
	packet, err := buildFrame(c, q, all, settings)
	if err != nil {
		return Command{}, err
	}
	return ForFrame(c, packet, q.Expect)
}

func preparePlain(q config.QuickCommand, values map[string]string, s config.PortSettings) (c Command, err error) {
	c.Data, err = fill(q, values, s)
	if err == nil && q.Expect != "" {
		c.Pattern, err = regexp.Compile(q.Expect)
	}
	return c, err
}

func buildFrame(c *frame.Codec, q config.QuickCommand, values map[string]string,
	s config.PortSettings,
) ([]byte, error) {
	if q.Message != "" {
		return c.Build(q.Message, values)
	}
	q.Checksum, s.LineEnding = "", "None"
	payload, err := fill(q, values, s)
	if err != nil {
		return nil, err
	}
	return c.Wrap(payload)
}

// fill leaves alone the braces of what is no parameter.
func fill(q config.QuickCommand, values map[string]string, settings config.PortSettings) ([]byte, error) {
	var replacements []string
	for _, p := range q.Parameters {
		text, err := spell(q, p, values[p.Name])
		if err != nil {
			return nil, fmt.Errorf("%s %w", p.Name, err)
		}
		replacements = append(replacements, "{"+p.Name+"}", text)
	}
	q.Data = strings.NewReplacer(replacements...).Replace(q.Data)
	return q.Bytes(settings)
}

// spell checks a value, and returns it as the command's data would have it.
func spell(q config.QuickCommand, p config.Parameter, typed string) (string, error) {
	slot, err := SlotOf(q, p)
	switch {
	case err != nil:
		return "", err
	case slot == nil && (typed == "" || strings.ContainsFunc(typed, unicode.IsControl)):
		return "", coded.Errorf("takes_a_line", "needs a value, of one line")
	case slot == nil && q.Escapes:
		return strings.ReplaceAll(typed, `\`, `\x5C`), nil
	case slot == nil:
		return typed, nil
	}
	data, err := slot.Encode(typed)
	if q.Hex {
		return " " + codec.Hex(data) + " ", err
	}
	typed = strings.TrimSpace(typed)
	if number, isNumber := codec.Number(typed); isNumber && !plainNumber.MatchString(typed) {
		typed = codec.Digits(number) // A device might read 0x5 as 0.
	}
	return typed, err
}

var plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
