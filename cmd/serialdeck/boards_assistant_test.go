//go:build linux && boards

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBoardBootloaderIsStoppedInOneCall(t *testing.T) {
	b := bootUBoot(t)
	got := wait(b.Client,
		`{"send":"reset","replies":[{"on":"autoboot","send":" "}],"patterns":["^=> "],"timeout_ms":60000}`)
	require.True(t, got.Matched && got.RepliesSent == 1 && got.ElapsedMs > 0, "%+v", got)
	require.Contains(t, got.Before[len(got.Before)-1], "autoboot")
	require.Contains(t, b.Refused("serial_exec", `{"command":"ls"}`), "U-Boot's prompt")
	require.Contains(t, b.Refused("serial_exec", `{"command":"ls","force":true}`), "serial_run_command")
	require.Contains(t, b.Call("serial_detect", `{"probe":"version\r","listen_ms":5000}`), "Found u-boot")
}

func TestBoardQuestionIsAnsweredInTwoCallsAndExecOutlivesAReboot(t *testing.T) {
	b := bootLinux(t, startHeadless(t))
	b.exec("touch old")
	require.Contains(t, execute(b.Client, `{"command":"rm -i old","timeout_ms":2000}`).Hint, "remove 'old'?")
	require.True(t, execute(b.Client, `{"resume":true,"input":"y"}`).Completed)
	require.Equal(t, 1, b.exec("[ -e old ]").Code)

	require.False(t, execute(b.Client, `{"command":"reboot -f","timeout_ms":300}`).Completed)
	require.True(t, wait(b.Client, `{"patterns":["^/tmp # "],"timeout_ms":100000}`).Matched)
	require.Equal(t, "again\n", b.exec("echo again").Output)
	require.Contains(t, execute(b.Client, `{"command":"echo c >/proc/sysrq-trigger","timeout_ms":3000}`).Hint,
		"Kernel panic")
}

func TestBoardWithMicroPythonDefinesAndRunsAFunctionInTwoCalls(t *testing.T) {
	b := powerOn(t, startHeadless(t), "qemu-system-arm", "-M", "microbit", "-device",
		"loader,file=/usr/share/firmware-microbit-micropython/firmware.hex")
	b.await(">>> ")
	require.True(t,
		wait(b.Client, `{"send":"def double(n): return 2*n\r","line_ending":"cr","patterns":["^>>> "]}`).Matched)
	require.Equal(t, []string{"42"},
		wait(b.Client, `{"send":"double(21)","line_ending":"cr","patterns":["^(\\d+)$","Error"]}`).Groups)
	wait(b.Client, `{"patterns":["^>>> "]}`)
	require.Contains(t, b.Refused("serial_exec", `{"command":"ls"}`), "Python")
}
