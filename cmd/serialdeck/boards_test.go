//go:build linux && boards

package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// board is an emulated machine whose console SerialDeck has open.
type board struct {
	*mcptest.Client
	t       *testing.T
	monitor net.Conn
}

// powerOn starts QEMU halted, opens its console, and only then lets it run.
func powerOn(t *testing.T, app *process, program string, args ...string) *board {
	t.Helper()
	dir, err := os.MkdirTemp("", "qemu") //nolint:usetesting // A socket's path must be short.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "monitor")
	qemu := exec.CommandContext(context.Background(), program, append(args,
		"-accel", "tcg", "-nic", "none", "-display", "none", "-S", "-monitor", "unix:"+socket+",server,nowait", "-serial",
		"pty")...)
	out, err := qemu.StdoutPipe()
	require.NoError(t, err)
	qemu.Stderr = qemu.Stdout
	rig.Start(t, qemu)
	line, _ := bufio.NewReader(out).ReadString('\n')
	console := regexp.MustCompile(`/dev/pts/\d+`).FindString(line)
	require.NotEmpty(t, console, line)
	b := &board{Client: app.client("agent"), t: t}
	b.Call("serial_open", fmt.Sprintf(`{"port":%q}`, console))
	rig.Eventually(t, "the monitor answers", func() bool {
		b.monitor, err = new(net.Dialer).DialContext(t.Context(), "unix", socket)
		return err == nil
	})
	b.Call("serial_read", `{"timeout_ms":1200}`) // QEMU looks for a listener once a second.
	b.control("cont")
	return b
}

func (b *board) control(command string) {
	_, err := fmt.Fprintln(b.monitor, command)
	require.NoError(b.t, err)
}

func (b *board) await(text string) {
	b.t.Helper()
	require.Contains(b.t, b.Call("serial_read",
		fmt.Sprintf(`{"until":"sequence","terminator":%q,"timeout_ms":100000,"max_bytes":1000000}`, text)), text)
}

func bootLinux(t *testing.T, app *process, args ...string) *board {
	t.Helper()
	b := powerOn(t, app, "qemu-system-x86_64", append(args, "-m", "512", "-kernel", "../../.cache/board/vmlinuz",
		"-initrd", "../../.cache/board/initrd", "-append", "console=ttyS0")...)
	b.await("/tmp # ")
	return b
}

func (b *board) exec(command string) rig.Case {
	b.t.Helper()
	quoted, err := json.Marshal(command)
	require.NoError(b.t, err)
	var result struct {
		Output    string
		Code      int `json:"exit_code"`
		Completed bool
	}
	m := b.Try("serial_exec", fmt.Sprintf(`{"command":%s,"timeout_ms":100000}`, quoted))
	require.NoError(b.t, json.Unmarshal(m.Result.StructuredContent, &result))
	require.True(b.t, result.Completed, "%s: %v", command, m.Result.Content)
	return rig.Case{Command: command, Output: result.Output, Code: result.Code}
}

func TestBoardConsole(t *testing.T) {
	b := bootLinux(t, startHeadless(t))
	require.Regexp(t, `Linux \S+ .*\r\n/tmp # $`, b.Call("serial_run_command", `{"command":"uname -a","until":"# "}`))
	require.Contains(t, b.Call("serial_run_command", `{"command":"dmesg | tail -20","idle_timeout_ms":500}`), "Run /init")
	require.Contains(t, b.Call("serial_history", `{"pattern":"Kernel command line"}`), "console=ttyS0")
	b.exec("dmesg -n 1")
	for _, c := range rig.Cases(200) {
		require.Equal(t, c, b.exec(c.Command))
	}

	b.exec("dmesg -n 8; (while :; do echo '<2>noise' >/dev/kmsg; usleep 20000; done &) ; " +
		"echo on >/proc/sys/kernel/printk_devkmsg")
	noise := regexp.MustCompile(`\[ *\d+\.\d+\] [^\n]*\n`)
	for _, c := range rig.Cases(30) {
		got := b.exec(c.Command)
		got.Output = noise.ReplaceAllString(got.Output, "")
		require.Equal(t, c, got)
	}
}

