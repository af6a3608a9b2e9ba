package mcp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/firmware/task"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type collected struct {
	Running         bool
	State, Progress string
	SoFar           json.RawMessage `json:"so_far"`
	Result          json.RawMessage
}

type listedJob struct {
	ID          int
	Name, State string
}

func startJob(ai *mcptest.Client, tool, arguments string) int {
	var started struct{ Job int }
	ai.Into(&started, tool, arguments)
	return started.Job
}

func collect(ai *mcptest.Client, job, timeoutMs int) (c collected) {
	ai.Into(&c, "serial_wait", fmt.Sprintf(`{"job":%d,"timeout_ms":%d}`, job, timeoutMs))
	return c
}

func listJobs(ai *mcptest.Client) (running, ended []listedJob) {
	var status struct {
		Jobs  []listedJob
		Ended []listedJob `json:"ended_jobs"`
	}
	ai.Into(&status, "serial_status", `{}`)
	return status.Jobs, status.Ended
}

func awaitSoFar(t *testing.T, ai *mcptest.Client, job int, want string) {
	rig.Eventually(t, "the job shows "+want,
		func() bool { return strings.Contains(string(collect(ai, job, 1).SoFar), want) })
}

func TestAJobOutlivesItsClientAndAnyOtherCollectsIt(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	first, second := f.client(), f.client()
	job := startJob(first, "serial_wait", `{"send":"run","patterns":["PASS","FAIL (\\d+)\\n"],"background":true}`)
	device.Expect("run\n")
	require.NoError(t, first.Close())
	rig.Eventually(t, "the client has left", func() bool { return len(f.Clients()) == 1 })
	f.OpenPty() // The active port moves, and the job stays.
	device.Say("case 1 ok\n")
	awaitSoFar(t, second, job, "case 1 ok")
	running, ended := listJobs(second)
	require.Equal(t, []listedJob{{ID: job, Name: "a wait"}}, running)
	require.Empty(t, ended)

	device.Say("FAIL 7\n")
	for range 2 {
		got := collect(second, job, 60000)
		require.False(t, got.Running)
		require.Contains(t, string(got.Result), `"groups":["7"]`)
		require.Contains(t, string(got.Result), device.Name)
	}
	_, ended = listJobs(second)
	require.Equal(t, []listedJob{{job, "a wait", "done"}}, ended)
	require.Contains(t, second.Refused("serial_wait", `{"job":99}`), "no job 99")
	require.Contains(t, second.Refused("serial_wait", `{"job":1,"send":"x"}`), "timeout_ms alone")
	require.Contains(t, second.Refused("serial_wait", `{"timeout_ms":600001}`), "background")
}

func TestEachKindOfWorkIsOneJobWithTheFieldsOfItsCall(t *testing.T) {
	f, dir, board := start(t), t.TempDir(), t.TempDir()
	local := filepath.Join(dir, "app.bin")
	require.NoError(t, os.WriteFile(local, rig.MCUbootImage(2, 2000), 0o600))
	shell, zephyr, bus := rig.Shell(t, board, "dash").Name, new(rig.Zephyr).Plug(t).Name, new(rig.Slave).Plug(t).Name
	task.SetOnPort(f.Open(zephyr).Port, []task.Task{{Name: "bad", Command: "false"}})
	ai := f.client()
	for i, c := range []struct{ port, tool, arguments, state, want string }{
		{shell, "serial_send_file", fmt.Sprintf(`"local_path":%q`, local), "done", `"sha256"`},
		{shell, "serial_receive_file", fmt.Sprintf(`"local_path":"%s.2","remote_path":"app.bin"`, local), "done", `"sha256"`},
		{shell, "serial_receive_file", fmt.Sprintf(`"local_path":"%s.3","remote_path":"none"`, local), "failed", `"error"`},
		{shell, "serial_script", `"source":"print(6*7)"`, "done", `"output":"42\n"`},
		{shell, "serial_script", `"source":"check(False, 'no')"`, "failed", `"passed":false`},
		{shell, "serial_wait", `"patterns":["never"],"timeout_ms":1`, "timeout", `"matched":false`},
		{bus, "modbus_scan", `"to":1`, "done", `"slave_id":1`},
		{zephyr, "serial_smp", fmt.Sprintf(`"action":"upload","local_path":%q`, local), "done", `"images"`},
		{zephyr, "serial_flash", `"task":"bad"`, "failed", `"exit_code":1`},
	} {
		ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, c.port))
		job := startJob(ai, c.tool, `{"background":true,`+c.arguments+`}`)
		require.Equal(t, i+1, job, c.tool)
		got := collect(ai, job, 60000)
		require.Equal(t, c.state, got.State, "%s: %s", c.tool, got.Result)
		require.Contains(t, string(got.Result), c.want, c.tool)
		_, ended := listJobs(ai)
		require.Len(t, ended, i+1)
	}
	require.Contains(t, ai.Refused("serial_send_file", `{"background":true,"local_path":"/tmp/no such file"}`), "no such")
}

