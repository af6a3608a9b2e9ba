package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"serialdeck/assets"
	"serialdeck/core/access"
	"serialdeck/core/automate/script"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func runScript(ai *mcptest.Client, source string, timeoutMs int) (r script.Result) {
	quoted, _ := json.Marshal(source)
	ai.Into(&r, "serial_script", fmt.Sprintf(`{"source":%s,"timeout_ms":%d}`, quoted, timeoutMs))
	return r
}

func example(t *testing.T, name string) string {
	source, err := assets.Scripts.ReadFile("scripts/" + name + script.Extension)
	require.NoError(t, err)
	return string(source)
}

// converse plays a device that echoes each line, and answers it.
func converse(device *rig.Pty, answer func(line string) string) {
	device.Serve(func(line io.ReadWriter) {
		for in := bufio.NewScanner(line); in.Scan(); {
			_, _ = io.WriteString(line, in.Text()+"\r\n"+answer(in.Text()))
		}
	})
}

func TestTheExampleScriptsPass(t *testing.T) {
	f := start(t)
	f.Boards.OfferDemo()
	ai := mcptest.Connect(t, f.tcp, "agent")
	use := func(name string) { ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, name)) }
	run := func(name string) script.Result {
		r := runScript(ai, example(t, name), 60000)
		require.True(t, r.Passed, "%s: %s", name, r.Error)
		return r
	}
	use(demo.ConsolePort)
	require.Len(t, run("modem-check").Tests, 3)
	use(demo.PLCPort)
	require.Contains(t, run("register-trend").Output, "a second")

	bootloader := rig.NewPty(t)
	bootloader.Serve(func(line io.ReadWriter) {
		for in := bufio.NewReader(line); ; {
			if _, err := in.ReadString('\n'); err != nil {
				return
			}
			_, _ = io.WriteString(line, "reset\r\nHit any key to stop autoboot:  2 ")
			_, _ = in.ReadByte()
			_, _ = io.WriteString(line, "\b\b\b 0 \r\n=> ")
		}
	})
	use(bootloader.Name)
	require.Regexp(t, `^Boot times in ms: \[(\d+, ){19}\d+\]`, run("boot-times").Output)

	const login = `read x; printf 'login: '; read u; stty -echo; printf 'Password: '; read p; stty echo; echo; ` +
		`[ $p = secret ] && exec dash`
	use(rig.Shell(t, t.TempDir(), "dash", "-c", login).Name)
	require.Contains(t, run("log-in").Output, "Logged in as")
	require.Contains(t, run("log-in").Output, "Logged in as")
	require.NotContains(t, ai.Call("serial_history", `{}`), "secret")
}

func TestAScriptReportsEachTestAndWhereItFailed(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	rig.Deliver(device, target, "PASS from yesterday\n")
	converse(device, func(line string) string {
		return map[string]string{"selftest": "adc 12\r\nFAIL\r\n", "a": "1\r\n", "b": "2\r\n"}[line]
	})
	r := runScript(mcptest.Connect(t, f.tcp, "agent"), `def test_old_output():
    expect("PASS", timeout=0.2)
def test_echo():
    send("PASS")
    expect("PASS", timeout=0.5)
def test_self():
    send("selftest")
    check(expect(r"adc (\d+)\n") == ["12"])
    expect("PASS", timeout=0.3)
def test_two_lines_at_once():
    send("a"); sleep(0.1); send("b")
    print(expect(r"^(\d)$"), expect(r"^(\d)$"), get_config(key="baud_rate"))
def test_bytes():
    send("\u00e9"[:1])
`, 60000)
	require.False(t, r.Passed)
	require.Equal(t, "line 2: expect: `PASS` did not come within 0.2 s; the device printed nothing", r.Error)
	require.False(t, r.Tests[1].Passed, "an echo is no answer")
	require.Equal(t, "line 9: expect: `PASS` did not come within 0.3 s\nThe device's last output:\n  FAIL",
		r.Tests[2].Error)
	require.Equal(t, `["1"] ["2"] 115200`+"\n", r.Output)
	require.Contains(t, r.Tests[4].Error, "not UTF-8")
}

