package lines

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFastSearchFindsWhatReadingEveryLineFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	var chunks []string
	for i := range 12_000 {
		word := []string{"Needle", "中文", "nee\x1b[1mdle", "plain"}[min(random.IntN(900), 3)]
		if i > 2000 && strings.Contains(word, "\x1b") {
			word = "NEEDLE"
		}
		line := fmt.Sprintf("%d %s %s\r\n", i, word, strings.Repeat("x", random.IntN(60)))
		cut := 1 + random.IntN(len(line)-1)
		chunks = append(chunks, line[:cut], line[cut:])
	}
	j := record(chunks...)
	for _, c := range []struct {
		kind        SearchKind
		query, text string
	}{
		{Text, "needle", "needle"},
		{Text, "中文", "中文"},
		{Text, "plain x", "plain x"},
		{Regexp, `(?i)ne+dle`, "needle"},
		{HexBytes, "E4 B8 AD", "中"},
	} {
		var want []Span
		for line := range Scan(j, Options{}, 0, Newest) {
			if strings.Contains(strings.ToLower(line.Text()), c.text) {
				want = append(want, Span{line.Offset, line.Next})
			}
		}
		search, err := NewSearch(c.kind, c.query)
		require.NoError(t, err)
		require.NotEmpty(t, want)
		require.Equal(t, want, slices.Collect(search.Find(t.Context(), j, Options{}, 0, j.End())), c.query)
	}
}
