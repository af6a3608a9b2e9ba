package rig

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, socket.Close())
	return socket.Addr().String()
}

// Ser2net serves a device at a tcp:// or rfc2217:// URL, until stop is called or the test ends.
// Options are lines of its YAML.
func Ser2net(t testing.TB, url, device string, options ...string) (stop func()) {
	t.Helper()
	scheme, address, _ := strings.Cut(url, "://")
	place := netip.MustParseAddrPort(address)
	accepter := map[string]string{"tcp": "tcp(nodelay)", "rfc2217": "telnet(rfc2217),tcp(nodelay)"}[scheme]
	config := filepath.Join(t.TempDir(), "ser2net.yaml")
	text := fmt.Sprintf("connection: &port\n  accepter: %s,%s,%d\n  connector: "+
		"serialdev(nouucplock),%s,115200n81,local\n  options:\n", accepter, place.Addr(), place.Port(), device)
	for _, option := range append(options, "kickolduser: true") {
		text += "    " + option + "\n"
	}
	require.NoError(t, os.WriteFile(config, []byte(text), 0o600))
	server := exec.CommandContext(context.Background(), "/usr/sbin/ser2net", "-n", "-u", "-c", config)
	Start(t, server)
	Eventually(t, "ser2net listens", func() bool { // A connection would open the device.
		sockets, _ := os.ReadFile("/proc/net/tcp")
		return strings.Contains(string(sockets), fmt.Sprintf(":%04X 00000000:0000 0A", place.Port()))
	})
	return func() {
		require.NoError(t, server.Process.Kill())
		_, _ = server.Process.Wait()
	}
}
