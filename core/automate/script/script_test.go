package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// doubler has one tool, which doubles a number and refuses 0.
type doubler struct{}

func (doubler) Names() []string { return []string{"double"} }

func (doubler) Call(_ context.Context, _ string, raw json.RawMessage) (json.RawMessage, error) {
	var arguments struct{ N int }
	if err := json.Unmarshal(raw, &arguments); err != nil || arguments.N == 0 {
		return nil, errors.New("n is needed")
	}
	return fmt.Appendf(nil, `{"twice":%d}`, 2*arguments.N), nil
}

func TestHowAScriptEnds(t *testing.T) {
	for name, c := range map[string]struct {
		source, output, fault string
		isSyntax              bool
		tests                 []bool
	}{
		"a tool is a function":    {source: `print(double(n=21)["twice"])`, output: "42\n"},
		"a tool's error ends it":  {source: "print(1)\ndouble(n=0)\nprint(2)", output: "1\n", fault: "n is needed"},
		"bad syntax runs nothing": {source: "print(1)\nif", fault: "line 2", isSyntax: true},
		"so does an unknown name": {source: "print(1)\ntriple(n=1)", fault: "triple", isSyntax: true},
		"a failed test stops no other": {
			source: "def test_a():\n  check(False, 'too hot')\ndef test_b():\n  check(True, '')",
			fault:  "too hot", tests: []bool{false, true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Run(t.Context(), Script{Source: c.source, Timeout: time.Minute}, doubler{})
			require.NoError(t, err)
			require.Equal(t, c.fault == "", result.Passed)
			require.Contains(t, result.Error, c.fault)
			require.Equal(t, c.output, result.Output)
			require.Equal(t, c.isSyntax, result.SyntaxError)
			var passed []bool
			for _, test := range result.Tests {
				passed = append(passed, test.Passed)
			}
			require.Equal(t, c.tests, passed)
		})
	}
}

func TestAnEndlessScriptEndsAtItsTimeOut(t *testing.T) {
	result, err := Run(t.Context(), Script{Source: "while True:\n  pass", Timeout: 200 * time.Millisecond}, doubler{})
	require.NoError(t, err)
	require.False(t, result.Passed)
	require.Contains(t, result.Error, "time")
}
