package rig

import (
	"fmt"
	"os"
	"runtime"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
	"serialdeck/core/console/files"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/port/network"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"testing"

	"github.com/stretchr/testify/require"
)

// Bench is a hub with its own config folder, an engineer and an AI client.
type Bench struct {
	*session.Hub
	Files        *files.Service
	PLC          *poll.Service
	Boards       *demo.Driver
	Engineer, AI *session.Client
	t            testing.TB
}

// unlisted opens the ptys that tests make and keeps the machine's own ports out of sight.
type unlisted struct{ port.System }

func (unlisted) List() ([]port.Info, error) { return nil, nil }

// Open finds nothing where there are no ptys, since a test's COM3 may be a real port there.
func (u unlisted) Open(name string, s uart.Settings, l uart.Lines) (port.Device, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("cannot open %s: %w", name, port.ErrNotFound)
	}
	return u.System.Open(name, s, l)
}

// NewBench returns a bench that closes with the test.
func NewBench(t testing.TB) *Bench {
	t.Helper()
	store, err := config.Open(t.Context(), t.TempDir())
	require.NoError(t, err)
	boards := &demo.Driver{Real: unlisted{}}
	driver := port.Router{System: boards, Schemes: map[string]port.Driver{
		port.Modbus: network.Driver{}, port.Capture: capture.Driver{}, port.Replay: capture.Driver{},
	}}
	roots, err := files.NewRoots([]string{os.TempDir()}, store.Dir())
	require.NoError(t, err)
	localFiles := &files.Service{Roots: roots}
	hub := session.New(session.Options{Config: store, Driver: driver, Attended: true, Files: localFiles})
	t.Cleanup(hub.Close)
	maps, err := regmap.OpenLibrary(store.Dir())
	require.NoError(t, err)
	plcs := poll.NewService(hub, maps)
	t.Cleanup(plcs.Close)
	return &Bench{Hub: hub, Files: localFiles, PLC: plcs, Boards: boards, Engineer: hub.Engineer(), AI: hub.Join("test", "127.0.0.1"), t: t}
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
	want := target.Journal.Position() + int64(len(text))
	device.Say(text)
	Eventually(device.t, "the text arrives", func() bool { return target.Journal.Position() >= want })
}

// Received is all the text that a journal holds from the device.
func Received(j *journal.Journal) string { return string(j.TextBefore(j.Position(), 1<<30)) }
