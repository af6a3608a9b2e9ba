//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type waitFields struct {
	Matched          bool
	Line, Time, Note string
	Port             string
}

// call runs a tool in the background, while the test plays the device.
func call[T any](c *mcptest.Client, tool, arguments string) func() T {
	result := rig.Async(func() (fields T, _ error) {
		c.Into(&fields, tool, arguments)
		return fields, nil
	})
	return func() T {
		fields, _ := result()
		return fields
	}
}

// arrive plays the device, and waits until the app has the text.
func arrive(t *testing.T, device *rig.Pty, c *mcptest.Client, text string) {
	t.Helper()
	device.Say(text)
	rig.Eventually(t, "the text arrives", func() bool { return strings.HasSuffix(c.Pushed(), text) })
}

func TestEachClientKeepsItsOwnPort(t *testing.T) {
	t.Parallel()
	a, b := rig.NewPty(t), rig.NewPty(t)
	app, first := onPort(t, a.Name)
	second := app.client("second")
	second.Call("connect", fmt.Sprintf(`{"port":%q}`, b.Name))
	var written waitFields
	first.Into(&written, "serial_write", `{"data":"erase"}`)
	require.Equal(t, a.Name, written.Port)
	a.Expect("erase")
	arrive(t, a, first, "only for the first")
	require.Empty(t, second.Pushed())

	first.Call("serial_close", `{}`)
	refusal := first.Refused("serial_write", `{"data":"erase"}`)
	require.Contains(t, refusal, a.Name)
	require.Contains(t, refusal, b.Name)
	first.Call("serial_write", `{"data":"meant"}`)
	app.client("new").Call("serial_write", `{"data":" too"}`)
	b.Expect("meant too")
}

func TestOpeningAnOpenPortWithNoSpeedLeavesItAsItIs(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name, "--baud", "9600", device.Name)
	require.Contains(t, ai.Call("serial_status", `{}`), `"baud_rate":9600`)
	require.Contains(t, ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, rig.NewPty(t).Name)), `"baud_rate":115200`)
}

func TestNoCommandIsTypedIntoAFullScreenProgram(t *testing.T) {
	for _, program := range []string{"vi f", "busybox vi f", "TERM=vt100 vi f", "top", "less /etc/passwd"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			_, ai := onPort(t, rig.Shell(t, t.TempDir(), "bash", "--norc").Name)
			ai.Call("serial_exec", `{"command":"true"}`)
			ai.Call("serial_screen", fmt.Sprintf(`{"keys":[%q,"enter"],"settle_ms":1500}`, program))
			require.Contains(t, ai.Refused("serial_exec", `{"command":"ls"}`), "full-screen program")
			quit := map[bool]string{true: `":q","enter"`, false: `"q"`}[strings.Contains(program, "vi")]
			ai.Call("serial_screen", `{"keys":[`+quit+`],"settle_ms":1500}`)
			require.Contains(t, ai.Call("serial_exec", `{"command":"clear; clear; echo back"}`), "back")
			ai.Call("serial_exec", `{"command":"true"}`)
		})
	}
}

func TestAShellCommandSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	type outcome struct {
		Completed    bool
		Output, Note string
	}
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name)
	typed := func() string {
		require.NoError(t, device.SetReadDeadline(time.Now().Add(rig.Patience)))
		line, err := bufio.NewReader(device).ReadString('\n')
		require.NoError(t, err)
		return line
	}
	running := call[outcome](ai, "serial_exec", `{"command":"echo ran"}`)
	rest := typed()[9:] // The board was booting.
	printed, _ := exec.CommandContext(t.Context(), "sh", "-c", rest).CombinedOutput()
	device.Say(string(printed) + "# ")
	require.Contains(t, running().Note, "ran the rest")
	require.Contains(t, running().Output, "ran\n")

	running = call[outcome](ai, "serial_exec", `{"command":"insmod bad.ko","timeout_ms":1500}`)
	device.Say(typed()[6:15] + "<\r\n[ 3.1] Kernel panic - not syncing: Fatal exception\r\n")
	require.Contains(t, running().Note, "the kernel panicked")
	require.NotContains(t, running().Note, "still running")

	_, ai = onPort(t, rig.Shell(t, t.TempDir(), "sh").Name)
	require.Contains(t, call[outcome](ai, "serial_exec", `{"command":"seq 9000"}`)().Note, "Cut")
	require.Contains(t, call[waitFields](ai, "serial_wait", `{"patterns":["x"],"timeout_ms":1}`)().Note, "Timed out")
}

