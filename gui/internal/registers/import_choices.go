package registers

import (
	"cmp"
	"fmt"
	"maps"
	"serialdeck/core/bus/regimport"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// choice is a column, or a word that has been asked about.
type choice struct {
	column      *regimport.Column
	topic, word string
	// answer is empty, and question set, while it is open.
	answer   string
	question error
}

// listChoices has the open ones first.
func (im *importer) listChoices() []choice {
	var open, settled []choice
	isOpen := map[string]bool{}
	for _, q := range im.result.Questions {
		c := choice{topic: q.Topic, word: q.Word, question: q.Text}
		if i := slices.IndexFunc(im.result.Columns, func(c regimport.Column) bool { return c.Heading == q.Column }); i >= 0 {
			c.column, isOpen[q.Column] = &im.result.Columns[i], true
		}
		if c.column != nil || c.topic != "" {
			open = append(open, c)
		}
	}
	for i := range im.result.Columns {
		if column := &im.result.Columns[i]; !isOpen[column.Heading] {
			settled = append(settled, choice{column: column, answer: column.Meaning})
		}
	}
	words := im.result.Map.Answers.Words
	for _, topic := range slices.Sorted(maps.Keys(words)) {
		for _, word := range slices.Sorted(maps.Keys(words[topic])) {
			settled = append(settled, choice{topic: topic, word: word, answer: words[topic][word]})
		}
	}
	return append(open, settled...)
}

func (c choice) title() string {
	if c.column != nil {
		return c.column.Heading
	}
	return fmt.Sprintf("%s %q", kit.Term(c.topic), c.word)
}

func (im *importer) choiceCell(row, column int) termview.Cell {
	switch c := im.choices[row]; {
	case column == 0:
		return termview.Cell{Text: c.title()}
	case c.answer == "":
		return termview.Cell{Text: kit.Tr("choose…"), Style: termview.Alert}
	default:
		return termview.Cell{Text: answerLabel(c.answer) + " ▾", Style: termview.Link}
	}
}

// choose offers the answers as buttons. A word's can be typed too.
func (im *importer) choose(c choice) {
	var box *kit.Dialog
	answer := func(text string) {
		switch {
		case c.column != nil:
			im.options.SetColumn(c.column.Heading, text)
		case box.Refuses(regimport.CheckAnswer(c.topic, text)):
			return
		default:
			im.options.SetWord(c.topic, strings.ToLower(c.word), text)
		}
		box.Hide()
		im.read()
	}
	answers, about := regimport.Choices[c.topic], kit.Paragraph("")
	if c.column != nil {
		answers, about.Text = regimport.Meanings, kit.Tr("Its first cell: %.60s", c.column.Sample)
	}
	if c.question != nil {
		about.Text = kit.Sentence(c.question)
	}
	buttons := container.NewGridWithColumns(5)
	for _, text := range answers {
		button := kit.NewButton(answerLabel(text), nil, func() { answer(text) })
		if text == c.answer {
			button.Importance = widget.HighImportance
		}
		buttons.Add(button)
	}
	if c.column != nil {
		box = im.ShowDialog(kit.Tr("Read the column %.40q as", c.title()), container.NewVBox(about, buttons), nil)
		return
	}
	typed, use := kit.NewEntry(c.answer, kit.Tr("Or type an answer")), kit.MainButton(kit.Tr("Use"))
	use.OnTapped = func() { answer(strings.TrimSpace(typed.Text)) }
	box = im.ShowDialog(kit.Tr("Read %.50s as", c.title()), container.NewVBox(about, buttons, typed), use)
	box.Focus(typed)
}

// answerLabel words a column's meaning, or an answer about a word. A type or a number stays as it is.
func answerLabel(answer string) string {
	return cmp.Or(map[string]string{
		"ignore": kit.Tr("ignore"), "name": kit.Tr("name"), "address": kit.Tr("address"),
		"address_hex": kit.Tr("address in hex"), "table": kit.Tr("table"), "function": kit.Tr("function"),
		"type": kit.Tr("type"), "order": kit.Tr("order"), "length": kit.Tr("length"),
		"bits": kit.Tr("bits"), "scale": kit.Tr("scale"), "divisor": kit.Tr("divisor"),
		"exponent": kit.Tr("exponent"), "offset": kit.Tr("offset"), "unit": kit.Tr("unit"),
		"decimals": kit.Tr("decimals"), "states": kit.Tr("states"), "writable": kit.Tr("writable"),
		"read_only": kit.Tr("read-only"), "min": kit.Tr("min"), "max": kit.Tr("max"),
		"raw_min": kit.Tr("raw min"), "raw_max": kit.Tr("raw max"), "alarm_low": kit.Tr("low alarm"),
		"alarm_high": kit.Tr("high alarm"), "poll_ms": kit.Tr("poll interval"), "slave": kit.Tr("slave"),
		"own_slave": kit.Tr("row's own slave"), "description": kit.Tr("description"), "scale_from": kit.Tr("scale from"),
		"not_available": kit.Tr("not available"), "flags": kit.Tr("flags"), "show": kit.Tr("show as"),
		"vendor_address": kit.Tr("vendor's address"), "brand": kit.Tr("brand"), "hold_start": kit.Tr("HoldStart"),
		"write_multiple": kit.Tr("write with 15 or 16"), "gap_ms": kit.Tr("pause"), "max_read": kit.Tr("most in a read"),
		"retries": kit.Tr("retries"), "skip": kit.Tr("skip"), "holding": kit.Tr("holding"),
		"input": kit.Tr("input"), "coil": kit.Tr("coil"), "discrete": kit.Tr("discrete"),
		"none": kit.Tr("none"), "join": kit.Tr("join"), "apart": kit.Tr("apart"),
		"keep": kit.Tr("keep"), "r": kit.Tr("read-only"), "rw": kit.Tr("writable"),
	}[answer], answer)
}
