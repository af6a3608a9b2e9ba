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

// The sensor's frame types.
const (
	sensorReading, sensorBattery       = 0x01, 0x02
	sensorPing, sensorRate, sensorGain = 0x10, 0x11, 0x12
	// sensorAnswer is set in the type of the frame that answers a command.
	sensorAnswer = 0x80
)

// sensor is a motion sensor's state.
type sensor struct {
	line     *End
	format   *frame.Codec
	began    time.Time
	interval time.Duration
	// gain is in hundredths, and multiplies ax.
	gain uint16
}

// Sensor is the firmware of a motion sensor that sends binary frames. Now and then the line damages one.
func Sensor(line *End) {
	const damageEvery, batteryEvery = 500, 50
	s := &sensor{line, frame.DemoSensor.MustCompile(), time.Now(), 20 * time.Millisecond, 100}
	cutter := s.format.NewCutter()
	for count, next := 1, s.began; line.Context().Err() == nil; {
		ctx, cancel := context.WithDeadline(line.Context(), next)
		input, _ := line.Receive(ctx)
		cancel()
		if len(input) > 0 {
			cutter.Add(frame.Piece{Source: frame.Source{Time: time.Now()}, Data: input}, s.obey)
		}
		cutter.Cut(time.Since(cutter.LastTime()) > s.format.Pause(), s.obey)
		if time.Now().Before(next) {
			continue
		}
		packet := s.reading(sensorReading)
		count++
		if count%damageEvery == 0 {
			packet[5] ^= 0x10
		}
		if count%batteryEvery == 0 {
			packet = append(s.battery(), packet...)
		}
		_, _ = line.Write(packet) // A closed line ends the loop.
		next = time.Now().Add(s.interval)
	}
}

func (s *sensor) obey(f *frame.Frame) {
	var answer []byte
	switch payload := f.Data[3 : len(f.Data)-2]; {
	case !f.OK:
	case len(payload) == 1 && payload[0] == sensorPing:
		answer = s.reading(sensorPing | sensorAnswer)
	case len(payload) == 2 && payload[0] == sensorRate && payload[1] > 0:
		s.interval = time.Second / time.Duration(payload[1])
		answer = s.reading(sensorRate | sensorAnswer)
	case len(payload) == 3 && payload[0] == sensorGain:
		s.gain = binary.LittleEndian.Uint16(payload[1:])
		answer = s.packet([]byte{sensorGain | sensorAnswer}, float64(s.gain))
	}
	if answer != nil {
		_, _ = s.line.Write(answer) // A closed line ends the loop.
	}
}

func (s *sensor) packet(head []byte, words ...float64) []byte {
	for _, word := range words {
		head = binary.LittleEndian.AppendUint16(head, uint16(int32(word)))
	}
	packet, _ := s.format.Wrap(head) // It fits.
	return packet
}

func (s *sensor) reading(kind byte) []byte {
	seconds, knock := time.Since(s.began).Seconds(), 0.0
	if math.Mod(seconds, 7) > 6.96 {
		knock = 4
	}
	return s.packet([]byte{kind}, 100*(23+2*math.Sin(seconds/9)), 4*float64(s.gain)*math.Sin(3*seconds),
		1000*(9.81+0.05*math.Sin(17*seconds)+knock))
}

func (s *sensor) battery() []byte {
	const draining, unbalanced = 2, 2
	used := math.Mod(time.Since(s.began).Seconds(), 600)
	return s.packet([]byte{sensorBattery, draining, unbalanced}, 3900-used, 3780-used)
}
