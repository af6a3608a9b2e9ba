package regimport

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func questionsOf(t *testing.T, file string, o Options) (about []string) {
	im, err := Read([]byte(file), o)
	require.NoError(t, err)
	for _, q := range im.Questions {
		about = append(about, cmp.Or(q.Column, strings.TrimSpace(q.Topic+" "+q.Word), "numbering"))
	}
	return about
}

func TestAColumnOfNumbersOrCodesIsAskedAboutWhateverItHolds(t *testing.T) {
	for name, c := range map[string]struct {
		cells   [2]string
		isAsked bool
	}{
		"zeros":           {[2]string{"0", "0"}, true},
		"ones":            {[2]string{"1", "1"}, true},
		"hex codes":       {[2]string{"0x41", "0x20"}, true},
		"ranges":          {[2]string{"0 to 100", "-40~125"}, true},
		"marks":           {[2]string{"x", ""}, true},
		"a formula":       {[2]string{"", "value * 10"}, true},
		"one word, twice": {[2]string{"inverted", "inverted"}, true},
		"prose":           {[2]string{"At the inlet", "Only on model B"}, false},
		"identifiers":     {[2]string{"INLET_T", "OUTLET_T"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			file := fmt.Sprintf("name,address,Extra\nA,1,%s\nB,2,%s", c.cells[0], c.cells[1])
			im, err := Read([]byte(file), Options{Base: regmap.NewMap()})
			require.NoError(t, err)
			require.Equal(t, c.isAsked, im.Questions != nil, im.Err())
			if !c.isAsked {
				require.Equal(t, "Extra: "+c.cells[0], im.Map.Rows[0].Description)
			}
		})
	}
}

const heatPump = `Title;Area;No;Kind of value;Type;Gain;Lowest;Max value;Access;Unit
Outside;AI;1;x;2;10;;;1;°C
Curve;HR;30;x;2;10;;150;3;01.c
Energy H;AI;40;;;1;;;1;kWh
Energy L;AI;41;;;1;;;1;kWh
Odd;AI;50;;9;1;;;1;
`

func TestAllQuestionsComeAtOnceAndTheirAnswersAreKept(t *testing.T) {
	o := Options{Base: regmap.NewMap()}
	require.ElementsMatch(t, []string{
		"No", "Kind of value", "Gain", "Max value", "table AI", "type 2", "type", "type 9", "access 1",
		"access 3", "halves h/l", "numbering",
	}, questionsOf(t, strings.Replace(heatPump, "01.c", "K", 1), o))

	o.Numbering = regmap.Wire
	o.Columns = map[string]string{"No": "address", "Kind of value": "ignore", "Gain": "divisor", "Max value": "raw_max"}
	o.Words = map[string]map[string]string{
		"table": {"ai": "input"}, "type": {"2": "i16", "": "u16", "9": "skip"}, "writable": {"1": "r", "3": "rw"},
		"halves": {"H/L": "join"},
	}
	const want = "Outside=input:1 i16 ×0.1 °C; Curve=holding:30 i16 ×0.1 01.c R/W; Energy=input:40 u32 ABCD kWh"
	require.Equal(t, want, reading(heatPump, o.Answers))
	first, err := Read([]byte(heatPump), o)
	require.NoError(t, err)
	require.Equal(t, regmap.Some(15.0), first.Map.Rows[1].Max)

	next := strings.ReplaceAll(heatPump, "Kind of value", "Remarks") + "New;AI;60;;4;1;;;1;"
	require.Equal(t, []string{"type 4"}, questionsOf(t, next, Options{Base: first.Map}))
}

func TestAnAnswerThatMeansNothingIsRefused(t *testing.T) {
	for want, words := range map[string]map[string]map[string]string{
		`"int7" is no answer`:  {"type": {"2": "int7"}},
		`"u16 0-16" is no`:     {"type": {"2": "u16 0-16"}},
		`"maybe" is no answer`: {"access": {"2": "maybe"}},
		`about "colour"`:       {"colour": {"2": "red"}},
	} {
		require.Contains(t, reading("name,address,type\nA,1,2", regmap.Answers{Words: words}), want)
	}
}

func TestRowsTwoApartWithNoTypeAreNotTakenForWords(t *testing.T) {
	const file = "Parameter,Register\nVolts,0\nAmps,2\nWatts,4\nHertz,6"
	require.Equal(t, []string{"type"}, questionsOf(t, file, Options{Base: regmap.NewMap()}))
	answers := regmap.Answers{Words: map[string]map[string]string{"type": {"": "f32 CDAB"}}}
	require.Contains(t, reading(file, answers), "Amps=holding:2 f32 CDAB")
}

func TestTheDeviceShowsWhichNumberingAndOrderMakeSense(t *testing.T) {
	const file = "name,address,type,unit\nVolts,10,f32,V\nAmps,20,f32,A\nHertz,30,f32,Hz\nHeat,40,i16,°C"
	held := map[int]uint16{39: 21}
	for address, value := range map[int]string{9: "230.1", 19: "4.7", 29: "49.98"} {
		words, err := modbus.Format{Type: "f32", Order: "CDAB"}.Encode(value)
		require.NoError(t, err)
		held[address], held[address+1] = words[0], words[1]
	}
	read := func(_ context.Context, _ int, points []regmap.Point) (readings []poll.Reading, err error) {
		for _, p := range points {
			readings = append(readings, poll.Reading{Words: []uint16{held[p.Place.Address], held[p.End()-1]}[:p.Size()]})
		}
		return readings, nil
	}
	o := Options{Base: regmap.NewMap()}
	trial, err := Try(t.Context(), []byte(file), o, 1, read)
	require.NoError(t, err)
	require.Len(t, trial.Readings, 4)
	require.Equal(t, []Choice{{Numbering: regmap.OneBased, Order: "CDAB", Sensible: 4}}, trial.Better)

	o.Numbering, o.Order = regmap.OneBased, "CDAB"
	trial, err = Try(t.Context(), []byte(file), o, 1, read)
	require.NoError(t, err)
	require.Empty(t, trial.Better)
}

func TestHexWithNoLettersAndHalvesUnderOurOwnHeadingsAreAskedAbout(t *testing.T) {
	for file, want := range map[string][]string{
		"All addresses are hexadecimal\nAddress,Name,Type\n2000,A,u16":                       {"Address"},
		"Address,Name,Type\n0100,A,u16\n0110,B,u16":                                          {"Address"},
		"Address,Name,Type\n1,E2_HI,u16\n2,E2_LO,u16":                                        {"halves hi/lo"},
		"Address,Name,Type\n1,Hours (upper 16 bits),u16\n2,Hours (lower 16 bits),u16":        {"halves upper/lower"},
		"Address,Name,Type\n1,Limit high,u16\n2,Limit low,u16\n3,T upper,u16\n4,T lower,u16": nil,
	} {
		require.Equal(t, want, questionsOf(t, file, Options{Base: regmap.NewMap()}), file)
	}
}
