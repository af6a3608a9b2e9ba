package termview

import (
	"regexp"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/vt"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/stretchr/testify/require"
)

func newTerminal(typed *string) (*Terminal, func(string)) {
	screen := vt.NewScreen()
	terminal := &Terminal{
		Screen: screen.Snapshot, Resize: screen.Resize, Rows: func(look func(vt.Rows)) { look(screen) },
		Type: func(keys string) { *typed += keys },
	}
	return terminal, func(text string) {
		for _, r := range text {
			screen.Feed(r)
		}
	}
}

func painted(t *Terminal, columns int) string {
	t.layout(columns, 3)
	var rows []string
	for _, cells := range t.grid(Dark) {
		rows = append(rows, strings.TrimRight(vt.Text(cells), " "))
	}
	return strings.Join(rows, "|")
}

func TestATerminalScrollsFindsAndSelectsAcrossWrappedRows(t *testing.T) {
	terminal, receive := newTerminal(new(string))
	painted(terminal, 6)
	receive("one 中文 line\r\nx\u0301e\u0301\r\nthree\r\n$ ")
	require.Equal(t, "x\u0301é|three|$", painted(terminal, 6))
	terminal.Find(regexp.MustCompile("文 line"))
	terminal.Step(-1)
	require.Equal(t, "one 中|文 lin|e", painted(terminal, 6))
	receive("\r\nmore\r\n")
	require.Equal(t, "one 中|文 lin|e", painted(terminal, 6), "the view stays still")
	terminal.selectWord(4, 1)
	require.Equal(t, "line", terminal.Selected())
	terminal.selectLine(2)
	require.Equal(t, "one 中文 line", terminal.Selected())

	painted(terminal, 20)
	terminal.scrollTo(0)
	require.Equal(t, "one 中文 line|x\u0301é|three", painted(terminal, 20))
}

func TestChordsThatAreNotTheDevicesSendNothing(t *testing.T) {
	option := func(key fyne.KeyName) fyne.Shortcut {
		return &desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierAlt}
	}
	for _, c := range []struct {
		shortcut fyne.Shortcut
		state    chordState
		sends    string
	}{
		{option(fyne.Key7), chordState{system: "darwin"}, ""}, // On a German layout, a bar follows as a character.
		{option(fyne.Key7), chordState{system: "linux"}, "\x1b7"},
		{option(fyne.KeyLeft), chordState{system: "darwin"}, "\x1b[1;3D"},
		{&fyne.ShortcutCopy{}, chordState{insert: true}, "copied"},
		{&fyne.ShortcutCopy{}, chordState{}, "\x03"},
	} {
		typed := ""
		terminal, _ := newTerminal(&typed)
		terminal.typedShortcut(c.shortcut, c.state, func() { typed += "copied" })
		require.Equal(t, c.sends, typed)
	}
}

func TestHexKeepsBytesWholeAndMarksOnlyThoseFound(t *testing.T) {
	log := &Log{Journal: journal.New(1 << 20)}
	log.SetFormat(Format{Options: lines.Options{Hex: true}, AutoScroll: true})
	log.Journal.Append(journal.Received, journal.Source{}, []byte("abcdefghijkl"))
	log.layout(50, 3)
	search, err := lines.NewSearch(lines.HexBytes, "68 69")
	require.NoError(t, err)
	log.Search, log.Current = search, -1
	log.Found, _ = lines.Filter{Search: search}.Run(t.Context(), log.Journal, log.Options(), 0, log.Journal.End())
	log.layout(50, 3)
	var rows []string
	marked := ""
	for _, cells := range log.grid(Dark) {
		rows = append(rows, vt.Text(cells))
		for _, cell := range cells {
			if cell.BG == Dark.Match {
				marked += string(cell.Rune)
			}
		}
	}
	require.Equal(t, []string{
		"← 00000000  61 62 63 64 65 66 67 68  abcdefgh", "← 00000008  69 6A 6B 6C              ijkl",
	}, rows)
	require.Equal(t, "68h69i", marked)
}

func TestBookmarksAreSteppedThroughAndMarkedOnTheScrollBar(t *testing.T) {
	log, receive := newLog()
	for _, name := range []string{"first", "second"} {
		receive(strings.Repeat("filler\n", 20) + name + "\n")
		shown(log)
		log.ToggleBookmark()
	}
	receive(strings.Repeat("filler\n", 20))
	shown(log)
	for _, name := range []string{"second", "first", "second"} {
		require.True(t, log.StepBookmark(-1))
		require.Contains(t, shown(log), "←◆"+name)
	}
	bookmarks := log.places(100).bookmarks
	require.Equal(t, []int{32, 66}, bookmarks)
}
