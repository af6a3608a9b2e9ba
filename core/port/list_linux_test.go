package port

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSysfsListing(t *testing.T) {
	root := t.TempDir()
	for path, content := range map[string]string{
		"usb/1-1/idVendor": "1a86\n", "usb/1-1/idProduct": "55d3\n", "usb/1-1/serial": "A1\n",
		"usb/1-1/product":              "Dual UART\n",
		"usb/1-1/1.0/bInterfaceNumber": "02\n", "platform/uart/name": "",
		"tty/ttyCH343USB0/dev": "", "tty/ttyTHS1/type": "4\n", "tty/ttyS3/type": "0\n", "tty/tty1/dev": "",
		"tty/ttyGS0/dev": "", "tty/odd/dev": "",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(content), 0o600))
	}
	for tty, device := range map[string]string{
		"ttyCH343USB0": "usb/1-1/1.0", "ttyTHS1": "platform/uart",
		"ttyS3": "platform/uart", "odd": "nowhere",
	} {
		require.NoError(t, os.Symlink(filepath.Join(root, device), filepath.Join(root, "tty", tty, "device")))
	}
	ports, err := listSysfs(filepath.Join(root, "tty"))
	require.NoError(t, err)
	require.Equal(t, []Info{
		{
			Name: "/dev/ttyCH343USB0", Description: "Dual UART", VID: "1A86", PID: "55D3", SerialNumber: "A1",
			Product: "Dual UART", Channel: "02", Socket: "1-1",
		},
		{Name: "/dev/ttyGS0", Description: "Serial port"},
		{Name: "/dev/ttyTHS1", Description: "Serial port"},
	}, ports)
}
