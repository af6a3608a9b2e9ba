package command_test

import (
	"fmt"
	"regexp"
	"serialdeck/core/config"
	"serialdeck/core/console/command"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParametersAreCheckedAndFilledIn(t *testing.T) {
	b := rig.NewBench(t)
	settings := b.Values(nil).PortSettings
	gain := config.Parameter{Name: "g", Value: "1", Min: new(0.0), Max: new(5.0), Step: 0.5, Type: "u16be"}
	text := config.QuickCommand{Data: `{"gain":{g},"keep":{other}}`, Parameters: []config.Parameter{gain}}
	hex := config.QuickCommand{Data: "10{g}FF", Hex: true, Parameters: []config.Parameter{gain}}
	free := config.QuickCommand{Data: `say {g}\r`, Escapes: true, Parameters: []config.Parameter{{Name: "g"}}}
	message := config.QuickCommand{Format: "demo sensor", Message: "set_rate"}
	for _, c := range []struct {
		command                  config.QuickCommand
		name, value, want, fault string
	}{
		{text, "g", "2.5", `{"gain":2.5,"keep":{other}}` + "\r\n", ""},
		{text, "g", "0x2", `{"gain":2,"keep":{other}}` + "\r\n", ""},
		{text, "g", "5.5", "", "takes 0 … 5"},
		{text, "g", "2; reboot", "", "takes 0 … 5"},
		{hex, "g", "2.5", "\x10\x00\x05\xFF", ""},
		{hex, "g", "2.4", "", "steps of 0.5"},
		{free, "g", `a\r`, "say a\\r\r", ""},
		{free, "g", "a\nb", "", "one line"},
		{message, "rate", "0", "", "takes 1 … 255 Hz"},
	} {
		prepared, err := command.Prepare(c.command, map[string]string{c.name: c.value}, settings, b.App.Formats)
		assert.Equal(t, c.want, string(prepared.Data))
		assert.Equal(t, c.fault == "", err == nil, err)
		assert.Contains(t, fmt.Sprint(err), c.fault)
	}
}

func TestOnlyTheExpectedMessageIsTheReplyAndALateOneIsDoubted(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	c := frame.DemoSensor.MustCompile()
	build := func(message string, values map[string]string) string {
		packet, err := c.Build(message, values)
		require.NoError(t, err)
		return string(packet)
	}
	gain := map[string]string{"gain": "2"}
	request, err := command.ForFrame(c, []byte(build("set_gain", gain)), "")
	require.NoError(t, err)
	exchange := func(client *session.Client, timeout time.Duration, answer string) command.Reply {
		await := rig.Async(func() (command.Reply, error) { return request.Send(t.Context(), client, target, timeout) })
		device.Expect(string(request.Data))
		device.Say(answer)
		reply, err := await()
		require.NoError(t, err)
		return reply
	}
	unsolicited := build("pong", map[string]string{"temp": "1", "ax": "0", "az": "0"})
	reply := exchange(b.AI, rig.Patience, string(request.Data)+unsolicited+build("gain_set", gain))
	require.Equal(t, "gain_set type=146 gain=2", c.Summary(reply.Frame))
	require.Equal(t, 2, reply.PassedOver)
	require.False(t, reply.MayBeLate)

	require.False(t, exchange(b.AI, 200*time.Millisecond, unsolicited).Came())
	for range 2 {
		require.True(t, exchange(b.AI, rig.Patience, build("gain_set", gain)).MayBeLate, "it is one reply behind")
	}
	rig.Deliver(device, target, build("gain_set", gain))
	require.False(t, exchange(b.AI, rig.Patience, build("gain_set", gain)).MayBeLate, "it has caught up")
}

func TestAFramesEchoIsNotItsReplyThoughTheyHaveOneType(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	level := []frame.Field{{Name: "level", At: 1, Type: "u8"}}
	c := frame.Format{Preset: frame.SLIP, Messages: []frame.Message{
		{Name: "set", When: "01", Direction: "tx", Reply: "done", Fields: level},
		{Name: "done", When: "01", Direction: "rx", Fields: level},
	}}.MustCompile()
	const set, done = "\xC0\x01\x09\xC0", "\xC0\x01\x05\xC0"
	request, err := command.ForFrame(c, []byte(set), "")
	require.NoError(t, err)
	exchange := func(answer string, timeout time.Duration) command.Reply {
		pending, err := request.Write(t.Context(), b.Engineer, target)
		require.NoError(t, err)
		rig.Deliver(device, target, answer)
		reply, err := pending.Await(t.Context(), time.Now().Add(timeout))
		require.NoError(t, err)
		return reply
	}
	require.Equal(t, "done level=5", c.Summary(exchange(set+done, rig.Patience).Frame))
	require.True(t, exchange(set, 200*time.Millisecond).MayBeEcho)
	require.True(t, exchange(done, rig.Patience).Came())
	require.False(t, exchange(set, rig.Patience).MayBeEcho, "the line is now known not to echo")
}

func TestATextCommandsEchoIsNotItsReplyAndAssistantsMissNothing(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	rig.Deliver(device, target, "gain 1\r\n")
	request := command.Command{Data: []byte("gain 2\r\n"), Pattern: regexp.MustCompile(`gain`)}
	pending, err := request.Write(t.Context(), b.Engineer, target)
	require.NoError(t, err)
	device.Expect("gain 2\r\n")
	device.Say("gain 2\r\ngain is now 2\r\n")
	reply, err := pending.Await(t.Context(), time.Now().Add(rig.Patience))
	require.NoError(t, err)
	require.Equal(t, "gain is now 2", reply.Line.Line)
	require.Zero(t, target.ReadPosition())
}
