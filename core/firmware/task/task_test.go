//go:build unix

package task_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"serialdeck/core/text/match/expect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type fixture struct {
	*rig.Bench
	tasks  *task.Service
	t      *testing.T
	device *rig.Pty
	port   *session.Port
	dir    string
}

func newFixture(t *testing.T) *fixture {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	return &fixture{b, b.App.Tasks, t, device, target.Port, t.TempDir()}
}

func (f *fixture) write(name, content string) string {
	path := filepath.Join(f.dir, name)
	require.NoError(f.t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func (f *fixture) start(command, file string) *task.Run {
	run, err := f.tasks.Start(f.t.Context(), f.AI, f.port, task.Task{Name: "flash", Command: command, Folder: f.dir}, file)
	require.NoError(f.t, err)
	return run
}

func (f *fixture) end(run *task.Run) task.Outcome {
	rig.Eventually(f.t, "the task ends", func() bool { return notify.Fired(run.Done()) })
	require.Equal(f.t, session.Open, f.port.Status().State, "the port comes back")
	return run.Outcome()
}

func TestATaskHasTheDeviceAndItsOutputIsLogged(t *testing.T) {
	f := newFixture(t)
	rig.Deliver(f.device, f.port.Target(), "old firmware ready\n")
	f.write("flash.sh", "#!/bin/sh\nprintf image >\"$1\"\nprintf '10%%\\r100%%\\n'\necho done >&2")
	run := f.start("./flash.sh {port}", "")
	f.device.Expect("image")
	outcome := f.end(run)
	require.NoError(t, outcome.Failure)
	require.Equal(t, "100%\ndone", run.Output())
	rig.Deliver(f.device, f.port.Target(), "booted\n")
	reply, err := f.AI.Read(t.Context(), f.port.Target(), session.Wait{
		Any: true, Timeout: rig.Patience, Options: expect.Options{MaxBytes: 100},
	})
	require.NoError(t, err)
	require.Equal(t, "booted\n", reply.Text)
	require.Equal(t, f.port.Journal.Position()-7, f.port.Journal.PositionAt(outcome.Offset))
}

func TestAFailedOrMissingProgramGivesThePortBack(t *testing.T) {
	f := newFixture(t)
	require.Equal(t, 3, f.end(f.start(`sh -c "exit 3"`, "")).ExitCode)
	require.ErrorContains(t, f.end(f.start("no-such-flasher", "")).Failure, "no-such-flasher was not found")
	require.NoError(t, f.end(f.start(`sh -c "sleep 2 &"`, "")).Failure, "what it leaves running does not keep the port")
}

func TestOnlyTheEngineersStopCutsATaskShort(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	run := f.start(`sh -c "sleep 600 & echo $!; wait"`, "")
	rig.Eventually(t, "it runs", func() bool { return run.Output() != "" })
	for _, c := range []*session.Client{f.AI, f.Engineer} {
		_, opened := c.Open(ctx, session.OpenRequest{Name: f.device.Name})
		_, sent := c.Send(ctx, f.port.Target(), session.SendRequest{Data: []byte("x")})
		_, started := f.tasks.Start(ctx, c, f.port, run.Task, "")
		for _, err := range []error{opened, sent, started, c.Reconnect(ctx, f.port, true), c.Close(ctx, f.port)} {
			require.ErrorContains(t, err, "the task flash has")
		}
	}
	_, err := f.AI.StopJob(ctx, run.Job.ID)
	require.ErrorContains(t, err, "only the engineer")
	require.NoError(t, f.SetAccess(ctx, access.Full, true))
	require.True(t, run.Job.Running())

	_, err = f.Engineer.StopJob(ctx, run.Job.ID)
	require.NoError(t, err)
	require.ErrorIs(t, f.end(run).Failure, access.ErrStopped)
	rig.Eventually(t, "its child has ended too", func() bool {
		state, _ := exec.CommandContext(ctx, "ps", "-o", "stat=", "-p", run.Output()).Output()
		return !bytes.HasPrefix(bytes.TrimSpace(state), []byte("S"))
	})
	_, err = f.tasks.Start(ctx, f.AI, f.port, run.Task, "")
	require.ErrorIs(t, err, access.ErrPaused)
}

func TestAFileNameStaysOneWord(t *testing.T) {
	f := newFixture(t)
	t.Chdir(f.dir)
	for _, name := range []string{"--erase", "a b; touch owned", "$(touch owned)", `q"'{port}`} {
		path := f.write(name, "x")
		run := f.start(`printf [%s] w:{file}:i`, name)
		f.end(run)
		require.Equal(t, "[w:"+path+":i]", run.Output())
		_, err := f.tasks.Start(t.Context(), f.AI, f.port, task.Task{Name: "x", Command: `sh -c "cat {file}"`}, name)
		if name != "--erase" {
			require.ErrorContains(t, err, "into words again")
		}
		f.end(task.Last(f.port))
	}
	require.NoFileExists(t, "owned")
	for command, cause := range map[string]string{
		"a | b": "no shell", `a "b`: "quote", " ": "empty",
		"{file} x": "begin with a program",
	} {
		_, err := task.Parse("flash=" + command)
		require.ErrorContains(t, err, cause)
	}
	for _, template := range task.Templates {
		require.NoError(t, template.Check())
	}
}

func TestAnAssistantCannotReplaceWhatATaskRuns(t *testing.T) {
	f := newFixture(t)
	f.Attended = false
	task.SetOnPort(f.port, []task.Task{{Name: "flash", Command: "sh flash.sh {file}", Folder: f.dir, File: "app.bin"}})
	for name, allowed := range map[string]bool{"flash.sh": false, "app.bin": false, "other.bin": true} {
		_, err := f.Roots.PermitNew(t.Context(), f.AI, "", f.write(name, "x"), true)
		require.Equal(t, allowed, err == nil, "%s: %v", name, err)
	}
	require.NoError(t, os.Remove(filepath.Join(f.dir, "app.bin")))
	_, err := f.Roots.PermitNew(t.Context(), f.AI, "", filepath.Join(f.dir, "app.bin"), true)
	require.Error(t, err, "nor make it while it is missing")
	_, err = f.tasks.Start(t.Context(), f.AI, f.port, task.OnPort(f.port)[0], "/etc/passwd")
	require.ErrorContains(t, err, "outside the folders")
}

func TestAWatchedFileIsFlashedOnceForEachChange(t *testing.T) {
	f := newFixture(t)
	f.write("flash.sh", `cat "$1" >"$2"`)
	_, err := f.tasks.Watch(t.Context(), f.Engineer, f.port, task.Task{
		Name: "flash", Command: "sh flash.sh {file} {port}", Folder: f.dir, File: f.write("app.bin", "old"),
	})
	require.NoError(t, err)
	for _, content := range []string{"first", "second!"} {
		f.write("app.bin", content)
		f.device.Expect(content)
	}
	time.Sleep(time.Second)
	require.Empty(t, f.device.Drain())
}

func TestABoardThatEnumeratesAgainIsFollowed(t *testing.T) {
	f := newFixture(t)
	plug := func(name string) {
		f.Boards.Plug(demo.Board{
			Info: port.Info{Name: name, VID: "303a", PID: "1001", SerialNumber: "B1"}, Firmware: demo.Console,
		})
	}
	plug("usb0")
	f.port = f.Open("usb0").Port
	run := f.start("true", "")
	f.end(run)
	f.Boards.Unplug("usb0") // It was still the bootloader that answered.
	rig.Eventually(t, "it is lost", func() bool { return f.port.Status().State == session.Disconnected })
	plug("usb1")
	rig.Eventually(t, "it is back", func() bool {
		return f.port.Status().State == session.Open && f.port.Name() == "usb1"
	})

	f.Boards.Unplug("usb1")
	run = f.start("true", "")
	time.Sleep(200 * time.Millisecond)
	plug("usb2")
	require.NoError(t, f.end(run).Return)
	require.Equal(t, "usb2", f.port.Name())
}
