package modbus

import (
	"context"
	"fmt"
	"math/rand/v2"
	"serialdeck/core/protocol/uart"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// modelSlave holds in each register a value that identifies it.
type modelSlave struct {
	// delay is how long a reply takes, and jitter how much longer it may.
	delay, jitter time.Duration
	// deaf ignores requests while a reply is owed. Otherwise they wait their turn.
	deaf bool
	// drops is the share of requests that it never hears. strict meets a read of any other shape with silence.
	drops      float64
	strict     bool
	missesNext bool
	// doubled sends each reply again after so long.
	doubled   time.Duration
	busyUntil time.Time
	written   map[uint16]int
}

func valueAt(slave int, table Table, address int) uint16 {
	return uint16(slave*10000 + len(table)*1000 + address)
}

type arrival struct {
	at   time.Time
	data []byte
}

// modelLine is a bus in virtual time.
type modelLine struct {
	random         *rand.Rand
	slaves         map[int]*modelSlave
	echoes, splits bool
	// corrupts is the share of frames that get a wrong bit.
	corrupts float64
	coming   []arrival
	lastByte time.Time
	sent     int
}

func (l *modelLine) deliver(at time.Time, frame []byte) {
	frame = slices.Clone(frame)
	if l.random.Float64() < l.corrupts {
		frame[l.random.IntN(len(frame))] ^= 1 << l.random.IntN(8)
	}
	size := len(frame)
	if l.splits {
		size = 1 + l.random.IntN(len(frame))
	}
	for piece := range slices.Chunk(frame, size) {
		l.coming = append(l.coming, arrival{at, piece})
		at = at.Add(100 * time.Microsecond)
	}
	slices.SortStableFunc(l.coming, func(a, b arrival) int { return a.at.Compare(b.at) })
}

func (l *modelLine) Send(_ context.Context, frame []byte) error {
	l.sent++
	now := time.Now()
	if l.echoes {
		l.deliver(now, frame)
	}
	message, _ := RTU.Decode(frame)
	request, _ := ParseRequest(message)
	s := l.slaves[request.Slave]
	isOdd := !request.Writes() && (request.Function != ReadHolding || request.Count != 1)
	if s == nil || s.deaf && now.Before(s.busyUntil) || l.random.Float64() < s.drops || s.strict && isOdd {
		return nil
	}
	if s.missesNext {
		s.missesNext = false
		return nil
	}
	values := make([]uint16, request.Count)
	for i := range values {
		values[i] = valueAt(request.Slave, request.Function.Table(), request.Address+i)
	}
	reply := request.Answer(values)
	if request.Address >= refusedFrom {
		reply = message.Refusal(IllegalAddress)
	} else if request.Writes() {
		s.written[request.Values[0]]++
	}
	if now.After(s.busyUntil) {
		s.busyUntil = now
	}
	s.busyUntil = s.busyUntil.Add(s.delay + time.Duration(l.random.Int64N(int64(s.jitter)+1)))
	l.deliver(s.busyUntil, RTU.Encode(reply))
	if s.doubled > 0 {
		l.deliver(s.busyUntil.Add(s.doubled), RTU.Encode(reply))
	}
	return nil
}

// refusedFrom is the first address that no slave has.
const refusedFrom = 900

// Receive merges all that has arrived.
func (l *modelLine) Receive(_ context.Context, deadline time.Time) (data []byte, _ error) {
	if len(l.coming) > 0 && l.coming[0].at.Before(deadline) {
		deadline = l.coming[0].at
	}
	time.Sleep(time.Until(deadline))
	for ; len(l.coming) > 0 && !l.coming[0].at.After(time.Now()); l.coming = l.coming[1:] {
		data, l.lastByte = append(data, l.coming[0].data...), l.coming[0].at
	}
	return data, nil
}

func (l *modelLine) LastByte() time.Time {
	for _, a := range l.coming {
		if !a.at.After(time.Now()) {
			l.lastByte = a.at
		}
	}
	return l.lastByte
}

func (*modelLine) Settings() uart.Settings       { return uart.Default }
func (*modelLine) RecordSent([]byte, string)     {}
func (*modelLine) RecordReceived([]byte, string) {}

const ms = time.Millisecond

var modelOptions = Options{Framing: RTU, Timeout: 200 * ms}

func hostileLine(seed uint64) *modelLine {
	random := rand.New(rand.NewPCG(seed, 21))
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	l := &modelLine{random: random, echoes: seed%2 == 1, splits: seed%4 > 1, corrupts: float64(seed%3) / 20}
	l.slaves = map[int]*modelSlave{
		1: {delay: 5 * ms, drops: 0.15},
		2: {delay: 210*ms + upTo(2000*ms), jitter: 50 * ms, deaf: true},
		3: {delay: 210*ms + upTo(1000*ms), jitter: 50 * ms},
		4: {delay: 5 * ms, jitter: 900 * ms, deaf: seed%5 < 2, drops: 0.1},
		5: {delay: 5 * ms, doubled: ms + upTo(150*ms)},
		6: {delay: 5 * ms, drops: 0.1, strict: true},
	}
	for _, s := range l.slaves {
		s.written = map[uint16]int{}
	}
	return l
}

func TestAHostileBusNeverGivesAWrongValueOrAFalseAcknowledgement(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { useHostileBus(t, hostileLine(seed)) })
		})
	}
}