func TestBoardWithUSBAdapters(t *testing.T) {
	b := bootLinux(t, startHeadless(t), "-device", "qemu-xhci")
	plug := func(id, serial, name string) {
		b.control("chardev-add null,id=line" + id)
		b.control(fmt.Sprintf("device_add usb-serial,id=%s,chardev=line%[1]s,serial=%s,always-plugged=on", id, serial))
		b.exec("until [ -e /dev/" + name + " ]; do usleep 100000; done")
	}
	unplug := func(id, name string) {
		b.control("device_del " + id)
		b.exec("while [ -e /dev/" + name + " ]; do usleep 100000; done")
	}
	call := func(words string) string {
		return strings.Join(strings.Fields(b.exec("serialdeck call "+words).Output), " ")
	}
	b.exec("dmesg -n 1; for m in usb-common usbcore xhci-hcd xhci-pci usbserial ftdi_sio; do insmod /modules/$m.ko; done")
	b.exec("serialdeck --headless --config-dir /tmp/config 2>/tmp/log & until grep -q HTTP /tmp/log; do sleep 1; done")
	plug("A", "BOARD1", "ttyUSB0")
	require.Regexp(t, `/dev/ttyUSB0 .* 0403:6001 +BOARD1`, b.exec("serialdeck ports").Output)
	require.Contains(t,
		call("serial_open port=/dev/ttyUSB0 baud_rate=9600 data_bits=7 parity=even flow_control=hardware"),
		`"serial_number":"BOARD1"`)
	require.Regexp(t, `(?s)speed 9600 baud.*\nparenb -parodd .*cs7 .* crtscts`, b.exec("stty -a -F /dev/ttyUSB0").Output)
	require.Contains(t, call("serial_write data=hello"), `"bytes_written":5`)

	unplug("A", "ttyUSB0")
	require.Contains(t, call("serial_status"), `"state":"disconnected"`)
	plug("B", "BOARD2", "ttyUSB0")
	require.Contains(t, call("serial_reconnect"), "different device")
	plug("C", "BOARD1", "ttyUSB1")
	require.Regexp(t, `"port":"/dev/ttyUSB1".*"state":"open".*"data_bits":7`, call("serial_reconnect"))
}

func randomImage(t *testing.T, size int) (path string, data []byte) {
	t.Helper()
	path, data = filepath.Join(t.TempDir(), "image.bin"), make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path, data
}

func bootUBoot(t *testing.T) *board {
	t.Helper()
	b := powerOn(t, startHeadless(t), "qemu-system-arm", "-M", "virt", "-bios", "/usr/lib/u-boot/qemu_arm/u-boot.bin")
	b.await("stop autoboot")
	b.Call("serial_run_command", `{"command":"","until":"=> ","timeout_ms":60000}`)
	return b
}

func TestBoardBootloaderTakesAnImage(t *testing.T) {
	b := bootUBoot(t)
	for i, load := range [][2]string{{"loadx", "xmodem"}, {"loadx", "xmodem-1k"}, {"loady", "ymodem"}} {
		path, data := randomImage(t, 70_001+i)
		address := 0x40200000 + i<<20
		b.Call("serial_send_file",
			fmt.Sprintf(`{"local_path":%q,"protocol":%q,"command":"%s %#x"}`, path, load[1], load[0], address))
		require.Contains(t,
			b.Call("serial_run_command", fmt.Sprintf(`{"command":"crc32 %#x %x","until":"\n=> "}`, address, len(data))),
			fmt.Sprintf("==> %08x", crc32.ChecksumIEEE(data)))
	}
}

func TestBoardRoundTripsAMegabyte(t *testing.T) {
	b := bootLinux(t, startHeadless(t))
	path, data := randomImage(t, 1<<20)
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	b.Call("serial_send_file", fmt.Sprintf(`{"local_path":%q,"remote_path":"/tmp"}`, path))
	require.Contains(t, b.exec("sha256sum /tmp/image.bin").Output, sum)
	require.Contains(t,
		b.Call("serial_receive_file", fmt.Sprintf(`{"local_path":"%s.back","remote_path":"/tmp/image.bin"}`, path)), sum)
}

func TestBoardEditsAFileInViAndRunsTop(t *testing.T) {
	app := startWindow(t)
	b := bootLinux(t, app)
	b.exec("dmesg -n 1")
	app.xdotool("key", "ctrl+shift+3")
	app.click("button", "Tell the shell this size")
	app.find("view", `stty rows \d+ cols \d+\n/tmp #`)
	app.typeLine("vi note")
	app.find("view", `(?s)~\n~.*- note`)
	app.xdotool("type", "ione\rtwo")
	app.xdotool("key", "Escape", "sleep", "0.5", "key", "Up", "sleep", "0.3", "type", "A!")
	app.find("view", `^one!\ntwo\n~`)
	app.xdotool("key", "Escape", "sleep", "0.5")
	app.typeLine(":wq")
	app.find("view", `/tmp #$`)
	require.Equal(t, "one!\ntwo\n", b.exec("cat note").Output)

	require.Regexp(t, `^one!\ntwo\n~`, b.Call("serial_screen", `{"keys":["vi note","enter"],"settle_ms":1500}`))
	b.Call("serial_screen", `{"keys":["down","ddothree","escape",":wq","enter"],"settle_ms":1500}`)
	require.Equal(t, "one!\nthree\n", b.exec("cat note").Output)

	b.Call("serial_screen", `{"keys":["top -d 1","enter"]}`)
	time.Sleep(4 * time.Second)
	view := app.find("view", `^Mem: .*\nCPU: .*\nLoad average.*\n +PID +PPID`)
	require.Equal(t, 1, strings.Count(view.Text, "Load average"), "each redraw replaces the last")
}
