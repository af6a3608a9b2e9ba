// Package sheet reads the cells of a table from CSV, an xlsx workbook or pasted text. It does not know what they mean.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on what is read.
const (
	MaxBytes = 1 << 20
	// MaxWorkbookBytes is for the file, and maxUnzipped for what it holds.
	MaxWorkbookBytes = 8 << 20
	maxUnzipped      = 32 << 20
	maxLines         = 20_000
	maxColumns       = 256
)

// Line is one row of cells. Blanks around a cell are dropped, and those within it are single spaces.
type Line struct {
	// Number counts from 1, as the user's program does.
	Number int
	Cells  []string
}

// Cell is empty beyond the end of the line.
func (l Line) Cell(column int) string {
	if column < 0 || column >= len(l.Cells) {
		return ""
	}
	return l.Cells[column]
}

// HasOnly reports whether every other cell is empty.
func (l Line) HasOnly(column int) bool {
	for i, cell := range l.Cells {
		if cell != "" && i != column {
			return false
		}
	}
	return true
}

// Sheet is one reading of a file: a worksheet, or the text split at one separator. It has no empty lines.
type Sheet struct {
	// Name is a worksheet's, and Separator that of text. A space stands for a run of two or more.
	Name      string
	Separator rune
	Lines     []Line
	// Err says why the lines end early.
	Err error
}

func (s *Sheet) add(number int, cells []string) {
	if len(cells) > maxColumns && strings.TrimSpace(strings.Join(cells[maxColumns:], "")) != "" {
		s.Err = coded.Errorf("row_more_than", "row %d has more than %d columns", number, maxColumns)
	}
	cells = slices.Clone(cells[:min(len(cells), maxColumns)]) // One stray cell can make a row 16,384 wide.
	for i, cell := range cells {
		cells[i] = strings.Join(strings.Fields(cell), " ")
	}
	if strings.Join(cells, "") != "" {
		s.Lines = append(s.Lines, Line{number, cells})
	}
	if len(s.Lines) > maxLines {
		s.Err = coded.Errorf("more_than_rows", "there are more than %d rows", maxLines)
	}
}

// Load reads a file whole, or refuses one that is too large.
func Load(r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxWorkbookBytes+1))
	if len(raw) > MaxWorkbookBytes {
		return nil, coded.Errorf("file_larger_than_mib", "the file is larger than %d MiB", MaxWorkbookBytes>>20)
	}
	return raw, err
}

// Read returns each way to read a file. encoding is one of codec.FileEncodings, or empty for UTF-8.
func Read(raw []byte, encoding string) ([]Sheet, error) {
	switch {
	case bytes.HasPrefix(raw, []byte("PK\x03\x04")):
		return readWorkbook(raw)
	case bytes.HasPrefix(raw, []byte("\xD0\xCF\x11\xE0")):
		return nil, coded.Errorf("old_encrypted_workbook", "this is an old or encrypted workbook; save it as xlsx or CSV")
	case bytes.HasPrefix(raw, []byte("%PDF")):
		return nil, coded.Errorf("pdf_copy_table", "this is a PDF; copy its table into a spreadsheet, or paste the cells")
	case len(raw) > MaxBytes:
		return nil, coded.Errorf("file_larger_than_mib", "the file is larger than %d MiB", MaxBytes>>20)
	}
	text, err := decode(raw, encoding)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(text, []byte("\n")) { // Excel's "CSV (Macintosh)".
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	var sheets []Sheet
	for _, separator := range ",;\t|" {
		s := readText(text, separator, false)
		if errors.Is(s.Err, csv.ErrQuote) {
			s = readText(blanksAfterQuote.ReplaceAll(text, []byte(`"$1`)), separator, false)
		}
		if errors.Is(s.Err, csv.ErrBareQuote) { // Such as 5" pipe.
			s = readText(text, separator, true)
		}
		sheets = append(sheets, s)
	}
	return append(sheets, readSpaced(text)), nil
}

var (
	blanksAfterQuote = regexp.MustCompile(`" +([,;\t|\r\n]|$)`)
	runOfSpaces      = regexp.MustCompile(` {2,}`)
)

// readSpaced reads text as a PDF's table is pasted. An empty cell leaves no trace there.
func readSpaced(text []byte) Sheet {
	s := Sheet{Separator: ' '}
	for i, line := range strings.Split(string(text), "\n") {
		if s.Err == nil {
			s.add(i+1, runOfSpaces.Split(strings.TrimSpace(line), -1))
		}
	}
	return s
}

func decode(raw []byte, encoding string) ([]byte, error) {
	text, err := codec.Encoding(encoding).DecodeFile(raw)
	for number, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.Contains(line, []byte{0}) {
			return nil, coded.Errorf("row_text_not", "row %d: the text is not UTF-8; choose its encoding (%s)", number+1,
				strings.Join(codec.FileEncodings[1:], ", "))
		}
	}
	return text, err
}

func readText(text []byte, separator rune, lazyQuotes bool) Sheet {
	s := Sheet{Separator: separator}
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace, r.LazyQuotes = separator, -1, separator != '\t', lazyQuotes
	for s.Err == nil {
		cells, err := r.Read()
		switch {
		case errors.Is(err, io.EOF):
			return s
		case err != nil:
			s.Err = coded.Errorf("file_not_valid", "the file is not valid CSV: %w", err)
		default:
			number, _ := r.FieldPos(0)
			s.add(number, cells)
		}
	}
	return s
}
