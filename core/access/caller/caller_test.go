package caller

import (
	"errors"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// connect returns both ends of a connection.
func connect(t *testing.T, address string) (accepted, dialled net.Conn) {
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	_, service, _ := net.SplitHostPort(socket.Addr().String())
	dialled, err = new(net.Dialer).DialContext(t.Context(), "tcp", "localhost:"+service)
	require.NoError(t, err)
	accepted, err = socket.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = accepted.Close(), dialled.Close() })
	return accepted, dialled
}

func TestOurOwnUserIsKnownForAsLongAsItHoldsItsSocket(t *testing.T) {
	accepted, dialled := connect(t, "127.0.0.1:0")
	require.Equal(t, Own, Of(t.Context(), accepted))
	require.NoError(t, dialled.(*net.TCPConn).CloseWrite())
	require.Equal(t, Own, Of(t.Context(), accepted), "nc half-closes")
	require.NoError(t, dialled.Close())
	require.Equal(t, Stranger, Of(t.Context(), accepted))

	accepted, dialled = connect(t, "127.0.0.1:0")
	require.NoError(t, errors.Join(dialled.(*net.TCPConn).SetLinger(0), dialled.Close()))
	require.Equal(t, Stranger, Of(t.Context(), accepted), "a reset leaves no trace of who it was")
}
