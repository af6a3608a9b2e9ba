package detect_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/detect"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var request = modbus.RTU.Encode(modbus.Message{Slave: 1, Function: modbus.ReadHolding, Data: []byte{0, 0, 0, 1}})

var talk = map[string]detect.Kind{
	"$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47\r\n": detect.NMEA,
	"AT\r\r\nOK\r\n":   detect.AT,
	"\r\n/tmp # ":      detect.Shell,
	"\r\nroot@imx:~# ": detect.Shell,
	"\r\n=> ":          detect.UBoot,
	"\r\n>>> ":         detect.Python,
	"\x1b[32mI (1200) sensor:\x1b[0m temp:23.4 humidity:46.0\r\n": detect.Text,
	"512,498,1023\r\n510,499,1020\r\n":                            detect.Text,
	"温度 23.4 度, 湿度 46 正常\r\n":                                     detect.Text,
	string(request):                                               detect.ModbusRTU,
}

func TestOnlyTheRightSpeedIsSure(t *testing.T) {
	for text, want := range talk {
		for _, repeats := range []int{1, 2, 9} {
			sent := []byte(strings.Repeat(text, repeats))
			for _, sendRate := range detect.UsualRates {
				for _, hearRate := range detect.UsualRates {
					heard := rig.Heard(sent, sendRate, hearRate)
					kind, sure := detect.Judge(heard, "")
					require.Equal(t, sendRate == hearRate, sure, "%q at %d heard at %d as %q", text, sendRate, hearRate, heard)
					require.True(t, !sure || kind == want, "%q is %s", text, kind)
					require.False(t, sure && detect.Garbled(heard, ""))
				}
			}
		}
	}
}

func TestWrongSpeedsOfAnyTextAndNoiseAreNeverSure(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	words := strings.Fields("the boot UUUU ffff 0 1 23.5 ok error: [ ] # $ = wifi \x00 ~~ xx")
	tried, hinted := 0, 0
	for range 20_000 {
		var sent []byte
		for range 1 + random.IntN(30) {
			sent = append(append(sent, words[random.IntN(len(words))]...), " \n"[random.IntN(5)/4])
		}
		rates := random.Perm(len(detect.UsualRates))
		heard := rig.Heard(sent, detect.UsualRates[rates[0]], detect.UsualRates[rates[1]])
		_, sure := detect.Judge(heard, "")
		require.False(t, sure, "%q heard as %q", sent, heard)
		if len(heard) >= 32 {
			tried++
		}
		if len(heard) >= 32 && detect.Garbled(heard, "") {
			hinted++
		}
	}
	require.Greater(t, hinted, tried*95/100)
}

// talker opens a board that repeats its text at its own speed, and records what it is sent.
func talker(t *testing.T, text []byte, rate int) (*rig.Bench, session.Target) {
	t.Helper()
	b, opened := rig.NewBench(t), make(chan *demo.Device, 1)
	b.Boards.Plug(demo.Board{Info: port.Info{Name: "board"}, Firmware: func(line *demo.End) {
		device := <-opened
		for notify.Sleep(line.Context(), 5*time.Millisecond) == nil {
			_, _ = line.Write(rig.Heard(text, rate, device.Settings().BaudRate))
		}
	}})
	target := b.Open("board")
	opened <- b.Boards.Device("board")
	return b, target
}

func TestThePortIsLeftAtTheSpeedFoundAndNothingIsSent(t *testing.T) {
	b, target := talker(t, []byte("sensor 1 reads 23.4 and is well\r\n"), 19200)
	rig.Eventually(t, "it sounds wrong", func() bool { return detect.SoundsGarbled(target.Port) })
	found, err := detect.Speed(t.Context(), b.AI, target, detect.Request{Listen: 2 * time.Second})
	require.NoError(t, err)
	require.Equal(t, 19200, found.BaudRate)
	require.Equal(t, 19200, b.Boards.Device("board").Settings().BaudRate)
	require.Equal(t, 19200, target.Status().Settings.Line.BaudRate)
	require.False(t, detect.SoundsGarbled(target.Port))
	_, sent := target.Counters()
	require.Zero(t, sent)
}

func TestThePortIsLeftAsItWasWhenUnsureOrStopped(t *testing.T) {
	b, target := talker(t, bytes.Repeat([]byte{0xB5, 0x62, 1, 7, 0x90}, 20), 9600)
	found, err := detect.Speed(t.Context(), b.AI, target,
		detect.Request{Rates: []int{9600, 19200}, Listen: 500 * time.Millisecond})
	require.NoError(t, err)
	require.Zero(t, found.BaudRate)
	require.Equal(t, detect.Binary, found.Kind)
	require.Equal(t, 115200, b.Boards.Device("board").Settings().BaudRate)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err = detect.Speed(ctx, b.AI, target, detect.Request{Progress: func(tried, _, _ int) {
		if tried == 2 {
			stop()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 115200, b.Boards.Device("board").Settings().BaudRate)
}
