package regmap

import (
	"os"
	"path/filepath"
	"serialdeck/core/protocol/modbus"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAddresses(t *testing.T) {
	for brand, places := range map[string]map[string]string{
		"Siemens": {
			"VW100": "holding:50", "%vw 0": "holding:0", "VD200": "holding:100", "Q0.1": "coil:1", "I31.7": "discrete:255",
			"AIW16": "input:8",
			"VW1":   "even", "Q0.8": "0 to 7", "Q32.0": "outside", "D0": "not a Siemens address",
		},
		"Mitsubishi": {
			"D100": "holding:100", "Y10": "coil:13064", "X377": "discrete:13567", "M8000": "coil:7680", "S1": "coil:8193",
			"Y8": "octal", "M7680": "outside", "D8000": "outside", "D0.1": "no bit",
		},
		"Delta": {
			"Y0": "coil:1280", "D0": "holding:4096", "D4096": "holding:36864", "M1535": "coil:3583", "M1536": "coil:45056",
			"X10": "discrete:1032", "T1": "holding:1537", "C199": "holding:3783",
		},
		"Omron": {"D5": "holding:5", "W1.02": "coil:18", "W127.15": "coil:2047", "W128.0": "outside"},
		"Generic": {
			"40001": "holding:0", "465536": "holding:65535", "30010": "input:9", "10001": "discrete:0", "00001": "coil:0",
			"0": "holding:0", "9999": "holding:9999", "0x9C41": "holding:40001", "Coil 7": "coil:7",
			"holding:40001": "holding:40001",
			"40000":         "start at 40001", "70000": "beyond", "0001": "could be a coil", "": "not a Generic address",
		},
	} {
		for address, want := range places {
			point, err := Map{Brand: brand}.Resolve(Row{Address: address})
			if strings.Contains(want, ":") {
				require.NoError(t, err, address)
				require.Equal(t, want, point.Place.String(), address)
			} else {
				require.ErrorContains(t, err, want, address)
			}
		}
	}
	point, err := Map{Brand: "Siemens", HoldStart: 100}.Resolve(Row{Address: "VW104"})
	require.NoError(t, err)
	require.Equal(t, "holding:2", point.Place.String())
	point, err = Map{Brand: "Delta"}.Resolve(Row{Address: "T1", Format: modbus.Format{Type: modbus.Bit}})
	require.NoError(t, err)
	require.Equal(t, "coil:1537", point.Place.String())
}

func FuzzAddress(f *testing.F) {
	f.Add("VD100", uint8(0), 2)
	f.Fuzz(func(t *testing.T, address string, brand uint8, holdStart int) {
		m := Map{Brand: BrandNames()[int(brand)%len(BrandNames())], HoldStart: holdStart}
		if p, err := m.Resolve(Row{Address: address}); err == nil {
			require.NoError(t, modbus.Read(1, p.Place.Table, p.Place.Address, p.Type.Words()).Check())
		}
	})
}

func TestSavedMapsPersistAndADamagedFileIsKept(t *testing.T) {
	dir := t.TempDir()
	library, err := OpenLibrary(dir)
	require.NoError(t, err)
	m := presets.Demo
	m.Name = "../Line 2"
	require.NoError(t, library.Save(t.Context(), m))
	library, err = OpenLibrary(dir)
	require.NoError(t, err)
	got, err := library.Get("../LINE 2")
	require.NoError(t, err)
	require.Equal(t, m, got)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "maps.json"), []byte("{"), 0o600))
	_, err = OpenLibrary(dir)
	require.ErrorContains(t, err, "kept as maps.json.damaged-")
}
