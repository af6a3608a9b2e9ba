package watch

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"serialdeck/core/text/match/echo"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func watcherFor(patterns ...string) *Watcher {
	o := Options{Context: 2}
	for _, p := range patterns {
		o.Patterns = append(o.Patterns, regexp.MustCompile(p))
	}
	return New(o, 0, []byte("board# "))
}

func TestTheMatchIsTheSameHoweverTheBytesAreSplit(t *testing.T) {
	long := "echo " + strings.Repeat("x", 66) + " PASS"
	for _, c := range []struct{ name, sent, pattern, upToMatch, rest, line string }{
		{"colours", "", `PASS (\d+)`, "a\r\n\x1b[32mPA\x1b[0mSS 12", " ms\r\n", "PASS 12"},
		{"a prompt", "", `^=> $`, "text\r\n=> ", "", "=> "},
		{"text that a CR overwrites", "", `50%`, "10%\r50%", "\r90%\r", "50%"},
		{"a long line", "", `PASS`, strings.Repeat("y", 3*longestLine-2) + "PASS", "\n", "yPASS"},
		{"an echo", "run || echo PASS\n", `PASS`, "run || echo PASS\r\nPASS", "\r\n", "PASS"},
		{"an echo that wraps", long + "\n", `PASS`, long[:73] + "\r\r\n" + long[73:] + "\r\nok PASS", "\r\n", "ok PASS"},
		{
			"an echo whose second row matches", "echo " + strings.Repeat("x", 68) + "PASS\n", `PASS`,
			"echo " + strings.Repeat("x", 68) + "\r\r\nPASS\r\nok PASS", "\r\n", "ok PASS",
		},
		{
			"a prompt that is painted again", "go\n", `esp> `,
			"\resp> g\x1b[0K\r\x1b[6C\resp> go\x1b[0K\r\x1b[7C\r\ndone\r\nesp> ", "", "esp> ",
		},
		{"a kernel message in the echo", "PASS now\n", `PASS|panic`, "PASS[ 1.0] panic", "\r\n", "panic"},
		{"no echo, and a reply that starts alike", "status\n", `sta\w+`, "started", "\r\n", "started"},
		{"no echo, and a reply that ends alike", "auto\n", `mode=\w+`, "mode=auto", "\r\n", "mode=auto"},
		{"a late reply before the echo", "AT+B\r", `OK`, "OK\r\nAT+B\r\r\nb OK", "\r\n", "b OK"},
		{"an echo with no line ending", "Is it OK?\x1a", `OK`, "Is it OK?\r\nOK", "\r\n", "OK"},
		{"a backspace", "", `^PASS$`, "PAX\bSS", "\r\n", "PASS"},
		{"a tab", "", `a\tb`, "\x1b[1ma\tb", "\r\n", "a\tb"},
		{"no echo, and CR alone", "MEAS?\r", `^\d+$`, "busy\r123", "\r", "123"},
	} {
		stream := []byte(c.upToMatch + c.rest)
		for _, size := range []int{1, 2, 7, len(stream)} {
			w, position := watcherFor(c.pattern), int64(0)
			w.ExpectCommand(c.sent, echo.Unknown)
			for piece := range slices.Chunk(stream, size) {
				w.Feed(t.Context(), piece, position)
				position += int64(len(piece))
			}
			w.Finish(t.Context())
			require.NotNil(t, w.Match, "%s in pieces of %d", c.name, size)
			require.EqualValues(t, len(c.upToMatch), w.Match.End, "%s in pieces of %d", c.name, size)
			require.Contains(t, w.Match.Line, c.line, c.name)
		}
	}
}

func TestTheEarliestPatternCountsAndAMatchAtTheEndWaitsForMore(t *testing.T) {
	w := watcherFor(`FAIL`, `took (\d+)`)
	w.Feed(t.Context(), []byte("one\ntwo\n\nthree\ntook 1"), 0)
	require.Nil(t, w.Match)
	require.Equal(t, moreTime, w.Settle())
	w.Feed(t.Context(), []byte("25 FAIL\n"), 21)
	require.Equal(t, &Match{Index: 1, Groups: []string{"125"}, Line: "took 125 FAIL", Start: 15, End: 23}, w.Match)
	before, skipped := w.Before()
	require.Equal(t, []string{"two", "three"}, before)
	require.EqualValues(t, 1, skipped)
}

func TestAReplyIsDueOnceAndNeverAfterTheMatch(t *testing.T) {
	w := New(Options{
		Patterns: []*regexp.Regexp{regexp.MustCompile("done")},
		Replies:  []Reply{{regexp.MustCompile("key:"), []byte(" ")}, {regexp.MustCompile("erase"), []byte("y")}},
	}, 0, nil)
	w.Feed(t.Context(), []byte("key:"), 0)
	require.Equal(t, [][]byte{[]byte(" ")}, w.Due())
	w.Feed(t.Context(), []byte("\nkey:\ndone, erase?\nerase\n"), 4)
	require.NotNil(t, w.Match)
	require.Empty(t, w.Due())
}

// BenchmarkWatch feeds coloured log lines that never match.
func BenchmarkWatch(b *testing.B) {
	block := bytes.Repeat([]byte("\x1b[32mI (123456) sensor:\x1b[0m temp:23.4 humidity:46.0 within the usual range\r\n"),
		400)
	for name, patterns := range map[string][]string{
		"literal":    {`PASS`, `FAIL (\d+)`, `(?i)guru meditation|backtrace:`},
		"no-literal": {`[A-Z]{4}\d`},
	} {
		b.Run(name, func(b *testing.B) {
			const rounds = 1000
			b.SetBytes(int64(rounds * len(block)))
			for b.Loop() {
				w := watcherFor(patterns...)
				for i := range rounds {
					w.Feed(b.Context(), block, int64(i*len(block)))
				}
				require.Nil(b, w.Match)
			}
			if len(patterns) == 1 {
				b.ReportMetric(grepRate(b, bytes.Repeat(block, rounds), "[A-Z]{4}[0-9]"), "grep-MB/s")
			}
		})
	}
}

// grepRate is how fast grep goes through a file that has no match.
func grepRate(b *testing.B, text []byte, pattern string) float64 {
	path := filepath.Join(b.TempDir(), "lines")
	require.NoError(b, os.WriteFile(path, text, 0o600))
	b.Setenv("LC_ALL", "C")
	began := time.Now()
	count, _ := exec.CommandContext(b.Context(), "grep", "-cE", pattern, path).Output() // With no match it fails.
	require.Equal(b, "0\n", string(count))
	return float64(len(text)) / 1e6 / time.Since(began).Seconds()
}
