//go:build linux

package main

import (
	"bufio"
	"context"
	encoding "encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/base/notify"
	"serialdeck/core/rig"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/goburrow/modbus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var soakFor = flag.Duration("soak", 8*time.Second, "how long the window's soak test runs")

// The callers that are not assistants.
const peerCaller, gatewayCaller, scriptCaller, linkCaller, jobCaller = 10, 11, 12, 13, 14

// lab is the window with a shared console, a PLC behind the gateway, two consoles on the network, a bridge and a pty.
type lab struct {
	*process
	// boards is by port name.
	boards                    map[string]*rig.Witness
	console, plc, remote, raw string
	share, gateway, settings  string
	links                     links
	restartSer2net            func()
	dropRaw                   atomic.Pointer[net.Conn]

	mu   sync.Mutex
	done map[string]int
}

func startLab(t *testing.T) *lab {
	l := &lab{
		boards: map[string]*rig.Witness{}, done: map[string]int{}, share: rig.FreeAddress(t), gateway: rig.FreeAddress(t),
	}
	onPty := func(number int) (string, *rig.Witness) {
		device, board := rig.NewPty(t), rig.NewWitness(t, number)
		device.Serve(board.Serve)
		return device.Name, board
	}
	var console, plc *rig.Witness
	l.console, console = onPty(0)
	l.plc, plc = onPty(1)
	behindSer2net, remote := onPty(2)
	l.remote = "rfc2217://" + rig.FreeAddress(t)
	stopSer2net := rig.Ser2net(t, l.remote, behindSer2net)
	l.restartSer2net = func() {
		stopSer2net()
		stopSer2net = rig.Ser2net(t, l.remote, behindSer2net)
	}
	raw := rig.NewWitness(t, 4)
	rawAddress, _ := host(t, func(conn net.Conn) {
		l.dropRaw.Store(&conn)
		raw.Serve(conn)
	})
	l.raw = "tcp://" + rawAddress
	l.boards = map[string]*rig.Witness{l.console: console, l.plc: plc, l.remote: remote, l.raw: raw}

	l.settings = configWith(t, `"settings":{"scrollback_mb":1,"line_ending":"LF","modbus_timeout_ms":5000}`)
	l.links = newLinks(t)
	l.process = startWindow(t, append(l.links.flags, "--config-dir", l.settings, l.console,
		"--share", l.console+"=tcp://"+l.share, "--share", l.plc+"=modbus://"+l.gateway)...)
	l.openPort(l.remote)
	l.openPort(l.raw)
	return l
}

func (l *lab) count(what string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.done[what]++
}

// excused finds the failures that the test itself brings about.
var excused = regexp.MustCompile(`Not connected|device is gone|in use for another program`)

func (l *lab) callAsAssistant(caller int) func(serial int) {
	ai, names := l.client(fmt.Sprint("agent ", caller)), slices.Sorted(maps.Keys(l.boards))
	random := rand.New(rand.NewPCG(18, uint64(caller)))
	return func(serial int) {
		name := names[random.IntN(len(names))]
		board := l.boards[name]
		tool, arguments, want := board.Request(caller, serial)
		m := ai.Try(tool, fmt.Sprintf(`{"port":%q,%s}`, name, arguments))
		if m.Error != nil || m.Result.IsError {
			assert.Regexp(l.t, excused, fmt.Sprint(m.Error, m.Result.Content))
			l.count("refused calls")
			return
		}
		assert.Regexp(l.t, want, m.Result.Content[0].Text, "a reply went to the wrong caller")
		assert.True(l.t, tool == "modbus_read" || board.Latest(caller) == serial, "a success that the board never saw")
		l.count("calls")
	}
}

// visitShare sends one line as a peer, and waits for its reply among the others.
func (l *lab) visitShare(serial int) {
	conn, err := new(net.Dialer).DialContext(l.t.Context(), "tcp", l.share)
	if !assert.NoError(l.t, err) {
		return
	}
	defer func() { _ = conn.Close() }()
	line := l.boards[l.console].Line(peerCaller, serial)
	assert.NoError(l.t, conn.SetDeadline(time.Now().Add(rig.Patience)))
	_, _ = fmt.Fprintln(conn, line) // The scan tells.
	in := bufio.NewScanner(conn)
	for in.Scan() && in.Text() != "did "+line[4:] {
		continue
	}
	assert.True(l.t, in.Scan(), "the peer got no reply")
	l.count("visits to the share")
}

func (l *lab) useGateway() func(serial int) {
	handler := modbus.NewTCPClientHandler(l.gateway)
	handler.SlaveId, handler.Timeout = 1, rig.Patience
	l.t.Cleanup(func() { _ = handler.Close() })
	master, plc := modbus.NewClient(handler), l.boards[l.plc]
	return func(serial int) {
		_, err := master.WriteMultipleRegisters(gatewayCaller, 2, encoding.BigEndian.AppendUint32(nil, uint32(serial)))
		assert.NoError(l.t, err)
		assert.Equal(l.t, serial, plc.Latest(gatewayCaller))
		value, err := master.ReadHoldingRegisters(gatewayCaller, 1)
		assert.NoError(l.t, err)
		assert.Equal(l.t, encoding.BigEndian.AppendUint16(nil, plc.Register(gatewayCaller)), value)
		l.count("gateway round trips")
	}
}

func (l *lab) runScripts() func(serial int) {
	ai := l.client("scripter")
	return func(serial int) {
		source := fmt.Sprintf(`modbus_write(address=%d, type="u32", value=%d)`+"\nprint(modbus_read(address=7)['values'])",
			scriptCaller, serial)
		assert.Contains(l.t, ai.Call("serial_script", fmt.Sprintf(`{"port":%q,"source":%q}`, l.plc, source)),
			"[1007]\nPassed")
		assert.Equal(l.t, serial, l.boards[l.plc].Latest(scriptCaller))
		l.count("scripts")
	}
}

// runJobs has one client start each job, and another collect it.
func (l *lab) runJobs() func(serial int) {
	starter, collector, board := l.client("starter"), l.client("collector"), l.boards[l.console]
	return func(serial int) {
		line := board.Line(jobCaller, serial)
		var job struct {
			Job    int
			Result struct {
				Matched bool
				Error   string
			}
		}
		m := starter.Try("serial_wait", fmt.Sprintf(`{"port":%q,"send":%q,"patterns":["^did %s\\n"],"background":true}`,
			l.console, line, line[4:]))
		if json.Unmarshal(m.Result.StructuredContent, &job) == nil && job.Job != 0 {
			m = collector.Try("serial_wait", fmt.Sprintf(`{"job":%d,"timeout_ms":25000}`, job.Job))
			assert.NoError(l.t, json.Unmarshal(m.Result.StructuredContent, &job))
		}
		if !job.Result.Matched {
			assert.Regexp(l.t, excused, string(m.Result.StructuredContent))
			return
		}
		assert.Equal(l.t, serial, board.Latest(jobCaller))
		l.count("jobs")
	}
}

// reopenCaptures also keeps a continuous capture running.
func (l *lab) reopenCaptures() func(serial int) {
	ai, path := l.client("recorder"), filepath.Join(l.t.TempDir(), "bus.pcapng")
	ai.Call("serial_capture", fmt.Sprintf(`{"port":%q,"action":"start","local_path":"%s.console"}`, l.console, path))
	return func(int) {
		ai.Call("serial_capture", fmt.Sprintf(`{"port":%q,"action":"save","local_path":%q,"overwrite":true}`, l.plc, path))
		ai.Call("serial_open", fmt.Sprintf(`{"port":"capture:%s"}`, path))
		var frames struct{ Total, Bad int }
		m := ai.Try("serial_frames", fmt.Sprintf(`{"port":"capture:%s","preset":"modbus-rtu","count":1}`, path))
		assert.NoError(l.t, json.Unmarshal(m.Result.StructuredContent, &frames))
		assert.Positive(l.t, frames.Total)
		assert.Zero(l.t, frames.Bad)
		ai.Call("serial_close", fmt.Sprintf(`{"port":"capture:%s"}`, path))
		l.count("captures")
	}
}

// useWindow looks through the views, types a line, and cuts one of the network ports.
func (l *lab) useWindow(serial int) {
	l.clickOn(l.find("text", strings.TrimPrefix(l.console, "/dev/")+"$"))
	l.xdotool("key", fmt.Sprint("ctrl+shift+", []int{2, 4, 5, 6}[serial%4]), "sleep", "0.5", "key", "ctrl+shift+1")
	l.clickOn(l.find("input", ""))
	l.typeLine(l.boards[l.console].Line(rig.Typist, serial))
	rig.Eventually(l.t, "the typed line arrives", func() bool { return l.boards[l.console].Latest(rig.Typist) == serial })
	l.count("typed lines")
	if serial%2 == 0 {
		l.restartSer2net()
	} else {
		_ = (*l.dropRaw.Load()).Close() // It may be closed already.
	}
	l.count("cuts")
}

type footprint struct{ residentMB, descriptors, threads int }

func (l *lab) footprint() footprint {
	entries := func(name string) int {
		list, err := os.ReadDir(fmt.Sprintf("/proc/%d/%s", l.cmd.Process.Pid, name))
		require.NoError(l.t, err)
		return len(list)
	}
	return footprint{memory(l.t, l.cmd.Process.Pid) / 1e6, entries("fd"), entries("task")}
}

// TestEverythingAtOnceInTheWindow is short as it stands; make soak runs it for thirty minutes.
func TestEverythingAtOnceInTheWindow(t *testing.T) {
	l := startLab(t)
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	repeat := func(rest time.Duration, work func(serial int)) {
		workers.Go(func() {
			for serial := 1; notify.Sleep(ctx, rest) == nil && !t.Failed(); serial++ {
				work(serial)
			}
		})
	}
	for caller := range 4 {
		repeat(40*time.Millisecond, l.callAsAssistant(caller))
	}
	repeat(500*time.Millisecond, l.visitShare)
	repeat(40*time.Millisecond, l.useGateway())
	repeat(time.Second, l.runScripts())
	repeat(time.Second, l.runJobs())
	repeat(100*time.Millisecond, func(serial int) {
		l.links.use(t, serial)
		l.count("uses of the bridge and the pty")
	})
	repeat(*soakFor/200+2*time.Second, l.reopenCaptures())

	var halfway footprint
	for serial, began := 1, time.Now(); time.Since(began) < *soakFor && !t.Failed(); serial++ {
		l.useWindow(serial)
		if time.Since(began) < *soakFor/2 || serial == 1 {
			halfway = l.footprint()
		}
		time.Sleep(*soakFor / 600)
	}
	stop()
	workers.Wait()
	end := l.footprint()
	t.Logf("%v: %v\nhalfway: %+v; at the end: %+v", *soakFor, l.done, halfway, end)
	for _, what := range []string{
		"calls", "visits to the share", "gateway round trips", "scripts", "captures", "jobs",
		"uses of the bridge and the pty",
	} {
		require.Positive(t, l.done[what], what)
	}
	require.Less(t, end.descriptors, halfway.descriptors+10)
	if *soakFor > 5*time.Minute { // Until then the scrollback and Fyne's caches are still filling.
		require.Less(t, end.residentMB, halfway.residentMB+40)
	}
	require.True(t, l.stop(syscall.SIGTERM).Success(), l.stderr.String())
	recorded, _, _ := runOnce(t, "history", "--config-dir", l.settings, l.links.bridgedName, "--grep", "^did ")
	require.Equal(t, l.done["uses of the bridge and the pty"], strings.Count(recorded, "\n"), "history has every reply")
}
