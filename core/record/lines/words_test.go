package lines

import (
	"regexp"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/match/pattern"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPassingOverWindowsLosesNoMatch(t *testing.T) {
	store := history.Open(t.TempDir(), func() history.Limits { return history.Limits{Bytes: 1 << 40} }, nil)
	defer store.Close()
	end, err := store.Device("board").End(t.Context())
	require.NoError(t, err)
	j := journal.New(1 << 30)
	writer := end.Join(j)
	hear := func(text string) { j.Append(journal.Received, journal.Source{}, []byte(text)) }
	fillTo := func(offset int64) { hear(strings.Repeat("\n"+strings.Repeat("-", 4000), 1100)[:offset-j.End()]) }
	fillTo(history.WindowBytes - 4)
	hear("\nAcross the edge\n\x1b[31mcol\x1b[0moured\n")
	j.Append(journal.Sent, journal.Source{Origin: "you"}, []byte("typed\n"))
	j.Append(journal.FrameOut, journal.Source{Origin: "you", Meaning: "Read holding"}, []byte{1, 3})
	fillTo(2*history.WindowBytes + 2*history.Margin)
	hear("\nmistx\bake\n")
	fillTo(3*history.WindowBytes + 2*history.Margin)
	require.NoError(t, writer.Save(t.Context(), history.Label{}, j.End()))
	defer func() { require.NoError(t, writer.Release(t.Context(), true)) }()

	var ruledOut []bool
	for window, err := range Words("").Windows(t.Context(), j.WithPast(), journal.Everywhere) {
		require.NoError(t, err)
		ruledOut = append(ruledOut, pattern.NewSieve("", regexp.MustCompile("absent")).RulesOut(window.Found))
	}
	require.Equal(t, []bool{true, true, false, true}, ruledOut, "a backspace can form any word")
	for _, wanted := range []string{"(?i)across", "^coloured$", "absent|typed", "holding", "mistake"} {
		query := Query{To: Newest, Pattern: regexp.MustCompile(wanted), MaxBytes: 1000}
		page, err := History(t.Context(), j.WithPast(), Options{}, query)
		require.NoError(t, err)
		require.Equal(t, 1, page.Matches, wanted)
	}
}
