package gui

import (
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
	"github.com/stretchr/testify/require"
)

// harness plays the Fyne thread itself, so that the race detector sees real threads.
type harness struct {
	*Window
	bench *rig.Bench
	t     *testing.T
	queue chan func()
}

func newHarness(t *testing.T) *harness {
	t.Helper()
	h := &harness{bench: rig.NewBench(t), t: t, queue: make(chan func(), 4096)}
	app := test.NewTempApp(t)
	options := Options{App: h.bench.App}
	h.Window = New(app, app.NewWindow("test"), options, func(f func()) { h.queue <- f })
	t.Cleanup(h.Close)
	h.until("the desk is restored", func() bool { return h.desk.restored })
	return h
}

func (h *harness) until(what string, done func() bool) {
	h.t.Helper()
	rig.Eventually(h.t, what, func() bool {
		for len(h.queue) > 0 {
			(<-h.queue)()
		}
		return done()
	})
}

// connect returns the port's input line, which has the keyboard.
func (h *harness) connect(name string) *console.Input {
	h.t.Helper()
	done := false
	h.open(name, uart.Settings{}, func(err error) {
		require.NoError(h.t, err)
		done = true
	})
	h.until("the port is open", func() bool { return done })
	return h.frame.Canvas().Focused().(*console.Input)
}

func enter(in *console.Input, text string) {
	in.SetText(text)
	in.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
}

func TestEveryKeyHasAWidgetInSettingsOrIsAView(t *testing.T) {
	h := newHarness(t)
	h.connect(rig.NewPty(t).Name)
	h.side.show("settings")
	inViews := []string{"hex_mode", "terminal_mode", "frame_format", "listen_only"}
	for _, key := range config.Keys {
		require.True(t, h.side.scope.Binds(key.Name) || slices.Contains(inViews, key.Name), key.Name)
	}
}

func TestTheViewAndItsKeysFollowEachOther(t *testing.T) {
	h := newHarness(t)
	h.connect(rig.NewPty(t).Name)
	pane := h.panes.focused
	h.panes.choose(pane, pane.port, "terminal")
	h.until("the key follows the view", func() bool {
		return pane.port.Status().View.Terminal && listingOf(pane.port).switching == 0
	})
	require.NoError(t, h.bench.AI.SetConfig(t.Context(), pane.port.Port, config.Must("hex_mode"), "true"))
	h.until("the view follows the key", func() bool { return pane.view == "hex" })
	require.NoError(t, h.bench.AI.SetConfig(t.Context(), pane.port.Port, config.Must("hex_mode"), "false"))
	h.until("the terminal is back", func() bool { return pane.view == "terminal" })
}

func TestEveryViewAndPanelFitsASmallScreenWithFourPanes(t *testing.T) {
	h := newHarness(t)
	h.connect(demo.ConsolePort)
	for _, view := range views {
		h.panes.split(true)
		h.panes.choose(h.panes.focused, h.ports[0], view.Name())
	}
	require.Len(t, h.panes.all(), 4)
	for _, panel := range panels {
		h.side.show(panel.Name())
		size := h.frame.Content().MinSize()
		require.LessOrEqual(t, size.Width, float32(1024), panel.Name())
		require.LessOrEqual(t, size.Height, float32(600), panel.Name())
	}
}

func TestTheInputLine(t *testing.T) {
	h, device := newHarness(t), rig.NewPty(t)
	in := h.connect(device.Name)
	enter(in, "AT")
	device.Expect("AT\r")
	require.Empty(t, in.Text)
	in.TypedKey(&fyne.KeyEvent{Name: fyne.KeyUp})
	require.Equal(t, "AT", in.Text)

	h.bench.Set("keep_input", "true")
	h.ports[0].Stored.SendHex = true
	enter(in, "0G")
	require.Contains(t, h.message.latest.text, `"0G"`)
	enter(in, "00 FF")
	device.Expect("\x00\xFF")
	require.Equal(t, "00 FF", in.Text)

	h.bench.Set("keep_input", "false")
	require.NoError(t, h.bench.Engineer.Close(t.Context(), h.ports[0].Port))
	enter(in, "01")
	require.Contains(t, h.message.latest.text, "Not connected")
	require.Equal(t, "01", in.Text)
}

func TestAPasteIsPacedForASmallFIFO(t *testing.T) {
	h, kept, text := newHarness(t), make(chan string, 1), strings.Repeat("0123456789abcdef", 4)
	h.bench.Boards.Plug(demo.Board{Info: port.Info{Name: "fifo"}, Firmware: rig.SmallFIFO(len(text), kept)})
	h.bench.Set("char_delay_ms", "2", "line_ending", "None")
	in := h.connect("fifo")
	h.desktop.Clipboard().SetContent(text + "\n")
	in.TypedShortcut(&fyne.ShortcutPaste{Clipboard: h.desktop.Clipboard()})
	in.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
	require.Equal(t, text, <-kept)
}

func TestAFieldCountsAtTheNextActionAndABadOneBlocksIt(t *testing.T) {
	h := newHarness(t)
	in := h.connect(demo.ConsolePort)
	board, speed := h.bench.Boards.Device(demo.ConsolePort), h.panes.focused.scope.KeyField("Speed", "baud_rate")
	h.refresh()
	speed.SetText("96")
	h.refresh()
	require.Equal(t, "96", speed.Text)
	speed.SetText("soon")
	enter(in, "AT")
	require.Contains(t, h.message.latest.text, "Speed: the value must be a whole number")
	require.Equal(t, "AT", in.Text)

	speed.SetText("9600")
	enter(in, "AT")
	h.until("the device answers", func() bool { return strings.Contains(rig.Received(h.ports[0].Journal), "OK") })
	require.Equal(t, 9600, board.Settings().BaudRate)
	require.Equal(t, 115200, h.Hub.Values(nil).Line.BaudRate, "other ports do not follow")
}

func TestAHalfTypedLineStaysWithItsPort(t *testing.T) {
	h := newHarness(t)
	h.connect(rig.NewPty(t).Name).SetText("reboot")
	require.Empty(t, h.connect(rig.NewPty(t).Name).Text)
	require.Same(t, h.ports[0].Port, h.Hub.Roster().Active, "looking at another port never retargets the AI")
	h.panes.reveal(h.ports[0])
	require.Equal(t, "reboot", h.frame.Canvas().Focused().(*console.Input).Text)
}

func TestTheLanguageSwitchesWhileRunning(t *testing.T) {
	h := newHarness(t)
	h.connect(demo.ConsolePort)
	for _, step := range [][2]string{{"zh-CN", "文件"}, {"en", "File"}} {
		h.bench.Set("language", step[0])
		h.until("the window follows", func() bool { return h.frame.MainMenu().Items[0].Label == step[1] })
	}
}

func TestNoTwoMenuItemsShareAShortcut(t *testing.T) {
	seen := map[string]bool{}
	for _, shortcut := range newHarness(t).shortcuts() {
		require.False(t, seen[shortcut[0]], shortcut[0])
		seen[shortcut[0]] = true
	}
	require.True(t, seen[kit.ChordPrefix()+"P"])
}
