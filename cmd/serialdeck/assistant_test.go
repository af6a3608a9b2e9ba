//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

type waited struct {
	Matched     bool
	Index       int
	Groups      []string
	Line        string
	Before      []string
	Offset      int64
	ElapsedMs   int    `json:"elapsed_ms"`
	Skipped     int    `json:"skipped_lines"`
	RepliesSent int    `json:"replies_sent"`
	StopReason  string `json:"stop_reason"`
}

func wait(ai *mcptest.Client, arguments string) (w waited) {
	ai.Into(&w, "serial_wait", arguments)
	return w
}

type executed struct {
	Output, Hint, Note string
	Completed          bool
	Code               int `json:"exit_code"`
}

func execute(ai *mcptest.Client, arguments string) (e executed) {
	ai.Into(&e, "serial_exec", arguments)
	return e
}

// gpsAt9600 is heard as a UART would hear it at the speed that the pty is set to.
func gpsAt9600(t *testing.T) *rig.Pty {
	t.Helper()
	const sentence = "$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47\r\n"
	device := rig.NewPty(t)
	raw, err := device.SyscallConn()
	require.NoError(t, err)
	device.Serve(func(line io.ReadWriter) {
		for err := error(nil); err == nil; time.Sleep(50 * time.Millisecond) {
			rate := 9600
			_ = raw.Control(func(fd uintptr) {
				if settings, err := unix.IoctlGetTermios(int(fd), unix.TCGETS2); err == nil {
					rate = int(settings.Ospeed)
				}
			})
			_, err = line.Write(rig.Heard([]byte(sentence), 9600, rate))
		}
	})
	return device
}

func TestAnUnknownPortIsIdentifiedInTwoCalls(t *testing.T) {
	device, ai := gpsAt9600(t), startHeadless(t).client("agent")
	var found struct {
		BaudRate     int `json:"baud_rate"`
		Kind, Sample string
	}
	ai.Into(&found, "serial_open", fmt.Sprintf(`{"port":%q}`, device.Name))
	require.Contains(t, ai.Into(new(struct{}), "serial_read", `{"max_bytes":500,"timeout_ms":20000}`),
		"the speed may be wrong")
	ai.Into(&found, "serial_detect", `{}`)
	require.Equal(t, 9600, found.BaudRate)
	require.Equal(t, "nmea", found.Kind)
	require.Contains(t, found.Sample, "$GPGGA,123519")
	require.Contains(t, ai.Call("serial_history", `{"pattern":"^Changed"}`), "what is above arrived at 115200")
}

func TestTheWindowOffersToDetectAWrongSpeed(t *testing.T) {
	app := startWindow(t, gpsAt9600(t).Name)
	app.click("button", "Detect speed")
	app.find("text", "talks at 9600 baud")
	app.find("button", "^9600 8N1$")
	app.find("view", `GPGGA,123519`)
}

func TestTheFirstOfPassOrFailAfterMuchChatter(t *testing.T) {
	device, ai := headlessOnPty(t)
	const lines = 100_000
	chatter := strings.Repeat("\x1b[32mI (1234) test:\x1b[0m all is well so far, 0 to go\r\n", lines)
	require.Greater(t, len(chatter), 5_000_000)
	device.Serve(func(line io.ReadWriter) { _, _ = io.WriteString(line, chatter+"FAIL: case 17\r\nPASS\r\n") })
	got := wait(ai, `{"patterns":["PASS","FAIL: case (\\d+)"],"timeout_ms":60000}`)
	require.Equal(t, []any{1, []string{"17"}, "FAIL: case 17", 5, lines - 5},
		[]any{got.Index, got.Groups, got.Line, len(got.Before), got.Skipped})
	require.Equal(t, "PASS", wait(ai, `{"patterns":["PASS","FAIL"]}`).Line, "the next wait goes on after the match")
	require.Equal(t, "FAIL: case 17", wait(ai, fmt.Sprintf(`{"patterns":["^F.*"],"from_offset":%d}`, got.Offset)).Line)
}

func TestSendOnOnePortAndWaitOnAnother(t *testing.T) {
	button, ai := headlessOnPty(t)
	lamp := rig.NewPty(t)
	ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, lamp.Name))
	ai.Into(new(struct{}), "serial_write", fmt.Sprintf(`{"port":%q,"data":"press"}`, button.Name))
	button.Expect("press")
	lamp.Say("lamp on\n") // Between the two calls.
	require.True(t, wait(ai, fmt.Sprintf(`{"port":%q,"patterns":["lamp on"]}`, lamp.Name)).Matched)
}

