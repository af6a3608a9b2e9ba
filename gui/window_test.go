package gui

import (
	"serialdeck/core/audit"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/rig"
	"serialdeck/core/sim"
	"strings"
	"testing"
	"time"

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
	options := Options{Hub: h.bench.Hub, PLC: h.bench.PLC, Files: h.bench.Files, Log: audit.Open(t.TempDir()), OfferDemo: h.bench.Boards.OfferDemo}
	h.Window = New(app, app.NewWindow("test"), options, func(f func()) { h.queue <- f })
	t.Cleanup(h.Close)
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

func (h *harness) connect(name string) {
	h.t.Helper()
	h.open(name, port.Settings{})
	h.until("the port is open", func() bool { return h.tab.status().Name == name && h.window.Canvas().Focused() == h.input })
}

func (h *harness) enter(text string) {
	h.input.SetText(text)
	h.input.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
}

func TestEveryKeyHasAWidget(t *testing.T) {
	h := newHarness(t)
	for _, key := range config.Keys {
		require.Contains(t, h.bound, key.Name)
	}
}

func TestTheWindowFitsASmallScreen(t *testing.T) {
	size := newHarness(t).window.Content().MinSize()
	require.LessOrEqual(t, size.Width, float32(1024))
	require.LessOrEqual(t, size.Height, float32(600))
}

func TestTheInputLine(t *testing.T) {
	h, device := newHarness(t), rig.NewPty(t)
	h.enter("too early")
	require.Contains(t, h.banner.text.Text, "Not connected")
	require.Equal(t, "too early", h.input.Text)

	h.connect(device.Name)
	h.enter("AT")
	device.Expect("AT\r\n")
	require.Empty(t, h.input.Text)
	h.input.TypedKey(&fyne.KeyEvent{Name: fyne.KeyUp})
	require.Equal(t, "AT", h.input.Text)

	h.bench.Set("keep_input", "true")
	h.input.hex = true
	h.enter("0G")
	require.Contains(t, h.banner.text.Text, `"0G"`)
	h.enter("00 FF")
	require.Equal(t, "\x00\xFF", device.Drain())
	require.Equal(t, "00 FF", h.input.Text)
}

func TestAPasteIsPacedForASmallFIFO(t *testing.T) {
	h, kept, text := newHarness(t), make(chan string, 1), strings.Repeat("0123456789abcdef", 4)
	h.bench.Boards.Plug(sim.Board{Info: port.Info{Name: "fifo"}, Firmware: rig.SmallFIFO(len(text), kept)})
	h.bench.Set("char_delay_ms", "2", "line_ending", "None")
	h.connect("fifo")
	h.input.TypedShortcut(&fyne.ShortcutPaste{Clipboard: fixedClipboard(text + "\n")})
	h.sendInput()
	require.Equal(t, text, <-kept)
}

func TestAFieldCountsOnlyWhenCommitted(t *testing.T) {
	h := newHarness(t)
	f := h.keyField("auto_send_interval_ms")
	h.mirrorAll()
	f.SetText("50")
	time.Sleep(2 * mirrorRest)
	h.mirrorAll()
	require.Equal(t, 1000, h.values().AutoSendIntervalMs)
	require.Equal(t, "50", f.Text)
	f.FocusLost()
	h.until("the value is set", func() bool { return h.values().AutoSendIntervalMs == 50 })
	f.SetText("soon")
	f.FocusLost()
	h.until("the bad value is taken back", func() bool { return f.Text == "50" })
	require.Contains(t, h.banner.text.Text, "whole number")
}

func TestTheEngineersBaudRateAppliesAtOnce(t *testing.T) {
	h := newHarness(t)
	h.OfferDemo()
	h.connect(sim.ConsolePort)
	h.setKey(config.Must("baud_rate"), "9600")
	h.until("the device has it", func() bool { return h.bench.Boards.Device(sim.ConsolePort).Settings().BaudRate == 9600 })
}

func TestAHalfTypedLineStaysWithItsTab(t *testing.T) {
	h := newHarness(t)
	h.connect(rig.NewPty(t).Name)
	first := h.tab
	h.input.SetText("reboot")
	h.newTab()
	h.connect(rig.NewPty(t).Name)
	require.Empty(t, h.input.Text)
	require.Same(t, first.port, h.Hub.Roster().Active, "looking at another tab never retargets the AI")
	h.showTab(first)
	require.Equal(t, "reboot", h.input.Text)
}
