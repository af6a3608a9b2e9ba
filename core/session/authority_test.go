package session_test

import (
	"serialdeck/core/config"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"testing"

	"github.com/stretchr/testify/require"
)

// A pause ends the running command, which hands the turn on while the pause is still spreading.
func TestQueuedWorkThatGetsTheTurnDuringAPauseSendsNothing(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	ctx := t.Context()
	require.NoError(t, b.AI.SetConfig(ctx, target.Port, config.Must("auto_send_payload"), "beat"))
	for range 150 {
		running := hang(t, b, device, target)
		sent := rig.Async(func() (int, error) { return send(ctx, b.AI, target, "never") })
		commanded := rig.Async(func() (session.Reply, error) { return b.AI.Command(ctx, target, command("never", "end")) })
		require.NoError(t, b.AI.SetConfig(ctx, target.Port, config.Must(config.AutoSendKey), "true"))
		rig.Eventually(t, "all three are queued", func() bool { return len(target.Queue()) == 4 })
		_, before := target.Counters()

		require.NoError(t, b.SetAccess(ctx, session.Full, true))
		_, err := running()
		require.ErrorIs(t, err, session.ErrPaused)
		_, err = sent()
		require.ErrorIs(t, err, session.ErrPaused)
		_, err = commanded()
		require.ErrorIs(t, err, session.ErrPaused)
		rig.Eventually(t, "the queue is empty", func() bool { return len(target.Queue()) == 0 })
		_, after := target.Counters()
		require.Equal(t, before, after)
		require.NoError(t, b.SetAccess(ctx, session.Full, false))
	}
}
