package modbus

import (
	"fmt"
	"serialdeck/core/base/coded"
	"strings"
)

const (
	// identification is the kind of encapsulated request that asks a device what it is.
	identification = 14
	// identityHeader is the kind, the level, the conformity, "more follows", the next object and the count of objects.
	identityHeader = 6
	moreFollows    = 0xFF
)

// The levels of identification.
const (
	BasicIdentity   byte = 1
	RegularIdentity byte = 2
	oneObject       byte = 4
)

// Object is one fact that a device tells about itself.
type Object struct {
	ID   byte
	Text string
}

// Name is what the standard calls the object.
func (o Object) Name() string {
	names := []string{"Vendor", "Product code", "Revision", "Vendor URL", "Product name", "Model", "Application"}
	if int(o.ID) < len(names) {
		return names[o.ID]
	}
	return fmt.Sprintf("Object %02X", o.ID)
}

// Identify returns the request for a level of identification (function 43/14), from an object on.
func Identify(slave int, level, first byte) Request {
	return Request{Slave: slave, Function: Encapsulated, Data: []byte{identification, level, first}}
}

func (r Request) identifies() bool {
	return r.Function == Encapsulated && len(r.Data) == 3 && r.Data[0] == identification
}

var errBadIdentity = coded.Errorf("identification_malformed", "the identification is malformed")

// ParseIdentity reads a reply's data. If more is set, the next request starts at the object next.
func ParseIdentity(data []byte) (objects []Object, more bool, next byte, err error) {
	if len(data) < identityHeader || data[0] != identification {
		return nil, false, 0, errBadIdentity
	}
	rest := data[identityHeader:]
	for range data[5] {
		if len(rest) < 2 || len(rest) < 2+int(rest[1]) {
			return nil, false, 0, errBadIdentity
		}
		end := 2 + int(rest[1])
		objects = append(objects, Object{rest[0], printable(rest[2:end])})
		rest = rest[end:]
	}
	return objects, data[3] == moreFollows, data[4], nil
}

// AnswerIdentity returns the reply of a slave that has only the basic objects, if the request asks for identification.
func (r Request) AnswerIdentity(texts ...string) (Message, bool) {
	const longestText, alsoOneByOne = 80, 0x80
	if !r.identifies() {
		return Message{}, false
	}
	level, first, end := r.Data[1], int(r.Data[2]), len(texts)
	switch {
	case level < BasicIdentity || level > oneObject:
		return r.Message().Refusal(IllegalValue), true
	case level == oneObject && first >= end:
		return r.Message().Refusal(IllegalAddress), true
	case level == oneObject:
		end = first + 1
	case first >= end: // A list starts again at an object that the slave does not have.
		first = 0
	}
	data := []byte{identification, level, BasicIdentity | alsoOneByOne, 0, 0, byte(end - first)}
	for id := first; id < end; id++ {
		text := texts[id][:min(len(texts[id]), longestText)]
		data = appendCounted(append(data, byte(id)), []byte(text))
	}
	return Message{Slave: r.Slave, Function: Encapsulated, Data: data}, true
}

// printable makes a device's text safe to show. Padding at its end is dropped.
func printable(raw []byte) string {
	text := strings.ToValidUTF8(strings.TrimRight(string(raw), "\x00 "), "\uFFFD")
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7F {
			return '·'
		}
		return r
	}, text)
}
