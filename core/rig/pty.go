// Package rig holds what tests share: ptys with a test on the far side, and
// outside programs as peers. The product does not import it.
package rig

import (
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"
)

// Patience bounds every wait in a test. It is generous, since no test measures speed.
const Patience = 20 * time.Second

// Pty is a pseudo-terminal. The code under test opens Name; the test is the device.
type Pty struct {
	*os.File
	Name  string
	t     testing.TB
	slave *os.File
}

// NewPty returns a pty in raw mode that closes with the test.
func NewPty(t testing.TB) *Pty {
	t.Helper()
	NeedsLinux(t)
	master, slave, err := pty.Open()
	require.NoError(t, err)
	_, err = term.MakeRaw(int(slave.Fd()))
	require.NoError(t, err)
	p := &Pty{File: Pollable(t, master), Name: slave.Name(), t: t, slave: slave}
	// The slave stays open, or reads of the master would fail between openings.
	t.Cleanup(func() { _ = slave.Close() })
	return p
}

// Unplug closes both sides before the test ends.
func (p *Pty) Unplug() { _, _ = p.Close(), p.slave.Close() }

// OpenHost opens the side that a terminal program would.
func (p *Pty) OpenHost() *os.File {
	p.t.Helper()
	host, err := os.OpenFile(p.Name, os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { _ = host.Close() })
	return host
}

// Dial returns a TCP connection that closes with the test.
func Dial(t testing.TB, address string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Say writes as the device.
func (p *Pty) Say(text string) {
	p.t.Helper()
	_, err := p.WriteString(text)
	require.NoError(p.t, err)
}

// Expect requires that exactly these bytes come next.
func (p *Pty) Expect(text string) {
	p.t.Helper()
	require.NoError(p.t, p.SetReadDeadline(time.Now().Add(Patience)))
	got := make([]byte, len(text))
	n, _ := io.ReadFull(p, got)
	require.Equal(p.t, text, string(got[:n]))
}

// Drain returns what arrives until the line has been quiet for a moment.
func (p *Pty) Drain() string {
	var all []byte
	for buffer := make([]byte, 4096); ; {
		_ = p.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
		n, err := p.Read(buffer)
		all = append(all, buffer[:n]...)
		if err != nil {
			return string(all)
		}
	}
}

// Serve runs the device in the background until the test ends.
func (p *Pty) Serve(device func(line io.ReadWriter)) {
	require.NoError(p.t, p.SetReadDeadline(time.Time{}))
	done := make(chan struct{})
	go func() {
		defer close(done)
		device(p.File)
	}()
	p.t.Cleanup(func() {
		_ = p.Close()
		<-done
	})
}

// Eventually requires that done turns true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// NeedsLinux skips a test that uses a pty or an outside program on any other system. On Linux nothing is skipped.
func NeedsLinux(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it needs a pty, or a program that is installed only for the tests on Linux")
	}
}

// Start runs a program, and ends it and its children with the test. A missing peer fails the test.
func Start(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	NeedsLinux(t)
	kill := inOwnGroup(cmd)
	require.NoError(t, cmd.Start(), "make setup installs the programs that tests need")
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			kill()
			_ = cmd.Wait()
		}
	})
}

// Async runs work in the background, and returns a function that waits for its result.
func Async[T any](work func() (T, error)) func() (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = work()
	}()
	return func() (T, error) {
		<-done
		return value, err
	}
}
