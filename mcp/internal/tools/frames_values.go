package tools

import (
	"encoding/json"
	"fmt"
	"math"
	"serialdeck/core/protocol/frame"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
)

// namedValues is a JSON object that keeps the order of a frame's fields. An array's items make a list.
type namedValues []frame.Value

func (values namedValues) MarshalJSON() ([]byte, error) {
	var names, members []string
	for group := range frame.Grouped(values) {
		name, value := group[0].Name, jsonOfValue(group[0])
		if group[0].IsItem() {
			var items []json.RawMessage
			for _, item := range group {
				items = append(items, jsonOfValue(item))
			}
			name, value = group[0].Slot.Name, jsontext.Compact(items)
		}
		member := fmt.Sprintf("%s:%s", jsontext.Compact(name), value)
		if earlier := slices.Index(names, name); earlier >= 0 {
			members[earlier] = member
			continue
		}
		names, members = append(names, name), append(members, member)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// jsonOfValue gives as text an integer that a client's numbers would round.
func jsonOfValue(v frame.Value) json.RawMessage {
	const exact = 1 << 53
	switch {
	case v.IsText() || v.Named() != "":
		return jsontext.Compact(v.String())
	case math.IsNaN(v.Number) || math.IsInf(v.Number, 0):
		return json.RawMessage("null")
	case math.Abs(v.Number) >= exact && !strings.Contains(v.Digits(), "e"):
		return jsontext.Compact(v.Digits())
	}
	return json.RawMessage(v.Digits())
}
