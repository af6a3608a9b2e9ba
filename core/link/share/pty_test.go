//go:build linux

package share_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/link/share"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func offerPty(t *testing.T, b *rig.Bench, target session.Target) (link string) {
	link = filepath.Join(t.TempDir(), "tty")
	require.NoError(t, share.StartPty(t.Context(), b.Engineer, target.Port, link, false))
	return link
}

func TestPyserialUsesThePtyAtItsOwnSpeed(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	link := offerPty(t, b, target)
	for _, baud := range []int{9600, 74880} {
		rig.Deliver(device, target, "stale")
		script := fmt.Sprintf("import serial; s = serial.Serial(%q, %d, timeout=20); s.write(b'\\r\\n\\x03'); "+
			"print(s.read(3).hex())", link, baud)
		await := rig.Async(exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", script).CombinedOutput)
		device.Expect("\r\n\x03")
		require.Equal(t, baud, target.Status().Applied.BaudRate)
		device.Say("\r\x00\x13unread")
		out, err := await()
		require.NoError(t, err, string(out))
		require.Equal(t, "0d0013\n", string(out))
		rig.Eventually(t, "the speed is put back", func() bool {
			return target.Leased() == "" && target.Status().Applied.BaudRate == 115200
		})
	}
	_, err := b.AI.Open(t.Context(), session.OpenRequest{Name: link})
	require.ErrorContains(t, err, "own share")
	_, err = b.Engineer.StopJob(t.Context(), b.Gate.Jobs()[0].ID)
	require.NoError(t, err)
	require.NoFileExists(t, link)
}

func TestMbpollReadsASlaveThroughThePty(t *testing.T) {
	b := rig.NewBench(t)
	link := offerPty(t, b, b.Open(rig.Pymodbus(t, "RTU")))
	for range 3 {
		out, err := exec.CommandContext(t.Context(), "mbpoll", "-m", "rtu", "-b", "19200", "-P", "none", "-0", "-r", "102",
			"-o", "10", "-1", link).CombinedOutput()
		require.NoError(t, err, string(out))
		require.Regexp(t, `\[102\]:\s+102`, string(out))
	}
}

func TestAProgramThatSetsNothingChangesNothingAndLosesNothing(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	link, text := offerPty(t, b, target), strings.Repeat("0123456789\n", 5000)
	await := rig.Async(func() (int, error) { return 0, os.WriteFile(link, []byte(text), 0) })
	device.Expect(text)
	_, err := await()
	require.NoError(t, err)
	require.Equal(t, 115200, target.Status().Applied.BaudRate)
}

func TestOnlyAStaleLinkIsReplaced(t *testing.T) {
	b := rig.NewBench(t)
	_, target := b.OpenPty()
	live := offerPty(t, b, target)
	require.ErrorContains(t, share.StartPty(t.Context(), b.Engineer, target.Port, live, false), "left as it is")
	require.NoError(t, os.Symlink("/dev/pts/999999", live+"2"))
	require.NoError(t, share.StartPty(t.Context(), b.Engineer, target.Port, live+"2", false))
}
