package regmap

import (
	"maps"
	"serialdeck/core/protocol/modbus"
)

// Numbering says how a file counts addresses.
type Numbering string

// The numberings. In each, the first holding register is 0, 1 and 40001.
const (
	Wire     Numbering = "wire"
	OneBased Numbering = "one-based"
	Modicon  Numbering = "modicon"
)

// Answers are what the user has said about a vendor's table. What is empty is taken from the file, or asked.
type Answers struct {
	Numbering Numbering `json:"numbering,omitempty"`
	// Columns holds a meaning for a heading.
	Columns map[string]string `json:"columns,omitempty"`
	// Words holds, for a column's meaning such as type, what each of the file's own words stands for.
	Words map[string]map[string]string `json:"words,omitempty"`
	// Table is for rows that name none, and Order for rows that have none.
	Table modbus.Table `json:"table,omitempty"`
	Order modbus.Order `json:"order,omitempty"`
	// Encoding is one of codec.FileEncodings, and Sheet the name of a worksheet.
	Encoding string `json:"encoding,omitempty"`
	Sheet    string `json:"sheet,omitempty"`
}

// Clone returns answers that later ones do not change.
func (a Answers) Clone() Answers {
	a.Columns, a.Words = maps.Clone(a.Columns), maps.Clone(a.Words)
	for topic, words := range a.Words {
		a.Words[topic] = maps.Clone(words)
	}
	return a
}

// SetColumn says what a heading means.
func (a *Answers) SetColumn(heading, meaning string) {
	if a.Columns == nil {
		a.Columns = map[string]string{}
	}
	a.Columns[heading] = meaning
}

// SetWord says what a word stands for.
func (a *Answers) SetWord(topic, word, answer string) {
	if a.Words == nil {
		a.Words = map[string]map[string]string{}
	}
	if a.Words[topic] == nil {
		a.Words[topic] = map[string]string{}
	}
	a.Words[topic][word] = answer
}
