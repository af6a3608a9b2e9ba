package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/console/terminal"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	soakFor = flag.Duration("soak", 6*time.Second, "how long the soak test runs")
	unplugs = flag.Int("unplugs", 10, "how many unplugs it spreads over that time")
)

const (
	soakPorts   = 8
	soakCallers = rig.Typist
)

type soak struct {
	*fixture
	boards                        []*soakBoard
	commands, transactions, typed atomic.Int64
	refused                       atomic.Int64
}

// TestManyClientsSurviveUnplugs is short as it stands; make soak runs it for ten minutes.
func TestManyClientsSurviveUnplugs(t *testing.T) {
	s := &soak{fixture: start(t)}
	s.Set("scrollback_mb", "1", "modbus_timeout_ms", "2000")
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for n := range soakPorts {
		board := newSoakBoard(t, n)
		s.boards = append(s.boards, board)
		board.port = s.Open(board.name).Port
		if !board.IsPLC() {
			workers.Go(func() { s.keepTyping(ctx, board) })
			continue
		}
		table := s.PLC.Table(board.port)
		require.NoError(t, table.SetMap(regmap.Map{
			Brand: "Generic", Slave: 1, Rows: []regmap.Row{{Name: "polled", Address: fmt.Sprint(polledRegister)}},
		}))
		table.Poll(0)
	}
	for caller := range soakCallers {
		ask := s.httpCaller(caller)
		if caller%2 == 0 {
			ask = s.tcpCaller()
		}
		workers.Go(func() { s.keepCalling(ctx, caller, ask) })
	}

	random, began := rand.New(rand.NewPCG(8, 8)), time.Now()
	var early footprint
	for i := range *unplugs {
		time.Sleep(time.Until(began.Add(*soakFor * time.Duration(i+1) / time.Duration(*unplugs))))
		board := s.boards[random.IntN(soakPorts)]
		board.unplug()
		board.plug()
		if i == *unplugs/4 {
			early = measureFootprint(t)
		}
		s.checkPolledValues()
	}
	for _, board := range s.boards {
		rig.Eventually(t, "every port is back", func() bool { return board.port.Target().Check() == nil })
	}
	late := measureFootprint(t)
	t.Logf("%v, %d unplugs: %d commands, %d Modbus calls and %d typed lines succeeded, and %d calls met an unplug",
		*soakFor, *unplugs, s.commands.Load(), s.transactions.Load(), s.typed.Load(), s.refused.Load())
	t.Logf("after a quarter: %+v; at the end: %+v", early, late)
	require.Positive(t, min(s.commands.Load(), s.transactions.Load(), s.typed.Load()))
	// The margins are what calls in flight, ports that were away and scrollback still filling can add.
	require.Less(t, late.goroutines, early.goroutines+80)
	require.Less(t, late.descriptors, early.descriptors+40)
	require.Less(t, late.heapKiB, early.heapKiB+12<<10)
}

type footprint struct{ goroutines, descriptors, heapKiB int }

func measureFootprint(t *testing.T) footprint {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	open, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	return footprint{runtime.NumGoroutine(), len(open), int(stats.HeapAlloc >> 10)}
}

// asker sends a request and returns the line of its response.
type asker func(request string) ([]byte, error)

// tcpCaller receives pushes too, and keeps none of them.
func (s *soak) tcpCaller() asker {
	conn := rig.Dial(s.t, s.tcp)
	in := bufio.NewReader(conn)
	ask := func(request string) (line []byte, err error) {
		for _, err = fmt.Fprintln(conn, request); err == nil; {
			line, err = in.ReadBytes('\n')
			if !strings.Contains(string(line), `"method":"notifications/`) {
				break
			}
		}
		return line, err
	}
	_, err := ask(`{"jsonrpc":"2.0","id":0,"method":"initialize"}`)
	require.NoError(s.t, err)
	return ask
}

func (s *soak) httpCaller(caller int) asker {
	session := s.mustPost(fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize",`+
		`"params":{"clientInfo":{"name":"caller %d"}}}`, caller)).session
	return func(request string) ([]byte, error) {
		p, err := s.post(s.t.Context(), request, "Mcp-Session-Id", session)
		return []byte(p.body), err
	}
}

func (s *soak) keepCalling(ctx context.Context, caller int, ask asker) {
	random := rand.New(rand.NewPCG(8, uint64(caller)))
	for serial := 1; notify.Sleep(ctx, time.Duration(random.IntN(20))*time.Millisecond) == nil && !s.t.Failed(); serial++ {
		board := s.boards[random.IntN(soakPorts)]
		tool, arguments, want := board.Request(caller, serial)
		line, err := ask(mcptest.Request(1, tool, fmt.Sprintf(`{"port":%q,%s}`, board.name, arguments)))
		var m mcptest.Message
		if !assert.NoError(s.t, err) || !assert.NoError(s.t, json.Unmarshal(line, &m)) {
			return
		}
		if m.Error != nil || m.Result.IsError {
			// A request that an unplug cut off may still be answered, which puts the next write's reply in doubt.
			assert.Regexp(s.t, "Not connected|device is gone|may answer an earlier request", string(line))
			s.refused.Add(1)
			continue
		}
		assert.Regexp(s.t, want, m.Result.Content[0].Text, "a reply went to the wrong caller")
		if tool != "modbus_read" {
			assert.Equal(s.t, serial, board.Latest(caller), "a success that the board never saw")
		}
		if board.IsPLC() {
			s.transactions.Add(1)
		} else {
			s.commands.Add(1)
		}
	}
}

// keepTyping presses one key at a time, as terminal mode does.
func (s *soak) keepTyping(ctx context.Context, board *soakBoard) {
	for serial := 1; notify.Sleep(ctx, 100*time.Millisecond) == nil; serial++ {
		var err error
		target := board.port.Target()
		for _, key := range []byte(board.Line(rig.Typist, serial) + "\n") {
			err = terminal.Type(s.t.Context(), s.Engineer, target, []byte{key})
			if err != nil {
				break
			}
		}
		if err == nil {
			s.typed.Add(1)
		}
	}
}

func (s *soak) checkPolledValues() {
	for _, board := range s.boards {
		if _, rows := s.PLC.Table(board.port).Rows(); board.IsPLC() && rows[0].Words != nil {
			assert.Equal(s.t, []uint16{board.Register(polledRegister)}, rows[0].Words)
		}
	}
}