func TestAResultBelongsToItsOwnCommand(t *testing.T) {
	t.Parallel()
	type reply struct{ Data string }
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name)

	arrive(t, device, ai, "=> ")
	crc := call[reply](ai, "serial_run_command", `{"command":"crc32 0 1","until":"=> "}`)
	device.Expect("crc32 0 1\n")
	device.Say("crc32 0 1\r\ncrc32 for 0 ... 0 ==> d202ef8d\r\n=> ")
	require.True(t, strings.HasSuffix(crc().Data, "d202ef8d\r\n=> "))

	late := call[reply](ai, "serial_run_command", `{"command":"AT+B","until":"OK","line_ending":"cr"}`)
	device.Expect("AT+B\r")
	device.Say("\r\nOK\r\nAT+B\r\r\n+B: 1\r\nOK\r\n")
	require.Contains(t, late().Data, "+B: 1")

	sms := call[waitFields](ai, "serial_wait",
		`{"send":"AT+CMGS=1","replies":[{"on":"^> ","send":"Is it OK?\u001a"}],"patterns":["OK"]}`)
	device.Expect("AT+CMGS=1\r")
	device.Say("AT+CMGS=1\r\r\n> ")
	device.Expect("Is it OK?\x1a")
	device.Say("Is it OK?\x1a\r\n+CMGS: 5\r\n\r\nOK\r\n")
	require.Equal(t, "OK", sms().Line)

	arrive(t, device, ai, "PASS\r\n")
	ai.Call("serial_write", `{"data":"run PASS\n"}`)
	arrive(t, device, ai, "run PASS\r\nFAIL\r\n")
	verdict := call[waitFields](ai, "serial_wait", `{"patterns":["PASS","FAIL"]}`)()
	require.Equal(t, "FAIL", verdict.Line)
	require.NotEmpty(t, verdict.Time)

	quiet := rig.NewPty(t)
	ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, quiet.Name))
	mode := call[waitFields](ai, "serial_wait", `{"send":"auto","patterns":["mode=\\w+"]}`)
	quiet.Expect("auto\n")
	quiet.Say("mode=auto\r\n")
	require.True(t, mode().Matched)
}

func TestALineGetsTheEndingThatItsPromptNeeds(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name)
	ai.Call("serial_script", `{"source":"send('AT')\nsend('attach')"}`)
	device.Expect("AT\rattach\n")
	arrive(t, device, ai, ">>> ")
	ai.Call("serial_script", `{"source":"send('a')\nsend('b')"}`)
	device.Expect("a\rb\r")
	ai.Call("set_config", `{"key":"line_ending","value":"CRLF"}`)
	ai.Call("serial_script", `{"source":"send('AT')"}`)
	device.Expect("AT\r\n")

	var result struct{ Passed bool }
	ai.Into(&result, "serial_script", `{"source":"serial_frames(preset='slip', send='01', timeout_ms=50)"}`)
	require.False(t, result.Passed, "nothing answered the frame")
}

func TestTheInputLinePressesEnterOnceAtUBoot(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	arrive(t, device, app.client("watcher"), "=> ")
	app.typeLine("crc32 0 1")
	device.Expect("crc32 0 1\n")
	require.Empty(t, device.Drain())
}

