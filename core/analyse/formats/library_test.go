package formats

import (
	"serialdeck/core/protocol/frame"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSavedFormatsComeBack(t *testing.T) {
	library, err := OpenLibrary("testdata/v1")
	require.NoError(t, err)
	stored, err := library.Get("IMU")
	require.NoError(t, err)
	want := frame.DemoSensor
	want.Name = "imu"
	require.Equal(t, want, stored)

	dir := t.TempDir()
	library, _ = OpenLibrary(dir)
	require.NoError(t, library.Save(t.Context(), stored))
	require.ErrorContains(t, library.Save(t.Context(), frame.Format{Name: "NMEA", Size: 1}), "not a preset's")
	library, _ = OpenLibrary(dir)
	require.Equal(t, stored, library.All()[0])
}
