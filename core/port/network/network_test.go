//go:build linux

package network_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"serialdeck/core/port"
	"serialdeck/core/port/network"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFailuresToConnectAreToldApart(t *testing.T) {
	for want, failure := range map[error]error{
		network.ErrUnknownHost: &net.DNSError{Err: "no such host", IsNotFound: true},
		network.ErrUnreachable: os.NewSyscallError("connect", syscall.EHOSTUNREACH),
		network.ErrRefused:     os.NewSyscallError("connect", syscall.ECONNREFUSED),
	} {
		driver := network.Driver{Dial: func(context.Context, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Err: failure}
		}}
		_, err := driver.Open(t.Context(), "tcp://lab.example:1", uart.Default, uart.Lines{})
		require.ErrorIs(t, err, want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hangs := network.Driver{Dial: func(ctx context.Context, hostPort string) (net.Conn, error) {
		_, limited := ctx.Deadline()
		require.True(t, limited)
		require.Equal(t, "[fe80::1]:23", hostPort)
		cancel()
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	_, err := hangs.Open(ctx, "RFC2217://[FE80:0::1]:023/", uart.Default, uart.Lines{})
	require.ErrorIs(t, err, context.Canceled)
	for _, name := range []string{"tcp://host", "tcp://host:99999", "tcp://a b:1"} {
		_, err = hangs.Open(t.Context(), name, uart.Default, uart.Lines{})
		require.ErrorContains(t, err, "is not HOST:PORT")
	}
}

func readExactly(t *testing.T, from io.Reader, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(from, got)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestSettingsLinesAndEveryByteReachPyserialsServer(t *testing.T) {
	server := exec.CommandContext(context.Background(), "/usr/bin/python3", "-u", "testdata/server.py")
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	server.Stderr = os.Stderr
	rig.Start(t, server)
	reports := bufio.NewScanner(out)
	require.True(t, reports.Scan())
	p, err := network.Driver{}.Open(t.Context(), "rfc2217://localhost:"+reports.Text(), uart.Default, uart.Lines{})
	require.NoError(t, err)
	defer func() { require.NoError(t, p.Close()) }()
	awaitReport := func(words string) {
		for !strings.Contains(reports.Text(), words) {
			require.True(t, reports.Scan(), "the server never had %s", words)
		}
	}

	require.NoError(t, p.Configure(uart.Settings{
		BaudRate: 65535, DataBits: 7, StopBits: 2, Parity: uart.Mark, FlowControl: uart.Software,
	}))
	awaitReport("65535 7 M 2 xonxoff=True")
	for _, lines := range []uart.Lines{{DTR: true}, {RTS: true}} {
		require.NoError(t, p.SetLines(lines))
		rig.Eventually(t, "the lines are looped back", func() bool {
			modem, _ := p.Modem()
			return modem.DSR == lines.DTR && modem.CTS == lines.RTS
		})
	}
	require.NoError(t, p.SetBreak(true))
	awaitReport("break=True")
	require.NoError(t, p.DiscardUnsent())
	awaitReport("purges=1")
	require.Empty(t, p.(port.Limited).Limits())

	all := make([]byte, 512)
	for i := range all {
		all[i] = byte(i / 2)
	}
	n, err := p.Write(t.Context(), all)
	require.NoError(t, err)
	require.Len(t, all, n)
	readExactly(t, p, all)
}

// scripted opens a port whose server says this, a byte at a time.
func scripted(t *testing.T, says string) (port.Device, net.Conn) {
	t.Helper()
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = socket.Close() }()
	opened := rig.Async(func() (port.Device, error) {
		return network.Driver{}.Open(t.Context(), "rfc2217://"+socket.Addr().String(), uart.Default, uart.Lines{})
	})
	server, err := socket.Accept()
	require.NoError(t, err)
	readExactly(t, server, []byte("\xff\xfb\x00\xff\xfb\x03\xff\xfb\x2c"))
	for _, b := range []byte(says) {
		_, err = server.Write([]byte{b})
		require.NoError(t, err)
	}
	p, err := opened()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = p.Close(), server.Close() })
	return p, server
}

func TestAPlainTelnetServerGivesAConsoleAndPretendsNothing(t *testing.T) {
	p, server := scripted(t, "\xff\xfe\x00\xff\xfc\x00a\r\x00b\xff\xff\xff\xfe\x2c")
	readExactly(t, p, []byte("a\rb\xff"))
	_, err := p.Write(t.Context(), []byte("x\r\n\xff\r"))
	require.NoError(t, err)
	readExactly(t, server, []byte("\xff\xfd\x00\xff\xfd\x03x\r\n\xff\xff\r\x00"))
	require.ErrorIs(t, p.Configure(uart.Settings{BaudRate: 9600}.Or(uart.Default)), port.ErrNoSettings)
	require.ErrorIs(t, p.SetLines(uart.Lines{DTR: true}), port.ErrNoModemLines)
	require.ErrorIs(t, p.SetBreak(true), port.ErrNoBreak)

	require.NoError(t, server.Close())
	_, err = p.Read(make([]byte, 1))
	require.ErrorIs(t, err, port.ErrGone)
}
