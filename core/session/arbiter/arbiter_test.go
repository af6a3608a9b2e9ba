package arbiter

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

type bench struct {
	*Arbiter
	t    *testing.T
	gate *access.Gate
}

func withBench(t *testing.T, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		changed := &notify.Signal{}
		test(&bench{New(changed), t, access.NewGate(t.Context(), access.GateOptions{Mode: access.Full, Changed: changed})})
	})
}

// request is one wait for something that the arbiter gives out.
type request struct {
	release func()
	err     error
	done    bool
}

// ask returns once the request has been decided, or is waiting.
func (b *bench) ask(name string, take func(context.Context) (func(), error)) *request {
	ctx, done, err := b.gate.Admit(b.t.Context(), access.NewPrincipal(access.Assistant, name), "", access.Intent{})
	require.NoError(b.t, err)
	r := &request{}
	go func() {
		defer done()
		r.release, r.err = take(ctx)
		r.done = true
	}()
	synctest.Wait()
	return r
}

type discard struct{}

func (discard) Put([]byte)                {}
func (discard) AwaitRoom(context.Context) {}

func TestTurnsAreServedInOrderAndAPauseEmptiesTheQueue(t *testing.T) {
	withBench(t, func(b *bench) {
		first, second, third := b.ask("a", b.TakeTurn), b.ask("b", b.TakeTurn), b.ask("c", b.TakeTurn)
		require.Equal(t, []string{"a", "b", "c"}, b.Queue())
		first.release()
		synctest.Wait()
		require.True(t, second.done && !third.done)
		b.gate.SetAccess(access.Full, true)
		synctest.Wait()
		require.ErrorIs(t, third.err, access.ErrPaused)
		require.Equal(t, []string{"b"}, b.Queue())

		_, err := b.TakeLine(b.t.Context())
		require.ErrorIs(t, err, access.ErrNotGranted)
	})
}

func TestAProtocolTurnsAwayMessagesAndOnlyLongWorkTurnsAwayChanges(t *testing.T) {
	withBench(t, func(b *bench) {
		who := access.NewPrincipal(access.Assistant, "a")
		line := b.ask("a", b.AwaitLine)
		message, change := b.ask("b", b.TakeLine), b.ask("c", b.TakeSettings)
		interruption := b.ask("d", b.Interrupt)
		require.True(t, interruption.done, "an interruption does not wait for the line")
		interruption.release()

		restore := b.Divert(who, "Modbus", discard{})
		synctest.Wait()
		require.Equal(t, BusyError{"a", "Modbus"}, message.err)
		require.Equal(t, message.err, b.ask("d", b.Interrupt).err)
		require.False(t, change.done)
		b.Deliver(b.t.Context(), []byte("x"), func([]byte) { require.Fail(t, "a protocol's bytes became text") })

		release := b.Reserve(who, "a scan")
		synctest.Wait()
		require.ErrorContains(t, change.err, "a scan (a)")
		release()
		restore(func() {})
		line.release()
		after := b.ask("c", b.TakeSettings)
		require.True(t, after.done && after.err == nil)
	})
}
