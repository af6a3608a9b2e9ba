package session_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"serialdeck/core/access"
	"serialdeck/core/app"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/console/terminal"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In this model every byte says whose it is. An assistant's message is small letters in ( ), the engineer's is
// capitals in [ ], and the engineer's keys are digits, Enter and Ctrl-C. Messages of jobs have an x or X in them.

// wire is one opening of a simulated device. Its driver holds what is written, and sends a byte a millisecond.
type wire struct {
	*model
	ctx     context.Context
	end     context.CancelCauseFunc
	prompts <-chan time.Time
	sending sync.WaitGroup

	mu           sync.Mutex
	unsent, sent []byte
}

func (w *wire) send() {
	for notify.Sleep(w.ctx, time.Millisecond) == nil {
		w.mu.Lock()
		if len(w.unsent) > 0 {
			b := w.unsent[0]
			byAssistant := b == '(' || b == ')' || b >= 'a' && b <= 'z'
			assert.False(w.t, byAssistant && w.shutOut.Load(), "%q of an assistant went out after access was taken away", b)
			w.unsent, w.sent = w.unsent[1:], append(w.sent, b)
		}
		w.mu.Unlock()
	}
}

func (w *wire) Read(p []byte) (int, error) {
	if err := notify.Wait(w.ctx, w.prompts); err != nil {
		return 0, err
	}
	return copy(p, "?"), nil
}

func (w *wire) Write(ctx context.Context, p []byte) (int, error) {
	if err := notify.Sleep(ctx, time.Millisecond/4); err != nil {
		return 0, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	w.unsent = append(w.unsent, p...)
	return len(p), nil
}

func (w *wire) Unsent() (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.unsent), context.Cause(w.ctx)
}

func (w *wire) DiscardUnsent() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsent = nil
	return nil
}

func (w *wire) Close() error {
	w.end(os.ErrClosed)
	w.sending.Wait()
	return nil
}

func (*wire) Configure(uart.Settings) error { return nil }
func (*wire) SetLines(uart.Lines) error     { return nil }
func (*wire) SetBreak(bool) error           { return nil }
func (*wire) Modem() (uart.Modem, error)    { return uart.Modem{}, nil }

// model is the driver, and all that the test knows.
type model struct {
	t        *testing.T
	hub      *session.Hub
	engineer *session.Client
	port     *session.Port
	// shutOut is set from the return of a pause until just before the resume.
	shutOut atomic.Bool
	nextID  atomic.Int64

	mu    sync.Mutex
	wires []*wire
	// madeAt holds how many openings there had been when each message was submitted.
	madeAt    map[string]int
	confirmed []string
}

func (*model) Reach(string) (port.Reach, error) { return port.Reach{}, nil }

func (*model) List() ([]port.Info, error) { return nil, nil }

func (m *model) Open(context.Context, string, uart.Settings, uart.Lines) (port.Device, error) {
	time.Sleep(3 * time.Millisecond)
	w := &wire{model: m, prompts: time.Tick(37 * time.Millisecond)}
	w.ctx, w.end = context.WithCancelCause(context.Background())
	w.sending.Go(w.send)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wires = append(m.wires, w)
	return w, nil
}

// message returns a target, and for it a message that no other resembles.
func (m *model) message(c *session.Client) (session.Target, string) {
	text := "(" + strings.Map(func(digit rune) rune {
		return digit - '0' + 'a'
	}, fmt.Sprintf("%06d", m.nextID.Add(1))) + ")"
	if c == m.engineer {
		text = "[" + strings.ToUpper(strings.Trim(text, "()")) + "]"
	}
	target := m.port.Target()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.madeAt[text] = len(m.wires)
	return target, text
}

func (m *model) confirm(text string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil {
		m.confirmed = append(m.confirmed, text)
	}
}

func (m *model) set(ctx context.Context, c *session.Client, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if c.SetPortConfig(ctx, m.port, config.Must(pairs[i]), pairs[i+1]) != nil {
			return
		}
	}
}

func (m *model) reopen(ctx context.Context, c *session.Client, random *rand.Rand) {
	_, _ = c.Open(ctx, session.OpenRequest{Name: "board", Line: uart.Settings{BaudRate: 9600 << random.IntN(3)}})
}

func (m *model) assistantActs(ctx context.Context, c *session.Client, random *rand.Rand) {
	target, text := m.message(c)
	switch random.IntN(12) {
	case 0, 1, 2:
		_, err := c.Send(ctx, target, session.SendRequest{Data: []byte(text)})
		m.confirm(text, err)
	case 3, 4:
		request := session.CommandRequest{Data: []byte(text), Wait: anything(60 * time.Millisecond)}
		_, err := c.Command(ctx, target, request)
		m.confirm(text, err)
	case 5: // A protocol, which finishes its frame even if it is cancelled.
		_ = c.Exclusive(ctx, target, "a protocol", access.Intent{}, func(ctx context.Context, w *session.Wire) error {
			time.Sleep(5 * time.Millisecond)
			return w.Send(context.WithoutCancel(ctx), []byte(text))
		})
	case 6:
		m.set(ctx, c, "auto_send_payload", "(xsend)", config.AutoSendKey, "true")
	case 7:
		m.set(ctx, c, "auto_reply_response", "(xreply)", config.AutoReplyKey, "true")
	case 8:
		m.set(ctx, c, "char_delay_ms", fmt.Sprint(random.IntN(3)))
	case 9:
		m.reopen(ctx, c, random)
	case 10:
		for _, job := range m.hub.Gate.Jobs() {
			stopped, err := c.StopJob(ctx, job.ID)
			assert.True(m.t, err != nil || stopped.Owner.Role() == access.Assistant, "an assistant stopped the engineer's job")
		}
	case 11:
		impatient, cancel := context.WithTimeout(ctx, time.Duration(random.IntN(12))*time.Millisecond)
		defer cancel()
		_, err := c.Send(impatient, target, session.SendRequest{Data: []byte(text)})
		m.confirm(text, err)
	}
}

