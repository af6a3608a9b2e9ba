package session_test

import (
	"context"
	"fmt"
	"io"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"serialdeck/core/text/match/expect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func anything(timeout time.Duration) session.Wait {
	return session.Wait{Options: expect.Options{MaxBytes: 1 << 20}, Timeout: timeout, Any: true}
}

func command(text, until string) session.CommandRequest {
	return session.CommandRequest{Data: []byte(text), Wait: session.Wait{
		Options: expect.Options{Until: until, Echo: text, StripANSI: true, MaxBytes: 1 << 20}, Timeout: rig.Patience,
	}}
}

func send(ctx context.Context, c *session.Client, target session.Target, text string) (int, error) {
	return c.Send(ctx, target, session.SendRequest{Data: []byte(text)})
}

// hang starts a command that holds the turn until the device says "end".
func hang(t *testing.T, b *rig.Bench, device *rig.Pty, target session.Target) func() (session.Reply, error) {
	t.Helper()
	result := rig.Async(func() (session.Reply, error) {
		return b.AI.Command(t.Context(), target, command("wait\n", "end"))
	})
	device.Expect("wait\n")
	return result
}

func TestAWaitingReadNeverTakesACommandsReply(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	read := rig.Async(func() (session.Reply, error) { return b.AI.Read(t.Context(), target, anything(rig.Patience)) })
	for range 50 {
		result := hang(t, b, device, target)
		device.Say("the end")
		reply, err := result()
		require.NoError(t, err)
		require.Equal(t, "the end", reply.Text)
	}
	device.Say("!")
	reply, err := read()
	require.NoError(t, err)
	require.Equal(t, "!", reply.Text)
}

func TestConcurrentCommandsEachGetTheirOwnReply(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	device.Serve(func(line io.ReadWriter) {
		for n := 0; ; {
			if _, err := fmt.Fscanf(line, "ask %d\n", &n); err != nil {
				return
			}
			_, _ = fmt.Fprintf(line, "is %d;", n)
		}
	})
	var clients sync.WaitGroup
	for client := range 8 {
		clients.Go(func() {
			for n := client * 100; n < client*100+50; n++ {
				reply, err := b.AI.Command(t.Context(), target, command(fmt.Sprintf("ask %d\n", n), ";"))
				assert.NoError(t, err)
				assert.Equal(t, fmt.Sprintf("is %d;", n), reply.Text)
			}
		})
	}
	clients.Wait()
}

func TestTheEngineerBypassesTheTurnAndAbandonedWorkIsSkipped(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	result := hang(t, b, device, target)
	ctx, leave := context.WithCancel(t.Context())
	queued := rig.Async(func() (int, error) { return send(ctx, b.AI, target, "never") })
	rig.Eventually(t, "the send is queued", func() bool { return len(target.Queue()) == 2 })
	_, err := send(t.Context(), b.Engineer, target, "y\n")
	require.NoError(t, err)
	device.Expect("y\n")
	leave()
	_, err = queued()
	require.ErrorIs(t, err, context.Canceled)
	device.Say("end")
	_, err = result()
	require.NoError(t, err)
	require.Empty(t, device.Drain())
}

func TestQueuedWorkNeverReachesAReopenedPort(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	result := hang(t, b, device, target)
	queued := rig.Async(func() (int, error) { return send(t.Context(), b.AI, target, "stale") })
	rig.Eventually(t, "the send is queued", func() bool { return len(target.Queue()) == 2 })
	_, err := b.Engineer.Open(t.Context(), session.OpenRequest{Name: device.Name, Line: uart.Settings{BaudRate: 9600}})
	require.NoError(t, err)
	_, err = result()
	require.ErrorIs(t, err, session.ErrNotConnected)
	_, err = queued()
	require.ErrorIs(t, err, session.ErrNotConnected)
	require.Empty(t, device.Drain())
}

func TestAStalledWriteFailsHonestlyAndDoesNotDelayAClose(t *testing.T) {
	b := rig.NewBench(t)
	b.Set("flow_control", "Software")
	device, target := b.OpenPty()
	device.Say("\x13")
	rig.Deliver(device, target, "x")
	n, err := send(t.Context(), b.AI, target, "abc")
	require.ErrorContains(t, err, "XOFF")
	require.ErrorContains(t, err, "0 of 3 bytes")
	require.Zero(t, n)
	require.Equal(t, session.Faulted, target.Status().State)

	stalled := rig.Async(func() (int, error) { return send(t.Context(), b.AI, target, "def") })
	rig.Eventually(t, "the write has begun", func() bool { return len(target.Queue()) == 1 })
	require.NoError(t, b.Engineer.Close(t.Context(), target.Port))
	_, err = stalled()
	require.ErrorContains(t, err, "closed by the engineer")
	device.Say("\x11")
	require.Empty(t, device.Drain())
}

