package regmap

import "encoding/json"

// Optional is a number that may be left out. Unlike a pointer, it compares by value.
type Optional[T int | float64] struct {
	Value T
	Given bool
}

// Some returns a number that is given.
func Some[T int | float64](value T) Optional[T] { return Optional[T]{value, true} }

// Or returns the number, or fallback if it is left out.
func (o Optional[T]) Or(fallback T) T {
	if o.Given {
		return o.Value
	}
	return fallback
}

// MarshalJSON writes the bare number. A field of this type must be tagged omitzero.
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }

// UnmarshalJSON reads the bare number, or null.
func (o *Optional[T]) UnmarshalJSON(raw []byte) error {
	o.Given = string(raw) != "null"
	return json.Unmarshal(raw, &o.Value)
}
