package tools

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"serialdeck/assets"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
	"testing"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/require"
)

func callTool(t *testing.T, b *rig.Bench, client *session.Client, name, arguments string) (text string, isResult bool) {
	all := All()
	tool := all[slices.IndexFunc(all, func(each Tool) bool { return each.Name == name })]
	var request protocol.CallToolRequest
	request.Params.RawArguments = json.RawMessage(arguments)
	answer, err := tool.Call(t.Context(), Services{App: b.App}, client, request)
	if err != nil {
		return err.Error(), false
	}
	return string(jsontext.Compact(answer)), true
}

func TestEachToolReportsErrorsInItsOwnStyle(t *testing.T) {
	for name, c := range map[string]struct {
		tool, arguments, want string
		isResult              bool
	}{
		"a fault, as a result":           {"serial_write", `{"data":"x"}`, "Not connected", true},
		"a fault, as a protocol error":   {"send", `{"data":"x"}`, "Not connected", false},
		"a missing argument":             {"serial_stop", `{}`, "job", true},
		"an argument that is not known":  {"serial_stop", `{"job":1,"jobs":2}`, "jobs", true},
		"a value out of its range":       {"serial_stop", `{"job":0}`, "whole number from 1", true},
		"a rule about several arguments": {"serial_capture", `{"action":"save"}`, "local_path is required", true},
	} {
		t.Run(name, func(t *testing.T) {
			b := rig.NewBench(t)
			text, isResult := callTool(t, b, b.AI, c.tool, c.arguments)
			require.Contains(t, text, c.want)
			require.Equal(t, c.isResult, isResult)
		})
	}
}

func TestAReadNeverTakesTheTextOfAnotherClientsPort(t *testing.T) {
	b := rig.NewBench(t)
	mine, theirs, other := rig.NewPty(t), rig.NewPty(t), b.Join("test", "")
	callTool(t, b, b.AI, "serial_open", fmt.Sprintf(`{"port":%q}`, mine.Name))
	callTool(t, b, other, "serial_open", fmt.Sprintf(`{"port":%q}`, theirs.Name))
	require.NoError(t, b.Engineer.Close(t.Context(), b.AI.Port()))
	rig.Deliver(theirs, other.Port().Target(), "for the other\n")
	text, _ := callTool(t, b, b.AI, "serial_read", `{}`)
	require.Contains(t, text, "nothing was done")
	text, _ = callTool(t, b, other, "serial_read", `{}`)
	require.Contains(t, text, "for the other")
}

func TestAReplyThatMayBeTheLastCommandsSaysSo(t *testing.T) {
	b := rig.NewBench(t)
	device, _ := b.OpenPty()
	callTool(t, b, b.AI, "send_command", `{"command":"AT+SLOW","timeout_ms":100}`)
	device.Expect("AT+SLOW\r\n")
	device.Serve(func(line io.ReadWriter) {
		for in := bufio.NewScanner(line); in.Scan(); {
			_, _ = io.WriteString(line, "\r\nOK\r\n")
		}
	})
	text, _ := callTool(t, b, b.AI, "send_command", `{"command":"AT+BAD"}`)
	require.Contains(t, text, "this may be its reply")
	text, _ = callTool(t, b, b.AI, "send_command", `{"command":"AT"}`)
	require.NotContains(t, text, "this may be its reply")
}

func TestNothingMatchesInTheSecondEchoOfWhatWasTypedAhead(t *testing.T) {
	for _, program := range [][]string{{"bash", "--norc"}, {"busybox", "sh"}} {
		t.Run(program[0], func(t *testing.T) {
			b := rig.NewBench(t)
			b.Open(rig.Shell(t, t.TempDir(), program...).Name)
			callTool(t, b, b.AI, "serial_run_command", `{"command":"echo bu''sy; sleep 0.5","until":"busy\r\n"}`)
			text, _ := callTool(t, b, b.AI, "serial_wait",
				`{"send":"false && echo PASS || echo FAIL","patterns":["PASS","FAIL"]}`)
			require.Contains(t, text, "Pattern 1")
		})
	}
}

func TestTheSkillsCallsAreInOrder(t *testing.T) {
	all := All()
	examples := regexp.MustCompile(`(?m)^(\w+) (\{.*\})$`).FindAllStringSubmatch(string(assets.Skill), -1)
	require.Greater(t, len(examples), 15)
	for _, example := range examples {
		i := slices.IndexFunc(all, func(each Tool) bool { return each.Name == example[1] })
		require.GreaterOrEqual(t, i, 0, example[0])
		_, err := all[i].decode(json.RawMessage(example[2]))
		require.NoError(t, err, example[0])
	}
}

func TestAnyResultShrinksToItsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		return strings.Repeat([]string{"a", "\x01", "温", `"`}[random.IntN(4)], random.IntN(3000))
	}
	for range 200 {
		value := struct {
			Data  string
			Lines []string
			Inner struct{ Output string }
			Code  int
		}{Data: text(), Code: 7}
		value.Inner.Output = text()
		for range random.IntN(8) {
			value.Lines = append(value.Lines, text())
		}
		most := 500 + random.IntN(8000)
		cut := shrink(jsontext.Compact(value), most)
		require.LessOrEqual(t, len(cut), most)
		require.NoError(t, json.Unmarshal(cut, &value))
		require.Equal(t, 7, value.Code)
	}
}
