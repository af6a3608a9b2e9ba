package rig

import (
	"fmt"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Past writes a device's history with times of a test's choosing.
type Past struct {
	*journal.Journal
	t      testing.TB
	name   string
	store  *history.Store
	writer *history.Writer
}

// NewPast begins or goes on with the history of a port that is no USB adapter. Finish ends it.
func NewPast(t testing.TB, dir, name string) *Past {
	t.Helper()
	const memory = 64 << 20
	unlimited := func() history.Limits { return history.Limits{Bytes: 1 << 50} }
	p := &Past{Journal: journal.New(memory), t: t, name: name}
	p.store = history.Open(dir, unlimited, func(err error) { t.Error(err) })
	end, err := p.store.Device(name).Resume(t.Context())
	require.NoError(t, err)
	p.writer = end.Join(p.Journal)
	return p
}

// Hear records text from the device.
func (p *Past) Hear(at time.Time, text string) {
	p.AppendAt(at, journal.Received, journal.Source{}, []byte(text))
}

// Save writes what has been recorded.
func (p *Past) Save() {
	p.t.Helper()
	require.NoError(p.t, p.writer.Save(p.t.Context(), history.Label{Name: p.name}, p.End()))
}

// Finish writes the rest, and closes the database.
func (p *Past) Finish() {
	p.t.Helper()
	p.Save()
	require.NoError(p.t, p.writer.Release(p.t.Context(), true))
	p.store.Close()
}

// BadBoot is the number of the one boot in which ESP32Boot finds its battery low, and crashes.
const BadBoot = 13

// ESP32Boot is what a board prints in one of its boots, which are counted from 1.
func ESP32Boot(number int) string {
	reset, vbat, end := "0xc (SW_CPU_RESET)", 3290+number*7%23, "I (2100) main: upload done, restarting\n"
	if number == 1 {
		reset = "0x1 (POWERON_RESET)"
	}
	if number == BadBoot {
		vbat = 2104
		end = "E (960) i2c: no ack from 0x48\nGuru Meditation Error: Core  0 panic'ed (LoadProhibited). " +
			"Exception was unhandled.\n\nBacktrace: 0x400d1a2b:0x3ffb1f20 0x400d2c3d:0x3ffb1f40\n\nRebooting...\n"
	}
	return strings.ReplaceAll(fmt.Sprintf("ets Jul 29 2019 12:21:46\n\nrst:%s,boot:0x13 (SPI_FAST_FLASH_BOOT)\n"+
		"I (29) boot: ESP-IDF v5.3 2nd stage bootloader\nI (210) app_init: Project name:     pump\n"+
		"I (215) app_init: App version:      1.4\nI (%d) main: heap at 0x3ffb%04x\nI (400) power: vbat=%d\n"+
		"I (%d) wifi: connected in %d ms\n%s", reset, 300+number, 77*number, vbat, 900+number, 500+number*37%200, end),
		"\n", "\r\n")
}
