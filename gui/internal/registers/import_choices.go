package registers

import (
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
		return termview.Cell{Text: c.answer + " ▾", Style: termview.Link}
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
		button := kit.NewButton(text, nil, func() { answer(text) })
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