func useHostileBus(t *testing.T, line *modelLine) {
	var bus Bus
	slave := 1
	for n := range uint16(150) {
		if line.random.IntN(6) == 0 {
			slave = 1 + line.random.IntN(7) // Nobody has the last id.
		}
		if line.random.IntN(10) == 0 {
			time.Sleep(time.Duration(line.random.IntN(3000)) * ms)
		}
		address := line.random.IntN(10) * 100
		request := Read(slave, Holding, address, 1+line.random.IntN(5)/4)
		if line.random.IntN(4) == 0 {
			request, _ = Write(slave, Holding, address, []uint16{n})
		}
		reply, err := bus.Do(t.Context(), line, modelOptions, request)
		switch {
		case !Answered(err):
			require.True(t, Unanswered(err), err)
		case err != nil:
			require.GreaterOrEqual(t, address, refusedFrom, "%s got another's refusal", request)
		case request.Writes():
			require.NotNil(t, line.slaves[slave], "%s was acknowledged by nobody", request)
			require.Equal(t, 1, line.slaves[slave].written[n], request)
		default:
			require.Equal(t, valueAt(slave, Holding, address), reply.Values[0], request)
		}
	}
	for _, s := range line.slaves {
		for value, times := range s.written {
			require.Equal(t, 1, times, "the write of %d was repeated", value)
		}
	}
	line.corrupts = 0
	for _, slow := range []int{2, 3} {
		var err error
		for range 16 {
			_, err = bus.Do(t.Context(), line, modelOptions, Read(slow, Holding, line.random.IntN(800), 1))
		}
		require.NoError(t, err, "the slow slave %d is read in the end", slow)
	}
}

func TestACopyOfAnEarlierReplyIsNoValue(t *testing.T) {
	for _, delay := range []time.Duration{5 * ms, 20 * ms, 100 * ms, 150 * ms} {
		for _, lag := range []time.Duration{30 * ms, 250 * ms, 500 * ms, 1500 * ms} {
			t.Run(fmt.Sprintf("after %v, and again %v later", delay, lag), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					line := hostileLine(0)
					line.slaves[1] = &modelSlave{delay: delay, doubled: lag}
					var bus Bus
					for address := range 400 {
						reply, err := bus.Do(t.Context(), line, modelOptions, Read(1, Holding, address, 1))
						require.NoError(t, err)
						require.Equal(t, valueAt(1, Holding, address), reply.Values[0])
					}
				})
			})
		}
	}
}

func TestACopyIsNoValueEvenIfTheNextRequestIsMissed(t *testing.T) {
	for name, c := range map[string]struct {
		lag        time.Duration
		feedsWrite bool
	}{
		"sooner than the slave can answer": {lag: 30 * ms},
		"just in time, for a bit write":    {lag: 52 * ms, feedsWrite: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				line, slave, options := hostileLine(0), &modelSlave{delay: 50 * ms}, modelOptions
				line.slaves[1], options.FeedsWrite = slave, c.feedsWrite
				var bus Bus
				for address := range 5 {
					if address == 4 {
						slave.doubled = c.lag
					}
					_, err := bus.Do(t.Context(), line, modelOptions, Read(1, Holding, address, 1))
					require.NoError(t, err)
				}
				slave.doubled, slave.missesNext = 0, true
				reply, err := bus.Do(t.Context(), line, options, Read(1, Holding, 9, 1))
				require.NoError(t, err)
				require.Equal(t, valueAt(1, Holding, 9), reply.Values[0])
			})
		})
	}
}

func TestAHealthySlaveCostsOneRequestForEachCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := hostileLine(0)
		line.slaves[1].drops = 0
		var bus Bus
		for address := range 50 {
			_, err := bus.Do(t.Context(), line, modelOptions, Read(1, Holding, address, 1))
			require.NoError(t, err)
			write, _ := Write(1, Holding, address, []uint16{uint16(address)})
			_, err = bus.Do(t.Context(), line, modelOptions, write)
			require.NoError(t, err)
		}
		require.Equal(t, 100, line.sent)
	})
}

func TestAListenerPairsNoReplyThatMayBeAnEarlierRequests(t *testing.T) {
	s := Splitter{Framing: RTU}
	hear := func(at int, m Message) Heard {
		s.Now = time.UnixMilli(int64(at))
		return s.Whole(RTU.Encode(m))
	}
	read := func(address int) Request { return Read(1, Holding, address, 1) }
	answer := func(at, address int) []uint16 {
		return new(hear(at, read(address).Answer([]uint16{uint16(address)}))).Values()
	}
	for _, start := range []int{0, 510} { // The slave takes 500 ms, and is deaf meanwhile.
		hear(start, read(100).Message())
		hear(start+400, read(200).Message())
		require.Nil(t, answer(start+500, 100))
	}
	hear(2000, read(300).Message())
	require.Equal(t, []uint16{300}, answer(2010, 300), "prompt replies end the doubt")
}
