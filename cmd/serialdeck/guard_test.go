//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// storeIn writes a file of the config folder, which it returns.
func storeIn(t *testing.T, dir, name, data string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600))
	return dir
}

const driveMap = `{"version":2,"data":{"maps":[{"name":"drive","brand":"Generic","slave":1,"rows":[
	{"name":"Speed","address":"9","min":0,"max":120},{"name":"State","address":"10","read_only":true}]}]}}`

// withProfile returns a config folder that has the profile p for a port, with some more members.
func withProfile(t *testing.T, port, members string) string {
	return storeIn(t, t.TempDir(), "profiles/p.json",
		fmt.Sprintf(`{"version":1,"data":{"name":"p","device":{"name":%q},%s}}`, port, members))
}

const usesDrive = `"maps":[{"map":"drive","slave":1}]`

func TestAnotherUserIsRefusedUnlessTheyAreLetIn(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can run a program as another user")
	}
	asNobody := func(name string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.SysProcAttr, cmd.Dir = unprivileged(), "/"
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	const overTCP = `exec 3<>/dev/tcp/${0/:/\/}; echo "$1" >&3; head -n 1 <&3`
	request := mcptest.Request(1, "serial_status", `{}`)
	app := startHeadless(t)
	require.Contains(t, asNobody(binary, "call", "--bind", app.address("HTTP"), "serial_status"), "--token-file")
	require.Contains(t, asNobody("bash", "-c", overTCP, app.tcp, request), "--token-file")
	open := startHeadless(t, "--no-auth")
	require.Contains(t, asNobody("bash", "-c", overTCP, open.tcp, request), "active_port")

	theirs := prepare(t, display{}, "--headless", "--config-dir", "/nonexistent")
	theirs.cmd.SysProcAttr, theirs.cmd.Dir = unprivileged(), "/"
	rig.Start(t, theirs.cmd)
	require.Contains(t, asNobody("bash", "-c", overTCP, theirs.address("TCP"), request), "active_port", "its own user")
	mcptest.Connect(t, theirs.address("TCP"), "root").Call("serial_status", `{}`)
}

func TestALimitBindsTheGatewayFramesAndRawBytes(t *testing.T) {
	t.Parallel()
	drive := new(rig.Slave)
	name := drive.Plug(t).Name
	app, gateway := startGateway(t, name, "--config-dir",
		storeIn(t, withProfile(t, name, usesDrive), "maps.json", driveMap))
	require.Equal(t, []byte{modbus.IllegalValue}, askOverTCP(t, gateway, writeOf(9, 999)).Data)
	require.Equal(t, []byte{modbus.IllegalAddress}, askOverTCP(t, gateway, writeOf(10, 1)).Data)
	for function, data := range map[modbus.Function]string{
		22: "\x00\x09\x00\x00\x03\xe7",
		23: "\x00\x00\x00\x01\x00\x09\x00\x01\x02\x03\xe7",
	} {
		require.True(t,
			askOverTCP(t, gateway, modbus.Request{Slave: 1, Function: function, Data: []byte(data)}).Function.Refused())
	}
	ai := app.client("ai")
	raw := func(data []byte) string { return fmt.Sprintf(`{"encoding":"hex","data":"%x"}`, data) }
	frame := modbus.RTU.Encode(writeOf(9, 999).Message())
	require.Contains(t, ai.Refused("serial_frames", `{"preset":"modbus-rtu","send":"0106000903E7"}`), "0 to 120")
	require.Contains(t, ai.Refused("serial_write", raw(frame)), "0 to 120")
	require.Contains(t, ai.Refused("serial_write", raw(frame[:4])), "whole Modbus frame")
	require.Empty(t, drive.Writes())
	require.False(t, askOverTCP(t, gateway, writeOf(9, 100)).Function.Refused())
	ai.Call("serial_write", raw(modbus.RTU.Encode(writeOf(9, 120).Message())))
	rig.Eventually(t, "what is within the limits is written", func() bool { return drive.Holding(9) == 120 })
}

func TestAGuardThatCannotBeReadStaysShut(t *testing.T) {
	for name, c := range map[string]struct{ file, text string }{
		"a stray comma":   {"maps.json", strings.Replace(driveMap, "]}]", "],}]", 1)},
		"a newer version": {"maps.json", strings.Replace(driveMap, `"version":2`, `"version":99`, 1)},
		"a wrong row":     {"maps.json", strings.Replace(driveMap, `"9"`, `"nine"`, 1)},
		"a cut profile":   {"profiles/p.json", `{"version":1,"data":{"name":"p",`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			drive := new(rig.Slave)
			port := drive.Plug(t).Name
			dir := storeIn(t, withProfile(t, port, usesDrive), c.file, c.text)
			for range 2 { // The first start sets a damaged file aside.
				app, gateway := startGateway(t, port, "--config-dir", dir)
				require.True(t, askOverTCP(t, gateway, writeOf(9, 999)).Function.Refused())
				ai := app.client("ai")
				ai.Try("plc_map", `{"action":"import","name":"drive","csv":"name,address\nx,1","numbering":"wire"}`)
				ai.Fails("modbus_write", `{"address":9,"value":999}`, -1, "limits")
				app.stop(syscall.SIGTERM)
			}
			require.Empty(t, drive.Writes())
		})
	}
}

