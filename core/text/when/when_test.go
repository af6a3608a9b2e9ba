package when

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var morning = time.Date(2026, 3, 2, 8, 30, 0, 0, time.FixedZone("", 3600))

func TestRanges(t *testing.T) {
	for name, c := range map[string]struct{ since, until, want string }{
		"last night":               {"02:00", "02:10", "03-02 02:00:00.000 03-02 02:10:00.000"},
		"over midnight":            {"23:50", "0:10", "03-01 23:50:00.000 03-02 00:10:00.000"},
		"still going on":           {"08:25", "08:35", "03-02 08:25:00.000 03-02 08:35:00.000"},
		"later today is yesterday": {"09:00", "09:10", "03-01 09:00:00.000 03-01 09:10:00.000"},
		"a date and a clock":       {"2026-02-27 02:00", "02:10", "02-27 02:00:00.000 02-27 02:10:00.000"},
		"a clock and a date":       {"02:00", "2026/2/27  02:10", "02-27 02:00:00.000 02-27 02:10:00.000"},
		"a whole day":              {"2026-02-27", "2026-02-27", "02-27 00:00:00.000 02-27 23:59:59.999"},
		"RFC 3339": {
			"2026-03-01T01:00:00Z", "2026-03-01t03:00:00.5+02:00", "03-01 02:00:00.000 03-01 02:00:00.500",
		},
		"as results show it": {"2026-03-01 02:00:00.123", "now", "03-01 02:00:00.123 03-02 08:30:00.000"},
		"ages":               {"-1d2h", " 90s ago", "03-01 06:30:00.000 03-02 08:28:30.000"},
		"twelve hours":       {"11 PM", "midnight", "03-01 23:00:00.000 03-02 00:00:00.000"},
		"units in words":     {"2 hours ago", "-10 min", "03-02 06:30:00.000 03-02 08:20:00.000"},
		"one minute":         {"02:10", "02:10", "03-02 02:10:00.000 03-02 02:10:59.999"},
		"words":              {"Yesterday 22:00", "today", "03-01 22:00:00.000 03-02 23:59:59.999"},
	} {
		t.Run(name, func(t *testing.T) {
			const layout = "01-02 15:04:05.000"
			r, err := ParseRange(c.since, c.until, morning)
			require.NoError(t, err)
			zone := morning.Location()
			require.Equal(t, c.want, r.Since.In(zone).Format(layout)+" "+r.Until.In(zone).Format(layout))
		})
	}
}

func TestWhatCouldMeanTwoThingsIsRefused(t *testing.T) {
	for _, text := range []string{"03/01/2026", "2", "-10", "25:00", "2026-02-30", "-", "9999-01-01", "13:00 pm"} {
		_, err := ParseRange(text, "", morning)
		require.ErrorContains(t, err, "is not a time", text)
	}
	_, err := ParseRange("-1m", "-2m", morning)
	require.ErrorContains(t, err, "is after until")
	_, err = ParseRange("08:02:10", "08:02:05", morning)
	require.ErrorContains(t, err, "is after until")
}

func FuzzParseRange(f *testing.F) {
	f.Add("2026-03-01 02:00", "-10m")
	f.Fuzz(func(t *testing.T, since, until string) {
		if r, err := ParseRange(since, until, morning); err == nil && !r.Until.IsZero() {
			require.False(t, r.Since.After(r.Until))
		}
	})
}
