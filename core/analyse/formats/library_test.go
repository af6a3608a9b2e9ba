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
	require.Equal(t, frame.Field{Name: "temp", At: 4, Type: "i16le", Scale: 0.01}, stored.Fields[1])
	require.Equal(t, frame.DemoSensor.Checksum, stored.Checksum)

	dir := t.TempDir()
	library, _ = OpenLibrary(dir)
	require.NoError(t, library.Save(t.Context(), stored))
	require.ErrorContains(t, library.Save(t.Context(), frame.Format{Name: "NMEA", Size: 1}), "not a preset's")
	library, _ = OpenLibrary(dir)
	require.Equal(t, stored, library.All()[0])
}

func TestAnAssistantReplacesOnlyItsOwn(t *testing.T) {
	dir := t.TempDir()
	library, _ := OpenLibrary(dir)
	other, _ := OpenLibrary(dir)
	f := frame.Format{Name: "probe", Size: 4}
	require.NoError(t, library.SaveForAssistant(t.Context(), f))
	require.NoError(t, library.SaveForAssistant(t.Context(), f))
	require.NoError(t, other.Save(t.Context(), f))
	require.ErrorContains(t, library.SaveForAssistant(t.Context(), f), "the engineer's")
	require.ErrorContains(t, library.SaveForAssistant(t.Context(), frame.DemoSensor), "the engineer's")
}

func TestACapturesFormatNeverTakesANamesakesPlace(t *testing.T) {
	library, _ := OpenLibrary(t.TempDir())
	require.Equal(t, "demo sensor", library.Lend(frame.DemoSensor))
	older := frame.Format{Name: "demo sensor", Size: 4}
	require.Equal(t, "demo sensor (capture 1)", library.Lend(older))
	lent, err := library.Get(library.Lend(older))
	require.NoError(t, err)
	require.Equal(t, 4, lent.Size)
}
