//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func headlessOnPty(t *testing.T) (*rig.Pty, *mcptest.Client) {
	t.Helper()
	device := rig.NewPty(t)
	return device, startHeadless(t, device.Name).client("agent")
}

// hear writes as the device, and waits until the app has it.
func hear(t *testing.T, device *rig.Pty, ai *mcptest.Client, text string) {
	t.Helper()
	want := len(ai.Pushed()) + len(text)
	device.Say(text)
	rig.Eventually(t, "it arrives", func() bool { return len(ai.Pushed()) >= want })
}

func TestOutputOutlivesACancelledCommandAndALostDevice(t *testing.T) {
	device, ai := headlessOnPty(t)
	ai.Send(mcptest.Request(1, "serial_run_command", `{"command":"x","until":"#","timeout_ms":60000}`))
	device.Expect("x\n")
	hear(t, device, ai, "partial\n")
	ai.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	require.Equal(t, "partial\n", ai.Call("serial_read", `{"until":"line"}`))

	ai.Send(mcptest.Request(2, "serial_run_command", `{"command":"y","until":"#","timeout_ms":60000}`))
	device.Expect("y\n")
	hear(t, device, ai, "last words")
	device.Unplug()
	for _, m := range []mcptest.Message{ai.Response(), ai.Try("serial_read", `{}`)} {
		require.True(t, m.Result.IsError)
		require.Contains(t, string(m.Result.StructuredContent), "last words")
	}
}

func TestUntilNeverMatchesAnEchoThatWraps(t *testing.T) {
	for _, shell := range [][]string{
		{"env", "LANG=C", "bash", "--norc"},
		{"bash", "--norc"},
		{"busybox", "sh"},
		{"dash"},
	} {
		ai := startHeadless(t, rig.Shell(t, t.TempDir(), shell...).Name).client("agent")
		ai.Call("serial_read", `{"until":"sequence","terminator":"# ","timeout_ms":20000}`)
		for padding := 30; padding < 62; padding++ {
			command := fmt.Sprintf("echo $((6*7))%s; echo FINISHED", strings.Repeat("x", padding))
			reply := ai.Call("serial_run_command", fmt.Sprintf(`{"command":%q,"until":"FINISHED","timeout_ms":20000}`, command))
			require.Regexp(t, `42x+\r\nFINISHED$`, reply, "%v with %d", shell, padding)
			ai.Call("serial_read", `{"until":"sequence","terminator":"# ","timeout_ms":20000}`)
		}
	}
}

func TestAPromptThatIsRepaintedBeforeTheEchoEndsIsNoAnswer(t *testing.T) {
	device, ai := headlessOnPty(t)
	const prompt, request = "\x1b[1;32mnode:~$ \x1b[m", `{"command":"tank level","until":"node:~$ ","timeout_ms":20000}`
	ai.Send(mcptest.Request(1, "serial_run_command", request))
	device.Expect("tank level\n")
	device.Say("tank\x1b[12D\x1b[J[00:01] <inf> pump on\r\n" + prompt + "tank level\r\nlevel: 73\r\n" + prompt)
	require.Contains(t, ai.Response().Result.Content[0].Text, "level: 73")

	ai.Send(mcptest.Request(1, "serial_run_command", request))
	device.Expect("tank level\n")
	device.Say("\r\x1b[Klevel: 74\r\n" + prompt) // A device that edits its line but does not echo.
	require.Contains(t, string(ai.Response().Result.StructuredContent), `"matched":true`)
}

func TestNewsBeforeAnATCommandsEchoIsNotItsAnswer(t *testing.T) {
	device, ai := headlessOnPty(t)
	for _, pieces := range [][]string{
		{"\r\n+CREG: 5\r\nAT+CSQ\r\r\n"},
		{"\r\n+CREG: 5\r\n", "AT+CSQ\r\r\n"},
		{"ready\r\nAT+CSQ\r\r\n"},
	} {
		ai.Send(mcptest.Request(1, "send_command", `{"command":"AT+CSQ","timeout_ms":20000}`))
		device.Expect("AT+CSQ\r\n")
		for _, piece := range pieces {
			device.Say(piece)
			require.Empty(t, device.Drain()) // Longer than the quiet that ends a reply.
		}
		device.Say("+CSQ: 18,0\r\n\r\nOK\r\n")
		require.Contains(t, ai.Response().Result.Content[0].Text, "+CSQ: 18,0")
	}
}

func TestTextThatACarriageReturnEndsIsFoundAndRead(t *testing.T) {
	device, ai := headlessOnPty(t)
	hear(t, device, ai, "7.013\r*OK\r\nnext\r")
	require.Contains(t, ai.Call("serial_history", `{"pattern":"7\\.013"}`), `"text":"7.013"`)
	ai.Call("set_config", setting("cr_breaks_line", true))
	for _, want := range []string{"7.013\r", "*OK\r\n", "next\r"} {
		require.Equal(t, want, ai.Call("serial_read", `{"until":"line"}`))
	}
}

func TestEachScreenHasItsOwnSavedCursor(t *testing.T) {
	device, ai := headlessOnPty(t)
	hear(t, device, ai, "one\r\ntwo\r\n\x1b[?1049h\x1b[9;9H\x1b7\x1b[?1049l# ")
	require.True(t, strings.HasPrefix(ai.Call("serial_screen", `{}`), "one\ntwo\n#\n"))
}

// keepSaying writes text as the device until the test ends or stop is called.
func keepSaying(t *testing.T, device *rig.Pty, text string, every time.Duration) (stop func()) {
	ticker, done := time.NewTicker(every), make(chan struct{})
	wait := rig.Async(func() (int, error) {
		for {
			select {
			case <-ticker.C:
				_, _ = device.WriteString(text) // The test notices a dead line.
			case <-done:
				return 0, nil
			case <-t.Context().Done():
				return 0, nil
			}
		}
	})
	return func() {
		close(done)
		_, _ = wait()
	}
}

func TestEveryTransferTimesOutOnABoardThatOnlyChatters(t *testing.T) {
	local := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(local, []byte("data"), 0o600))
	for _, tool := range []string{"serial_send_file", "serial_receive_file"} {
		for _, protocol := range []string{"xmodem", "ymodem", "zmodem"} {
			t.Run(tool+" "+protocol, func(t *testing.T) {
				t.Parallel()
				device, ai := headlessOnPty(t)
				defer keepSaying(t, device, "tick\r\n", 10*time.Millisecond)()
				m := ai.Try(tool,
					fmt.Sprintf(`{"local_path":%q,"protocol":%q,"start_command":false,"timeout_ms":50,"overwrite":true}`, local,
						protocol))
				require.Contains(t, m.Result.Content[0].Text, "gave up")
			})
		}
	}
}

func TestAReceiverThatInvitesWithoutAPauseGetsItsFirstBlockOnce(t *testing.T) {
	device, ai := headlessOnPty(t)
	local := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(local, []byte("data"), 0o600))
	stop := keepSaying(t, device, "C", 20*time.Millisecond)
	ai.Send(mcptest.Request(1, "serial_send_file",
		fmt.Sprintf(`{"local_path":%q,"protocol":"ymodem","start_command":false}`, local)))
	device.Expect("\x01\x00\xFFf\x00")
	stop()
	device.Say("CC") // These crossed the block.
	require.Len(t, device.Drain(), 128+5-5)
}
