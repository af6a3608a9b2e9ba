// Package regimport reads a register map from a vendor's table.
//
// Invariant: where a table could mean two things, the import has a question, and gives no map until that is answered.
package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/sheet"
	"slices"
	"strings"
)

// Numbering says how a file counts addresses.
type Numbering string

// The numberings. In each, the first holding register is 0, 1 and 40001.
const (
	Wire     Numbering = "wire"
	OneBased Numbering = "one-based"
	Modicon  Numbering = "modicon"
)

// Options are the user's choices. What is left empty is taken from the file, where that is not in doubt.
type Options struct {
	// Base gives the name, and the brand, slave and HoldStart unless the file has them.
	Base      regmap.Map
	Numbering Numbering
	// Columns holds one of Meanings for a heading.
	Columns map[string]string
	// Table is for rows that name none, and Order for rows that have none.
	Table modbus.Table
	Order modbus.Order
	// Encoding is one of codec.FileEncodings, and Sheet the name of a worksheet.
	Encoding, Sheet string
}

// Clone returns options that later choices do not change.
func (o Options) Clone() Options {
	o.Columns = maps.Clone(o.Columns)
	return o
}

// Column is how one column of the file is read.
type Column struct {
	Heading string
	// Meaning is one of Meanings. It is empty while the user has to choose.
	Meaning string
	// Sample is its first cell that is not empty.
	Sample string

	index  int
	chosen bool
}

// Skipped is a row of the file that is not in the map.
type Skipped struct {
	Row    int    `json:"row"`
	Reason string `json:"reason"`
	// Faulty is false for a row that was never meant as a value, such as a section's title.
	Faulty bool `json:"-"`
}

// Import is what a file gives.
type Import struct {
	Map regmap.Map
	// Lines holds the file's row for each row of the map.
	Lines     []int
	Columns   []Column
	Numbering Numbering
	Skipped   []Skipped
	// Questions are the choices that the user must make. The map is empty until there are none.
	Questions []error
	// Notes say how the file was read, where it could have been read otherwise.
	Notes []string
	// Sheet is the worksheet that was read, and Sheets all that have a table.
	Sheet  string
	Sheets []string
}

// Unused lists the headings of the columns that play no part.
func (im Import) Unused() (headings []string) {
	for _, c := range im.Columns {
		if c.Meaning == ignore && c.Heading != "" {
			headings = append(headings, c.Heading)
		}
	}
	return headings
}

// WorstSkipped returns up to so many of the skipped rows, in order. Faulty ones go before titles and comments.
func (im Import) WorstSkipped(most int) []Skipped {
	kept := append([]Skipped{}, im.Skipped...)
	for i := len(kept) - 1; i >= 0 && len(kept) > most; i-- {
		if !kept[i].Faulty {
			kept = slices.Delete(kept, i, i+1)
		}
	}
	return kept[:min(len(kept), most)]
}

// Err says why the import cannot be used, if it cannot.
func (im Import) Err() error {
	switch faulty := slices.IndexFunc(im.Skipped, func(s Skipped) bool { return s.Faulty }); {
	case im.Questions != nil || im.Map.Rows != nil:
		return errors.Join(im.Questions...)
	case faulty >= 0:
		return fmt.Errorf("no row could be read; %w", im.Skipped[faulty].err())
	}
	return errors.New("there are no rows under the header")
}

func (s Skipped) err() error { return fmt.Errorf("row %d, %s", s.Row, s.Reason) }

// importer is one reading of a file.
type importer struct {
	Options
	Import
	sheet  sheet.Sheet
	header sheet.Line
	// titles are the lines above the header, and body those below it.
	titles, body []sheet.Line
	// exported is set for our own export, which is taken at its word.
	exported bool
	// lengthsInBytes says that the length column does not count registers.
	lengthsInBytes bool
	// pointZero says that the .0 of an address names no bit.
	pointZero bool
	// hasScaledLimit is set by a row that has both a scale and a limit, and hasFractionalLimit by a limit such as 2.5.
	hasScaledLimit, hasFractionalLimit bool
}

// Read reads a register map from CSV, a workbook or pasted cells. It fails only if it finds no table.
func Read(raw []byte, o Options) (Import, error) {
	sheets, err := sheet.Read(raw, o.Encoding)
	if err != nil {
		return Import{}, err
	}
	im := &importer{Options: o}
	if err := im.findHeader(sheets); err != nil {
		return Import{}, err
	}
	im.Map = o.Base
	im.Map.Brand, im.Map.Rows = cmp.Or(o.Base.Brand, regmap.GenericBrand), nil
	if err := im.readHeadings(); err != nil {
		return im.Import, err
	}
	im.foldWidths()
	im.readMapFields()
	im.settleAddresses()
	if im.Questions == nil {
		err = im.readRows()
		im.judgeLimits()
	}
	return im.Import, err
}

func (im *importer) ask(format string, args ...any) {
	im.Questions = append(im.Questions, fmt.Errorf(format, args...))
}

func (im *importer) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(im.Notes, note) {
		im.Notes = append(im.Notes, note)
	}
}

// findHeader takes the worksheet or separator, and the row, that give the most known headings.
func (im *importer) findHeader(sheets []sheet.Sheet) error {
	const titleRows = 50
	best := 0
	for _, s := range sheets {
		for at, line := range s.Lines[:min(len(s.Lines), titleRows)] {
			score := im.headerScore(line)
			if score > 0 && s.Name != "" && !slices.Contains(im.Sheets, s.Name) {
				im.Sheets = append(im.Sheets, s.Name)
			}
			wanted := im.Options.Sheet == "" || strings.EqualFold(s.Name, im.Options.Sheet)
			if isLaterWorksheet := best > 1 && s.Name != im.sheet.Name; score > best && wanted && !isLaterWorksheet {
				best, im.sheet, im.header, im.titles, im.body = score, s, line, s.Lines[:at], s.Lines[at+1:]
			}
		}
	}
	im.Import.Sheet = im.sheet.Name
	switch {
	case best == 0 && im.Options.Sheet != "":
		return fmt.Errorf("there is no worksheet %.40q with a table; those with one are %q", im.Options.Sheet, im.Sheets)
	case best == 0:
		return errors.New("no header row was found; it needs a column named address, and may have name, type, scale, " +
			"unit and others")
	case len(im.Sheets) > 1 && im.Options.Sheet == "":
		im.note("Only the worksheet %q was read. Those with a table are %q.", im.sheet.Name, im.Sheets)
	}
	return im.sheet.Err
}

// headerScore is 0 for a line that cannot be the header.
func (im *importer) headerScore(line sheet.Line) (score int) {
	hasAddress, filled := false, 0
	for _, heading := range line.Cells {
		meaning := cmp.Or(im.chosenMeaning(heading), meaningOfHeading(heading))
		hasAddress = hasAddress || meaning == "address" || meaning == hexAddress
		filled += min(len(heading), 1)
		score += min(len(meaning), 1)
	}
	switch {
	case hasAddress && (score > 1 || filled > 1 || wordOf(line.Cell(0)) == "address"):
		return score + min(filled-1, 1)
	case !hasAddress && score > 1: // The user can say which column holds the addresses.
		return 1
	}
	return 0
}
