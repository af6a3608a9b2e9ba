package rig

import (
	"context"
	"errors"
	"os"
	"runtime"
	"serialdeck/core/app"
	"serialdeck/core/bus/poll"
	"serialdeck/core/config"
	"serialdeck/core/console/files"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"testing"

	"github.com/stretchr/testify/require"
)

// Bench is an app with its own config folder, an engineer and an AI client.
type Bench struct {
	*session.Hub
	App          *app.App
	Files        *files.Service
	PLC          *poll.Service
	Boards       *demo.Driver
	Engineer, AI *session.Client
	t            testing.TB
}

// benchPorts opens the boards and the ptys that tests make, and keeps the machine's own ports out of sight.
type benchPorts struct {
	port.System
	boards *demo.Driver
}

func (*benchPorts) List() ([]port.Info, error) { return nil, nil }

// Open finds only boards where there are no ptys, since a test's COM3 may be a real port there.
func (b *benchPorts) Open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (port.Device, error) {
	device, err := b.boards.Open(ctx, name, s, l)
	if !errors.Is(err, port.ErrNotFound) || runtime.GOOS != "linux" {
		return device, err
	}
	return b.System.Open(ctx, name, s, l)
}

// NewBench returns a bench that closes with the test.
func NewBench(t testing.TB, change ...func(*app.Options)) *Bench {
	t.Helper()
	ports := &benchPorts{}
	options := app.Options{ConfigDir: t.TempDir(), System: ports, Attended: true, FileRoots: []string{os.TempDir()}}
	for _, each := range change {
		each(&options)
	}
	a, err := app.New(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { a.Close(t.Context()) }) // That context has ended by then, so no task is waited for.
	require.NoError(t, a.StartFaults)
	ports.boards = a.Demo
	return &Bench{
		Hub: a.Hub, App: a, Files: a.Files, PLC: a.PLC, Boards: a.Demo,
		Engineer: a.Hub.Engineer(), AI: a.Hub.Join("test", "127.0.0.1"), t: t,
	}
}

// Open opens a port as the engineer.
func (b *Bench) Open(name string) session.Target {
	b.t.Helper()
	p, err := b.Engineer.Open(b.t.Context(), session.OpenRequest{Name: name})
	require.NoError(b.t, err)
	return p.Target()
}

// OpenPty opens a new pty as the engineer.
func (b *Bench) OpenPty() (*Pty, session.Target) {
	b.t.Helper()
	device := NewPty(b.t)
	return device, b.Open(device.Name)
}

// Set changes keys, given as name and value in turn, for the active port.
func (b *Bench) Set(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		require.NoError(b.t, b.Engineer.SetConfig(b.t.Context(), b.Roster().Active, config.Must(pairs[i]), pairs[i+1]))
	}
}

// Deliver writes as the device and waits until the port has it all.
func Deliver(device *Pty, target session.Target, text string) {
	device.t.Helper()
	want := target.Journal.Position().After([]byte(text))
	device.Say(text)
	Eventually(device.t, "the text arrives", func() bool { return target.Journal.Position() >= want })
}

// Received is all the text that a journal holds from the device.
func Received(j *journal.Journal) string { return string(j.Tail(0, journal.Everything)) }
