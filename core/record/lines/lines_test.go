package lines

import (
	"math/rand/v2"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/vt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// record makes a journal from chunks 100 ms apart. "> " marks a sent message and "^ " key presses.
func record(chunks ...string) *journal.Journal {
	j := journal.New(64 << 20)
	for i, chunk := range chunks {
		kind, source := journal.Received, journal.Source{}
		for mark, marked := range map[string]journal.Kind{"> ": journal.Sent, "^ ": journal.Keys} {
			if rest, ok := strings.CutPrefix(chunk, mark); ok {
				kind, source.Origin, chunk = marked, "you", rest
			}
		}
		j.AppendAt(time.UnixMilli(int64(100*i)), kind, source, []byte(chunk))
	}
	return j
}

func texts(j *journal.Journal, o Options) (all []string) {
	for line := range Scan(j, o, 0, Newest) {
		all = append(all, line.Text())
	}
	return all
}

func TestLines(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		chunks  []string
		want    []string
	}{
		"GBK split by a pause": {Options{Encoding: "GBK"}, []string{"\xD6", "\xD0\xCE\xC4"}, []string{"中文"}},
		"GBK split by a send": {
			Options{Encoding: "GBK"}, []string{"a\xD6", "> AT\r\n", "\xD0\xCE\xC4"}, []string{"a", "AT", "中文"},
		},
		"CR overwrites": {Options{}, []string{"10%\r20%"}, []string{"20%"}},
		"CR ends lines": {Options{}, []string{"AT+CREG?\r", "AT+CSQ\r"}, []string{"AT+CREG?", "AT+CSQ"}},
		"CR ends lines in one read": {
			Options{}, []string{"T=21.5 RH=40%\rT=9 RH=41%\r"}, []string{"T=21.5 RH=40%", "T=9 RH=41%"},
		},
		"CR ends coloured lines":       {Options{}, []string{"\x1b[32mup\r", "\x1b", "[31mdown\r"}, []string{"up", "down"}},
		"a shorter paint is not mixed": {Options{}, []string{"erasing 100%\rsend 1%"}, []string{"send 1%"}},
		"a count that CR leads":        {Options{}, []string{"\rblock 9", "\rblock 10"}, []string{"block 10"}},
		"an editor repaints": {
			Options{}, []string{"esp> l", "\resp> ls\x1b[0K\r\x1b[7C", "\r\n"}, []string{"esp> ls"},
		},
		"CR breaks":                   {Options{BreakOnCR: true}, []string{"10%\r20%"}, []string{"10%", "20%"}},
		"split CRLF":                  {Options{}, []string{"a\r", "\nb"}, []string{"a", "b"}},
		"split CRLF when CR breaks":   {Options{BreakOnCR: true}, []string{"a\r", "\nb\r\r\nc"}, []string{"a", "b", "c"}},
		"NUL":                         {Options{}, []string{"A\x00B"}, []string{"A␀B"}},
		"split colour":                {Options{}, []string{"\x1b[3", "1mred\x1b[0m\n"}, []string{"red"}},
		"line editing":                {Options{}, []string{"# lx\b\x1b[Ks\ta"}, []string{"# ls    a"}},
		"noise that opens a string":   {Options{}, []string{"\x1b]junk\nnext\n"}, []string{"", "next"}},
		"keys show through the echo":  {Options{}, []string{"# ", "^ l", "l", "^ s", "s\n"}, []string{"# ls"}},
		"binary messages show as hex": {Options{}, []string{"> \x01\x03\x00"}, []string{"01 03 00"}},
		"a pause ends a packet":       {Options{Gap: 50 * time.Millisecond}, []string{"ab", "cd"}, []string{"ab", "cd"}},
		"a short pause does not":      {Options{Gap: 150 * time.Millisecond}, []string{"ab", "cd"}, []string{"abcd"}},
		"hex": {Options{Hex: true}, []string{"0123456789abcdef\r\n"}, []string{
			"30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66  0123456789abcdef",
			"0D 0A                                            ..",
		}},
	} {
		require.Equal(t, c.want, texts(record(c.chunks...), c.options), name)
	}
}

func TestColourCarriesIntoALineThatIsScannedAlone(t *testing.T) {
	j := record("\x1b[31mfirst line\n", "second line\n", "third\n")
	for line := range Scan(j, Options{}, j.End()-1, Newest) {
		require.Equal(t, vt.Cell{Rune: 't', Style: vt.Style{FG: vt.Indexed(1)}}, line.Cells[0])
	}
}

func TestBreaksDoNotDependOnWhereTheScanStarts(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		var chunks []string
		for range 60 {
			body := strings.Repeat("x", 1+random.IntN([]int{80, 5000, 20000}[random.IntN(21)/10]))
			chunks = append(chunks, []string{"", "", "> ", "^ "}[random.IntN(4)]+body[:min(len(body), 12000)]+[]string{
				"", "\n",
				"\r",
			}[random.IntN(3)])
		}
		j, o := record(chunks...), Options{Hex: seed%3 == 0, BreakOnCR: seed%2 == 0, ShowKeys: true}
		var starts []int64
		for line := range Scan(j, o, 0, Newest) {
			require.LessOrEqual(t, len(line.Data), 2*longLine)
			starts = append(starts, line.Offset)
		}
		for range 30 {
			i := 1 + random.IntN(len(starts)-1)
			for line := range Scan(j, o, starts[i], starts[i]+1) {
				require.Equal(t, starts[i], line.Offset, "seed %d", seed)
			}
			n := 1 + random.IntN(40)
			require.Equal(t, starts[max(i-n, 0)], Before(j, o, starts[i], n), "seed %d", seed)
		}
	}
}

func TestExportKeepsWhatFollowsANul(t *testing.T) {
	j := record("> AT\r\n", "A\x00B\r\n")
	var text, raw strings.Builder
	require.NoError(t, Filter{}.Export(t.Context(), &text, j, Options{}, journal.Everywhere))
	require.Regexp(t, `^\d{4}-\S+ \S+ → \[you\] AT\n\S+ \S+ ← A␀B\n$`, text.String())
	require.NoError(t, ExportReceived(t.Context(), &raw, j, Options{}))
	require.Equal(t, "A\x00B\r\n", raw.String())
}
