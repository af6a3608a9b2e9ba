package frame

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachMessageHasItsOwnFieldsInAnyFraming(t *testing.T) {
	for _, preset := range []string{SLIP, COBS} {
		c := Format{Preset: preset, Checksum: "sum8", Messages: []Message{
			{
				Name: "air", When: "01",
				Fields: []Field{{Name: "temp", At: 1, Type: "u16le", Scale: 0.1, Offset: -40, Unit: "°C"}},
			},
			{Name: "battery", When: "02", Fields: []Field{
				{Name: "mode", At: 1, Type: "u8", Bits: "7:4", States: "0=Idle; 12=Run"},
				{Name: "trim", At: 1, Type: "i8", Bits: "0-3"},
				{Name: "faults", At: 2, Type: "u8", Flags: "0=Hot; 1=Low"},
				{Name: "cells", At: 3, Type: "u16be", Count: 2, Unit: "mV"},
			}},
			{Name: "identity", When: "02 FF", Fields: []Field{
				{Name: "serial", At: 2, Type: "u64be"}, {Name: "name", At: 10, Type: StringType},
			}},
		}}.MustCompile()
		for payload, want := range map[string]string{
			"01 6902":                        "air temp=21.7 °C",
			"02 CE 83 0CE4 00C0":             "battery mode=Run trim=-2 faults=Hot, Low, bit 7 cells=[3300 192] mV",
			"02FF FFFFFFFFFFFFFFFE 6F6B0078": "identity serial=18446744073709551614 name=ok",
			"01 69":                          "air (too short for temp)",
			"07 6902":                        "unknown type 07",
		} {
			packet, err := c.Wrap(unhex(payload))
			require.NoError(t, err)
			assert.Equal(t, []string{want}, summaries(c, packet))
		}
	}
}

func TestSeriesAreNamedByMessageAndField(t *testing.T) {
	c := DemoSensor.MustCompile()
	packet, err := c.Wrap(unhex("02 01 00 E40C E50C"))
	require.NoError(t, err)
	frames, _ := decodeLive(c, packet)
	var names []string
	for _, v := range c.AppendSeries(nil, frames[0]) {
		names = append(names, v.Name)
	}
	require.Equal(t, []string{"type", "battery.state", "battery.faults", "battery.cells[0]", "battery.cells[1]"}, names)
}

func TestAValueThatAFieldCannotHoldIsRefused(t *testing.T) {
	c := Format{Start: "7E", LengthAt: 2, LengthType: "u8", LengthAdd: 3, Messages: []Message{
		{Name: "set", WhenAt: 1, When: "05", Fields: []Field{
			{Name: "gain", At: 3, Type: "u16le", Scale: 0.01, Max: new(10.0), Unit: "dB"},
			{Name: "mode", At: 5, Type: "u8", Bits: "0-1", States: "0=Off; 2=Fast"},
			{Name: "all", At: 5, Type: "u8", Unit: "A"},
			{Name: "id", At: 6, Type: "i64be"},
		}},
	}}.MustCompile()
	good := map[string]string{"Gain": "1.15 dB", "mode": "fast", "all": "0x82", "id": "-9223372036854775807"}
	packet, err := c.Build("SET", good)
	require.NoError(t, err)
	require.Equal(t, unhex("7E 05 0B 7300 82 8000000000000001"), packet)
	packet, err = c.Build("set", map[string]string{"gain": "0", "all": "0x1A", "id": "0"})
	require.NoError(t, err)
	require.EqualValues(t, 0x1A, packet[5], "its last digit is not the unit")
	for _, bad := range []struct{ name, value, want string }{
		{"Gain", "10.01", "takes 0 … 10 dB"},
		{"Gain", "1.234", "the nearest is 1.23"},
		{"Gain", "1,5", "not \"1,5\""},
		{"mode", "1", "Off | Fast"},
		{"all", "0", "disagree"},
		{"all", "256", "0 … 255"},
		{"all", "-1", "0 … 255"},
		{"id", "9223372036854775808", "takes"},
		{"id", "1e18", "takes"},
		{"gian", "1", "no parameter"},
	} {
		values := maps.Clone(good)
		values[bad.name] = bad.value
		_, err := c.Build("set", values)
		assert.ErrorContains(t, err, bad.want, bad)
	}
	_, err = c.Build("set", map[string]string{"all": "2", "id": "0"})
	require.EqualError(t, err, "set needs a value for gain (0 … 10 dB)")
}

