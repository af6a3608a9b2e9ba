package diagnose

import (
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// line records a made-up stretch of traffic.
type line struct {
	*journal.Journal
	now time.Time
}

func (l *line) ask(slave int) []byte {
	frame := modbus.RTU.Encode(modbus.Read(slave, modbus.Holding, 0, 1).Message())
	l.now = l.now.Add(time.Second)
	l.AppendAt(l.now, journal.FrameOut, journal.Source{}, frame)
	return frame
}

func (l *line) hear(afterMs int, data []byte) {
	l.AppendAt(l.now.Add(time.Duration(afterMs)*time.Millisecond), journal.FrameIn, journal.Source{}, data)
}

func reply(slave int, value uint16) []byte {
	return modbus.RTU.Encode(modbus.Read(slave, modbus.Holding, 0, 1).Answer([]uint16{value}))
}

func evidenceOf(play func(*line)) *Evidence {
	l := &line{journal.New(1 << 20), time.Now()}
	play(l)
	e := &Evidence{Options: modbus.Options{Framing: modbus.RTU, Timeout: 200 * time.Millisecond}, Line: uart.Default}
	e.Read(l.Records(0, l.End()))
	return e
}

func TestTheTrafficSaysWhyThereIsNoAnswer(t *testing.T) {
	garbled := []byte{0x01, 0x83, 0xFE, 0x00, 0xC0, 0x9B, 0xF7}
	for name, c := range map[string]struct {
		play func(*line)
		want []Kind
	}{
		"a sound bus":              {func(l *line) { l.ask(1); l.hear(10, reply(1, 5)) }, nil},
		"silence":                  {func(l *line) { l.ask(1) }, []Kind{Silent}},
		"an echo alone":            {func(l *line) { l.hear(1, l.ask(1)) }, []Kind{Silent, Echo}},
		"an echo before the reply": {func(l *line) { l.hear(1, l.ask(1)); l.hear(9, reply(1, 5)) }, []Kind{Echo}},
		"a late reply":             {func(l *line) { l.ask(1); l.hear(350, reply(1, 5)) }, []Kind{SlowSlave}},
		"two replies": {
			func(l *line) { l.ask(1); l.hear(9, reply(1, 5)); l.hear(30, reply(1, 6)) }, []Kind{Collision},
		},
		"one garbled slave": {
			func(l *line) { l.ask(2); l.hear(9, reply(2, 5)); l.ask(1); l.hear(9, garbled) }, []Kind{Collision},
		},
		"nothing but noise": {func(l *line) { l.ask(1); l.hear(9, garbled) }, []Kind{WrongSettings}},
		"ASCII frames": {
			func(l *line) { l.ask(1); l.hear(9, []byte(":0103020005F5\r\n")) }, []Kind{WrongSettings},
		},
		"another master": {func(l *line) {
			l.ask(1)
			l.hear(9, modbus.RTU.Encode(modbus.Read(7, modbus.Input, 4, 2).Message()))
		}, []Kind{OtherMaster}},
		"a console": {func(l *line) { l.hear(1, l.ask(1)[:3]); l.hear(2, []byte("^C\r\nroot@board:~# ")) }, []Kind{Console}},
	} {
		t.Run(name, func(t *testing.T) {
			var kinds []Kind
			for _, finding := range evidenceOf(c.play).Findings(1) {
				kinds = append(kinds, finding.Kind)
			}
			require.Equal(t, c.want, kinds)
		})
	}
}

func TestAScanNamesTheSpeedAtWhichASlaveAnswered(t *testing.T) {
	own, other := evidenceOf(func(l *line) { l.ask(1) }), evidenceOf(func(l *line) { l.ask(1); l.hear(9, reply(1, 5)) })
	other.Line.BaudRate = 9600
	findings := OfScan(uart.Default, []*Evidence{own, other})
	require.Len(t, findings, 1)
	require.EqualError(t, findings[0].Detail, "Slave 1 answers at 9600 8N1, and the port is set to 115200 8N1")
}

func FuzzAnyTrafficCanBeJudged(f *testing.F) {
	f.Add(reply(1, 5))
	f.Fuzz(func(t *testing.T, heard []byte) {
		for _, finding := range evidenceOf(func(l *line) { l.ask(1); l.hear(9, heard) }).Findings(AnySlave) {
			require.NotEmpty(t, finding.Advice.Error())
		}
	})
}
