package trigger_test

import (
	"bufio"
	"fmt"
	"io"
	"serialdeck/core/automate/script"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/config"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"serialdeck/mcp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// withTriggers opens a pty whose port has a table.
func withTriggers(t *testing.T, triggers ...trigger.Trigger) (*rig.Bench, *rig.Pty, session.Target) {
	f := rig.NewBench(t)
	device, target := f.OpenPty()
	rig.Deliver(device, target, "login: from before the table\n")
	require.NoError(t, trigger.Set(target.Port, triggers))
	return f, device, target
}

func TestTriggersReplyBookmarkNotifyAndRunAScript(t *testing.T) {
	f, device, target := withTriggers(t,
		trigger.Trigger{Pattern: "login: ", Action: trigger.SendLine, Text: "root"},
		trigger.Trigger{Pattern: "autoboot", Action: trigger.SendExactly, Text: `\x03`},
		trigger.Trigger{Pattern: "^E ", Action: trigger.Bookmark}, trigger.Trigger{Pattern: "^E ", Action: trigger.Notify},
		trigger.Trigger{Pattern: "ready", Action: trigger.RunScript, Text: "greet"},
		trigger.Trigger{Pattern: "autoboot", Action: trigger.SendLine, Text: "never", Off: true})
	mcp.New(mcp.Options{App: f.App}) // It has the tools that scripts call.
	require.NoError(t, script.FolderIn(f.Config.Dir()).Save("greet", `send("hello " + expect(r"v(\d)")[0])`))
	device.Say("stop autoboot\nE lost\nE again\nlogin: ")
	device.Expect("\x03root\n")
	require.Len(t, target.Journal.Bookmarks(), 2)
	require.Equal(t, trigger.Notice{Number: 1, Text: "E lost"}, trigger.LastNotice(target.Port))
	device.Say("\nready v7\n")
	device.Expect("hello 7\n")
	require.Empty(t, device.Drain())

	_, err := f.Engineer.StopJob(t.Context(), f.Gate.Jobs()[0].ID)
	require.NoError(t, err)
	device.Say("login: ")
	require.Empty(t, device.Drain())
	require.True(t, trigger.Of(target.Port)[0].Off)
}

func TestATriggerCannotLoop(t *testing.T) {
	_, device, target := withTriggers(t,
		trigger.Trigger{Pattern: "ping", Action: trigger.SendExactly, Text: `ping pong\n`},
		trigger.Trigger{Pattern: "pong", Action: trigger.SendExactly, Text: `ping\n`},
		trigger.Trigger{Pattern: "ERROR", Action: trigger.SendExactly, Text: `retry\n`})
	device.Say("ping\r\n")
	device.Expect("ping pong\n")
	device.Say("ping pong\r\n") // Its echo.
	require.Empty(t, device.Drain())

	var retries atomic.Int32
	device.Serve(func(line io.ReadWriter) {
		for in := bufio.NewScanner(line); in.Scan(); retries.Add(1) {
			_, _ = io.WriteString(line, "ERROR\r\n")
		}
	})
	device.Say("ERROR\r\n")
	rig.Eventually(t, "it is switched off", func() bool { return trigger.Of(target.Port)[2].Off && retries.Load() == 20 })
	require.False(t, trigger.Of(target.Port)[0].Off)
	require.ErrorContains(t, trigger.Set(target.Port, []trigger.Trigger{{Pattern: "a*", Action: trigger.Bookmark}}),
		"no text")
}

func TestATriggerGoesOnWhileTheDeviceMakesProgress(t *testing.T) {
	_, device, _ := withTriggers(t, trigger.Trigger{Pattern: "--More--", Action: trigger.SendExactly, Text: " "})
	for page := range 30 {
		device.Say(fmt.Sprintf("\r\nline %d\r\n--More-- (page)", page))
		device.Expect(" ")
	}
}

func TestAutoReplyAnswersEachOccurrenceOnce(t *testing.T) {
	for name, c := range map[string]struct {
		pattern, response string
		said              []string
		want              string
	}{
		"twice in one line":             {"ping", "pong", []string{"ping ping"}, "pong\npong\n"},
		"split between reads":           {"ping", "pong", []string{"pi", "ng"}, "pong\n"},
		"plain text, not an expression": {"a.c", "x", []string{"abc a.c"}, "x\n"},
		"across a line ending":          {"OK\r\n>", "go", []string{"OK\r\n>"}, "go\n"},
		"more often than a loop may":    {"?", "y", []string{strings.Repeat("?", 50)}, strings.Repeat("y\n", 50)},
	} {
		t.Run(name, func(t *testing.T) {
			b := rig.NewBench(t)
			device, target := b.OpenPty()
			rig.Deliver(device, target, c.pattern+"\n") // From before it was switched on.
			b.Set("line_ending", "LF", "auto_reply_pattern", c.pattern, "auto_reply_response", c.response, config.AutoReplyKey,
				"true")
			for _, text := range c.said {
				rig.Deliver(device, target, text)
			}
			device.Expect(c.want)
			require.Empty(t, device.Drain())
		})
	}
}

func TestAWrongTriggerNamesItsCause(t *testing.T) {
	for want, wrong := range map[string]trigger.Trigger{
		"missing closing":     {Pattern: "(", Action: trigger.Bookmark},
		"needs a line ending": {Pattern: `a\n`, Action: trigger.Bookmark},
		"is not an action":    {Pattern: "a", Action: "auto-reply"},
		"needs its text":      {Pattern: "a", Action: trigger.RunScript},
	} {
		t.Run(want, func(t *testing.T) { require.ErrorContains(t, wrong.Check(config.Defaults().PortSettings), want) })
	}
}
