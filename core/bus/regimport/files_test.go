package regimport

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/sheet"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func imported(t *testing.T, text string, base regmap.Map) regmap.Map {
	t.Helper()
	m, err := importCSV(strings.NewReader(text), base)
	require.NoError(t, err, text)
	return m
}

func TestFilesAsSpreadsheetsSaveThem(t *testing.T) {
	want := imported(t, "name,address,type,scale,unit\nTemp,D100,i16,0.1,°C\nPump,Y10,,,\n", fx3u)
	require.Equal(t, regmap.Row{
		Name: "Temp", Address: "D100", Unit: "°C", Format: modbus.Format{Type: "i16", Order: "CDAB", Scale: 0.1},
	}, want.Rows[0])
	tabs, err := unicode.UTF16(unicode.LittleEndian,
		unicode.UseBOM).NewEncoder().String(
		"Tag\tAddr\tType\tFactor\tUnits\r\nTemp\tD100\tINT\t0.1\t°C\r\nPump\tY10\tBOOL\t\t\r\n")
	require.NoError(t, err)
	for _, text := range []string{
		"\uFEFFsep=;\r\nBoiler \"A\", rev 2;;\r\n;;\r\nNAME;Address;Data type;Scale;Unit;\r\nTemp;D100;I16;0," +
			"1;°C;\r\n;;;;\r\nPump;Y10\r\n",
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
		"name,address,order\na,D0,swapped":                `what does the order "swapped" stand for`,
		"name,address,type\na,1,bit":                      "row 2, column type",
		"name,address,unit\na,D0,\xB0C":                   "row 2: the text is not UTF-8",
		"address,table\n40001,input":                      "row 2, column table",
		"name,address,register\na,D0,D1":                  "both mean address",
		"a,D0\nb,D1":                                      "no header row",
		"name,address\n":                                  "no rows",
		"name,address\n\"a,D0\nb,D1":                      "not valid CSV",
		"address\n" + strings.Repeat("x", sheet.MaxBytes): "larger than 1 MiB",
	} {
		_, err := importCSV(strings.NewReader(text), fx3u)
		require.ErrorContains(t, err, want, "%.60q", text)
	}
}

func TestAnExportComesBackTheSameUnderAnyBrand(t *testing.T) {
	sample, err := os.ReadFile("testdata/boiler.csv")
	require.NoError(t, err)
	m := imported(t, string(sample)+"=1+1,coil:3,,,,,-\n'=quoted,D9,,,1.125,,\n", regmap.Map{Brand: "Delta", Slave: 7})
	var file bytes.Buffer
	require.NoError(t, regmap.ExportCSV(&file, m))
	require.Contains(t, file.String(), "\n'=1+1,")
	require.Equal(t, m, imported(t, file.String(), fx3u))
}

func FuzzImport(f *testing.F) {
	f.Add("Title\nname;address;type;scale;table\na;D0;f32;0,5;holding\nb;Y10\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := importCSV(strings.NewReader(text), fx3u); err == nil {
			_, err = m.Points()
			require.NoError(t, err)
		}
	})
}

// importCSV is Read with no choices, for which a bad row is an error.
func importCSV(r io.Reader, base regmap.Map) (m regmap.Map, err error) {
	raw, err := sheet.Load(r)
	if err != nil {
		return m, err
	}
	im, err := Read(raw, Options{Base: base})
	if faulty := slices.IndexFunc(im.Skipped, func(s Skipped) bool { return s.Faulty }); faulty >= 0 {
		err = im.Skipped[faulty].err()
	}
	return im.Map, cmp.Or(err, im.Err())
}

var fx3u = regmap.Map{Brand: "Mitsubishi", Slave: 1}
