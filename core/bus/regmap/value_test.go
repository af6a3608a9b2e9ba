package regmap

import (
	"cmp"
	"math"
	"serialdeck/core/protocol/modbus"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func pointOf(t *testing.T, row Row) Point {
	t.Helper()
	row.Name, row.Address = "Value", cmp.Or(row.Address, "0")
	m := Map{Brand: GenericBrand, Rows: []Row{row, {Name: "SF", Address: "1", Format: modbus.Format{Type: "i16"}}}}
	point, err := m.Resolve(row)
	require.NoError(t, err)
	return point
}

func TestWordsReadAsWhatTheyMeanAndAreWrittenBackTheSame(t *testing.T) {
	typed := func(kind modbus.Type) Row { return Row{Format: modbus.Format{Type: kind}} }
	for name, c := range map[string]struct {
		row   Row
		words []uint16
		want  string
	}{
		"a signed byte":           {typed(modbus.I8), []uint16{0xFFFB}, "-5"},
		"sign and magnitude":      {typed(modbus.SM16), []uint16{0x8005}, "-5"},
		"the same, in 32 bits":    {typed(modbus.SM32), []uint16{0x8001, 0}, "-65536"},
		"a time":                  {typed(modbus.Time), []uint16{0x69A3, 0x9DA0}, "2026-03-01T02:00:00Z"},
		"hex":                     {Row{Radix: Hex}, []uint16{0x1A}, "0x001A"},
		"binary":                  {Row{Radix: Binary, Format: modbus.Format{BitCount: 4}}, []uint16{5}, "0b0101"},
		"flags":                   {Row{Flags: "0=Ground fault; 3=Too hot"}, []uint16{0x29}, "Ground fault, Too hot, bit 5"},
		"no flag":                 {Row{Flags: "0=Ground fault"}, []uint16{0}, "none"},
		"a scale from a row":      {Row{ScaleFrom: "sf"}, []uint16{1234, 0xFFFE}, "12.34"},
		"with a scale of its own": {Row{ScaleFrom: "SF", Format: modbus.Format{Scale: 0.5}}, []uint16{3, 2}, "150"},
	} {
		t.Run(name, func(t *testing.T) {
			p := pointOf(t, c.row)
			require.Equal(t, c.want, p.Value(c.words))
			words, err := p.Encode(c.want, c.words)
			require.NoError(t, err)
			require.Equal(t, c.words, words)
		})
	}
}

func TestAValueThatIsNotAvailableIsNoNumber(t *testing.T) {
	for name, c := range map[string]struct {
		row   Row
		words []uint16
	}{
		"in hex, before scaling": {Row{NotAvailable: "0xFFFF", Format: modbus.Format{Scale: 0.01}}, []uint16{0xFFFF}},
		"with a sign":            {Row{NotAvailable: "0; -32768", Format: modbus.Format{Type: "i16"}}, []uint16{0x8000}},
		"in another order": {
			Row{NotAvailable: "0x80000000", Format: modbus.Format{Type: "i32", Order: "CDAB"}}, []uint16{0, 0x8000},
		},
		"any NaN":                {Row{NotAvailable: "NaN", Format: modbus.Format{Type: "f32"}}, []uint16{0xFFFF, 0xFFFF}},
		"with no scale yet":      {Row{ScaleFrom: "SF"}, []uint16{1234}},
		"with a scale of 0x8000": {Row{ScaleFrom: "SF"}, []uint16{1234, 0x8000}},
	} {
		t.Run(name, func(t *testing.T) {
			c.row.AlarmHigh = Some(1.0)
			p := pointOf(t, c.row)
			require.Equal(t, NotAvailable, p.Value(c.words))
			require.True(t, math.IsNaN(p.Number(c.words)))
			require.Empty(t, p.Alarm(c.words))
		})
	}
}

func TestAValueAtItsAlarmLimitIsNoAlarm(t *testing.T) {
	p := pointOf(t, Row{Format: modbus.Format{Scale: 0.1}, AlarmHigh: Some(0.3)})
	require.Empty(t, p.Alarm([]uint16{3}))
	require.Equal(t, High, p.Alarm([]uint16{4}))
}

func TestAValueCountsOnlyBetweenTwoEqualReadingsOfItsScale(t *testing.T) {
	p, now := pointOf(t, Row{Address: "500", ScaleFrom: "SF"}), time.Now()
	var pairing Pairing
	take := func(address int, value uint16) []uint16 {
		return pairing.Take(&p, new(modbus.Read(1, modbus.Holding, address, 1)), []uint16{value}, now)
	}
	require.Nil(t, take(500, 7))
	require.Nil(t, take(1, 0), "no scale was read before it")
	require.Nil(t, take(500, 8))
	require.Nil(t, take(1, 1), "the scale has changed")
	require.Nil(t, take(500, 9))
	require.Equal(t, []uint16{9, 1}, take(1, 1))
	require.Nil(t, take(500, 9))
	now = now.Add(time.Hour)
	require.Nil(t, take(1, 1), "it may have changed, and changed back")
}

func TestLimitsHoldWhateverTheScaleIs(t *testing.T) {
	m := Map{Brand: GenericBrand, Slave: 1, Rows: []Row{
		{Name: "Limit", Address: "0", ScaleFrom: "SF", Limits: Limits{Max: Some(50.0)}}, {Name: "SF", Address: "1"},
	}}
	guards, err := m.Guards()
	require.NoError(t, err)
	point, _ := m.Device("Limit")
	byName, err := point.RequestFor(1, "50", []uint16{0, 1})
	require.NoError(t, err)
	require.NoError(t, PermitAll(guards, byName))
	_, err = point.RequestFor(1, "60", []uint16{0, 1})
	require.ErrorContains(t, err, "at most 50")
	for address, want := range []string{"written by its name", "read-only"} {
		raw, _ := modbus.Write(1, modbus.Holding, address, []uint16{5})
		require.ErrorContains(t, PermitAll(guards, raw), want)
	}
}

func FuzzARowsFieldsNeverPanic(f *testing.F) {
	f.Add("i16", "0x8000; -1", "0=Earth; 3=Hot", "hex", uint16(9))
	f.Add("f32", "NaN", "", "", uint16(0xFFFF))
	f.Fuzz(func(t *testing.T, kind, notAvailable, flags, radix string, word uint16) {
		row := Row{
			Address: "0", Format: modbus.Format{Type: modbus.Type(kind)}, NotAvailable: notAvailable, Flags: flags,
			Radix: Radix(radix),
		}
		if p, err := NewMap().Resolve(row); err == nil && p.Type != modbus.String {
			require.NotEmpty(t, p.Value(slices.Repeat([]uint16{word}, p.Size())))
		}
	})
}
