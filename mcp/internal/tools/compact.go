package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"serialdeck/core/automate/script"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

const (
	// largestCompact bounds a compact result's fields, and its text, unless the caller has chosen a size.
	largestCompact = 16_000
	// roomForNotes is what a cut result leaves for the words about that.
	roomForNotes = 400
)

// compacted is a call's outcome as the compact endpoint gives it. There every error is a result, which a model sees.
func (c *call) compacted(answer *result, err error) *result {
	if err != nil {
		answer, _ = allAsResults.report(err) // This style returns no error.
		if c.portName != "" {
			namePort(answer, c.portName)
		}
	}
	whole := jsontext.Compact(answer.StructuredContent)
	if c.errand.isSized || len(whole) <= largestCompact {
		return answer
	}
	var before struct{ Note string }
	_ = json.Unmarshal(whole, &before) // The fields are an object.
	note := fmt.Sprintf("Cut from %d bytes to fit: a long text has lost its middle, and a long list its end. %s",
		len(whole), cmp.Or(c.forRest, "Ask for less at a time."))
	cut := shrink(whole, largestCompact-roomForNotes)
	if texts := textItems(answer); json.Valid([]byte(texts[0])) {
		answer.Content[0] = protocol.NewTextContent(string(cut))
	} else {
		answer.Content[0] = protocol.NewTextContent(script.Shorten(texts[0], largestCompact-2*roomForNotes))
	}
	answer.StructuredContent = cut
	answer.Content = append(answer.Content, protocol.NewTextContent(note))
	setMember(answer, "note", strings.TrimSpace(before.Note+" "+note))
	setMember(answer, "truncated", true)
	return answer
}

// giveFields gives a result that is text alone that text as a field, for clients that show only those.
func giveFields(r *result) {
	if r.StructuredContent == nil {
		r.StructuredContent = withMember(nil, "text", strings.Join(textItems(r), "\n"))
	}
}

// shrink returns a JSON value of at most so many bytes, as far as its texts and lists allow.
func shrink(value json.RawMessage, most int) json.RawMessage {
	var text string
	var items []json.RawMessage
	var members map[string]json.RawMessage
	switch {
	case len(value) <= most:
		return value
	case json.Unmarshal(value, &text) == nil:
		return shrinkText(text, most)
	case json.Unmarshal(value, &items) == nil && len(items) > 0:
		items = within(items, most-len("[]"))
		items[0] = shrink(items[0], most-len("[]"))
		return jsontext.Compact(items)
	case json.Unmarshal(value, &members) == nil:
		return shrinkMembers(members, len(value)-most)
	}
	return value
}

func shrinkText(text string, most int) json.RawMessage {
	const forMark = 48
	for limit := len(text); ; {
		cut := jsontext.Compact(script.Shorten(text, limit))
		if len(cut) <= most || limit == 0 {
			return cut
		}
		limit = max(limit*most/len(cut)-forMark, 0)
	}
}

// shrinkMembers takes the excess from the largest members, and leaves each at least a fair share.
func shrinkMembers(members map[string]json.RawMessage, excess int) json.RawMessage {
	room := -excess
	for _, member := range members {
		room += len(member)
	}
	smallestFirst := slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		return cmp.Or(len(members[a])-len(members[b]), cmp.Compare(a, b))
	})
	for i, name := range smallestFirst {
		members[name] = shrink(members[name], max(room, 0)/(len(smallestFirst)-i))
		room -= len(members[name])
	}
	return jsontext.Compact(members)
}

// exactly gives as text each integer that a client's numbers would round.
func exactly(values ...json.RawMessage) []json.RawMessage {
	const safeDigits = 15
	for i, value := range values {
		if digits := bytes.TrimPrefix(value, []byte("-")); len(digits) > safeDigits && !bytes.ContainsAny(digits, `."eE`) {
			values[i] = jsontext.Compact(string(value))
		}
	}
	return values
}
