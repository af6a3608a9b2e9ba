package demo

import (
	"context"
	"encoding/binary"
	"math"
	"serialdeck/core/protocol/frame"
	"time"
)

// SensorPort is the name of the demo sensor. Its format is frame.DemoSensor.
const SensorPort = "demo:sensor"

// The sensor's frame types. A command is its type alone; Rate has one more byte, in hertz.
const (
	sensorReading = 0x01
	sensorPing    = 0x10
	sensorRate    = 0x11
	// sensorAnswer is set in the type of the reading that answers a command.
	sensorAnswer = 0x80
)

// Sensor is the firmware of a motion sensor that sends binary frames. Now and then the line damages one.
func Sensor(line *End) {
	const damageEvery = 500
	format := frame.DemoSensor.MustCompile()
	cutter, began, interval := format.NewCutter(), time.Now(), 20*time.Millisecond
	reading := func(kind byte) []byte {
		packet, _ := format.Wrap(sensorPayload(kind, time.Since(began).Seconds())) // It fits.
		return packet
	}
	obey := func(f *frame.Frame) {
		payload := f.Data[3 : len(f.Data)-2]
		switch {
		case !f.OK:
			return
		case len(payload) == 2 && payload[0] == sensorRate && payload[1] > 0:
			interval = time.Second / time.Duration(payload[1])
		case len(payload) != 1 || payload[0] != sensorPing:
			return
		}
		_, _ = line.Write(reading(payload[0] | sensorAnswer)) // A closed line ends the loop.
	}
	for count, next := 1, began; line.Context().Err() == nil; {
		ctx, cancel := context.WithDeadline(line.Context(), next)
		input, _ := line.Receive(ctx)
		cancel()
		if len(input) > 0 {
			cutter.Add(frame.Piece{Source: frame.Source{Time: time.Now()}, Data: input}, obey)
		}
		cutter.Cut(time.Since(cutter.LastTime()) > format.Pause(), obey)
		if time.Now().Before(next) {
			continue
		}
		packet := reading(sensorReading)
		count++
		if count%damageEvery == 0 {
			packet[5] ^= 0x10
		}
		_, _ = line.Write(packet)
		next = time.Now().Add(interval)
	}
}

func sensorPayload(kind byte, seconds float64) []byte {
	knock := 0.0
	if math.Mod(seconds, 7) > 6.96 {
		knock = 4
	}
	payload := []byte{kind}
	for _, value := range []float64{
		100 * (23 + 2*math.Sin(seconds/9)), 1000 * 0.4 * math.Sin(3*seconds),
		1000 * (9.81 + 0.05*math.Sin(17*seconds) + knock),
	} {
		payload = binary.LittleEndian.AppendUint16(payload, uint16(int16(value)))
	}
	return payload
}
