package demo

import (
	"context"
	"errors"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"time"
)

var serialFramings = []modbus.Framing{modbus.ASCII, modbus.RTU}

// answerer is a simulated Modbus device.
type answerer interface {
	Answer(request modbus.Message) modbus.Message
}

// serve answers for devices, by their slave ids, until the line closes.
func serve(line *End, devices map[int]answerer) {
	server := slave.Server{Line: slaveLine{line}, Framings: serialFramings, Echo: new(modbus.Echo)}
	server.Echo.Missed() // A simulated cable has none.
	server.Handler = func(_ context.Context, request modbus.Message) slave.Response {
		if device := devices[request.Slave]; device != nil {
			return slave.Response{Message: device.Answer(request)}
		}
		for _, device := range devices {
			if request.Slave == 0 {
				device.Answer(request)
			}
		}
		return slave.Response{Silent: true}
	}
	_ = server.Serve(line.Context()) // It can only say that the line has closed.
}

// slaveLine is a slave.Line that keeps no record.
type slaveLine struct{ end *End }

func (l slaveLine) Send(ctx context.Context, data []byte) error {
	_, err := l.end.Send(ctx, data)
	return err
}

func (l slaveLine) Receive(ctx context.Context, deadline time.Time) ([]byte, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	data, err := l.end.Receive(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	}
	return data, err
}

func (slaveLine) RecordSent([]byte, string)     {}
func (slaveLine) RecordReceived([]byte, string) {}

// NextRequest waits for an intact frame, for firmware that answers by hand.
// Bytes that make none are dropped after a pause.
func NextRequest(line *End) (modbus.Message, modbus.Framing, error) {
	const pause, longest = 100 * time.Millisecond, 513
	var frame []byte
	for {
		data, err := slaveLine{line}.Receive(line.Context(), time.Now().Add(pause))
		if err != nil {
			return modbus.Message{}, "", err
		}
		frame = append(frame, data...)
		if len(data) == 0 || len(frame) > longest {
			frame = nil
		}
		for _, framing := range serialFramings {
			if request, ok := framing.Decode(frame); ok {
				return request, framing, nil
			}
		}
	}
}
