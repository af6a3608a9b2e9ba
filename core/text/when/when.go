// Package when reads times as people write them.
package when

import (
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"strconv"
	"strings"
	"time"
)

// Examples is for a message or a hint.
const Examples = "02:00, 2026-03-01 02:00, -10m or RFC 3339"

// Range is a stretch of time. A side that is zero has no limit.
type Range struct{ Since, Until time.Time }

// moment is a time as it was written.
type moment struct {
	time.Time
	// isClock marks a time of day with no date, and isDay a date with no time.
	isClock, isDay bool
}

var (
	age       = regexp.MustCompile(`^-? ?(?:(\d{1,5})d)?((?:[\d.]+(?:h|ms?|s))*)(?: ago)?$`)
	dateStart = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:t|\s+|$)`)
	// unitWord has a number and the first letter of its unit in its groups.
	unitWord  = regexp.MustCompile(`(\d) ?(?:(d)ays?|(h)(?:ou)?rs?|(m)in(?:ute)?s?|(s)ec(?:ond)?s?)\b`)
	spellings = strings.NewReplacer("midnight", "00:00", "noon", "12:00", " am", "am", " pm", "pm")
	// Go reads a fraction after the seconds by itself.
	clockLayouts = []string{"15:04", "15:04:05", "3PM", "3:04PM", "3:04:05PM"}
	zoneLayouts  = []string{"", "Z07:00", "Z0700", " Z07:00"}
)

func parse(text string, now time.Time) (m moment, err error) {
	const firstYear, lastYear = 1700, 2200 // Times are kept as nanoseconds.
	plain := spellings.Replace(unitWord.ReplaceAllString(strings.ToLower(strings.TrimSpace(text)), "$1$2$3$4$5"))
	m, isRead := parseAge(plain, now)
	if !isRead {
		m, isRead = parseDated(plain, now)
	}
	if !isRead || m.Year() < firstYear || m.Year() > lastYear {
		return m, coded.Errorf("not_time", "%.40q is not a time such as %s", text, Examples)
	}
	return m, nil
}

func parseAge(text string, now time.Time) (m moment, isRead bool) {
	if text == "now" {
		return moment{Time: now}, true
	}
	parts := age.FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[2] == "" {
		return m, false
	}
	days, _ := strconv.Atoi(parts[1]) // None is 0.
	rest, err := time.ParseDuration("0s" + parts[2])
	return moment{Time: now.AddDate(0, 0, -days).Add(-rest)}, err == nil
}

func parseDated(text string, now time.Time) (m moment, isRead bool) {
	const dateLayout = "2006-1-2 "
	date, clock := now.Format(dateLayout), text
	if parts := dateStart.FindStringSubmatch(text); parts != nil {
		date, clock = strings.Join(parts[1:], "-")+" ", text[len(parts[0]):]
	} else if rest, isYesterday := strings.CutPrefix(text, "yesterday"); isYesterday {
		date, clock = now.AddDate(0, 0, -1).Format(dateLayout), strings.TrimSpace(rest)
	} else if rest, isToday := strings.CutPrefix(text, "today"); isToday {
		clock = strings.TrimSpace(rest)
	} else {
		m.isClock = true
	}
	if clock == "" && !m.isClock {
		clock, m.isDay = "00:00", true
	}
	for _, layout := range clockLayouts {
		for _, zone := range zoneLayouts {
			var err error
			m.Time, err = time.ParseInLocation(dateLayout+layout+zone, date+strings.ToUpper(clock), now.Location())
			if err == nil {
				return m, true
			}
		}
	}
	return m, false
}

// latest gives a time of day the last date on which it is not after a limit.
func (m moment) latest(limit time.Time) time.Time {
	if !m.isClock {
		return m.Time
	}
	year, month, day := limit.In(m.Location()).Date()
	at := time.Date(year, month, day, m.Hour(), m.Minute(), m.Second(), m.Nanosecond(), m.Location())
	if at.After(limit) {
		return at.AddDate(0, 0, -1)
	}
	return at
}

// Parse reads a time. One with no date is the last time that the clock showed it.
func Parse(text string, now time.Time) (time.Time, error) {
	m, err := parse(text, now)
	return m.latest(now), err
}

// ParseRange reads two times, either of which may be empty. An until with no date is the first such time after since.
// One with only a date takes in that day, and any other the rest of its millisecond, since times are shown so.
func ParseRange(since, until string, now time.Time) (r Range, err error) {
	var from, to moment
	if strings.TrimSpace(until) != "" {
		to, err = parse(until, now)
		if err != nil {
			return r, fmt.Errorf("until: %w", err)
		}
		r.Until = to.latest(now)
	}
	if strings.TrimSpace(since) != "" {
		from, err = parse(since, now)
		if err != nil {
			return r, fmt.Errorf("since: %w", err)
		}
		r.Since = from.latest(now)
	}
	if to.isDay {
		r.Until = r.Until.AddDate(0, 0, 1).Add(-time.Millisecond)
	}
	switch {
	case r.Since.IsZero() || r.Until.IsZero():
	case to.isClock:
		r.Until = to.latest(r.Since.AddDate(0, 0, 1).Add(-time.Nanosecond))
		if r.Until.After(now) && r.Until.Sub(r.Since) > 23*time.Hour { // The two are the wrong way round.
			r.Until = r.Until.AddDate(0, 0, -1)
		}
	case from.isClock && r.Until.Before(now):
		r.Since = from.latest(r.Until)
	}
	if !r.Until.IsZero() && r.Until.Equal(r.Since) && r.Until.Truncate(time.Minute).Equal(r.Until) {
		r.Until = r.Until.Add(time.Minute - time.Millisecond) // The same minute twice means all of it.
	}
	if !r.Until.IsZero() {
		r.Until = r.Until.Add(time.Millisecond - 1)
	}
	if !r.Until.IsZero() && r.Since.After(r.Until) {
		return r, fmt.Errorf("since (%s) is after until (%s)", r.Since.Format(time.DateTime), r.Until.Format(time.DateTime))
	}
	return r, nil
}
