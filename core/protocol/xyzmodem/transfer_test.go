package xyzmodem

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// end is one end of a line that flips, drops or repeats one byte in every so many.
type end struct {
	in, out chan []byte
	unread  []byte
	every   int
	random  *rand.Rand
}

func newLine(every int, seed uint64) (a, b *end) {
	there, back := make(chan []byte, 8), make(chan []byte, 8)
	return &end{in: back, out: there, every: every, random: rand.New(rand.NewPCG(seed, 1))},
		&end{in: there, out: back, every: every, random: rand.New(rand.NewPCG(seed, 2))}
}

func (e *end) Send(ctx context.Context, data []byte) error {
	var wire []byte
	for _, b := range data {
		switch fault := e.random.IntN(3 * e.every); fault {
		case 0:
			wire = append(wire, b^1<<e.random.IntN(8))
		case 1:
		case 2:
			wire = append(wire, b, b)
		default:
			wire = append(wire, b)
		}
	}
	select {
	case e.out <- wire:
	case <-time.After(time.Second): // Nobody listens any more; a real line carries bytes away regardless.
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

func (e *end) Receive(_ context.Context, deadline time.Time) (data []byte, err error) {
	for data, e.unread = e.unread, nil; len(data) == 0; {
		if len(e.in) == 0 && !time.Now().Before(deadline) {
			break
		}
		select {
		case data = <-e.in:
		case <-time.After(max(time.Until(deadline), 1)):
		}
	}
	return data, nil
}

func (e *end) Unread(data []byte) { e.unread = append(bytes.Clone(data), e.unread...) }

type memory struct {
	open  bytes.Buffer
	files [][]byte
}

func (m *memory) Begin(string) (io.Writer, error) { m.open.Reset(); return &m.open, nil }
func (m *memory) Finish() error                   { m.files = append(m.files, bytes.Clone(m.open.Bytes())); return nil }

const clean = 1 << 40

func options(p Protocol) Options {
	return Options{Protocol: p, Timeout: 10 * time.Second, Progress: func(string, int64, int64) {}}
}

func fileOf(data []byte) File {
	return File{Name: "f", Size: int64(len(data)), Data: bytes.NewReader(data)}
}

func randomBytes(seed uint64, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// The clock is simulated, so time-outs cost nothing and a hang is a deadlock that fails the test.
func TestAFaultyLineGivesTheExactFileOrAnError(t *testing.T) {
	completed := map[int]int{}
	for seed := range uint64(1000) {
		protocol, every := []Protocol{XModem, XModem1K, YModem, ZModem}[seed%4], []int{50_000, 50_000, 3000, 500, 60}[seed%5]
		synctest.Test(t, func(t *testing.T) {
			size := map[bool]int{true: 60_000, false: 6000}[every == 50_000] + int(seed)
			data, sink := randomBytes(seed, size), &memory{}
			a, b := newLine(every, seed)
			var sendErr, receiveErr error
			var both sync.WaitGroup
			both.Go(func() { sendErr = Send(t.Context(), a, options(protocol), []File{fileOf(data)}) })
			both.Go(func() { receiveErr = Receive(t.Context(), b, options(protocol), sink) })
			both.Wait()
			if !protocol.CarriesNames() {
				data = append(data, bytes.Repeat([]byte{pad}, -size&127)...)
			}
			if sendErr == nil || receiveErr == nil || len(sink.files) > 0 {
				assert.True(t, len(sink.files) == 1 && bytes.Equal(data, sink.files[0]), "seed %d: %v, %v", seed, sendErr,
					receiveErr)
			}
			if sendErr == nil && receiveErr == nil {
				completed[every]++
			} else {
				assert.NotEqual(t, 50_000, every, "seed %d: %v, %v", seed, sendErr, receiveErr)
			}
		})
	}
	t.Logf("completed, by bytes between errors: %v", completed)
}

// script plays the far end: for each step it reads so many bytes and then answers.
func script(t *testing.T, e *end, steps ...any) {
	t.Helper()
	l := &line{ctx: t.Context(), stream: e, Options: options("")}
	for _, step := range steps {
		if text, ok := step.(string); ok {
			assert.NoError(t, l.send([]byte(text)...))
			continue
		}
		for range step.(int) {
			_, err := l.next(l.deadline())
			assert.NoError(t, err)
		}
	}
}

func TestYModemFinishesAtOnceWhetherTheFirstEOTIsNakedOrAcked(t *testing.T) {
	for _, ending := range [][]any{{1, "\x15", 1, "\x06C"}, {1, "\x06C"}} {
		synctest.Test(t, func(t *testing.T) {
			a, b := newLine(clean, 0)
			go script(t, b, append(append([]any{
				"Cannot see a C here \x1b[1C", 0, "\r\nC", 133, "\x06C", 133, "\x06",
			}, ending...), 133, "\x06=> ")...)
			began := time.Now()
			require.NoError(t, Send(t.Context(), a, options(YModem), []File{fileOf([]byte("x"))}))
			require.Less(t, time.Since(began), time.Second) // Simulated time.
			require.Equal(t, "=> ", string(a.unread))
		})
	}
}

func TestZModemKeepsAPromptThatComesInPlaceOfOO(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := newLine(clean, 0)
		go func() {
			s := &zSender{zLine: zLine{line: &line{ctx: t.Context(), stream: a, Options: options(ZModem)}}}
			f := fileOf([]byte("data"))
			assert.NoError(t, s.greet())
			_, err := s.offer(f)
			assert.NoError(t, err)
			assert.NoError(t, s.sendFile(f, 0))
			assert.NoError(t, s.sendHex(zFin, 0))
			assert.NoError(t, s.send([]byte("board# ")...))
		}()
		require.NoError(t, Receive(t.Context(), b, options(ZModem), &memory{}))
		require.Equal(t, "board# ", string(b.unread))
	})
}

func TestAChecksumOnlySenderIsUnderstood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := newLine(clean, 0)
		go script(t, a, crcTries+1, string((&xSender{}).block(1, []byte("old"), pad)), 1, "\x04", 1, "\x04", 1)
		sink := &memory{}
		require.NoError(t, Receive(t.Context(), b, options(XModem), sink))
		require.Equal(t, "old", string(bytes.TrimRight(sink.files[0], "\x1a")))
	})
}

