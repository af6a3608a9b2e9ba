package sheet

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func TestATableReadsAlikeHoweverItWasSaved(t *testing.T) {
	const clean = "名称,address\nlevel,5\n"
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(clean)
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, c := range map[string]struct{ raw, encoding string }{
		"clean":                       {raw: clean},
		"semicolons and CR LF":        {raw: "名称;address\r\nlevel;5\r\n"},
		"pasted, with tabs":           {raw: "名称\taddress\nlevel\t5"},
		"a byte order mark":           {raw: "\ufeff" + clean},
		"quotes, blanks, empty rows":  {raw: "\"名称\", address \n,\n\nlevel,\"5\"\n"},
		"GBK, named in small letters": {raw: gbk, encoding: "gbk"},
		"a mark overrides the choice": {raw: utf16, encoding: "Big5"},
	} {
		t.Run(name, func(t *testing.T) {
			sheets, err := Read([]byte(c.raw), c.encoding)
			require.NoError(t, err)
			var readings [][][]string
			for _, s := range sheets {
				var rows [][]string
				for _, line := range s.Lines {
					rows = append(rows, line.Cells)
				}
				readings = append(readings, rows)
			}
			require.Contains(t, readings, [][]string{{"名称", "address"}, {"level", "5"}})
		})
	}
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	for name, c := range map[string]struct{ raw, encoding, want string }{
		"not UTF-8":           {raw: "a,b\n\xB0C,1\n", want: "row 2: the text is not UTF-8"},
		"an unknown encoding": {raw: "a", encoding: "EBCDIC", want: "must be one of UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read([]byte(c.raw), c.encoding)
			require.ErrorContains(t, err, c.want)
		})
	}
	_, err := Load(bytes.NewReader(make([]byte, MaxWorkbookBytes+1)))
	require.ErrorContains(t, err, "MiB")
}
