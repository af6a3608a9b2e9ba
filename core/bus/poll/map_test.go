package poll

import (
	"bytes"
	"os"
	"path/filepath"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/sheet"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestAddresses(t *testing.T) {
	for brand, places := range map[string]map[string]string{
		"Siemens": {
			"VW100": "holding:50", "%vw 0": "holding:0", "VD200": "holding:100", "Q0.1": "coil:1", "I31.7": "discrete:255", "AIW16": "input:8",
			"VW1": "even", "Q0.8": "0 to 7", "Q32.0": "outside", "D0": "not a Siemens address",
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
			"0": "holding:0", "9999": "holding:9999", "0x9C41": "holding:40001", "Coil 7": "coil:7", "holding:40001": "holding:40001",
			"40000": "start at 40001", "70000": "beyond", "0001": "could be a coil", "": "not a Generic address",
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

var fx3u = Map{Brand: "Mitsubishi", Slave: 1}

func imported(t *testing.T, text string, base Map) Map {
	t.Helper()
	m, _, err := ImportCSV(strings.NewReader(text), base)
	require.NoError(t, err, text)
	return m
}

func TestFilesAsSpreadsheetsSaveThem(t *testing.T) {
	want := imported(t, "name,address,type,scale,unit\nTemp,D100,i16,0.1,°C\nPump,Y10,,,\n", fx3u)
	require.Equal(t, Row{Name: "Temp", Address: "D100", Unit: "°C", Format: modbus.Format{Type: "i16", Order: "CDAB", Scale: 0.1}}, want.Rows[0])
	tabs, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Tag\tAddr\tType\tFactor\tUnits\r\nTemp\tD100\tINT\t0.1\t°C\r\nPump\tY10\tBOOL\t\t\r\n")
	require.NoError(t, err)
	for _, text := range []string{
		"\uFEFFsep=;\r\nBoiler \"A\", rev 2;;\r\n;;\r\nNAME;Address;Data type;Scale;Unit;\r\nTemp;D100;I16;0,1;°C;\r\n;;;;\r\nPump;Y10\r\n",
		"unit, scale, type, address, name\r°C, \"0,1\", i16, D100 , Temp\r,,,Y10,Pump",
		tabs,
	} {
		require.Equal(t, want, imported(t, text, fx3u))
	}
}

func TestAnImportErrorNamesRowAndColumn(t *testing.T) {
	for text, want := range map[string]string{
		"Title\nname,address\na,D0\nb,Y9":                 "row 4, column address",
		"name;address;scale\na;D0;1.000":                  "row 2, column scale: \"1.000\" could be",
		"name;address;scale\na;D0;abc":                    "row 2, column scale",
		"name,address,scale\na,D0,2,5":                    "row 2, column 4",
		"name,address,order\na,D0,swapped":                "row 2, column order: the order must be named by letters",
		"name,address,type\na,1,bit":                      "row 2, column type",
		"name,address\na,D0\nA,D1":                        "row 3, column name",
		"name,address,unit\na,D0,\xB0C":                   "row 2: the text is not UTF-8",
		"address,table\n40001,input":                      "row 2, column table",
		"name,address,register\na,D0,D1":                  "both mean address",
		"a,D0\nb,D1":                                      "no header row",
		"name,address\n":                                  "no rows",
		"name,address\n\"a,D0\nb,D1":                      "not valid CSV",
		"address\n" + strings.Repeat("x", sheet.MaxBytes): "larger than 1 MiB",
	} {
		_, _, err := ImportCSV(strings.NewReader(text), fx3u)
		require.ErrorContains(t, err, want, "%.60q", text)
	}
}

func TestAnExportComesBackTheSameUnderAnyBrand(t *testing.T) {
	sample, err := os.ReadFile("testdata/boiler.csv")
	require.NoError(t, err)
	m := imported(t, string(sample)+"=1+1,coil:3,,,,,-\n'=quoted,D9,,,1.125,,\n", Map{Brand: "Delta", Slave: 7})
	var file bytes.Buffer
	require.NoError(t, ExportCSV(&file, m))
	require.Contains(t, file.String(), "\n'=1+1,")
	require.Equal(t, m, imported(t, file.String(), fx3u))
}

func FuzzImport(f *testing.F) {
	f.Add("Title\nname;address;type;scale;table\na;D0;f32;0,5;holding\nb;Y10\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m, _, err := ImportCSV(strings.NewReader(text), fx3u); err == nil {
			_, err = m.Points()
			require.NoError(t, err)
		}
	})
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
