package session_test

import (
	"context"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/config"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAssistantCannotStirAListeningPort(t *testing.T) {
	b, ctx := rig.NewBench(t), t.Context()
	device, alias := rig.NewPty(t), filepath.Join(t.TempDir(), "by-id")
	require.NoError(t, os.Symlink(device.Name, alias))
	target := b.Open(alias)
	b.Set("listen_only", "true")

	_, reopened := b.AI.Open(ctx, session.OpenRequest{Name: alias, Line: uart.Settings{BaudRate: 9600}})
	handshake := b.AI.Configure(ctx, target, uart.Settings{FlowControl: uart.Hardware}, 0)
	for _, err := range []error{reopened, handshake, b.AI.Reconnect(ctx, target.Port, true)} {
		require.ErrorContains(t, err, "listen only")
	}

	require.NoError(t, b.Engineer.Close(ctx, target.Port))
	require.ErrorContains(t, b.AI.SetPortConfig(ctx, target.Port, config.Must("rts"), "true"), "listen only")
	p, err := b.AI.Open(ctx, session.OpenRequest{Name: device.Name})
	require.NoError(t, err)
	_, err = b.AI.Send(ctx, p.Target(), session.SendRequest{Data: []byte("x")})
	require.ErrorIs(t, err, session.ErrCannotTransmit, "under the device's other name")
}

func TestAnAssistantCannotTakeThePortFromTheEngineersTransfer(t *testing.T) {
	b, ctx := rig.NewBench(t), t.Context()
	_, target := b.OpenPty()
	require.NoError(t,
		b.Engineer.Exclusive(ctx, target, "a file transfer", access.Intent{}, func(context.Context, *session.Wire) error {
			for _, err := range []error{
				b.AI.Close(ctx, target.Port), b.AI.Lend(ctx, target.Port),
				b.AI.Reconnect(ctx, target.Port, true),
			} {
				require.ErrorContains(t, err, "in use for a file transfer")
			}
			return nil
		}))
}