func TestACancelledCallStopsLeavesWhatItHadAndIsNoted(t *testing.T) {
	f := start(t)
	target := f.Open(new(rig.Slave).Plug(t).Name)
	f.Set("modbus_timeout_ms", "10000")
	ai := f.client()
	for i, c := range []struct{ tool, arguments, want string }{
		{"serial_script", `{"source":"print('round 16')\nsleep(600)","timeout_ms":600000}`, "round 16"},
		{"modbus_scan", `{}`, `"slave_id":1`},
	} {
		hasty := f.client()
		hasty.Send(mcptest.Request(1, c.tool, c.arguments))
		rig.Eventually(t, "it is listed", func() bool { return len(f.Gate.Jobs()) == 1 })
		job := f.Gate.Jobs()[0].ID
		awaitSoFar(t, ai, job, c.want)
		hasty.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		got := collect(ai, job, 60000)
		require.Equal(t, "cancelled", got.State)
		require.Contains(t, string(got.Result), c.want)
		rig.Eventually(t, "it is noted", func() bool {
			return strings.Contains(ai.Call("serial_history", `{"pattern":"tester cancelled"}`), fmt.Sprint("job ", job))
		})
		running, ended := listJobs(ai)
		require.Empty(t, running)
		require.Len(t, ended, i+1)
	}
	require.NoError(t, target.Check())
}

func TestJobsAreBoundedAndEndAtStopAndPause(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	ai := f.client()
	const watch = `{"patterns":["never"],"background":true}`
	for range access.MaxErrands {
		startJob(ai, "serial_wait", watch)
	}
	require.Contains(t, ai.Refused("serial_wait", watch), "16 calls are running")
	ai.Call("serial_stop", `{"job":1}`)
	require.Equal(t, "stopped", collect(ai, 1, 1).State)
	script := startJob(ai, "serial_script", `{"source":"send('a')\nexpect('b')\nsend('never')","background":true}`)
	device.Expect("a\n")

	require.NoError(t, f.SetAccess(t.Context(), access.ReadOnly, true))
	require.Empty(t, f.Gate.Jobs())
	device.Say("b\n")
	require.NoError(t, f.SetAccess(t.Context(), access.ReadOnly, false))
	require.Contains(t, string(collect(ai, script, 1).Result), "paused")
	require.Contains(t, ai.Refused("serial_wait", `{"send":"x","patterns":["y"],"background":true}`), "read-only")
	require.Empty(t, device.Drain())

	for range 100 {
		collect(ai, startJob(ai, "serial_wait", `{"timeout_ms":1,"background":true}`), 60000)
	}
	_, ended := listJobs(ai)
	require.Len(t, ended, 100)
	require.Contains(t, ai.Refused("serial_wait", `{"job":1}`), "only the last 100")
}

func TestAPasswordThatAJobSendsStaysOutOfTheLog(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	rig.Deliver(device, target, "Password: ")
	ai := f.client()
	job := startJob(ai, "serial_wait", `{"send":"hunter2","patterns":["# "],"background":true}`)
	device.Expect("hunter2")
	require.NotContains(t, ai.Call("get_access_log", `{}`), "hunter")
	device.Say("\r\n# ")
	require.Equal(t, "done", collect(ai, job, 60000).State)
	require.NotContains(t, ai.Call("get_access_log", `{}`), "hunter")
}

func TestARequestBehindABackgroundScanIsToldOfIt(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.OpenPty()
	f.Set("modbus_timeout_ms", "10000")
	ai := f.client()
	startJob(ai, "modbus_scan", `{"background":true}`)
	rig.Eventually(t, "it has the port", func() bool { return len(f.Roster().Active.Queue()) > 0 })
	ai.Fails("modbus_write", `{"address":1,"value":2}`, -1, "job 1 (a Modbus scan)")
}