func TestSilenceEndsAfterSixteenTimeOuts(t *testing.T) {
	for _, protocol := range []Protocol{XModem, YModem, ZModem} {
		synctest.Test(t, func(t *testing.T) {
			a, _ := newLine(clean, 0)
			require.ErrorContains(t, Send(t.Context(), a, options(protocol), []File{fileOf(nil)}), "16 tries")
			require.ErrorContains(t, Receive(t.Context(), a, options(protocol), &memory{}), "16 tries")
		})
	}
}

// recording plays back bytes, and then says that the other side has gone.
type recording struct{ data []byte }

func (r *recording) Send(context.Context, []byte) error { return nil }
func (r *recording) Unread([]byte)                      {}

func (r *recording) Receive(_ context.Context, _ time.Time) (data []byte, err error) {
	if len(r.data) == 0 {
		return nil, ErrPeerGone
	}
	data, r.data, _ = bytes.Cut(r.data, []byte("|")) // An empty part is a pause.
	return data, nil
}

func FuzzDecoders(f *testing.F) {
	f.Add(append((&xSender{crc: true}).block(1, []byte("x"), pad), "|\x04||\x04||"...), uint8(0))
	f.Add((&xSender{crc: true}).block(0, fileOf(nil).info(), 0), uint8(1))
	z := zLine{sendCRC32: true}
	z.chooseEscapes(false)
	z.putHeader(zFile, 0)
	z.putSubpacket(fileOf(nil).info(), endAndAwait)
	z.putHeader(zData, 0)
	z.putSubpacket([]byte("data"), endFrame)
	z.putHeader(zEOF, 4)
	f.Add(z.out, uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, which uint8) {
		o, sink := options([]Protocol{XModem, YModem, ZModem}[which%3]), &memory{}
		if Receive(t.Context(), &recording{data}, o, sink) == nil {
			require.NotEmpty(t, sink.files)
		}
		require.LessOrEqual(t, sink.open.Len(), len(data))
		_ = Send(t.Context(), &recording{data}, o, []File{fileOf([]byte("x"))})
	})
}
