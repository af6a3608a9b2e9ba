// Package detect finds the speed of a device, and what kind of thing it is, from what it sends.
package detect

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"slices"
)

// Kind is what a device seems to be.
type Kind string

// The kinds.
const (
	NMEA      Kind = "nmea"
	AT        Kind = "at"
	Shell     Kind = "shell"
	UBoot     Kind = "u-boot"
	Python    Kind = "python"
	ModbusRTU Kind = "modbus-rtu"
	Text      Kind = "text"
	Binary    Kind = "binary"
	Silent    Kind = "silent"
)

const (
	// mostOddness allows for a cut character at the start, and for a little noise.
	mostOddness = 0.04
	// surelyText is how many bytes of text no wrong speed gives by chance.
	surelyText = 24
	// fewestLetters is how many different characters those must hold. A wrong speed makes few.
	fewestLetters = 8
)

var (
	sentence = regexp.MustCompile(`[$!]([A-Z]{4,6},[ -)+-~]*)\*([0-9A-Fa-f]{2})`)
	// signs are tried in order. Each is enough by itself, even in a short sample.
	signs = []struct {
		kind Kind
		sign *regexp.Regexp
	}{
		{Python, regexp.MustCompile(`(?m)^>>> |MicroPython v|CircuitPython \d`)},
		{Shell, regexp.MustCompile(`(?:^|[\r\n])(?:[ -~]{0,60}[\w~/\])] ?)?[#$] $|\w login: $|BusyBox v\d`)},
		{UBoot, regexp.MustCompile(`U-Boot(?: SPL)? 20\d\d|(?m:^=> )|stop autoboot`)},
		{AT, regexp.MustCompile(`(?:^|[\r\n])(?:OK|ERROR|\+CM[ES] ERROR[ -~]*)\n`)},
	}
	// hasWord finds a word or a number that stands by itself.
	hasWord = regexp.MustCompile(`(?:^|[\s,:=;(\[])(?:[A-Za-z]{3,}|-?\d+)[\s,:=;.)\]]|\p{Han}{2}`)
)

// Judge says what a sample is, and whether it surely was heard at the right speed.
func Judge(sample []byte, e codec.Encoding) (kind Kind, sure bool) {
	switch {
	case len(sample) == 0:
		return Silent, false
	case holdsSentence(sample):
		return NMEA, true
	case holdsModbus(sample):
		return ModbusRTU, true
	}
	sample = withoutCutStart(sample, e)
	if e.Oddness(sample) > mostOddness {
		return Binary, false
	}
	text := vt.PlainText(e, sample)
	for _, s := range signs {
		if s.sign.MatchString(text) {
			return s.kind, true
		}
	}
	different := slices.Compact(slices.Sorted(slices.Values([]rune(text))))
	return Text, len(sample) >= surelyText && len(different) >= fewestLetters && len(hasWord.FindAllString(text, 2)) == 2
}

// withoutCutStart drops a first line that is garbled.
// A receiver that starts in mid-character needs a moment to fall in step.
func withoutCutStart(sample []byte, e codec.Encoding) []byte {
	first, rest, found := bytes.Cut(sample, []byte{'\n'})
	if found && e.Oddness(first) > 0 && len(rest) >= max(len(first), surelyText) {
		return rest
	}
	return sample
}

func holdsSentence(sample []byte) bool {
	return slices.ContainsFunc(sentence.FindAllSubmatch(sample, -1), func(match [][]byte) bool {
		sum, _ := hex.DecodeString(string(match[2])) // The pattern has checked the digits.
		return uint64(sum[0]) == checksum.XOR(match[1])
	})
}

// holdsModbus wants two frames with right checksums, or one that is the whole sample. One among noise may be chance.
func holdsModbus(sample []byte) bool {
	frames := 0
	for at := 0; at < len(sample) && frames < 2; at++ {
		if length := frameLength(sample[at:]); length == len(sample) {
			return true
		} else if length > 0 {
			frames, at = frames+1, at+length-1
		}
	}
	return frames == 2
}

// frameLength is the length of the Modbus request or reply that data starts with, or 0.
func frameLength(data []byte) int {
	const exception, fixed, exceptionFlag = 5, 8, 0x80
	if len(data) < exception || modbus.Function(data[1]&^exceptionFlag).Table() == "" {
		return 0
	}
	lengths := []int{exception, fixed, exception + int(data[2])}
	if len(data) > fixed {
		lengths = append(lengths, fixed+1+int(data[6])) // A write of several values.
	}
	for _, length := range lengths {
		if length > len(data) {
			continue
		}
		if _, whole := modbus.RTU.Decode(data[:length]); whole {
			return length
		}
	}
	return 0
}

// Garbled reports whether bytes that should be text look as if they were heard at the wrong speed.
func Garbled(data []byte, e codec.Encoding) bool {
	const fewest, most = 16, 512
	data = data[max(len(data)-most, 0):]
	return len(data) >= fewest && e.IsBinary(data) && !holdsModbus(data)
}