func (m *model) engineerActs(ctx context.Context, random *rand.Rand) {
	target, text := m.message(m.engineer)
	switch random.IntN(12) {
	case 0, 1:
		_ = terminal.Type(ctx, m.engineer, target, []byte("7"))
	case 2, 3, 4, 5:
		_ = terminal.Type(ctx, m.engineer, target, []byte("\r"))
	case 6:
		_ = terminal.Type(ctx, m.engineer, target, []byte("\x03"))
	case 7, 8:
		_, err := m.engineer.Send(ctx, target, session.SendRequest{Data: []byte(text)})
		m.confirm(text, err)
	case 9:
		m.reopen(ctx, m.engineer, random)
	case 10:
		m.mu.Lock()
		m.wires[len(m.wires)-1].end(port.ErrGone)
		m.mu.Unlock()
	case 11:
		for _, question := range m.hub.Gate.Questions() {
			question.Answer([]access.Decision{access.Deny, access.AllowOnce, access.AllowClient}[random.IntN(3)])
		}
	}
}

func (m *model) accessChanges(ctx context.Context, random *rand.Rand) {
	mode := []access.Mode{access.Full, access.Full, access.Full, access.Full, access.Ask, access.ReadOnly}[random.IntN(6)]
	paused := random.IntN(3) == 0
	shutOut := paused || mode == access.ReadOnly
	if !shutOut {
		m.shutOut.Store(false)
	}
	if m.hub.SetAccess(ctx, mode, paused) != nil || !shutOut {
		return
	}
	m.shutOut.Store(true)
	for _, job := range m.hub.Gate.Jobs() {
		assert.Equal(m.t, access.Engineer, job.Owner.Role(), "%s outlived its owner's access", job.Name)
	}
}

// check reads each wire. A message may be cut short, but is never resumed, repeated or moved to another opening.
func (m *model) check() (whole int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := map[string]bool{}
	for n, w := range m.wires {
		current, lineBegun := "", false
		for _, b := range w.sent {
			switch b {
			case 0x03: // It may cut into a message.
				lineBegun = false
			case '7', '\r':
				current, lineBegun = "", b == '7'
			case '(', '[':
				require.False(m.t, b == '(' && lineBegun, "an assistant wrote into the engineer's line: %q", w.sent)
				current = string(b)
			default:
				require.NotEmpty(m.t, current, "two messages are interleaved: %q", w.sent)
				current += string(b)
			}
			if b != ')' && b != ']' {
				continue
			}
			if !strings.ContainsAny(current, "xX") {
				require.Contains(m.t, m.madeAt, current, "two messages are interleaved: %q", w.sent)
				require.False(m.t, seen[current], "%s was replayed", current)
				require.LessOrEqual(m.t, n+1, m.madeAt[current], "%s reached a later opening", current)
			}
			seen[current], current = true, ""
		}
	}
	for _, text := range m.confirmed {
		require.True(m.t, seen[text], "%s was reported as sent, and was not", text)
	}
	return len(seen)
}

func runModel(t *testing.T, seed uint64) {
	m := &model{t: t, madeAt: map[string]int{}}
	m.hub = rig.NewBench(t, func(o *app.Options) { o.System = m }).Hub
	var err error
	m.engineer = m.hub.Engineer()
	m.port, err = m.engineer.Open(t.Context(), session.OpenRequest{Name: "board"})
	require.NoError(t, err)
	m.set(t.Context(), m.engineer, "line_ending", "None", "auto_send_interval_ms", "45", "auto_reply_pattern", "?",
		"auto_send_payload", "[XSEND]", config.AutoSendKey, "true")

	ctx, stop := context.WithTimeout(t.Context(), 5*time.Second)
	defer stop()
	var actors sync.WaitGroup
	streams := uint64(0)
	repeat := func(longestPauseMs int, act func(*rand.Rand)) {
		streams++
		random := rand.New(rand.NewPCG(seed, streams))
		actors.Go(func() {
			for notify.Sleep(ctx, time.Duration(1+random.IntN(longestPauseMs*1000))*time.Microsecond) == nil {
				act(random)
			}
		})
	}
	for range 3 {
		assistant := m.hub.Join("model", "")
		repeat(60, func(random *rand.Rand) { m.assistantActs(ctx, assistant, random) })
	}
	repeat(50, func(random *rand.Rand) { m.engineerActs(ctx, random) })
	repeat(250, func(random *rand.Rand) { m.accessChanges(ctx, random) })
	actors.Wait()
	m.hub.Close(t.Context())
	time.Sleep(time.Second) // An opening that was abandoned ends.
	require.Greater(t, m.check(), 10, "too little was sent to prove anything")
}

func TestNoMixOfWorkGetsPastAPauseInterleavesOrReplays(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { runModel(t, seed) })
		})
	}
}
