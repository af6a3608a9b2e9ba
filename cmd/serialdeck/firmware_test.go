//go:build linux

package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/config"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func writeScript(t testing.TB, source string) string {
	path := filepath.Join(t.TempDir(), "check.star")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return path
}

func TestRunTellsCIWhatPassed(t *testing.T) {
	const twoTests = "def test_ok():\n    send('AT')\n    expect('OK')\ndef test_bad():\n    send('AT')\n    " +
		"expect('<never>', timeout=0.3)\n"
	report := filepath.Join(t.TempDir(), "report.xml")
	// Python's own parser reads the report.
	const summary = "import sys, xml.etree.ElementTree as E; print([(c.get('name'), " +
		"len(c)) for c in E.parse(sys.argv[1]).iter('testcase')])"
	for _, c := range []struct {
		script, port string
		code         int
		words, cases string
	}{
		{"../../assets/scripts/modem-check.star", "demo:console", 0, "Passed: 3 of 3", "('test_has_a_signal', 0)]"},
		{
			writeScript(t, twoTests), "demo:console", 1, `(?s)FAIL test_bad, line 6.*last output:\s+AT\s+OK`,
			"[('test_ok', 0), ('test_bad', 1)]",
		},
		{writeScript(t, "send('AT')\nif True\n"), "demo:console", 2, "check.star, line 3", "[('check.star', 1)]"},
		{t.TempDir() + "/gone.star", "demo:console", 2, "gone.star", "[('gone.star', 1)]"},
		{writeScript(t, twoTests), t.TempDir() + "/missing", 1, "no such port", "[('check.star', 1)]"},
	} {
		stdout, stderr, code := runOnce(t, "run", c.script, "--port", c.port, "--junit", report)
		require.Equal(t, c.code, code, stdout+stderr)
		require.Regexp(t, c.words, stdout+stderr)
		require.Contains(t, output(t, "/usr/bin/python3", "-c", summary, report), c.cases)
	}

	app := startHeadless(t, "--demo", "demo:console", "--ai-mode", "read-only")
	stdout, _, code := runOnce(t, "run", writeScript(t, twoTests), "--bind", app.address("HTTP"))
	require.Equal(t, 1, code)
	require.Contains(t, stdout, "read-only")
}

func TestAKeyFlashesAndTheCrashAfterItIsPlaced(t *testing.T) {
	device := rig.NewPty(t)
	program, err := filepath.Abs("../../docs/examples/crash/demo.elf")
	require.NoError(t, err)
	app := startWindow(t, device.Name, "--task", `flash=sh -c 'echo Writing; echo image >$0' {port}`, "--elf", program)
	app.find("button", "Disconnect")
	app.xdotool("key", "ctrl+shift+m")
	device.Expect("image\n")
	app.find("view", `(?s)\| Writing.*flash succeeded`)
	app.find("button", "Disconnect")
	device.Say(demo.FaultDump)
	app.find("view", `(?s)store_sample at crash.c:\d+ \(inlined\).*a bus error on a data access at 0xf0000000`)
	app.choose("Tools", "Firmware")
	app.find("cell", "^HardFault")
}

func TestAScriptIsWrittenRunAndStoppedInThePanel(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	app.choose("Tools", "Scripts")
	app.click("button", "Manage")
	app.click("text", "New…")
	app.find("entry", "^Name$")
	app.typeLine("greet")
	app.find("select", "^greet$")
	app.clickOn(app.find("editor", ""))
	app.typeLine(`send("hello"); expect("hi", timeout=60)`)

	app.click("button", "Run")
	device.Expect("hello\n")
	device.Say("hi\n")
	app.find("cell", "^Passed")
	app.click("button", "Run")
	device.Expect("hello\n")
	app.click("button", "Stop")
	app.find("cell", "^Failed")
}

// BenchmarkPortAfterTask is the time from a task's last act to the port's next write, with an assistant's round trip.
func BenchmarkPortAfterTask(b *testing.B) {
	device := rig.NewPty(b)
	ai := startHeadless(b, device.Name, "--task", "flash=date +%s%N").client("bench")
	var slowest time.Duration
	for range 50 {
		ended, err := strconv.ParseInt(ai.Call("serial_flash", `{"task":"flash"}`), 10, 64)
		require.NoError(b, err)
		ai.Call("serial_write", `{"data":"x"}`)
		device.Expect("x")
		slowest = max(slowest, time.Since(time.Unix(0, ended)))
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
}

// BenchmarkSendAndExpect runs the same loop as a script and in pyserial, on a line paced at 115200 baud.
func BenchmarkSendAndExpect(b *testing.B) {
	const ours = `began = now()
for i in range(1000):
    send("signal")
    expect("OK\n")
print(now() - began)`
	const theirs = `import serial, sys, time
port = serial.Serial(sys.argv[1], 115200, timeout=10)
began = time.monotonic()
for i in range(1000):
    port.write(b"signal\n")
    assert port.read_until(b"OK\r\n").endswith(b"OK\r\n")
print(time.monotonic() - began)`
	seconds := func(program string, args ...string) float64 {
		device, line := rig.NewPty(b), uart.Settings{BaudRate: 115200}.Or(config.Defaults().Line)
		device.Serve(func(wire io.ReadWriter) {
			for in := bufio.NewScanner(wire); in.Scan(); {
				rig.Pace(wire, line, time.Now().Add(line.WireTime(len(in.Text())+1)), []byte("+CSQ: 21,0\r\nOK\r\n"))
			}
		})
		took, err := strconv.ParseFloat(strings.Fields(output(b, program, append(args, device.Name)...))[0], 64)
		require.NoError(b, err)
		return took
	}
	b.ReportMetric(seconds(binary, "run", writeScript(b, ours), "--port"), "ms/trip")
	b.ReportMetric(seconds("/usr/bin/python3", "-c", theirs), "pyserial-ms/trip")
}
