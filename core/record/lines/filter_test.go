package lines

import (
	"regexp"
	"serialdeck/core/record/journal"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLevelsAreReadAsFirmwareWritesThem(t *testing.T) {
	for text, want := range map[string]Level{
		"E (812) wifi: lost": Error, "W (12:00:01.5) x": Warning, "V (1) x": Debug, "[  1234][I][main.cpp:7] up": Info,
		"[00:00:01.200,000] <wrn> bt: slow": Warning, "<dbg> x": Debug, "<3>[ 1.5] usb": Error,
		"kern  :info  : [ 1.5] usb": Info,
		"[ 1.5] usb":                NoLevel, "E (not a time)": NoLevel, "I said <err> ": NoLevel,
	} {
		require.Equal(t, want, LevelOf(text), text)
	}
}

func TestAFilterKeepsHitsTheirContextAndLinesWithNoLevel(t *testing.T) {
	j := journal.New(1 << 20)
	j.Append(journal.Received, journal.Source{}, []byte("a\nD (1) b\nnoise\nE (2) hit\nnoise hit\nc\nd\ne\nhit\n"))
	search := func(query string) *Search {
		s, err := NewSearch(Text, query)
		require.NoError(t, err)
		return s
	}
	for want, filter := range map[string]Filter{
		"E (2) hit|noise hit|hit|":               {Only: search("hit")},
		"D (1) b|E (2) hit|c|e|hit|":             {Only: search("hit"), Context: 1, Exclude: search("NOISE")},
		"a|E (2) hit|c|d|e|hit|":                 {Exclude: search("noise"), Least: Warning},
		"a|noise|E (2) hit|noise hit|c|d|e|hit|": {Search: search("hit"), Least: Info},
	} {
		var saved strings.Builder
		require.NoError(t, filter.Export(t.Context(), &saved, j, Options{}, journal.Everywhere))
		require.Equal(t, want, regexp.MustCompile(`.*← (.*)\n`).ReplaceAllString(saved.String(), "$1|"))
	}
}

func TestTagsAreReadAndFindWorksAmongWhatIsKept(t *testing.T) {
	text := "I (5) wifi: up\nI (6) app: wifi is up\n[00:00:01.000,000] <inf> wifi: down\n" +
		"[  12][E][WiFi.cpp:9] x(): up\nup\n"
	var tags []string
	for line := range strings.Lines(text) {
		tags = append(tags, TagOf(line))
	}
	require.Equal(t, []string{"wifi", "app", "wifi", "WiFi.cpp", ""}, tags)
	j := journal.New(1 << 20)
	j.Append(journal.Received, journal.Source{}, []byte(text))
	up, err := NewSearch(Text, "up")
	require.NoError(t, err)
	hits, shown := Filter{Search: up, Tags: []string{"wifi"}}.Run(t.Context(), j, Options{}, 0, j.End())
	require.Len(t, shown, 2)
	require.Equal(t, shown[:1], hits)
}
