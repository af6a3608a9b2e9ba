package workspace_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"serialdeck/core/app/workspace"
	"serialdeck/core/port"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAProfilesNameIsOnlyTextAndADamagedOneCostsNoOther(t *testing.T) {
	dir := t.TempDir()
	profiles, err := workspace.OpenProfiles(dir)
	require.NoError(t, err)
	for _, name := range []string{"../a", "a", "A", "网关/1", "CON"} {
		require.NoError(t, profiles.Save(t.Context(), workspace.Profile{
			Name: name, Setup: workspace.Setup{Device: workspace.Device{Name: "x"}},
		}))
	}
	require.NoError(t, profiles.Delete(t.Context(), "con"))
	require.NoError(t,
		os.WriteFile(filepath.Join(dir, "profiles", "bad.json"), []byte(`{"version":1,"data":{"name":7}}`), 0o600))
	again, err := workspace.OpenProfiles(dir)
	require.ErrorContains(t, err, "bad.json")
	require.Equal(t, profiles.All(), again.All())
	require.Len(t, again.All(), 3)
}

func TestAPortsNameNeverChoosesALogsFolder(t *testing.T) {
	at := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	require.Equal(t, "logs/serial-by-id-x-2026-03-04-050607",
		workspace.Logging{Path: "logs/{port}-{date}-{time}"}.FileName("/dev/serial/by-id/../x", at))
}

func TestATwinIsNeverGuessed(t *testing.T) {
	twins := []port.Info{{Name: "COM3", VID: "1a86", PID: "7523"}, {Name: "COM4", VID: "1a86", PID: "7523"}}
	device := workspace.Device{Name: "COM3", Identity: twins[0].Identity()}
	_, err := device.Locate(twins)
	require.Equal(t, workspace.TwinsError{Was: "COM3", Candidates: []string{"COM3", "COM4"}}, err)
	name, err := device.Locate(twins[:1])
	require.NoError(t, err)
	require.Equal(t, "COM3", name)
}

func TestAStoredFindBarThatFilteredBecomesAFilter(t *testing.T) {
	var find, again workspace.Find
	require.NoError(t, json.Unmarshal([]byte(`{"open":true,"query":"e+","kind":1,"only":true,"least_level":3}`), &find))
	want := workspace.Find{Open: true, Query: "e+", Kind: 1, Filtering: true, Filter: "e+", FilterKind: 1, Least: 3}
	require.Equal(t, want, find)
	find.Filtering = false
	stored, err := json.Marshal(find)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(stored, &again))
	require.Equal(t, find, again)
}
