package main

import (
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/app/project"
	"serialdeck/core/app/workspace"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/snapshot"
	"serialdeck/core/config"
	"serialdeck/core/record/audit"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The files in testdata/v1 have every field of their format. They never change; a new format gets a new folder.
func TestVersion1FilesOpenWholeAndSurviveASave(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))

	store, err := config.Open(t.Context(), dir)
	require.NoError(t, err)
	require.Equal(t, 9600, store.Values().Line.BaudRate)
	require.Equal(t, "好的", store.Values().AutoReplyResponse)
	request, err := store.Saved().Quick[0].Bytes(store.Values().PortSettings)
	require.NoError(t, err)
	require.Equal(t, "\x01\x03\x00\x00\x00\x0A\xC5\xCD", string(request))
	require.NoError(t, store.Update(t.Context(), func(*config.Saved) {}))

	library, err := regmap.OpenLibrary(dir)
	require.NoError(t, err)
	m, err := library.Get("boiler")
	require.NoError(t, err)
	point, err := m.Device("温度")
	require.NoError(t, err)
	require.Equal(t, "holding:2", point.Place.String())
	require.Equal(t, "60 °C", point.Show([]uint16{0x0000, 0x447A}))
	require.NoError(t, library.Save(t.Context(), m))

	formats, err := formats.OpenLibrary(dir)
	require.NoError(t, err)
	imu, err := formats.Get("imu")
	require.NoError(t, err)
	require.NoError(t, formats.Save(t.Context(), imu))

	profiles, err := workspace.OpenProfiles(dir)
	require.NoError(t, err)
	profile, err := profiles.Get("Gateway")
	require.NoError(t, err)
	require.NoError(t, profiles.Save(t.Context(), profile))
	desk, err := workspace.LoadDesk(dir)
	require.NoError(t, err)
	require.Equal(t, profile.Setup, desk.Ports[0].Setup)
	require.NoError(t, desk.Save(t.Context(), dir))

	for _, name := range []string{"config.json", "formats.json", "maps.json", "profiles/gateway.json", "workspace.json"} {
		before, err := os.ReadFile(filepath.Join("testdata/v1", name))
		require.NoError(t, err)
		after, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		if name == "maps.json" { // Later versions only add fields.
			after = []byte(strings.Replace(string(after), `"version": 3`, `"version": 1`, 1))
			before = regexp.MustCompile(`,\s*"last": "boiler"`).ReplaceAll(before, nil) // No table starts with it now.
		}
		if name == "formats.json" {
			after = []byte(strings.Replace(string(after), `"version": 2`, `"version": 1`, 1))
		}
		// One bar did both; the filter has fields of its own now.
		before = regexp.MustCompile(`"only": true`).ReplaceAll(before,
			[]byte(`"filter": "温度", "filter_kind": 1, "filtering": true`))
		require.JSONEq(t, string(before), string(after))
	}

	var exported strings.Builder
	require.NoError(t, audit.Open(dir).Export(t.Context(), &exported, ""))
	require.Contains(t, exported.String(), "2026-01-02 03:04:05.000,script,127.0.0.1,CALL,disconnect({}),allowed,ok")
}

func TestAVersion1ProjectAndItsSnapshotOpenWhole(t *testing.T) {
	const path = "testdata/project1/site.serialdeck.json"
	loaded, err := project.Load(path)
	require.NoError(t, err)
	before, err := os.ReadFile(path)
	require.NoError(t, err)
	var after, table strings.Builder
	require.NoError(t, loaded.Write(&after))
	require.JSONEq(t, string(before), after.String())

	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/project1")))
	snapshots, err := snapshot.Open(dir, nil)
	require.NoError(t, err)
	require.Equal(t, loaded.Snapshots, snapshots.All())
	require.NoError(t, snapshots.All()[0].ExportCSV(&table))
	require.Contains(t, table.String(), "Current,3,holding:0,12.34,,A,0x04d2,\n")
}
