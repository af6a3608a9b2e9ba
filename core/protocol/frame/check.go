package frame

import (
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/checksum"
)

// check is an algorithm at its place in a frame. The zero value is none, and is always right.
type check struct {
	checksum.Algorithm
	from      int
	bigEndian bool
}

// holds reports whether data ends in its right checksum.
func (c check) holds(data []byte) bool {
	end := len(data) - c.Size
	return c.Size == 0 || end > c.from && c.Sum(data[c.from:end]) == readUnsigned(data[end:], c.bigEndian)
}

func (c check) appendTo(data []byte) ([]byte, error) {
	if c.Size == 0 {
		return data, nil
	}
	if len(data) <= c.from {
		return nil, coded.Errorf("payload_too_short", "the payload is too short: the checksum starts at byte %d", c.from)
	}
	return appendUnsigned(data, c.Sum(data[c.from:]), c.Size, c.bigEndian), nil
}
