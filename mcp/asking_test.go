package mcp

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/app"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// allowEach answers every question with "once" while work runs, and returns what was asked.
func (f *fixture) allowEach(work func()) (asked []string) {
	ctx, stop := context.WithCancel(f.t.Context())
	answering := rig.Async(func() (all []string, _ error) {
		answered := map[*access.Question]bool{}
		for ctx.Err() == nil {
			changed := f.Changed.Next()
			for _, q := range f.Gate.Questions() {
				if !answered[q] {
					answered[q], all = true, append(all, q.Action+": "+q.Detail)
					q.Answer(access.AllowOnce)
				}
			}
			_ = notify.Wait(ctx, changed)
		}
		return all, nil
	})
	work()
	stop()
	asked, _ = answering()
	return asked
}

func TestInAskModeOneActAsksOnce(t *testing.T) {
	inside, outside, board := t.TempDir(), t.TempDir(), t.TempDir()
	f := serve(t, rig.NewBench(t, func(o *app.Options) { o.FileRoots = []string{inside} }))
	for _, dir := range []string{inside, outside} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "app.bin"), rig.MCUbootImage(2, 600), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "map.csv"), []byte("name,address\nFlow,40006"), 0o600))
	}
	host, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = host.Close() }()
	f.Boards.OfferDemo()
	shell, zephyr := rig.Shell(t, board, "dash").Name, new(rig.Zephyr).Plug(t).Name
	task.SetOnPort(f.Open(demo.ConsolePort).Port, []task.Task{{Name: "flash", Command: "true {file}"}})
	require.NoError(t, f.SetAccess(t.Context(), access.Ask, false))
	ai := f.client()
	fill := strings.NewReplacer("IN", inside, "OUT", outside, "SHELL", shell, "ZEPHYR", zephyr, "HOST",
		host.Addr().String())
	for _, act := range [][2]string{
		{"serial_open", `{"port":"SHELL"}`},
		{"serial_exec", `{"command":"echo ` + strings.Repeat("long ", 300) + `"}`},
		{"serial_screen", `{"keys":["true","enter"]}`},
		{"serial_wait", `{"send":"echo a''b","replies":[{"on":"ab","send":"echo c''d\n"}],"patterns":["cd"]}`},
		{"serial_send_file", `{"local_path":"IN/app.bin"}`},
		{"serial_send_file", `{"local_path":"OUT/app.bin","protocol":"shell"}`},
		{"serial_receive_file", `{"local_path":"IN/back","remote_path":"app.bin"}`},
		{"serial_receive_file", `{"local_path":"OUT/back","remote_path":"app.bin"}`},
		{"serial_capture", `{"action":"start","local_path":"IN/a.pcapng"}`},
		{"serial_capture", `{"action":"stop"}`},
		{"serial_capture", `{"action":"save","local_path":"OUT/a.pcapng"}`},
		{"serial_report", `{"local_path":"OUT/a.html"}`},
		{"serial_open", `{"port":"ZEPHYR"}`},
		{"serial_smp", `{"action":"upload","local_path":"IN/app.bin"}`},
		{"serial_flash", `{"task":"flash","file":"OUT/app.bin","port":"demo:console"}`},
		{"serial_open", `{"port":"capture:OUT/map.csv"}`},
		{"serial_smp", `{"action":"upload","local_path":"OUT/app.bin","port":"ZEPHYR"}`},
		{"serial_open", `{"port":"tcp://HOST"}`},
		{"serial_open", `{"port":"demo:plc"}`},
		{"modbus_write", `{"address":9,"bit":1,"value":1}`},
		{"plc_map", `{"action":"import","name":"a","local_path":"IN/map.csv","show":true,"live":true}`},
		{"plc_map", `{"action":"import","name":"b","local_path":"OUT/map.csv"}`},
		{"plc_snapshot", `{"action":"save","name":"s","map":"demo"}`},
		{"plc_write", `{"map":"demo","device":"Setpoint","value":30}`},
		{"plc_snapshot", `{"action":"restore","name":"s","rows":["Setpoint"]}`},
		{"plc_map", `{"action":"poll","name":"b"}`},
		{"modbus_serve", `{"action":"start","listen":"127.0.0.1:0","map":"a","values":{"Flow":3}}`},
		{"serial_frames", `{"preset":"slip","save_as":"mine"}`},
	} {
		asked := f.allowEach(func() { ai.Call(act[0], fill.Replace(act[1])) })
		assert.Len(t, asked, 1, "%s %.100s", act[0], act[1])
	}
	asked := f.allowEach(func() {
		job := startJob(ai, "modbus_scan", `{"to":1,"background":true}`)
		ai.Call("serial_wait", fmt.Sprintf(`{"job":%d}`, job))
	})
	require.Len(t, asked, 1)
}

func TestAYesToAFileOutsideTheRootsHasSeenTheWholeAct(t *testing.T) {
	f := serve(t, rig.NewBench(t, func(o *app.Options) { o.FileRoots = []string{t.TempDir()} }))
	f.OpenPty()
	require.NoError(t, f.SetAccess(t.Context(), access.Ask, false))
	asked := f.allowEach(func() {
		f.client().Try("serial_send_file", `{"local_path":"/etc/passwd","command":"reboot","timeout_ms":1}`)
	})
	require.Len(t, asked, 1)
	require.Regexp(t, `(?s)outside the allowed folders.*/etc/passwd.*reboot`, asked[0])
}
