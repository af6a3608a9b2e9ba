//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const lineBytes = 82 // 80 columns, CR and LF.

// feed writes fresh lines until it has written count of them, or for as long as
// limit. A rate of 0 is flat out. It returns the bytes that the reader took.
func feed(device *rig.Pty, count int, limit time.Duration, rate float64) (sent int, err error) {
	const block, beat = 200, 5 * time.Millisecond
	text := bytes.Repeat(fmt.Appendf(nil, "%-80s\r\n",
		"00000000 sensor: the quick brown fox jumps over the lazy dog, and reads 21.5 C."), block)
	began := time.Now()
	err = device.SetWriteDeadline(began.Add(limit))
	for line := 0; line < count && err == nil; {
		n := min(block, count-line)
		if rate > 0 {
			time.Sleep(beat)
			n = min(n, max(int(time.Since(began).Seconds()*rate)/lineBytes-line, 1))
		}
		for i := range n {
			for digit, rest := 7, line+i; digit >= 0; digit, rest = digit-1, rest/10 {
				text[i*lineBytes+digit] = byte('0' + rest%10)
			}
		}
		line += n
		n, err = device.Write(text[:n*lineBytes])
		sent += n
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	return sent, err
}

// peakMemory is the most that the process has had resident, in MB.
func (p *process) peakMemory() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	require.NoError(p.t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kibibytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	require.NoError(p.t, err)
	return kibibytes * 1024 / 1e6
}

// cpuTime is what the process's threads have used: Mesa's software renderer, and all others.
func (p *process) cpuTime() (renderer, own time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", p.cmd.Process.Pid))
	require.NoError(p.t, err)
	for _, thread := range threads {
		var used time.Duration
		name, _ := os.ReadFile(thread + "/comm") // A thread may just have ended.
		stat, _ := os.ReadFile(thread + "/schedstat")
		_, _ = fmt.Sscan(string(stat), &used)
		if bytes.HasPrefix(name, []byte("llvmpipe")) {
			renderer += used
		} else {
			own += used
		}
	}
	return renderer, own
}

// wakeUps counts how often the main thread has gone to sleep.
func (p *process) wakeUps() (count int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	require.NoError(p.t, err)
	_, rest, _ := strings.Cut(string(status), "\nvoluntary_ctxt_switches:")
	_, err = fmt.Sscan(rest, &count)
	require.NoError(p.t, err)
	return count
}

// load is what a window did during some work. CPU is in percent of one core.
type load struct{ frames, ownCPU, rendererCPU float64 }

// watch counts frames as changes to a strip of the display's own pixels.
func (p *process) watch(work func()) (l load) {
	ctx, stop := context.WithCancel(p.t.Context())
	counted := rig.Async(func() (changes int, err error) {
		for before := p.display.strip(p.t, 550); ctx.Err() == nil; time.Sleep(4 * time.Millisecond) {
			if now := p.display.strip(p.t, 550); !bytes.Equal(now, before) {
				changes, before = changes+1, now
			}
		}
		return changes, nil
	})
	began := time.Now()
	rendererBefore, ownBefore := p.cpuTime()
	work()
	renderer, own := p.cpuTime()
	seconds := time.Since(began).Seconds()
	stop()
	frames, err := counted()
	require.NoError(p.t, err)
	return load{
		float64(frames) / seconds, 100 * (own - ownBefore).Seconds() / seconds,
		100 * (renderer - rendererBefore).Seconds() / seconds,
	}
}

// startUnprobed starts the window on a port as users get it: the probe would add its own load.
func startUnprobed(b testing.TB, device *rig.Pty) *process {
	p := prepare(b, startDisplay(b), device.Name)
	p.cmd.Env = append(p.cmd.Env, "SERIALDECK_PROBE=")
	rig.Start(b, p.cmd)
	p.tcp = p.address("TCP")
	p.xdotool("search", "--sync", "--onlyvisible", "--name", "^SerialDeck", "windowmove", "0", "0", "windowfocus",
		"sleep", "3")
	return p
}

func startCuteCom(b testing.TB, device *rig.Pty) *process {
	p := &process{t: b, display: startDisplay(b), cmd: exec.CommandContext(context.Background(), "cutecom")}
	home := b.TempDir()
	require.NoError(b, os.Mkdir(home+"/CuteCom", 0o700))
	session := "[CuteCom]\nsession=Default\n[sessions]\nsize=1\n"
	for _, entry := range []string{
		"name=Default", "Device=" + device.Name, "BaudRate=115200", "DataBits=8", "Parity=0",
		"StopBits=1", "FlowControl=0", "OpenMode=3",
	} {
		session += `1\` + entry + "\n"
	}
	require.NoError(b, os.WriteFile(home+"/CuteCom/CuteCom5.conf", []byte(session), 0o600))
	output(b, "gcc", "-shared", "-fPIC", "-o", home+"/modem_lines.so", "testdata/modem_lines.c")
	p.cmd.Env = append(os.Environ(), "LD_PRELOAD="+home+"/modem_lines.so", "DISPLAY="+p.display.name, "HOME="+home,
		"XDG_CONFIG_HOME="+home, "XDG_RUNTIME_DIR="+home)
	rig.Start(b, p.cmd)
	p.xdotool("search", "--sync", "--onlyvisible", "--name", "^CuteCom", "windowmove", "0", "0", "windowsize", "1200",
		"800", "windowfocus", "sleep", "1")
	p.xdotool("key", "alt+o", "sleep", "1")
	return p
}

// minimise takes the window off the screen, as a window manager does.
func (p *process) minimise() {
	p.xdotool("search", "--name", "^SerialDeck", "windowunmap", "sleep", "1")
}

func startTio(b testing.TB, device *rig.Pty) *process {
	p := &process{t: b, cmd: exec.CommandContext(context.Background(), "tio", device.Name)}
	p.cmd.Stdin, p.cmd.Env = rig.NewPty(b).OpenHost(), []string{"HOME=" + b.TempDir()}
	rig.Start(b, p.cmd)
	time.Sleep(time.Second)
	return p
}
