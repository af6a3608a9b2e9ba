package coded

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// stored is a Message as history keeps it.
type stored struct {
	Code   string        `json:"code"`
	Format string        `json:"format"`
	Values []storedValue `json:"values,omitempty"`
}

// storedValue has one of its fields. Any other kind of value is kept as its text.
type storedValue struct {
	Message *Message `json:"message,omitempty"`
	Error   *string  `json:"error,omitempty"`
	Term    *Term    `json:"term,omitempty"`
	Whole   *int64   `json:"whole,omitempty"`
	Real    *float64 `json:"real,omitempty"`
	Text    string   `json:"text,omitempty"`
}

func store(value any) storedValue {
	switch value := value.(type) {
	case Worded:
		return storedValue{Message: value.Message()}
	case error:
		return storedValue{Error: new(value.Error())}
	case float64:
		return storedValue{Real: &value}
	case Term:
		return storedValue{Term: &value}
	case fmt.Stringer:
		return storedValue{Text: value.String()}
	}
	if number := reflect.ValueOf(value); number.CanInt() {
		return storedValue{Whole: new(number.Int())}
	}
	return storedValue{Text: fmt.Sprint(value)}
}

func (v storedValue) value() any {
	switch {
	case v.Message != nil:
		return v.Message
	case v.Error != nil:
		return errors.New(*v.Error)
	case v.Term != nil:
		return *v.Term
	case v.Real != nil:
		return *v.Real
	case v.Whole != nil:
		return *v.Whole
	}
	return v.Text
}

// MarshalJSON keeps what is needed to word the message later, in either language.
func (m *Message) MarshalJSON() ([]byte, error) {
	s := stored{Code: m.Code, Format: m.Format}
	for _, value := range m.Values {
		s.Values = append(s.Values, store(value))
	}
	return json.Marshal(s)
}

// UnmarshalJSON reads a stored message.
func (m *Message) UnmarshalJSON(text []byte) error {
	var s stored
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	*m = Message{Code: s.Code, Format: s.Format}
	for _, value := range s.Values {
		m.Values = append(m.Values, value.value())
	}
	m.english = fmt.Errorf(m.Format, m.Values...)
	return nil
}
