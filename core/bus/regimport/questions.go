package regimport

import (
	"cmp"
	"fmt"
	"maps"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/sheet"
	"slices"
	"strings"
)

// The topics of words. Halves and Limits are about the file, and no column's.
const (
	TypeWords   = "type"
	TableWords  = "table"
	AccessWords = "access"
	OrderWords  = "order"
	ScaleWords  = "scale"
	UnitWords   = "unit"
	Halves      = "halves"
	Limits      = "limits"
)

// Skip is the answer that leaves out the rows with a word.
const Skip = "skip"

// Choices holds the usual answers for each topic. A type, a scale and a unit can have others.
var Choices = map[string][]string{
	TypeWords:   append(slices.Clone(modbus.Types), Skip),
	TableWords:  {"holding", "input", "coil", "discrete", Skip},
	AccessWords: {"r", "rw", Skip},
	OrderWords:  append(slices.Clone(modbus.Orders), Skip),
	ScaleWords:  {"1", "0.1", "0.01", "0.001", Skip},
	UnitWords:   {noUnit, Skip},
	Halves:      {joinHalves, "apart"},
	Limits:      {noLimits, "keep"},
}

const noUnit, noLimits, joinHalves = "none", "none", "join"

// mostWordQuestions bounds those about one topic. More are asked once these have been answered.
const mostWordQuestions = 40

// Question is about a column, a word, or else the numbering.
type Question struct {
	Text        error
	Column      string
	Topic, Word string
}

func (im *importer) ask(text error) { im.Questions = append(im.Questions, Question{Text: text}) }

// askAbout leaves a column with no meaning.
func (im *importer) askAbout(c *Column, guess string, text error) {
	c.Meaning, c.guess = "", guess
	if !slices.ContainsFunc(im.Questions, func(q Question) bool { return q.Column == c.Heading }) {
		im.Questions = append(im.Questions, Question{Text: text, Column: c.Heading})
	}
}

func (im *importer) askWord(topic, word string, text error) {
	count := 0
	for _, q := range im.Questions {
		if q.Topic == topic && strings.EqualFold(q.Word, word) {
			return
		}
		if q.Topic == topic {
			count++
		}
	}
	if count < mostWordQuestions && !slices.Contains(im.contested, topic) {
		im.Questions = append(im.Questions, Question{Text: text, Topic: topic, Word: word})
	}
}

// askMeaning is askWord for a word that is not known.
func (im *importer) askMeaning(topic, word string) {
	im.askWord(topic, word,
		coded.Errorf("ask_word", "what does the %s %.40q stand for? Such as %s", coded.Term(topic), word,
			map[string]string{
				TypeWords: `i16, "f32 CDAB", "u16 x0.1", "u16 0-7", "string 8"`, TableWords: "holding, input, coil, discrete",
				AccessWords: "r, rw", OrderWords: "ABCD, CDAB, BADC, DCBA",
				ScaleWords: "1, 0.1, the name of a row with a power of ten", UnitWords: `"0.1 V", 0.1, none`,
			}[topic]+", "+Skip))
}

// answerTo returns what the user has said of a word.
func (im *importer) answerTo(topic, word string) (answer string, isGiven bool) {
	answer, isGiven = im.Words[topic][strings.ToLower(word)]
	return answer, isGiven
}

// takeGuesses lets the rows be read while columns are still in question.
func (im *importer) takeGuesses() (undo func()) {
	var guessed []*Column
	for i := range im.Columns {
		if c := &im.Columns[i]; c.Meaning == "" && c.guess != "" && !im.has(c.guess) {
			c.Meaning, guessed = c.guess, append(guessed, c)
		}
	}
	return func() {
		for _, c := range guessed {
			c.Meaning = ""
		}
	}
}

// topicNamed also takes the meanings of the columns that hold a topic's words.
func topicNamed(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(map[string]string{
		"function": TableWords, "writable": AccessWords, "read_only": AccessWords, divisor: ScaleWords,
	}[name], name)
}

// settleAnswers puts the new answers over those that were kept, and checks them.
func (im *importer) settleAnswers(sheets []sheet.Sheet) error {
	given, kept := im.Answers, im.Base.Answers.Clone()
	if !slices.ContainsFunc(sheets, func(s sheet.Sheet) bool { return s.Name == kept.Sheet }) {
		kept.Sheet = ""
	}
	im.Answers = regmap.Answers{
		Numbering: cmp.Or(given.Numbering, kept.Numbering), Table: cmp.Or(given.Table, kept.Table),
		Order: cmp.Or(given.Order, kept.Order), Sheet: cmp.Or(given.Sheet, kept.Sheet), Encoding: given.Encoding,
		Columns: kept.Columns, Words: kept.Words,
	}
	for heading, meaning := range given.Columns {
		maps.DeleteFunc(im.Answers.Columns, func(other, _ string) bool {
			_, isGiven := given.Columns[other]
			return !isGiven && sameHeading(other, heading)
		})
		im.SetColumn(heading, meaning)
	}
	for name, words := range given.Words {
		topic := topicNamed(name)
		if Choices[topic] == nil {
			return fmt.Errorf("words cannot be about %.40q, only about %s", name,
				strings.Join(slices.Sorted(maps.Keys(Choices)), ", "))
		}
		for word, answer := range words {
			answer = strings.TrimSpace(answer)
			if err := CheckAnswer(topic, answer); err != nil {
				return coded.Errorf("about_word", "the %s %.40q: %w", topic, word, err)
			}
			im.SetWord(topic, strings.ToLower(strings.TrimSpace(word)), answer)
		}
	}
	return nil
}

// CheckAnswer says why a word of a topic cannot stand for something.
func CheckAnswer(topic, answer string) error {
	_, isAccess := accessWords[wordOf(answer)]
	_, isType := parseTypeAnswer(answer)
	scale, isNumber := codec.Number(answer)
	isSound := map[string]bool{
		TypeWords: isType, TableWords: parseTable(answer) != "", AccessWords: isAccess, OrderWords: parseOrder(answer) != "",
		ScaleWords: answer != "" && (!isNumber || scale != 0),
		UnitWords:  answer != "" && (isNumber && scale > 0 || !isDoubtfulUnit(answer)),
	}[topic]
	if !isSound && !slices.Contains(Choices[topic], answer) {
		return coded.Errorf("bad_answer", "%.40q is no answer; it can be %s", answer, strings.Join(Choices[topic], ", "))
	}
	return nil
}