func TestAWaitRefusesBadPatternsDelaysNobodyAndReportsAnUnplug(t *testing.T) {
	device := rig.NewPty(t)
	app := startHeadless(t, device.Name)
	ai, watcher := app.client("agent"), app.client("watcher")
	require.Contains(t, ai.Refused("serial_wait", `{"send":"x","patterns":["ok","a(b"]}`), `"a(b"`)
	require.Contains(t, ai.Refused("serial_wait", `{"send":"x","replies":[{"on":"[","send":"y"}]}`), `"["`)
	require.Contains(t, ai.Refused("serial_wait", `{"send":"x","patterns":["\\n=> "]}`), "one line at a time")
	require.Contains(t, ai.Refused("serial_wait", `{"reset":"esp32","timeout_ms":60000}`), "no signal changed")

	watcher.Send(mcptest.Request(1, "serial_wait", `{"patterns":["never"],"timeout_ms":600000}`))
	ai.Call("serial_write", `{"data":"first"}`)
	device.Expect("first")
	hear(t, device, ai, "last words")
	watcher.Ask(`{"jsonrpc":"2.0","id":2,"method":"ping"}`)
	device.Unplug()
	require.Regexp(t, `last words.*"disconnected"|not connected.*last words`,
		strings.ToLower(string(watcher.Response().Result.StructuredContent)))
}

func TestAPromptIsAnsweredOnceAndOnlyWhileItWaits(t *testing.T) {
	device, ai := headlessOnPty(t)
	const call = `{"patterns":["DONE"],"replies":[{"on":"Sure|Erase","send":"y"}],"timeout_ms":200}`
	hear(t, device, ai, "Sure?")
	require.Equal(t, 1, wait(ai, call).RepliesSent)
	require.Zero(t, wait(ai, call).RepliesSent)
	hear(t, device, ai, "\nErase?\nNo answer; booting\n")
	require.Zero(t, wait(ai, call).RepliesSent)
	require.Equal(t, "y", device.Drain())

	hear(t, device, ai, "RESULT: FA")
	require.False(t, wait(ai, `{"patterns":["RESULT: (\\w+)\\r?\\n"],"timeout_ms":100}`).Matched)
	require.Contains(t, ai.Into(new(waited), "serial_wait", `{"patterns":["RESULT: (\\w+)"]}`), "may be cut short")
	hear(t, device, ai, "IL\r\nRESULT: PASS\r\n")
	require.Equal(t, []string{"PASS"}, wait(ai, `{"patterns":["RESULT: (\\w+)\\r?\\n"]}`).Groups)
}

func TestTheOddLinesOfALongLogComeOutOnTop(t *testing.T) {
	device, ai := headlessOnPty(t)
	odd := map[int]string{
		9000: "brownout detector was triggered", 25_000: "i2c: no ack from 0x3c", 41_000: "heap corrupt at 0x3ffb1a20",
	}
	var log strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 50_000 {
		usual := []string{
			fmt.Sprintf("temp=%.1f rssi=%d", float64(i%900)/10-20, i%90-80),
			fmt.Sprintf("tx id=%08x key=%s", i*2654435761%(1<<32), strconv.FormatUint(random.Uint64()>>24, 36)),
			fmt.Sprintf("peer %02x:%02x:%02x joined", i%256, i/7%256, i/3%256), fmt.Sprintf("error %d: retry", i%5),
		}[i%4]
		if line, isOdd := odd[i]; isOdd {
			usual = line
		}
		fmt.Fprintf(&log, "[%9.3f] %s\r\n", float64(i)/7, usual)
	}
	device.Serve(func(line io.ReadWriter) { _, _ = io.WriteString(line, log.String()+"\x01\x03\x02\x00\x2a\x39\x9b\n") })
	wait(ai, `{"patterns":["\\*9"],"timeout_ms":60000}`)

	var summary struct{ Groups []struct{ Example string } }
	text := ai.Into(&summary, "serial_history", `{"summary":true}`)
	require.Len(t, summary.Groups, 8)
	require.Regexp(t, `rarest first:\n1× .*brownout.*\n1× .*no ack.*\n1× .*heap corrupt.*\n1× 01 03 02 00 2A 39 9B`, text)
	require.Less(t, len(text)+len(ai.Try("serial_history", `{"summary":true}`).Result.StructuredContent), 2000)

	var search struct {
		Total     int `json:"total_matches"`
		Truncated bool
		Text      string
	}
	require.Contains(t, ai.Into(&search, "serial_history", `{"pattern":"error \\d"}`), "12500 lines match")
	require.True(t, search.Truncated && search.Total == 12_500)
	ai.Into(&search, "serial_history", `{"pattern":"^\\[","exclude":"temp|tx id|peer|retry","compact":true}`)
	require.Regexp(t, `^.*triggered\n.*0x3c\n.*0x3ffb1a20$`, search.Text)
	require.Contains(t, ai.Call("serial_history", `{"pattern":"2a 39 9b","hex":true}`), `"hex":"01 03 02 00 2A 39 9B`)
}