func TestNoScriptHarmsTheApp(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	ai := mcptest.Connect(t, f.tcp, "agent")
	for source, cause := range map[string]string{
		"max(range(2000000000))":                         "time limit of 2s",
		"while True: print('x' * 1000)":                  "time limit of 2s",
		"a = []\nwhile True: a.append('x' * (30 << 20))": "256 MiB of memory",
		"def f(): f()\nf()":                              "called recursively",
		"send('x')\nopen('/etc/passwd')":                 "line 2: undefined: open",
		"load('other.star', 'x')":                        "load not implemented",
		"serial_script(source='1')":                      "undefined: serial_script",
		"def test_a(): pass\ndef test_a(): pass":         "line 2: there are two",
		"modbus_write(addr=1, value=1)":                  `line 1: modbus_write: unknown argument "addr"`,
		"x = " + strings.Repeat("(", 200000):             "line 1",
		"serial_send_file(local_path='/etc/passwd')":     "outside the folders",
	} {
		f.Attended = false
		timeoutMs := 60000
		if strings.Contains(cause, "time limit") {
			timeoutMs = 2000
		}
		r := runScript(ai, source, timeoutMs)
		require.Contains(t, r.Error, cause, "%.40s", source)
		require.Less(t, len(r.Output), 2100)
	}
	require.Empty(t, device.Drain())
}

func TestAScriptHasItsStartersRightsAndKeepsItsPort(t *testing.T) {
	f := start(t)
	first, target := f.OpenPty()
	second := rig.NewPty(t)
	ai, other := mcptest.Connect(t, f.tcp, "agent"), mcptest.Connect(t, f.tcp, "other")
	ended := rig.Async(func() (script.Result, error) {
		return runScript(ai, "send('one')\nexpect('go')\nsend('two')\nsleep(600)\nsend('three')", 600000), nil
	})
	first.Expect("one\n")
	other.Call("serial_open", fmt.Sprintf(`{"port":%q}`, second.Name))
	first.Say("go\n")
	first.Expect("two\n")
	require.Contains(t, other.Call("serial_history", fmt.Sprintf(`{"port":%q}`, target.Name())), "script for agent")
	require.NoError(t, f.SetAccess(t.Context(), access.Full, true))
	r, _ := ended()
	require.Contains(t, r.Error, "paused")

	require.NoError(t, f.SetAccess(t.Context(), access.ReadOnly, false))
	require.Contains(t, runScript(ai, "print(len(serial_status()))\nsend('x')", 60000).Error, "line 2: send: refused")
	require.Empty(t, first.Drain()+second.Drain())
}

func TestAWaitMentionsACrash(t *testing.T) {
	f := start(t)
	f.Boards.OfferDemo()
	ai := mcptest.Connect(t, f.tcp, "agent")
	ai.Call("serial_open", `{"port":"demo:console"}`)
	program, err := os.ReadFile("../docs/examples/crash/demo.elf")
	require.NoError(t, err)
	dir := filepath.ToSlash(t.TempDir())
	require.NoError(t, os.WriteFile(dir+"/demo.elf", program, 0o600))
	ai.Call("serial_crashes", fmt.Sprintf(`{"elf":"%s/demo.elf"}`, dir))
	var waited struct{ Note string }
	ai.Into(&waited, "serial_wait", `{"send":"AT+CRASH","patterns":["^OK","demo board"]}`)
	require.Contains(t, waited.Note, "The board crashed: HardFault, in store_sample at crash.c:50.")

	ai.Call("serial_capture", fmt.Sprintf(`{"action":"save","local_path":"%s/run.pcapng"}`, dir))
	ai.Call("serial_open", fmt.Sprintf(`{"port":"capture:%s/run.pcapng"}`, dir))
	require.Contains(t, ai.Call("serial_crashes", fmt.Sprintf(`{"elf":"%s/demo.elf"}`, dir)), "read_sensor at crash.c:54")

	ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, rig.Shell(t, dir, "dash").Name))
	ai.Into(&waited, "serial_exec", `{"command":"echo Kernel panic - not' 'syncing: no init"}`)
	require.Contains(t, waited.Note, "The board crashed: Kernel panic - not syncing: no init")
}

func TestAScriptDoesNotPassByLookingAway(t *testing.T) {
	f := start(t)
	_, target := f.OpenPty()
	task.SetOnPort(target.Port, []task.Task{{Name: "flash", Command: "false"}})
	r := runScript(mcptest.Connect(t, f.tcp, "agent"), `def test_flash(): serial_flash(task="flash")
def test_kept(): check(serial_flash(task="flash")["exit_code"] == 1)
def Test_wait(): serial_wait(patterns=["never"], timeout_ms=1)
def test_slow(): sleep(600)
def test_last(): pass
`, 5000)
	require.Len(t, r.Tests, 5)
	for i, cause := range []string{
		"line 1: serial_flash: the exit code is 1", "^$", "did not come", "time limit",
		"not run",
	} {
		require.Regexp(t, cause, r.Tests[i].Error)
	}
}