func TestASecondInstanceDoesNotReplaceAMapThatItHasNotSeen(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	second := startHeadless(t, "--config-dir", dir).client("ai")
	storeIn(t, dir, "maps.json", driveMap)
	second.Refused("plc_map", `{"action":"import","name":"drive","csv":"name,address\nx,1","numbering":"wire"}`)
	require.Contains(t, second.Call("plc_map", `{"action":"get","name":"drive"}`), `"max":120`)
}

func TestASavedListenOnlyBindsADeviceThatIsOpenedByName(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	_, ai := onPort(t, device.Name, "--config-dir", withProfile(t, device.Name, `"settings":{"listen_only":"true"}`))
	require.Contains(t, ai.Refused("serial_write", `{"data":"x"}`), "listen only")
}

func TestAReadOnlyAssistantSendsNoModbusToAConsole(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	ai := startHeadless(t, "--ai-mode", "read-only", device.Name).client("ai")
	arrive(t, device, ai, "root@board:~# ")
	ai.Fails("plc_read", `{}`, -1, "read-only")
	require.Empty(t, device.Drain())
}

func TestAnAssistantsReopeningCostsTheEngineerNoLogTaskOrGuard(t *testing.T) {
	t.Parallel()
	device, folder := rig.NewPty(t), t.TempDir()
	log, script := filepath.Join(folder, "board.log"), filepath.Join(storeIn(t, folder, "flash.sh", "true"), "flash.sh")
	dir := withProfile(t, device.Name,
		fmt.Sprintf(`"logging":{"path":%q},"tasks":[{"name":"flash","command":"sh %s"}]`, log, script))
	for _, args := range [][]string{{"--profile", "p"}, {}} {
		app, ai := onPort(t, device.Name, append(args, "--config-dir", dir)...)
		ai.Call("serial_close", `{}`)
		ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, device.Name))
		ai.Refused("serial_capture", fmt.Sprintf(`{"action":"save","local_path":%q,"overwrite":true}`, script))
		if len(args) > 0 {
			require.Contains(t, ai.Call("serial_flash", `{}`), "flash.sh")
			require.NoError(t, os.Remove(log))
			device.Say("still logged\n")
			rig.Eventually(t, "the log goes on", func() bool { return strings.Contains(contentOf(log), "still logged") })
		}
		app.stop(syscall.SIGTERM)
	}
}

