package numbers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lastOf(p *Parser, text string) string {
	var values []Value
	for line := range strings.Lines(text) {
		values = p.Parse(line)
	}
	var words []string
	for _, v := range values {
		words = append(words, fmt.Sprintf("%s=%g", v.Name, v.Number))
	}
	return strings.Join(words, "; ")
}

func TestEveryPlottersLinesGiveEverySeriesByItsFullName(t *testing.T) {
	for text, want := range map[string]string{
		"1,2.5,-3e2":                                  "#1=1; #2=2.5; #3=-300",
		"1\t2 3":                                      "#1=1; #2=2; #3=3",
		"1,,3":                                        "#1=1; #2=NaN; #3=3",
		"(1, -2.5)":                                   "#1=1; #2=-2.5",
		"(7,)":                                        "#1=7",
		"[1, 2]":                                      "#1=1; #2=2",
		"time,ax,ay\n1,2,3\nboot\n4,5,6":              "time=4; ax=5; ay=6",
		"Booting, please wait\n1,2":                   "#1=1; #2=2",
		"Load(kg):1.5,Speed:40":                       "Load(kg)=1.5; Speed=40",
		"Variable_1:5 Variable-2:6\tv/3:.5":           "Variable_1=5; Variable-2=6; v/3=0.5",
		"Air temp: 21.5 °C Wind speed: 3 m/s":         "Air temp=21.5; Wind speed=3",
		"Sensor 1: 20, Sensor 2: 30":                  "Sensor 1=20; Sensor 2=30",
		"Accel (g) X: 1, Gyro (dps) X: 2":             "Accel (g) X=1; Gyro (dps) X=2",
		"batt: vbat=3712 mV":                          "vbat=3712",
		"\x1b[32mI (12) sensor:\x1b[0m t:20 h:4":      "t=20; h=4",
		"[  12.345] temp: 20C":                        "temp=20",
		"12:30:45 state:idle temp:nan":                "temp=NaN",
		`{"temp": 21.5, "acc": [1, 2], "rh":4}`:       "temp=21.5; acc=1; acc #2=2; rh=4",
		"温度:21.5 湿度=40":                               "温度=21.5; 湿度=40",
		"Temperature 22.3 C, x is 5":                  "Temperature=22.3; x=5",
		">sin:0.5":                                    "sin=0.5",
		">my volts:1627551892437:3.3§V|np":            "my volts=3.3",
		">a:1:10;2:20":                                "a=10; a=20",
		">path:12.3:45|xy":                            "path.x=12.3; path.y=45",
		">state:5|t":                                  "",
		">:a log line with x:5":                       "",
		"ip: 192.168.1.1 addr=0x1F":                   "",
		"booted at 9:30, up since 10:45":              "",
		"Sensor 1:23":                                 "Sensor 1=23",
		"mac: a4:cf:12:34:ab:78":                      "",
		"date: 2026-01-02 time: 12:30 id: 3fa9":       "",
		"I (123) boot: ESP-IDF v5.1":                  "",
		"Retry 3 of 5 in 2000 ms":                     "",
		"Connected to 3":                              "",
		"Probe 0:  Depth: 37.5":                       "Probe 0 Depth=37.5",
		"ch1: v=2 i=3 ch2: v=4":                       "ch1 v=2; ch1 i=3; ch2 v=4",
		"left: speed=3":                               "left speed=3",
		"[10:00:00.100] 41,20":                        "#1=41; #2=20",
		"10:00:00.100 -> 41 20":                       "#1=41; #2=20",
		"2024-01-02-10:00:00;40.5;19.5":               "#1=40.5; #2=19.5",
		"$1.5 2.5 3;":                                 "#1=1.5; #2=2.5; #3=3",
		"/*4,5,6*/":                                   "#1=4; #2=5; #3=6",
		"Time;T (°C);rh\n02.01.2024 10:00:00;40,5;19": "T (°C)=40.5; rh=19",
		"\uFEFFtime,Flow (slave 1) [l/min],\"a, b\"\n" +
			"2026-01-02 03:04:05.000,1,2\n2026-01-02 03:04:06.000,,7": "Flow (slave 1) [l/min]=NaN; a, b=7",
		"info: information": "",
	} {
		assert.Equal(t, want, lastOf(new(Parser), text), text)
	}
}

func TestAPrefixChoosesTheLines(t *testing.T) {
	p := Choice{Prefix: "DATA"}.NewParser(nil)
	require.Empty(t, lastOf(p, "x:1"))
	require.Equal(t, "#1=1; #2=2", lastOf(p, "I (5) DATA 1,2"))
}

func TestAPatternNamesTheNumbers(t *testing.T) {
	for _, c := range []struct{ pattern, line, want string }{
		{"T{temp}H{湿度}", "rx T-21.5H40", "temp=-21.5; 湿度=40"},
		{"node {id} * (${volts})", "node  7 is up ($3,25)", "7 volts=3.25"},
		{"{a},{b}", "1,2", "a=1; b=2"},
		{`adc=(?P<raw>\w+) .* (\d+)$`, "adc=0x1F gain 4", "raw=31; #2=4"},
		{"T{temp}", "x:1", ""},
	} {
		choice := Choice{Pattern: c.pattern}
		require.NoError(t, choice.Check())
		assert.Equal(t, c.want, lastOf(choice.NewParser(nil), c.line), c.pattern)
	}
	require.ErrorContains(t, Choice{Pattern: "no groups"}.Check(), "{temp}")
}

func TestOnlyLinesOfTheNamedSeriesAreGiven(t *testing.T) {
	require.False(t, Choice{}.Giver(nil, []string{"temp"})("1,2"))
	require.True(t, Choice{}.Giver([]string{"temp", "rh"}, []string{"temp"})("1,2"))
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a b (c) d:1,2 e=[3]", ">a:1:2;3|xy", "(1,,2)", "x is 5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if choice := (Choice{Pattern: line}); choice.Check() == nil {
			require.LessOrEqual(t, len(choice.NewParser(nil).Parse(line)), MaxValues)
		}
		values := new(Parser).Parse(line)
		require.LessOrEqual(t, len(values), MaxValues)
		for _, v := range values {
			require.NotEmpty(t, v.Name)
		}
	})
}
