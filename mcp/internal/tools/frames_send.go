package tools

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/command"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
)

func (a framesArgs) packet(c *frame.Codec) ([]byte, error) {
	if a.Message != "" {
		packet, err := c.Build(a.Message, a.Values)
		return packet, badArgument("message", err)
	}
	payload, err := codec.ParseHex(*a.Send)
	if err != nil {
		return nil, badArgument("send", err)
	}
	packet, err := c.Wrap(payload)
	return packet, badArgument("send", err)
}

func sendFrame(ctx context.Context, c *call, t session.Target, a framesArgs) (*result, error) {
	format, err := a.codec(c, t.Status().Settings)
	if err != nil {
		return nil, err
	}
	packet, err := a.packet(format)
	if err != nil {
		return nil, err
	}
	request, err := command.ForFrame(format, packet, a.Expect)
	if err != nil {
		return nil, badArgument("expect", err)
	}
	reply, err := request.Send(ctx, c.client, t, notify.Millis(a.TimeoutMs))
	if err != nil {
		return nil, err
	}
	a.Expect = request.Expect
	d := &decoding{framesArgs: a, codec: format, isCompact: c.Compact}
	d.report.Sent, d.report.TimedOut = codec.Hex(packet), !reply.Came()
	if reply.Came() {
		d.frames, d.report.ReplyMs = []frame.Frame{*reply.Frame}, new(float64(reply.Took.Microseconds())/1000)
	}
	return d.result(reply.Counts, reply.Next,
		noteIf(!reply.Came() && a.Expect != "", "No %s came; %d other frames did.", a.Expect, reply.PassedOver),
		noteIf(reply.Came() && a.Expect == "" && format.Format.Messages != nil,
			"This is just the next frame, which may be unsolicited; give expect."),
		noteIf(reply.MayBeEcho, "It equals what was sent, so it may be an echo."),
		noteIf(reply.MayBeLate, "The command before had no reply, so this may be that one's.")), nil
}