func contentOf(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func TestAPasswordReachesNoRecordByAnyRoute(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	app, ai := onPort(t, device.Name)
	for i, route := range [][2]string{
		{"serial_script", `{"source":"send('hunter2')"}`},
		{"serial_run_command", `{"command":"hunter2","timeout_ms":50}`},
		{"serial_screen", `{"keys":["hunter2","enter"],"settle_ms":0}`},
		{"serial_wait", `{"replies":[{"on":"(?i)passwor","send":"hunter2\n"}],"timeout_ms":300}`},
	} {
		prompt := []string{"Password: ", "Enter password> ", "Passwort: ", "Password? "}[i]
		arrive(t, device, ai, prompt)
		ai.Call(route[0], route[1])
		require.Contains(t, device.Drain(), "hunter2")
		device.Say("hun[ 1.0] usb\r\n\x1b[1mter2\r\n")
	}
	ai.Call("serial_wait", `{"replies":[{"on":"Password for me","send":"hunter2"}],"timeout_ms":1}`)
	ai.Call("set_config", `{"key":"auto_reply_response","value":"hunter2"}`)
	records := ai.Call("get_access_log", `{}`) + ai.Call("serial_history",
		`{}`) + contentOf(filepath.Join(app.configDir, "audit.jsonl"))
	require.Contains(t, records, "send_line(private)")
	require.NotContains(t, records, "ter2")
}

func TestASendHarmsTheBoardsFileOnlyOnceTheNewOneIsWhole(t *testing.T) {
	t.Parallel()
	board := storeIn(t, t.TempDir(), "f.bin", "old")
	require.NoError(t, os.Chmod(filepath.Join(board, "f.bin"), 0o750))
	local := filepath.Join(storeIn(t, t.TempDir(), "f.bin", strings.Repeat("new", 20<<20)), "f.bin")
	app, ai := onPort(t, rig.Shell(t, board, "sh").Name)
	other, send := app.client("other"), fmt.Sprintf(`{"local_path":%q}`, local)
	stopped := rig.Async(func() (string, error) { return ai.Refused("serial_send_file", send), nil })
	names := func() []string {
		found, _ := filepath.Glob(filepath.Join(board, "*"))
		return found
	}
	rig.Eventually(t, "the new file has begun", func() bool { return len(names()) == 2 })
	var status struct{ Jobs []struct{ ID int } }
	other.Into(&status, "serial_status", `{}`)
	other.Call("serial_stop", fmt.Sprintf(`{"job":%d}`, status.Jobs[0].ID))
	_, _ = stopped()
	rig.Eventually(t, "nothing is left of it", func() bool { return len(names()) == 1 })

	storeIn(t, filepath.Dir(local), "f.bin", "new")
	require.Contains(t, ai.Refused("serial_send_file", fmt.Sprintf(`{"local_path":%q,"overwrite":false}`, local)),
		"already")
	require.Equal(t, "old", contentOf(names()[0]))
	require.Contains(t, ai.Call("serial_send_file", send), `"replaced":true`)
	require.Equal(t, "new", contentOf(filepath.Join(board, "f.bin")))
	stat, err := os.Stat(names()[0])
	require.NoError(t, err)
	require.EqualValues(t, 0o750, stat.Mode().Perm())
}

func TestAllThatAProgramPoursIntoAShareArrives(t *testing.T) {
	t.Parallel()
	device, address := rig.NewPty(t), rig.FreeAddress(t)
	startHeadless(t, "--share", device.Name+"=tcp://"+address)
	var arrived atomic.Int64
	device.Serve(func(line io.ReadWriter) {
		for buffer := make([]byte, 512); ; time.Sleep(time.Millisecond) {
			n, err := line.Read(buffer)
			if err != nil {
				return
			}
			arrived.Add(int64(n))
			_, _ = line.Write([]byte("ok\n"))
		}
	})
	// In one write: a program that closes with an answer unread makes its own system drop what that has yet to send.
	conn := rig.Dial(t, address)
	_, err := conn.Write(make([]byte, 50000))
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	rig.Eventually(t, "all has arrived", func() bool { return arrived.Load() == 50000 })
}

func TestAGatewayClientsWriteLeavesWithIt(t *testing.T) {
	t.Parallel()
	drive := new(rig.Slave)
	app, leaver := startGateway(t, drive.Plug(t).Name)
	ai, watcher := app.client("ai"), app.client("watcher")
	ai.Call("set_config", `{"key":"modbus_timeout_ms","value":1000}`)
	blocked := rig.Async(func() (mcptest.Message, error) {
		return ai.Try("modbus_read", `{"slave_id":7,"address":0}`), nil
	})
	rig.Eventually(t, "the dead slave is asked", func() bool {
		return strings.Contains(watcher.Call("serial_history", `{}`), "slave 7")
	})
	_, err := leaver.Write(modbus.TCP.Encode(writeOf(1, 5).Message()))
	require.NoError(t, errors.Join(err, leaver.Close()))
	_, _ = blocked()
	ai.Call("modbus_read", `{"address":0}`)
	require.Empty(t, drive.Writes())
}

func TestAFlashIsFinishedBeforeTheEndInTheUsersOwnLocale(t *testing.T) {
	t.Parallel()
	folder := storeIn(t, t.TempDir(), "flash.sh", `touch "$0.began"; sleep 1.5; echo "[$LC_ALL]" >"$0.done"`)
	script := filepath.Join(folder, "flash.sh")
	app := prepare(t, display{}, "--headless", "--task", "flash=sh "+script, rig.NewPty(t).Name)
	app.cmd.Env = append(app.cmd.Env, "LANG=C.UTF-8")
	rig.Start(t, app.cmd)
	mcptest.Connect(t, app.address("TCP"), "ai").Call("serial_flash", `{"task":"flash","timeout_ms":1}`)
	app.stop(syscall.SIGTERM)
	require.Equal(t, "[]\n", contentOf(script+".done"))

	require.NoError(t, os.Remove(script+".done"))
	storeIn(t, folder, "t.star", `serial_flash(task="flash")`)
	_, _, code := runOnce(t, "run", filepath.Join(folder, "t.star"), "--port", rig.NewPty(t).Name, "--task",
		"flash=sh "+script, "--timeout", "1s")
	require.Equal(t, 1, code)
	require.FileExists(t, script+".done")
}
