package bridge_test

import (
	"math/rand/v2"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
	"serialdeck/core/link/bridge"
	"serialdeck/core/record/lines"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type bench struct {
	*rig.Bench
	mcu, modem *rig.Pty
	a, b       session.Target
}

func start(t *testing.T) *bench {
	b := &bench{Bench: rig.NewBench(t)}
	b.mcu, b.a = b.OpenPty()
	b.modem, b.b = b.OpenPty()
	require.NoError(t, bridge.Start(t.Context(), b.Engineer, b.a.Port, b.b.Port))
	return b
}

func shown(target session.Target) (text string) {
	for line := range lines.Scan(target.Journal, lines.Options{}, 0, lines.Newest) {
		text += line.Kind.Arrow() + " " + line.Text() + "\n"
	}
	return text
}

func awaitShown(t *testing.T, target session.Target, text string) {
	t.Helper()
	rig.Eventually(t, text, func() bool { return strings.Contains(shown(target), text) })
}

func TestADialogueIsOneTimelineHoweverItIsSplit(t *testing.T) {
	b := start(t)
	b.mcu.Say("AT+CSQ\r")
	b.modem.Expect("AT+CSQ\r")
	for _, piece := range []string{"+CS", "Q: 2", "1\r\nO", "K\r\n"} {
		b.modem.Say(piece)
		b.mcu.Expect(piece)
	}
	require.Contains(t, shown(b.a), "← AT+CSQ\n→ +CSQ: 21\n→ OK\n")
	_, err := b.AI.Send(t.Context(), b.b, session.SendRequest{Data: []byte("x")})
	require.ErrorContains(t, err, "a bridge")
	require.ErrorContains(t, bridge.Start(t.Context(), b.Engineer, b.b.Port, b.a.Port), "bridged already")

	_, err = b.Engineer.StopJob(t.Context(), b.Gate.Jobs()[1].ID)
	require.NoError(t, err)
	awaitShown(t, b.a, "No longer bridged")
	b.mcu.Say("AT\r")
	require.Empty(t, b.modem.Drain())
}

func TestASlowSideGetsEveryByteInOrder(t *testing.T) {
	b := start(t)
	data := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It cannot fail.
	rig.Deliver(b.mcu, b.a, string(data))
	b.modem.Say("up")
	b.mcu.Expect("up")
	b.modem.Expect(string(data))
}

func TestWhatIsNotPassedOnIsCountedAndNeverSentLater(t *testing.T) {
	b := start(t)
	listen := func(on string) {
		require.NoError(t, b.Engineer.SetPortConfig(t.Context(), b.b.Port, config.Must("listen_only"), on))
	}
	listen("true")
	b.mcu.Say("12345")
	awaitShown(t, b.a, "listen only")
	b.modem.Say("RING")
	b.mcu.Expect("RING")
	listen("false")
	b.mcu.Say("a")
	b.modem.Expect("a")
	awaitShown(t, b.b, "5 bytes from")

	require.NoError(t, b.Engineer.Close(t.Context(), b.b.Port))
	b.mcu.Say("123")
	rig.Eventually(t, "that is noted", func() bool { return strings.Count(shown(b.a), "is not reaching") == 2 })
	b.Open(b.modem.Name)
	b.mcu.Say("b")
	b.modem.Expect("b")
	awaitShown(t, b.a, "3 bytes from")
}

func TestAWritePastARowsLimitsIsStoppedThoughItComesInPieces(t *testing.T) {
	b := start(t)
	speed := regmap.Row{Name: "Speed", Address: "1", Limits: regmap.Limits{Max: regmap.Some(2.0)}}
	drive := regmap.Map{Name: "drive", Brand: "Generic", Slave: 1, Rows: []regmap.Row{speed}}
	require.NoError(t, b.PLC.Table(b.b.Port).SetMap(drive))
	const write3, read = "\x01\x06\x00\x01\x00\x03\x98\x0B", "\x01\x03\x00\x00\x00\x02\xC4\x0B"
	b.mcu.Say(write3[:5])
	b.modem.Expect(write3[:5])
	b.mcu.Say(write3[5:])
	awaitShown(t, b.a, "is not reaching")
	b.mcu.Say(read)
	b.modem.Expect(read)
}
