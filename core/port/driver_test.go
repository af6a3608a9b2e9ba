package port

import (
	"context"
	"errors"
	"serialdeck/core/protocol/uart"
	"testing"

	"github.com/stretchr/testify/require"
)

type namedDriver string

func (d namedDriver) List() ([]Info, error) { return []Info{{Name: string(d)}}, nil }

func (d namedDriver) Open(context.Context, string, uart.Settings, uart.Lines) (Device, error) {
	return nil, errors.New(string(d))
}

func (namedDriver) Reach(string) (Reach, error) { return Reach{}, nil }

func TestTheSchemeChoosesTheDriver(t *testing.T) {
	router := Router{System: namedDriver("system"), Schemes: map[string]Driver{"demo": namedDriver("demo")}}
	for name, want := range map[string]string{
		"demo:plc": "demo", "demo": "system", "COM3": "system", "/dev/serial/by-path/pci-0000:00:14.0": "system",
		"ftp://host": `"ftp" is not a kind of port`,
	} {
		_, err := router.Open(t.Context(), name, uart.Default, uart.Lines{})
		require.ErrorContains(t, err, want, name)
	}
}

type stuckDriver struct {
	Device
	entered, answer, closed chan struct{}
}

func (d stuckDriver) open() (Device, error) {
	close(d.entered)
	<-d.answer
	return d, nil
}

func (d stuckDriver) Close() error {
	close(d.closed)
	return nil
}

func TestADeviceThatOpensTooLateIsClosedAgain(t *testing.T) {
	driver := stuckDriver{entered: make(chan struct{}), answer: make(chan struct{}), closed: make(chan struct{})}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-driver.entered
		cancel()
	}()
	_, err := openUnlessCancelled(ctx, driver.open)
	require.ErrorIs(t, err, context.Canceled)
	close(driver.answer)
	<-driver.closed
}

func TestThePortsOfOneAdapterAreToldApartAndLookalikesAreNot(t *testing.T) {
	ids := map[string]string{
		"COM3": `USB\VID_1366&PID_1051&MI_00\6&1A&0&0000`, "COM4": `USB\VID_1366&PID_1051&MI_02\6&1A&0&0002`,
		"COM5": `USB\VID_1366&PID_1051&MI_00\7&2B&0&0000`,
		"COM6": `FTDIBUS\VID_0403+PID_6010+683A\0000`, "COM7": `FTDIBUS\VID_0403+PID_6010+683B\0000`,
	}
	onWindows := func(info Info) string { return channelInInstanceID(ids[info.Name]) }
	for _, c := range []struct {
		first, second string
		channelOf     func(Info) string
		apart         bool
	}{
		{"COM3", "COM4", onWindows, true},
		{"COM6", "COM7", onWindows, true},
		{"COM3", "COM5", onWindows, false},
		{"/dev/cu.usbmodem0006831", "/dev/cu.usbmodem0006833", channelInName, true},
		{"/dev/cu.usbmodem0006831", "/dev/cu.usbmodem14201", channelInName, false},
	} {
		ports := []Info{
			{Name: c.first, VID: "1366", SerialNumber: "000683"}, {Name: c.second, VID: "1366", SerialNumber: "000683"},
		}
		tellChannelsApart(ports, c.channelOf)
		require.Equal(t, c.apart, ports[0].Identity() != ports[1].Identity(), c.second)
	}
}

func TestPortsKnownOnlyByNameAreListedOnce(t *testing.T) {
	ports := withPlainNames([]Info{{Name: "COM3", VID: "0403"}}, []string{"com3", "CNCA0"})
	require.Equal(t, []Info{{Name: "COM3", VID: "0403"}, {Name: "CNCA0", Description: "Serial port"}}, ports)
}
