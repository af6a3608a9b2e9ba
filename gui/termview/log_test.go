package termview

import (
	"fmt"
	"image"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/vt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func newLog() (log *Log, receive func(string)) {
	log = &Log{Journal: journal.New(4 << 20)}
	log.SetFormat(Format{AutoScroll: true})
	return log, func(text string) { log.Journal.Append(journal.Received, journal.Source{}, []byte(text)) }
}

func shown(l *Log) string {
	l.layout(12, 3)
	var rows []string
	for _, cells := range l.grid(Dark) {
		rows = append(rows, vt.Text(cells))
	}
	return strings.Join(rows, "|")
}

func TestTheViewAndTheSelectionStayStillWhileDataArrives(t *testing.T) {
	l, receive := newLog()
	for i := range 10 {
		receive(fmt.Sprintf("line %d\n", i))
	}
	require.Equal(t, "← line 7|← line 8|← line 9", shown(l))
	l.scroll(-2)
	require.Equal(t, "← line 5|← line 6|← line 7", shown(l))
	l.anchor, l.caret = l.pointAt(7, 0), l.pointAt(6, 1)
	receive(strings.Repeat("more\n", 20_000))
	require.Equal(t, "← line 5|← line 6|← line 7", shown(l))
	require.True(t, l.Behind())
	text, err := l.Selected()
	require.NoError(t, err)
	require.Equal(t, "5\nline", text)
	l.scrollTo(1)
	receive("last")
	require.Equal(t, "← more|← more|← last", shown(l))
}

func TestWrappingKeepsWideCharactersWholeAndScrollsByRows(t *testing.T) {
	l, receive := newLog()
	receive("top\n123456789中文0123456789abcdef")
	require.Equal(t, "← 123456789|  中文012345|  6789abcdef", shown(l))
	receive("g")
	require.Equal(t, "  中文012345|  6789abcdef|  g", shown(l))
	l.scroll(-1)
	require.Equal(t, "← 123456789|  中文012345|  6789abcdef", shown(l))
}

func TestCopyKeepsWhatFollowsANulAndClearHidesEverything(t *testing.T) {
	l, receive := newLog()
	receive("A\x00B")
	l.SelectAll()
	text, err := l.Selected()
	require.NoError(t, err)
	require.Equal(t, "A␀B", text)
	l.Clear()
	require.Empty(t, shown(l))
	receive("C")
	require.Equal(t, "← C", shown(l))
}

func TestTenMegabytesWithNoNewlineCostNoMoreThanAScreen(t *testing.T) {
	l, receive := newLog()
	receive(strings.Repeat("x", 10<<20) + "end")
	require.True(t, strings.HasSuffix(strings.ReplaceAll(shown(l), "|  ", ""), "end"))
	require.Less(t, testing.AllocsPerRun(1, func() { l.layout(120, 40) }), 500.0)
}

func TestAutoScrollOffLeavesTheViewAlone(t *testing.T) {
	l, receive := newLog()
	l.SetFormat(Format{})
	receive("1\n2\n3\n4\n5\n")
	require.Equal(t, "← 1|← 2|← 3", shown(l))
	l.SetFormat(Format{AutoScroll: true})
	require.Equal(t, "← 3|← 4|← 5", shown(l))
}

func TestPaintingDrawsChineseAndSkipsWhatIsUnchanged(t *testing.T) {
	p := painter{fonts: newFonts()}
	p.prepare(image.Pt(200, 100), 13, Dark)
	grid := [][]vt.Cell{vt.AppendText(nil, "中文", vt.Style{})}
	require.True(t, p.paint(grid))
	require.False(t, p.paint(grid))
	require.NotEqual(t, p.tile(grid[0][0]).Pix, p.tile(grid[0][2]).Pix, "two missing glyphs would look the same")
}
