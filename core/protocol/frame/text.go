package frame

import (
	"encoding/json"
	"serialdeck/core/base/coded"
	"strings"
)

// MaxText bounds a format that is given as text.
const MaxText = 1 << 20

// Text writes the format as JSON, which ParseFormat reads.
func (f Format) Text() string {
	f.ByAssistant = false
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(f) // It has only text and finite numbers.
	return text.String()
}

// ParseFormat reads and checks a format. A misspelt key is refused, since its value would be missed in silence.
func ParseFormat(text string) (f Format, err error) {
	if len(text) > MaxText {
		return f, coded.Errorf("format_kb_text", "a format may have %d kB of text at most", MaxText>>10)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return f, coded.Errorf("not_a_format", "this text is not a frame format (%w)", err)
	}
	if decoder.More() {
		return f, coded.Errorf("format_then_more", "there is more text after the format; paste one at a time")
	}
	f.ByAssistant = false
	for i := range f.Messages {
		m := &f.Messages[i]
		m.Name, m.Reply = strings.TrimSpace(m.Name), strings.TrimSpace(m.Reply)
		m.Direction = strings.ToLower(strings.TrimSpace(m.Direction))
	}
	_, err = f.Compile()
	return f, err
}
