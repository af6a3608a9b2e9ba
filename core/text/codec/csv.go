package codec

import "strings"

// formulaStarts are the characters with which a spreadsheet cell becomes a formula.
const formulaStarts = "=+-@\t\r"

// Cell keeps text from running as a formula, by the apostrophe that spreadsheets use for that.
func Cell(text string) string {
	if bare := strings.TrimLeft(text, "' "); bare != "" && strings.ContainsAny(bare[:1], formulaStarts) {
		return "'" + text
	}
	return text
}

// Uncell takes off what Cell has added to keep text from becoming a formula.
func Uncell(cell string) string {
	if text, ok := strings.CutPrefix(cell, "'"); ok && Cell(text) == cell {
		return text
	}
	return cell
}

// BOM starts a CSV file, so that Excel reads it as UTF-8.
const BOM = "\uFEFF"
