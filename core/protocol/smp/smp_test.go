package smp_test

import (
	"bytes"
	"serialdeck/core/protocol/smp"
	"serialdeck/core/rig"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"
)

// The line was worked out with Python's base64 and binascii.crc_hqx.
func TestARequestIsFramedAsZephyrDescribes(t *testing.T) {
	request := smp.Packet{Command: smp.ReadState, Sequence: 7, Body: []byte{0xa0}}
	require.Equal(t, "\x06\x09AAsIAAABAAEHAKAqkQ==\n", string(request.Lines()[0]))
}

func TestPacketsAndTextComeApartHoweverTheyAreCut(t *testing.T) {
	packet := smp.Packet{Command: smp.Upload, Sequence: 200, Body: bytes.Repeat([]byte{7}, 200)}
	lines := packet.Lines()
	require.Len(t, lines, 3)
	require.Len(t, lines[0], 127)
	damaged := bytes.Replace(lines[0], []byte("Bw"), []byte("Bx"), 1)
	before := slices.Concat([]byte("\x04\x14up\x06\x06!\n"), damaged, lines[1], lines[2], []byte("uart:~$ \x06"))
	stream := slices.Concat(before, lines[0], []byte("log\r\n"), lines[1], lines[2], []byte("end"))
	for size := 1; size < 200; size += 7 {
		var s smp.Splitter
		var packets []smp.Packet
		var text []byte
		for part := range slices.Chunk(stream, size) {
			found, more := s.Feed(part)
			packets, text = append(packets, found...), append(text, more...)
		}
		require.Equal(t, []smp.Packet{packet}, packets)
		require.Equal(t, string(before)+"log\r\nend", string(text))
	}
}

func TestBothKindsOfRefusalAreWorded(t *testing.T) {
	for want, body := range map[string]any{
		"out of memory (code 2)":    map[string]int{"rc": 2},
		"pending already (code 28)": map[string]map[string]int{"err": {"group": 1, "rc": 28}},
		"no known reason (code 28)": map[string]map[string]int{"err": {"group": 9, "rc": 28}},
	} {
		data, err := cbor.Marshal(body)
		require.NoError(t, err)
		var response smp.Response
		require.NoError(t, cbor.Unmarshal(data, &response))
		require.ErrorContains(t, response.Err(), want)
	}
}

func TestOnlyAWholeImageHasAHash(t *testing.T) {
	image := rig.MCUbootImage(2, 500)
	hash, err := smp.HashOf(image)
	require.NoError(t, err)
	require.Equal(t, image[len(image)-32:], hash)
	_, err = smp.HashOf(image[:len(image)-1])
	require.ErrorContains(t, err, "cut short")
	_, err = smp.HashOf(image[32:])
	require.ErrorContains(t, err, "signed .bin")
	image[100]++
	_, err = smp.HashOf(image)
	require.ErrorContains(t, err, "damaged")
}

func FuzzSplitter(f *testing.F) {
	f.Add(slices.Concat(smp.Packet{Body: make([]byte, 100)}.Lines()...))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s smp.Splitter
		if packets, text := s.Feed(data); packets == nil {
			require.Len(t, append(text, s.Rest()...), len(data))
		}
	})
}

func FuzzHashOf(f *testing.F) {
	f.Add(rig.MCUbootImage(1, 10))
	f.Fuzz(func(t *testing.T, file []byte) {
		if hash, err := smp.HashOf(file); err == nil {
			require.True(t, bytes.Contains(file, hash))
		}
	})
}