func TestEachLineThatEndsInCRHasItsOwnRowAndTime(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name)
	arrive(t, device, ai, "AT+CREG?\r")
	time.Sleep(20 * time.Millisecond)
	arrive(t, device, ai, "AT+CSQ\r")
	var history struct{ Lines []struct{ Text, Time string } }
	ai.Into(&history, "serial_history", `{"last_lines":2}`)
	require.Equal(t, "AT+CREG?", history.Lines[0].Text)
	require.Equal(t, "AT+CSQ", history.Lines[1].Text)
	require.Less(t, history.Lines[0].Time, history.Lines[1].Time)
}

func TestDetectionSaysWhatLittleItHeard(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name)
	for _, probe := range []string{"\r", "\r\n"} {
		detected := call[waitFields](ai, "serial_detect", fmt.Sprintf(`{"baud_rates":[9600],"probe":%q}`, probe))
		device.Expect(probe)
		device.Say("\r\n")
		require.Contains(t, detected().Note, "Only")
	}
}

func TestAProgramThatTakesThePortsBytesIsNamed(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name)
	const reader = "import os, sys, termios\nfd = os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY)\n" +
		"mode = termios.tcgetattr(fd)\nmode[6][termios.VMIN] = 0\ntermios.tcsetattr(fd, termios.TCSANOW, mode)\n" +
		"while True: os.read(fd, 100)"
	rig.Start(t, exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", reader, device.Name))
	rig.Eventually(t, "the program is named", func() bool {
		device.Say("x")
		return strings.Contains(ai.Call("serial_status", `{}`), "python3 (process")
	})
}

// modelConsole answers "get NAME" with NAME's line and OK. Some answers come after their caller has given up.
func modelConsole(random *rand.Rand, echoes bool) func(io.ReadWriter) {
	return func(line io.ReadWriter) {
		owed := ""
		for in := bufio.NewScanner(line); in.Scan(); {
			name := strings.Fields(in.Text())[1]
			text := owed
			if random.IntN(3) == 0 {
				text += "+EVENT: 7\r\n"
			}
			if echoes {
				text += in.Text() + "\r\n"
			}
			owed = "is " + name + "\r\nOK\r\n"
			if !strings.HasSuffix(name, "late") {
				text, owed = text+owed, ""
			} else if !echoes { // With no echo, nothing on the wire would tell it from the next command's.
				text, owed = text+"busy\r\n", ""
			}
			for piece := range slices.Chunk([]byte(text), 1+random.IntN(20)) {
				_, _ = line.Write(piece)
			}
		}
	}
}

func TestNoMixOfClientsAndConsolesCrossesAResult(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			app, devices := startHeadless(t), []*rig.Pty{rig.NewPty(t), rig.NewPty(t)}
			for i, device := range devices {
				device.Serve(modelConsole(rand.New(rand.NewPCG(seed, uint64(i))), seed>>i&1 == 0))
			}
			var clients sync.WaitGroup
			for n := range 3 {
				client, device := app.client(fmt.Sprint("client ", n)), devices[n%2]
				client.Call("serial_open", fmt.Sprintf(`{"port":%q}`, device.Name))
				clients.Go(func() { askModelConsole(t, client, device.Name, rand.New(rand.NewPCG(seed, uint64(9+n)))) })
			}
			clients.Wait()
		})
	}
}

func askModelConsole(t *testing.T, client *mcptest.Client, port string, random *rand.Rand) {
	for range 40 {
		name := fmt.Sprint("n", random.Int32())
		var got struct {
			waitFields
			Data   string
			Before []string
		}
		switch random.IntN(4) {
		case 0:
			client.Call("serial_run_command", `{"command":"get `+name+`late OK","idle_timeout_ms":30}`)
			continue
		case 1:
			client.Into(&got, "serial_wait", `{"send":"get `+name+` OK","patterns":["OK\\n"],"context":1}`)
			assert.Equal(t, []string{"is " + name}, got.Before)
		default:
			client.Into(&got, "serial_run_command", `{"command":"get `+name+` OK","until":"OK\r\n","timeout_ms":20000}`)
			assert.True(t, strings.HasSuffix(got.Data, "is "+name+"\r\nOK\r\n"), got.Data)
		}
		assert.Equal(t, port, got.Port)
	}
}
