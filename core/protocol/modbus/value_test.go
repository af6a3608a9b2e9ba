package modbus

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKnownFrames(t *testing.T) {
	must := func(r Request, err error) Request {
		require.NoError(t, err)
		return r
	}
	for want, c := range map[string]struct {
		Request
		Framing
	}{
		"01 03 00 00 00 0A C5 CD": {Read(1, Holding, 0, 10), RTU},
		"01 06 00 01 00 64 D9 E1": {must(Write(1, Holding, 1, []uint16{100})), RTU},
		"01 05 05 00 FF 00 8C F6": {must(Write(1, Coil, 0x500, []uint16{1})), RTU},
		":010310000002EA":         {Read(1, Holding, 0x1000, 2), ASCII},
	} {
		frame, err := c.Frame(c.Framing)
		require.NoError(t, err)
		require.Equal(t, want, c.Show(frame))
	}
}

func TestRequestsThatTheLibraryWouldSendAreRefused(t *testing.T) {
	for words, r := range map[string]Request{
		"slave id": Read(0, Holding, 0, 1), "1 to 247": Read(248, Holding, 0, 1),
		"outside": Read(1, Holding, 65535, 2), "1 to 125": Read(1, Input, 0, 126),
	} {
		require.ErrorContains(t, r.Check(), words)
	}
	_, err := Write(1, Input, 0, []uint16{1})
	require.ErrorContains(t, err, "read-only")
}

func TestKnownValues(t *testing.T) {
	for _, c := range []struct {
		Format
		words []uint16
		text  string
	}{
		{Format{Type: "f32", Order: "CDAB"}, []uint16{0x0000, 0x3F40}, "0.75"},
		{Format{Type: "f32", Order: "CDAB"}, []uint16{0xE979, 0xC2F6}, "-123.456"},
		{Format{Type: "u32", Order: "ABCD"}, []uint16{0x0102, 0x0304}, "16909060"},
		{Format{Type: "u32", Order: "BADC"}, []uint16{0x0201, 0x0403}, "16909060"},
		{Format{Type: "u32", Order: "DCBA"}, []uint16{0x0403, 0x0201}, "16909060"},
		{Format{Type: "i16", Scale: 0.1, Offset: -40}, []uint16{635}, "23.5"},
		{Format{Type: "i16", Scale: 0.1}, []uint16{0xFFFD}, "-0.3"},
		{Format{Type: "u64"}, []uint16{0xFFFF, 0xFFFF, 0xFFFF, 0xFFFE}, "18446744073709551614"},
		{Format{Type: "i64", Order: "CDAB"}, []uint16{1, 0, 0, 0x8000}, "-9223372036854775807"},
	} {
		text, _ := c.Decode(c.words)
		require.Equal(t, c.text, text)
		words, err := c.Encode(c.text)
		require.NoError(t, err)
		require.Equal(t, c.words, words)
	}
}

func TestAValueThatDoesNotFitIsNeverRoundedOrWrapped(t *testing.T) {
	for text, f := range map[string]Format{
		"1.5": {Type: U16}, "1.0000001": {Type: U16}, "65536": {Type: U16}, "-1": {Type: U16}, "32768": {Type: "i16"},
		"1,5":   {Type: "f32"},
		"23.55": {Type: "i16", Scale: 0.1}, "1e39": {Type: "f32"}, "NaN": {Type: "f32"}, "2": {Type: Bit},
		"1e19": {Type: "u64"},
	} {
		_, err := f.Encode(text)
		require.Error(t, err, text)
	}
}

func TestWholeValuesRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for range 2000 {
		f := Format{
			Type: []Type{"u16", "i16", "u32", "i32", "u64", "i64"}[random.IntN(6)], Order: Order(Orders[random.IntN(4)]),
		}
		words := make([]uint16, f.Type.Words())
		for i := range words {
			words[i] = uint16(random.Uint32())
		}
		text, _ := f.Decode(words)
		again, err := f.Encode(text)
		require.NoError(t, err)
		require.Equal(t, words, again)
	}
}

func FuzzReply(f *testing.F) {
	f.Add([]byte("\x00\x01\x03\x02\x00\x2A\x39\x9B"), false, uint8(3))
	f.Add([]byte("::\n:010302002AD0\r\n"), true, uint8(3))
	f.Fuzz(func(t *testing.T, line []byte, ascii bool, function uint8) {
		r := Request{Slave: 1, Function: Function(function), Count: 1, Values: []uint16{1}}
		framing := map[bool]Framing{false: RTU, true: ASCII}[ascii]
		sent, err := r.Frame(framing)
		if err != nil {
			return
		}
		x := &transaction{Options: Options{Framing: framing}, bus: &Bus{}, line: &modelLine{}}
		l := listener{transaction: x, asked: &debt{Request: r}, slave: &x.bus.slaves[1], sent: sent, unread: line}
		l.slave.owed.add(l.asked)
		l.sift(true)
		if reply := l.asked.answer; reply != nil {
			again, intact := framing.Decode(reply.Frame)
			require.True(t, intact)
			require.Equal(t, again, reply.Message)
			require.Equal(t, r.Function, reply.Message.Function&^exceptionFlag)
		}
	})
}
