package telnet

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// transcript writes down what a parser reports. Data that arrives in pieces reads the same as in one.
type transcript struct{ bytes.Buffer }

func (t *transcript) Data(data []byte) error {
	_, err := t.Write(data)
	return err
}

func (t *transcript) Negotiate(verb byte, option Option) error {
	_, err := fmt.Fprintf(t, "<%d %d>", verb, option)
	return err
}

func (t *transcript) Subnegotiate(option Option, text []byte) error {
	m, ok := ParseMessage(text)
	_, err := fmt.Fprintf(t, "<sub %d %v %t>", option, m, ok)
	return err
}

func parse(stream []byte, size int) (string, error) {
	var parser Parser
	var t transcript
	for piece := range slices.Chunk(stream, size) {
		if err := parser.Feed(piece, &t); err != nil {
			return t.String(), err
		}
	}
	return t.String(), nil
}

func FuzzParser(f *testing.F) {
	f.Add([]byte("a\xff\xffb\xff\xfb\x2c\xff\xfa\x2c\x01\x00\x00\xff\xff\x00\xff\xf0c\xff\xf1"), uint8(0))
	f.Add([]byte("\xff\xfa\x2c\xff\xfd\x01\xff\xfa\xff\xf0"), uint8(2))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		whole, wholeErr := parse(stream, len(stream)+1)
		split, splitErr := parse(stream, int(size)+1)
		require.Equal(t, wholeErr, splitErr)
		require.Equal(t, whole, split)
		back, err := parse(Escape(stream), int(size)+1)
		require.NoError(t, err)
		require.Equal(t, string(stream), back)
	})
}

func TestCommandsAmongData(t *testing.T) {
	stream := slices.Concat([]byte("a\xff\xff"), Message{SetBaudRate, 0xFFFF}.Bytes(), []byte("\xff\xfd\x03\xff\xf1b"))
	got, err := parse(stream, 1)
	require.NoError(t, err)
	require.Equal(t, "a\xff<sub 44 {1 65535} true><253 3>b", got)

	_, err = parse(append([]byte{IAC, subBegin}, make([]byte, LongestOption+1)...), 100)
	require.ErrorIs(t, err, ErrTooLong)
}

func TestAnOptionIsAnsweredOnlyWhenItChanges(t *testing.T) {
	var o Options
	o.Offer(Binary)
	o.AllowTheirs(Echo)
	require.Empty(t, o.Hear(do, Binary))
	require.Equal(t, []byte{IAC, do, 1}, o.Hear(will, Echo))
	require.Empty(t, o.Hear(will, Echo))
	require.Equal(t, []byte{IAC, wont, 24}, o.Hear(do, 24))
	require.Equal(t, []byte{IAC, wont, 0}, o.Hear(dont, Binary))
	require.Equal(t, Refused, o.Ours(Binary))
}
