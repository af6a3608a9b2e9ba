package project_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/app"
	"serialdeck/core/app/project"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/disk"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/snapshot"
	"serialdeck/core/config"
	"serialdeck/core/rig"
	"testing"

	"github.com/stretchr/testify/require"
)

func saveSite(t *testing.T, a *app.App) {
	m := regmap.NewMap()
	m.Name, m.Rows = "meter", []regmap.Row{{Name: "Volts", Address: "1"}}
	profile := workspace.Profile{
		Name: "cellar", ConnectAtStart: true, Logging: workspace.Logging{Path: "/logs/cellar.log"},
		Polling: &workspace.Polling{EveryMs: 500, Log: poll.ValueLog{Path: "/logs/values.csv", EveryMs: 1000}},
	}
	profile.Device, profile.Features = workspace.Device{Name: "COM7"}, config.Members{
		"maps":     []byte(`[{"map":"meter","slave":3}]`),
		"tasks":    []byte(`[{"name":"flash","command":"make flash"},{"name":"wipe","command":"rm -r build"}]`),
		"triggers": []byte(`[{"pattern":"login","action":"script","text":"enter"}]`),
	}
	require.NoError(t, errors.Join(a.PLC.Maps.Save(t.Context(), m), a.Profiles.Save(t.Context(), profile),
		a.Shelves().Scripts.Save("enter", "send('root')"),
		a.Snapshots.Save(t.Context(),
			snapshot.Snapshot{Name: "new", Map: m, Values: []snapshot.Value{{Words: []uint16{230}}}})))
}

func exported(t *testing.T) project.Project {
	a, path := rig.NewBench(t).App, filepath.Join(t.TempDir(), "site"+project.Extension)
	saveSite(t, a)
	gathered, err := project.Gather(a.Shelves())
	require.NoError(t, err)
	_, err = disk.Replace(path, gathered.Write)
	require.NoError(t, err)
	loaded, err := project.Load(path)
	require.NoError(t, err)
	return loaded
}

func TestOnlyWhatWasAcceptedActsAndNothingIsReplaced(t *testing.T) {
	p, a := exported(t), rig.NewBench(t).App
	own := regmap.Map{Name: "Meter", Brand: regmap.GenericBrand, Rows: []regmap.Row{{Name: "Amps", Address: "9"}}}
	require.NoError(t, errors.Join(a.PLC.Maps.Save(t.Context(), own), a.Shelves().Scripts.Save("enter", "reset()")))
	choices := project.Choices{
		Devices:  map[string]workspace.Device{"cellar": {Name: "COM2"}},
		Accepted: map[project.Actor]bool{},
	}
	require.Len(t, p.Actors(), 6)
	for _, actor := range p.Actors() {
		choices.Accepted[actor] = actor.Name == "flash" || actor.Kind == "trigger"
	}
	outcome, err := p.Import(t.Context(), a.Shelves(), choices)
	require.NoError(t, err)
	require.Equal(t, project.Outcome{Added: 3, Renamed: [][2]string{{"meter", "meter 2"}}}, outcome)

	profile, err := a.Profiles.Get("cellar")
	require.NoError(t, err)
	stored, err := json.Marshal(profile)
	require.NoError(t, err)
	require.JSONEq(t, `{"name":"cellar","device":{"name":"COM2"},"polling":{"every_ms":500},
		"maps":[{"map":"meter 2","slave":3}],"tasks":[{"name":"flash","command":"make flash"}]}`, string(stored))
	kept, _ := a.PLC.Maps.Get("meter")
	require.Equal(t, own, kept)
	saved, _ := a.Snapshots.Get("new")
	require.Equal(t, "meter 2", saved.Map.Name)

	outcome, err = p.Import(t.Context(), a.Shelves(), choices)
	require.NoError(t, err)
	require.Zero(t, outcome.Added)
}

func TestAnAcceptedTriggerRunsItsOwnScript(t *testing.T) {
	p, a := exported(t), rig.NewBench(t).App
	require.NoError(t, a.Shelves().Scripts.Save("enter", "reset()"))
	choices := project.Choices{
		Devices:  map[string]workspace.Device{"cellar": {Name: "COM2"}},
		Accepted: map[project.Actor]bool{},
	}
	for _, actor := range p.Actors() {
		choices.Accepted[actor] = true
	}
	_, err := p.Import(t.Context(), a.Shelves(), choices)
	require.NoError(t, err)
	profile, _ := a.Profiles.Get("cellar")
	require.Contains(t, string(profile.Features["triggers"]), `"enter 2"`)
	require.Equal(t, "/logs/values.csv", profile.Polling.Log.Path)
	require.False(t, profile.ConnectAtStart)
}

const head = `{"version":1,"data":{"kind":"serialdeck project",`

func TestAFileThatIsNoSoundProjectIsRefusedWithItsCause(t *testing.T) {
	for want, text := range map[string]string{
		"not a SerialDeck project": `{"version":1,"data":{"maps":[]}}`,
		"newer SerialDeck":         `{"version":2,"data":{}}`,
		"damaged":                  head,
		"a script's name":          head + `"scripts":[{"name":"../../x"}]}}`,
		`map "m": row "Q"`:         head + `"maps":[{"name":"m","brand":"Generic","rows":[{"address":"Q"}]}]}}`,
	} {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := project.Load(path)
		require.ErrorContains(t, err, want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(head + `"snapshots":[{"name":"s","map":{"brand":"Generic","rows":[{"address":"1"}]},` +
		`"values":[{"registers":[1]}]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		p, err := project.Load(path)
		for i := 0; err == nil && i < len(p.Snapshots); i++ {
			require.NoError(t, p.Snapshots[i].ExportCSV(io.Discard))
		}
	})
}