func TestExecNeverTypesIntoAnUnfinishedCommand(t *testing.T) {
	for _, shell := range [][]string{{"dash"}, {"bash", "--norc"}, {"busybox", "sh"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			ai := startHeadless(t, rig.Shell(t, dir, shell...).Name).client("agent")
			require.True(t, execute(ai, `{"command":"true"}`).Completed)
			asked := execute(ai,
				`{"command":"printf 'Erase all? [y/n] '; read answer; echo got $answer; false","timeout_ms":1500}`)
			require.Contains(t, asked.Hint, "Erase all?")
			require.Contains(t, ai.Refused("serial_exec", `{"command":"ls"}`), "resume")
			require.Contains(t, ai.Refused("serial_receive_file", fmt.Sprintf(`{"remote_path":"a","local_path":"%s/b"}`, dir)),
				"has not finished")
			require.Equal(t, executed{Output: "y\ngot y\n", Completed: true, Code: 1},
				execute(ai, `{"resume":true,"input":"y"}`))
			require.Contains(t, ai.Refused("serial_exec", `{"resume":true,"input":"reboot"}`), "no command is unfinished")

			execute(ai, `{"command":"cat >note","timeout_ms":1000}`)
			ai.Refused("serial_exec", `{"command":"ls"}`)
			ai.Call("serial_screen", `{"keys":["ctrl_c"],"settle_ms":500}`)
			require.True(t, execute(ai, `{"command":"true"}`).Completed)
			note, err := os.ReadFile(filepath.Join(dir, "note"))
			require.NoError(t, err)
			require.Empty(t, note)

			execute(ai, `{"command":"until [ -e go ]; do sleep 0.1; done; printf late","timeout_ms":1000}`)
			require.NoError(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
			require.Equal(t, "lateboard# ", strings.NewReplacer("\x1b[?2004h", "").Replace(
				ai.Call("serial_read", `{"until":"sequence","terminator":"board# ","timeout_ms":20000}`)))
			late := execute(ai, `{"resume":true,"input":"touch wrong"}`)
			require.Equal(t, executed{
				Output: "late", Completed: true, Note: "input was not sent, since the command had ended.",
			}, late)

			require.Contains(t, execute(ai, `{"command":"PS1='inner$ ' dash -i","timeout_ms":1500}`).Hint, "prompt")
			for padding := range 30 { // The echo wraps at each place in the markers.
				require.True(t, execute(ai, fmt.Sprintf(`{"command":": %s"}`, strings.Repeat("x", padding))).Completed)
				if padding == 0 {
					ai.Call("serial_run_command", `{"command":"exit","until":"board# "}`)
				}
			}
			for _, tool := range [][2]string{{"serial_history", `{"compact":true,"last_lines":1000}`}, {"serial_screen", `{}`}} {
				require.NotRegexp(t, `@[a-z2-7]|command eval|\$\?`, ai.Call(tool[0], tool[1]))
			}
			require.NoFileExists(t, filepath.Join(dir, "wrong"))
		})
	}
}

func TestResultsSayWhatTheirTextAloneWouldHide(t *testing.T) {
	device, ai := headlessOnPty(t)
	var fields struct {
		Skipped int `json:"skipped_bytes"`
	}
	hear(t, device, ai, "0123456789")
	require.Equal(t,
		"0123\nCut at max_bytes; anything after it is still unread. terminator was ignored, "+
			"since until is not \"sequence\".\n",
		ai.Into(&fields, "serial_read", `{"max_bytes":4,"terminator":"2"}`))
	require.Regexp(t, `^\nTimed out after 50 ms. Skipped 6 unread bytes.*until is literal text`,
		ai.Into(&fields, "serial_run_command", `{"command":"x","until":"a|b","timeout_ms":50}`))
	require.Equal(t, 6, fields.Skipped)
	hear(t, device, ai, "old")
	ai.Call("serial_configure", `{"baud_rate":9600}`)
	hear(t, device, ai, "new\n")
	require.Contains(t, ai.Into(&fields, "serial_read", `{"until":"line"}`),
		"The first 3 bytes arrived before the speed was changed")
}

// BenchmarkWaitReply is the time from a pattern's last byte to the reply, at the device.
func BenchmarkWaitReply(b *testing.B) {
	device := rig.NewPty(b)
	ai := startHeadless(b, device.Name).client("agent")
	var slowest time.Duration
	for range 200 {
		ai.Send(mcptest.Request(1, "serial_wait",
			`{"send":"reset","replies":[{"on":"any key","send":" "}],"patterns":["=> "]}`))
		device.Expect("reset\n")
		began := time.Now()
		device.Say("reset\r\nHit any key")
		device.Expect(" ")
		slowest = max(slowest, time.Since(began))
		device.Say("\r\n=> \r\n")
		ai.Response()
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
}