func TestAMessagePastALimitOrInDoubtIsRefused(t *testing.T) {
	array := []Field{{Name: "a", Type: "u8", Count: MaxCount + 1}}
	for want, messages := range map[string][]Message{
		"the limit is 256":    make([]Message, MaxMessages+1),
		"the limit is 64":     {{Name: "a", Fields: make([]Field, MaxFields+1)}},
		"from 1 to 256 items": {{Name: "a", Fields: array}},
		"cannot be told":      {{Name: "a", When: "01"}, {Name: "b", When: "0x01", Direction: "rx"}},
		"is no message":       {{Name: "a", Reply: "b"}},
		"from 0 to 7":         {{Name: "a", Fields: []Field{{Name: "b", Type: "u8", Bits: "4-8"}}}},
	} {
		_, err := Format{Preset: COBS, Messages: messages}.Compile()
		assert.ErrorContains(t, err, want)
	}
}

// randomField returns a field at a place, and a value for it as decoding would show it.
func randomField(r *rand.Rand, at int) (Field, string) {
	f := Field{Name: fmt.Sprint("f", at), At: at, Type: FieldTypes[r.IntN(len(FieldTypes))]}
	switch isInteger := strings.ContainsAny(f.Type[:1], "ui"); {
	case f.Type == StringType:
		f.Count = 1 + r.IntN(6)
		return f, "abcdef"[:r.IntN(f.Count+1)]
	case f.Type == BytesType, r.IntN(4) == 0:
		f.Count = 1 + r.IntN(4)
	case isInteger && r.IntN(3) == 0:
		f.Bits, f.States = fmt.Sprintf("%d-%d", r.IntN(3), 4+r.IntN(4)), "0=Idle; 1=Run"
		return f, []string{"Idle", "Run"}[r.IntN(2)]
	case isInteger && r.IntN(4) == 0:
		f.Flags = "0=Hot; 5=Low"
	case isInteger && !strings.Contains(f.Type, "64"):
		f.Scale, f.Offset = []float64{0.1, 0.25, -3, 0.061}[r.IntN(4)], float64(r.IntN(3)-1)*40
	}
	slot, err := f.Check()
	if err != nil {
		panic(err)
	}
	for {
		if typed := typedAs(slot.appendValues(nil, randomBytes(r, slot.end()), false)); !strings.Contains(typed, "NaN") &&
			!strings.Contains(typed, "Inf") {
			return f, typed
		}
	}
}

func typedAs(group []Value) string {
	var items []string
	for _, v := range group {
		items = append(items, v.String())
	}
	return strings.Join(items, ";")
}

func TestABuiltMessageDecodesToItsValues(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 27))
		format := []Format{
			{Preset: SLIP},
			{Preset: COBS},
			{Start: "AA 55", LengthAt: 3, LengthType: "u16be", LengthAdd: 9},
			{Start: "02", End: "03", Size: 300},
		}[r.IntN(4)]
		format.Checksum = "CRC-32"
		values := map[string]map[string]string{}
		for n := range 3 {
			m := Message{Name: fmt.Sprint("m", n), WhenAt: 2, When: fmt.Sprintf("%02X", n)}
			values[m.Name] = map[string]string{}
			for range r.IntN(7) {
				field, value := randomField(r, max(Format{Fields: m.Fields}.FirstFreeByte(), 5)+r.IntN(2))
				m.Fields, values[m.Name][field.Name] = append(m.Fields, field), value
			}
			format.Messages = append(format.Messages, m)
		}
		format, err := ParseFormat(format.Text())
		require.NoError(t, err, seed)
		c := format.MustCompile()
		for name, want := range values {
			packet, err := c.Build(name, want)
			require.NoError(t, err, seed)
			frames, _ := decodeLive(c, randomPieces(r, packet)...)
			require.Len(t, frames, 1, seed)
			require.Equal(t, name, c.MessageOf(frames[0]), seed)
			got := map[string]string{}
			for group := range Grouped(c.Values(frames[0])) {
				got[group[0].Slot.Name] = typedAs(group)
			}
			require.Equal(t, want, got, seed)
		}
	}
}

func FuzzParseFormat(f *testing.F) {
	f.Add(DemoSensor.Text(), "1.5")
	f.Fuzz(func(t *testing.T, text, value string) {
		format, err := ParseFormat(text)
		if err != nil {
			return
		}
		c := format.MustCompile()
		for _, m := range format.Messages {
			parameters, err := c.Parameters(m.Name)
			require.NoError(t, err)
			values := map[string]string{}
			for _, s := range parameters {
				values[s.Name] = value
			}
			if packet, err := c.Build(m.Name, values); err == nil {
				require.NotContains(t, summaries(c, packet), "")
			}
		}
	})
}
