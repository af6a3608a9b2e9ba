package session_test

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/app"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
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

		require.NoError(t, b.SetAccess(ctx, access.Full, true))
		_, err := running()
		require.ErrorIs(t, err, access.ErrPaused)
		_, err = sent()
		require.ErrorIs(t, err, access.ErrPaused)
		_, err = commanded()
		require.ErrorIs(t, err, access.ErrPaused)
		rig.Eventually(t, "the queue is empty", func() bool { return len(target.Queue()) == 0 })
		_, err = send(ctx, b.Engineer, target, "mark\n")
		require.NoError(t, err)
		device.Expect("mark\n") // Nothing came before it.
		require.NoError(t, b.SetAccess(ctx, access.Full, false))
	}
}

func setAs(t *testing.T, c *session.Client, p *session.Port, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		require.NoError(t, c.SetConfig(t.Context(), p, config.Must(pairs[i]), pairs[i+1]))
	}
}

func TestAJobBelongsToTheAssistantThatChangesWhatItSends(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	b.Set("auto_send_payload", "mine", "auto_send_interval_ms", "3600000", config.AutoSendKey, "true")
	device.Expect("mine\r\n")
	_, err := b.AI.StopJob(t.Context(), b.Gate.Jobs()[0].ID)
	require.ErrorContains(t, err, "only the engineer can stop it")
	require.NoError(t, b.SetAccess(t.Context(), access.Full, true))
	require.True(t, target.Status().Settings.AutoSend)
	require.NoError(t, b.SetAccess(t.Context(), access.Full, false))

	setAs(t, b.AI, target.Port, "auto_send_payload", "theirs")
	require.Equal(t, access.Assistant, b.Gate.Jobs()[0].Owner.Role())
	require.Empty(t, device.Drain(), "a change of owner sends nothing extra")
	require.NoError(t, b.SetAccess(t.Context(), access.Full, true))
	require.False(t, target.Status().Settings.AutoSend)
	require.Empty(t, b.Gate.Jobs())
}

func TestWhatAnAssistantSetForTheNextPortDoesNotOutliveAPause(t *testing.T) {
	b := rig.NewBench(t)
	setAs(t, b.AI, nil, "auto_send_payload", "x", config.AutoSendKey, "true", config.AutoReplyKey, "true")
	require.Equal(t, config.Owner{Role: access.Assistant, Name: "AI"}, b.Config.Saved().AutoReplyOwner())
	require.NoError(t, b.SetAccess(t.Context(), access.Full, true))
	require.NoError(t, b.SetAccess(t.Context(), access.Full, false))
	b.OpenPty()
	require.Empty(t, b.Gate.Jobs())
	require.False(t, b.Config.Values().AutoReply)
}

func TestAutoReplyGoesOnlyToAPortThatIsAloneOrReplacesAnother(t *testing.T) {
	b := rig.NewBench(t)
	b.Set(config.AutoReplyKey, "true")
	_, first := b.OpenPty()
	require.True(t, first.Status().Settings.AutoReply)
	for _, replace := range []bool{false, true} {
		p, err := b.AI.Open(t.Context(), session.OpenRequest{Name: rig.NewPty(t).Name, Replace: replace})
		require.NoError(t, err)
		require.Equal(t, replace, p.Status().Settings.AutoReply)
	}
}

// gatedDriver makes each opening of the port "slow" wait for the test.
type gatedDriver struct {
	port.Driver
	waiting, proceed chan struct{}
}

func (d gatedDriver) Open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (port.Device, error) {
	if name == "slow" {
		d.waiting <- struct{}{}
		if err := notify.Wait(ctx, d.proceed); err != nil {
			return nil, err
		}
	}
	return d.Driver.Open(ctx, name, s, l)
}

func gatedHub(t *testing.T) (*session.Hub, *demo.Driver, gatedDriver, *session.Port) {
	t.Helper()
	boards := &demo.Driver{}
	boards.Plug(adapter("slow", "S", "1"), adapter("quick", "Q", "2"))
	driver := gatedDriver{boards, make(chan struct{}, 8), make(chan struct{}, 1)}
	hub := rig.NewBench(t, func(o *app.Options) { o.System = driver }).Hub
	driver.proceed <- struct{}{}
	slow, err := hub.Engineer().Open(t.Context(), session.OpenRequest{Name: "slow"})
	require.NoError(t, err)
	<-driver.waiting
	return hub, boards, driver, slow
}

func TestAPauseDuringAReopenLeavesAnAssistantsAutoSendOff(t *testing.T) {
	hub, _, driver, p := gatedHub(t)
	setAs(t, hub.Join("test", ""), p, "auto_send_payload", "x", config.AutoSendKey, "true")
	reopened := rig.Async(func() (*session.Port, error) {
		return hub.Engineer().Open(t.Context(), session.OpenRequest{Name: "slow", Line: uart.Settings{BaudRate: 9600}})
	})
	<-driver.waiting
	require.NoError(t, hub.SetAccess(t.Context(), access.Full, true))
	driver.proceed <- struct{}{}
	_, err := reopened()
	require.NoError(t, err)
	require.False(t, p.Status().Settings.AutoSend)
}

func TestASlowReconnectDelaysNoOtherPortAndCanBeClosed(t *testing.T) {
	hub, boards, driver, slow := gatedHub(t)
	quick, err := hub.Engineer().Open(t.Context(), session.OpenRequest{Name: "quick"})
	require.NoError(t, err)
	boards.Unplug("slow")
	boards.Plug(adapter("slow", "S", "1"))
	<-driver.waiting

	before := quick.Target()
	boards.Unplug("quick")
	boards.Plug(adapter("quick", "Q", "2"))
	rig.Eventually(t, "the other port is back", func() bool {
		return before.Check() != nil && quick.Target().Check() == nil
	})
	require.NoError(t, hub.Engineer().Close(t.Context(), slow))
	require.Equal(t, session.Closed, slow.Status().State)
}

func TestNothingChangesTheLineDuringLongWork(t *testing.T) {
	b := rig.NewBench(t)
	b.Boards.Plug(adapter("usb0", "A", "1"))
	target, ctx, faster := b.Open("usb0"), t.Context(), uart.Settings{BaudRate: 230400}
	err := b.AI.Exclusive(ctx, target, "a scan", access.Intent{}, func(context.Context, *session.Wire) error {
		_, reopening := b.Engineer.Open(ctx, session.OpenRequest{Name: "usb0", Line: faster})
		for _, err := range []error{
			b.Engineer.Configure(ctx, target, faster, 0), reopening,
			b.AI.SetControl(ctx, target, session.Control{DTR: new(true)}),
			b.AI.SetConfig(ctx, target.Port, config.Must("rts"), "true"),
		} {
			require.ErrorContains(t, err, "nothing was changed: the port is in use for a scan (AI)")
		}
		require.Equal(t, "a scan", b.Gate.Jobs()[0].Name)
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, uart.Default, b.Boards.Device("usb0").Settings())
	require.NoError(t, b.Engineer.Configure(ctx, target, faster, 0))
}

func TestAnAssistantCannotPoseAsTheEngineerOrReachTheLineUngranted(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	for _, name := range []string{"you", " You", "The Engineer"} {
		b.AI.Rename(name)
		require.Equal(t, "AI", b.AI.Name())
	}
	err := b.AI.Converse(t.Context(), target, access.Intent{}, rig.Patience,
		func(_ context.Context, talk *session.Conversation) error {
			return talk.Say(t.Context(), []byte("x"))
		})
	require.ErrorIs(t, err, access.ErrNotGranted)
	require.Empty(t, device.Drain())
}
