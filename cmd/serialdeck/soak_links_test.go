//go:build linux

package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// links is a console behind a bridge, and another behind a pty.
type links struct {
	flags                []string
	near                 *rig.Pty
	bridgedName, ptyLink string
	bridged, behindPty   *rig.Witness
}

func newLinks(t *testing.T) links {
	l := links{
		near: rig.NewPty(t), ptyLink: filepath.Join(t.TempDir(), "tty"),
		bridged: rig.NewWitness(t, 6), behindPty: rig.NewWitness(t, 8),
	}
	far, shared := rig.NewPty(t), rig.NewPty(t)
	far.Serve(l.bridged.Serve)
	shared.Serve(l.behindPty.Serve)
	l.bridgedName = far.Name
	l.flags = []string{"--bridge", l.near.Name + "=" + far.Name, "--share", shared.Name + "=pty:" + l.ptyLink}
	return l
}

// use sends a line through each link. Only its own reply may come back.
func (l links) use(t *testing.T, serial int) {
	program, err := os.OpenFile(l.ptyLink, os.O_RDWR|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if !assert.NoError(t, err) {
		return
	}
	defer func() { _ = program.Close() }()
	for end, board := range map[*os.File]*rig.Witness{l.near.File: l.bridged, program: l.behindPty} {
		line := board.Line(linkCaller, serial)
		assert.NoError(t, end.SetDeadline(time.Now().Add(rig.Patience)))
		_, _ = fmt.Fprintln(end, line) // The reply tells.
		reply, err := bufio.NewReader(end).ReadString('K')
		assert.NoError(t, err)
		assert.Equal(t, "did "+line[4:]+"\nOK", strings.TrimSpace(reply))
	}
}

func TestAfterEveryKillTheLinksReturnAndNoJobGoesOn(t *testing.T) {
	random, l, dir := rand.New(rand.NewPCG(29, 200)), newLinks(t), t.TempDir()
	device, board := rig.NewPty(t), rig.NewWitness(t, 2)
	device.Serve(board.Serve)
	for round := 1; round <= max(*kills/2, 2); round++ {
		app := startHeadless(t, append(l.flags, "--config-dir", dir, device.Name)...)
		require.Equal(t, round-1, board.Latest(jobCaller), "the last run's job has sent nothing more")
		l.use(t, round)
		source := fmt.Sprintf("send(%q)\nsleep(20)\nsend('never')", board.Line(jobCaller, round))
		app.client("starter").Call("serial_script",
			fmt.Sprintf(`{"port":%q,"source":%q,"background":true}`, device.Name, source))
		rig.Eventually(t, "the job has begun", func() bool { return board.Latest(jobCaller) == round })
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		app.stop(syscall.SIGKILL)
	}
}