func TestAReaderThatFellBehindIsToldHowMuchItLost(t *testing.T) {
	b := rig.NewBench(t)
	b.Set("scrollback_mb", "1")
	device, target := b.OpenPty()
	const total = 3 << 20
	rig.Deliver(device, target, strings.Repeat("x", total))
	wait := anything(time.Second)
	wait.MaxBytes = total
	reply, err := b.AI.Read(t.Context(), target, wait)
	require.NoError(t, err)
	require.Positive(t, reply.Lost)
	require.EqualValues(t, total, reply.Lost+int64(len(reply.Raw)))
}

func TestTheSameSettingsSelectWithoutReopening(t *testing.T) {
	b := rig.NewBench(t)
	b.Boards.OfferDemo()
	b.Open(demo.ConsolePort)
	board := b.Boards.Device(demo.ConsolePort)
	_, err := b.AI.Open(t.Context(), session.OpenRequest{Name: demo.ConsolePort, Line: uart.Default, Replace: true})
	require.NoError(t, err)
	require.Same(t, board, b.Boards.Device(demo.ConsolePort))
	require.Equal(t, []uart.Lines{{}}, board.Lines(), "DTR and RTS are never asserted unless asked for")
}

func TestOnlyAnAIRetargetsTheAI(t *testing.T) {
	b := rig.NewBench(t)
	_, first := b.OpenPty()
	_, second := b.OpenPty()
	require.Same(t, first.Port, b.Roster().Active)
	require.True(t, b.AssistantsReach(first.Port))
	require.False(t, b.AssistantsReach(second.Port))
	_, err := b.AI.Open(t.Context(), session.OpenRequest{Name: t.TempDir() + "/missing", Replace: true})
	require.ErrorIs(t, err, port.ErrNotFound)
	require.NoError(t, first.Check(), "a failed connect leaves the active port open")
	require.NoError(t, b.AI.Close(t.Context(), first.Port))
	_, err = b.AI.Resolve(t.Context(), "")
	require.ErrorIs(t, err, session.ErrNotConnected, "the next command must not go to another board")
	require.NoError(t, second.Check())
}

func TestPacingKeepsASmallFIFOFromOverflowing(t *testing.T) {
	b := rig.NewBench(t)
	b.Set("char_delay_ms", "2")
	text := strings.Repeat("0123456789abcdef", 4)
	for name, sender := range map[string]*session.Client{"window": b.Engineer, "tool": b.AI} {
		kept := make(chan string, 1)
		b.Boards.Plug(demo.Board{Info: port.Info{Name: name}, Firmware: rig.SmallFIFO(len(text), kept)})
		_, err := send(t.Context(), sender, b.Open(name), text)
		require.NoError(t, err)
		require.Equal(t, text, <-kept, name)
	}
}

func TestAutoSendRepeatsUntilHeldOrOffAndStaysWithItsPort(t *testing.T) {
	b := rig.NewBench(t)
	b.Set("auto_send_payload", "hi", "auto_send_interval_ms", "20", config.AutoSendKey, "true")
	device, target := b.OpenPty()
	device.Expect("hi\r\nhi\r\n")
	other, _ := b.OpenPty()
	require.Empty(t, other.Drain())

	_, err := b.AI.Send(t.Context(), target, session.SendRequest{Data: []byte("!"), Pause: true})
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(device.Drain(), "!"))
	b.AI.Leave()
	device.Expect("hi\r\n")
	b.Set(config.AutoSendKey, "false")
	device.Drain()
	require.Empty(t, device.Drain())
}

func TestAutoReplyAnswersEachOccurrenceOnce(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	rig.Deliver(device, target, "PING from before")
	b.Set("auto_reply_pattern", "PING", "auto_reply_response", "PONG", "auto_reply_enabled", "true")
	rig.Deliver(device, target, "PI")
	device.Say("NG PING")
	device.Expect("PONG\r\nPONG\r\n")
	require.Empty(t, device.Drain())
}

func TestAutoReplyDoesNotLoopOnItsEcho(t *testing.T) {
	for _, response := range []string{"PING", "got PING!"} {
		b := rig.NewBench(t)
		device, _ := b.OpenPty()
		b.Set("auto_reply_pattern", "PING", "auto_reply_response", response, "auto_reply_enabled", "true")
		for range 2 {
			device.Say("PING\r\n")
			device.Expect(response + "\r\n")
			device.Say(response + "\r\n")
			require.Empty(t, device.Drain())
		}
	}
}
