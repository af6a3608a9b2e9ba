// Package regimport reads a register map from a vendor's table.
//
// Invariants:
//   - Every column of numbers or codes, and every word for a type, a table or an access, is understood or asked about.
//   - All questions come at once, and there is no map until they are answered.
//   - A row that cannot be read is listed with its reason. None is dropped for its name.
package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/sheet"
	"slices"
	"strings"
)

// Options are the user's choices.
type Options struct {
	// Base gives the name, and the brand, slave and HoldStart unless the file has them.
	// Its Answers, from an earlier import, count wherever they still fit and no new one is given.
	Base regmap.Map
	regmap.Answers
	// FileName may say which table the file is about.
	FileName string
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
	// guess is what it is taken for while it is asked about, so that the questions that would follow come at once.
	guess string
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
	Numbering regmap.Numbering
	Skipped   []Skipped
	// Questions are the choices that the user must make. The map is empty until there are none.
	Questions []Question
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
	case im.Questions != nil:
		var all []error
		for _, q := range im.Questions {
			all = append(all, q.Text)
		}
		return errors.Join(all...)
	case im.Map.Rows != nil:
		return nil
	case faulty >= 0:
		return coded.Errorf("no_row_could", "no row could be read; %w", im.Skipped[faulty].err())
	}
	return coded.Errorf("no_rows_under", "there are no rows under the header")
}

func (s Skipped) err() error { return coded.Errorf("regimport_row", "row %d, %s", s.Row, s.Reason) }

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
	// contested holds the topics that two columns claim. Their words are asked about once one has been chosen.
	contested []string
	// isOurs says that the file was written for this app, and so follows its notation.
	isOurs bool
	// names holds those in the name column, in lower case, and wideWords the types whose rows are two registers apart.
	names, wideWords map[string]bool
}

// Read reads a register map from CSV, a workbook or pasted cells. It fails only if it finds no table.
func Read(raw []byte, o Options) (Import, error) {
	sheets, err := sheet.Read(raw, o.Encoding)
	if kept := o.Base.Answers.Encoding; err != nil && o.Encoding == "" && kept != "" { // It is not UTF-8 this time either.
		o.Encoding = kept
		sheets, err = sheet.Read(raw, kept)
	}
	if err != nil {
		return Import{}, err
	}
	return readSheets(sheets, o)
}

func readSheets(sheets []sheet.Sheet, o Options) (Import, error) {
	im := &importer{Options: o}
	if err := im.settleAnswers(sheets); err != nil {
		return Import{}, err
	}
	if err := im.findHeader(sheets); err != nil {
		return Import{}, err
	}
	im.Map = o.Base
	im.Map.Brand, im.Map.Rows, im.Map.Answers = cmp.Or(o.Base.Brand, regmap.GenericBrand), nil, im.Answers
	if err := im.readHeadings(o.Columns); err != nil {
		return im.Import, err
	}
	im.foldWidths()
	im.readMapFields()
	undo := im.takeGuesses()
	im.settleAddresses()
	var err error
	if im.addressColumn().index >= 0 {
		err = im.readRows()
		im.judgeLimits()
	}
	undo()
	if im.Questions != nil {
		im.Map.Rows, im.Lines, im.Skipped, im.Notes = nil, nil, nil, nil
	}
	return im.Import, err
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
	im.Sheet = im.sheet.Name
	switch {
	case best == 0 && im.Options.Sheet != "":
		return coded.Errorf("no_worksheet_table",
			"there is no worksheet %.40q with a table; those with one are %q", im.Options.Sheet, im.Sheets)
	case best == 0:
		return coded.Errorf("no_header_row",
			"no header row was found; it needs a column named address, and may have name, type, scale, "+
				"unit and others")
	case len(im.Sheets) > 1 && im.Options.Sheet == "":
		im.note("Only the worksheet %q was read. Those with a table are %q.", im.sheet.Name, im.Sheets)
	}
	return im.sheet.Err
}

// headerScore is 0 for a line that cannot be the header.
func (im *importer) headerScore(line sheet.Line) (score int) {
	hasAddress, hasNumber, filled := false, false, 0
	for _, heading := range line.Cells {
		meaning := cmp.Or(im.chosenMeaning(heading), meaningOfHeading(heading))
		hasAddress = hasAddress || meaning == "address" || meaning == hexAddress
		_, isNumber := codec.Number(heading)
		hasNumber = hasNumber || isNumber
		filled += min(len(heading), 1)
		score += min(len(meaning), 1)
	}
	switch {
	case hasAddress && (score > 1 || filled > 1 || wordOf(line.Cell(0)) == "address"):
		return score + min(filled-1, 1)
	case !hasAddress && !hasNumber && score > 1: // The user can say which column holds the addresses.
		return 1
	}
	return 0
}
