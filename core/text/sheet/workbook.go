package sheet

import (
	"bytes"
	"encoding/xml"
	"errors"
	"path"
	"serialdeck/core/base/coded"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

func readWorkbook(raw []byte) (sheets []Sheet, err error) {
	// With equal limits the library keeps everything in memory, and writes no temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(raw),
		excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: maxUnzipped})
	if err != nil {
		return nil, coded.Errorf("not_xlsx_workbook", "this is not an xlsx workbook that can be read: %w", err)
	}
	defer func() { _ = book.Close() }() // Nothing was written.
	for _, name := range book.GetSheetList() {
		rows, err := book.Rows(name)
		if err != nil {
			continue // It is a chart.
		}
		s := Sheet{Name: name}
		for number := 1; s.Err == nil && rows.Next(); number++ {
			var cells []string
			// A cell's format may round it: 0.001 can show as 0.00.
			cells, s.Err = rows.Columns(excelize.Options{RawCellValue: true})
			if s.Err == nil {
				s.add(number, cells)
			}
		}
		s.Err = errors.Join(s.Err, rows.Error(), rows.Close())
		if s.Err == nil {
			s.Err = s.fillGaps(book)
		}
		sheets = append(sheets, s)
	}
	return sheets, nil
}

// gaps is what a worksheet says of cells that only seem empty. The library's own calls for this need memory for the
// whole area up to the last such cell, which a small file can make gigabytes.
type gaps struct {
	Cells []struct {
		Name    string  `xml:"r,attr"`
		Type    string  `xml:"t,attr"`
		Formula *string `xml:"f"`
		Value   *string `xml:"v"`
	} `xml:"sheetData>row>c"`
	Merged []struct {
		Area string `xml:"ref,attr"`
	} `xml:"mergeCells>mergeCell"`
}

// fillGaps shows a formula that has no stored value, and repeats a merged cell in each row that it covers.
func (s *Sheet) fillGaps(book *excelize.File) error {
	var found gaps
	if err := readPart(book, worksheetPart(book, s.Name), &found); err != nil {
		return err
	}
	for _, c := range found.Cells {
		isStored := c.Value != nil && (*c.Value != "" || c.Type == "str")
		column, number, err := excelize.CellNameToCoordinates(c.Name)
		if at, exists := s.find(number); c.Formula != nil && !isStored && err == nil && exists {
			s.Lines[at].set(column-1, "="+*c.Formula)
		}
	}
	// Areas never overlap in a sound file, so this many cells are the most.
	room := len(s.Lines) * maxColumns
	for _, merged := range found.Merged {
		room -= s.repeatDown(merged.Area)
		if room < 0 {
			return coded.Errorf("merged_cells_overlap", "its merged cells overlap")
		}
	}
	return nil
}

// repeatDown copies the first cell of an area such as B2:B5 into the lines below, and returns how many those are.
func (s *Sheet) repeatDown(area string) (count int) {
	from, to, _ := strings.Cut(area, ":")
	column, top, fromErr := excelize.CellNameToCoordinates(from)
	_, bottom, toErr := excelize.CellNameToCoordinates(to)
	first, exists := s.find(top)
	if fromErr != nil || toErr != nil || !exists || column > maxColumns {
		return 0
	}
	for at := first + 1; at < len(s.Lines) && s.Lines[at].Number <= bottom; at++ {
		s.Lines[at].set(column-1, s.Lines[first].Cell(column-1))
		count++
	}
	return count
}

func (s *Sheet) find(number int) (index int, exists bool) {
	return slices.BinarySearchFunc(s.Lines, number, func(l Line, number int) int { return l.Number - number })
}

func (l *Line) set(column int, text string) {
	if column >= maxColumns || text == "" {
		return
	}
	l.Cells = append(l.Cells, make([]string, max(column+1-len(l.Cells), 0))...)
	l.Cells[column] = text
}

// worksheetPart returns the name of a worksheet's part in the archive.
func worksheetPart(book *excelize.File, name string) string {
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	_ = readPart(book, "xl/_rels/workbook.xml.rels", &links) // With no links no part is found, which is the error.
	for _, listed := range book.WorkBook.Sheets.Sheet {
		for _, link := range links.All {
			if listed.Name == name && link.ID == listed.ID {
				return path.Join("xl", strings.TrimPrefix(link.Target, "/xl/"))
			}
		}
	}
	return ""
}

func readPart(book *excelize.File, name string, into any) error {
	stored, _ := book.Pkg.Load(name)
	content, _ := stored.([]byte)
	if err := xml.Unmarshal(content, into); err != nil {
		return coded.Errorf("workbook_part_cannot", "the workbook's part %q cannot be read; save it as CSV: %w", name, err)
	}
	return nil
}
