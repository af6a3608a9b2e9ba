package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"serialdeck/core/analyse/series"
	"serialdeck/core/bus/event"
	"serialdeck/core/firmware/boots"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/numbers"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// summaryBytes keeps a summary's fields and its text together under 2 kB.
	summaryBytes = 900
	// groupCost is about what a group's count and offset add to a result, and seriesCost what a series' figures do.
	groupCost, seriesCost = 44, 110
	statsBytes            = 1900
	mostOutliers          = 4
	mostEvents            = 20
	// largestUnaskedSummary is the longest stretch that is summed up without being asked, in about a second.
	largestUnaskedSummary = 64 << 20
)

type historyGroup struct {
	Count   int    `json:"count"`
	Example string `json:"example"`
	Offset  int64  `json:"offset"`
}

type outlierReport struct {
	Text   string `json:"text"`
	Offset int64  `json:"offset"`
	// Usual is the range of the odd number in the other lines.
	Usual string `json:"usual"`
}

type seriesReport struct {
	Name  string   `json:"name"`
	Count int      `json:"count"`
	Min   float64  `json:"min"`
	Max   float64  `json:"max"`
	Mean  float64  `json:"mean"`
	Slope *float64 `json:"slope_per_s"`
}

type eventReport struct {
	Time   string `json:"time"`
	Offset int64  `json:"offset"`
	Kind   string `json:"kind"`
	Text   string `json:"text"`
}

// addDigests adds the summary, the statistics, or both.
func (r *historyReport) addDigests(ctx context.Context, read *reading, q lines.Query, a historyArgs) (
	text, note string, err error,
) {
	if a.Summary {
		summary, err := lines.Summarize(ctx, read.Journal, read.Lines(), q)
		if err != nil {
			return "", "", err
		}
		text, note = r.addSummary(summary, valueOr(a.MaxBytes, summaryBytes))
	}
	if a.Stats {
		var statistics series.Statistics
		var parser numbers.Parser
		for line := range lines.Received(ctx, read.Journal, read.Lines(), q) {
			for _, value := range parser.Parse(line.Text) {
				statistics.Add(line.Time, value.Name, value.Number)
			}
		}
		var statsNote string
		r.Series, statsNote = reportStatistics(&statistics, valueOr(a.MaxBytes, statsBytes))
		text, note = text+"\n"+describeSeries(r.Series), note+" "+statsNote
	}
	return strings.TrimSpace(text), strings.TrimSpace(note), context.Cause(ctx)
}

// addSummary takes as many groups as fit.
func (r *historyReport) addSummary(summary lines.Summary, room int) (text, note string) {
	r.Groups, r.TotalGroups, r.TotalLines = []historyGroup{}, len(summary.Groups), summary.Lines
	rows := []string{fmt.Sprintf("%d lines of %d shapes, rarest first:", summary.Lines, len(summary.Groups))}
	for _, group := range summary.Groups {
		example := shorten(group.Example, longestExample)
		room -= len(example) + groupCost
		if room < 0 && len(r.Groups) > 0 {
			break
		}
		r.Groups = append(r.Groups, historyGroup{group.Count, example, group.Offset})
		rows = append(rows, fmt.Sprintf("%d× %s", group.Count, example))
	}
	text = strings.Join(append(rows, r.addOutliers(summary.Outliers)...), "\n")
	left := len(summary.Groups) - len(r.Groups)
	r.Truncated = new(left > 0 || summary.Ungrouped > 0)
	return text, strings.TrimSpace(noteIf(left > 0, "%d more shapes; raise max_bytes or use exclude. ", left) +
		noteIf(summary.Ungrouped > 0, "%d lines are in no group, since there were over %d shapes.", summary.Ungrouped,
			lines.MostShapes))
}

func (r *historyReport) addOutliers(all []lines.Outlier) (rows []string) {
	r.Outliers = []outlierReport{}
	for _, o := range all[:min(len(all), mostOutliers)] {
		report := outlierReport{shorten(o.Text, longestExample), o.Offset, fmt.Sprint(o.Low, " to ", o.High)}
		r.Outliers = append(r.Outliers, report)
		rows = append(rows, fmt.Sprintf("Odd number, %v where others have %s: %s", o.Value, report.Usual, report.Text))
	}
	return rows
}

// reportStatistics takes as many series as fit.
func reportStatistics(statistics *series.Statistics, room int) (reports []seriesReport, note string) {
	all := statistics.All()
	reports = []seriesReport{}
	for _, s := range all {
		if room -= len(s.Name) + seriesCost; room < 0 && len(reports) > 0 {
			break
		}
		report := seriesReport{Name: s.Name, Count: s.Count, Min: s.Min, Max: s.Max, Mean: rounded(s.Mean())}
		if slope := s.Slope(); !math.IsNaN(slope) && !math.IsInf(slope, 0) {
			report.Slope = new(rounded(slope))
		}
		reports = append(reports, report)
	}
	return reports, strings.TrimSpace(noteIf(len(all) == 0, "No named numbers, such as temp=21.5, were found. ") +
		noteIf(len(all) > len(reports), "%d series with fewer values are left out. ", len(all)-len(reports)) +
		noteIf(statistics.Unnamed > 0, "%d values are not counted, since there were over %d names.", statistics.Unnamed,
			series.MaxSeries))
}

// rounded keeps ten digits, and gives a number that JSON can hold.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 10, 64), 64) // Past the range it is infinite.
	return min(max(x, -math.MaxFloat64), math.MaxFloat64)
}

func describeSeries(all []seriesReport) string {
	var rows []string
	for _, s := range all {
		rows = append(rows, fmt.Sprintf("%s: %d values from %v to %v, mean %v%s", s.Name, s.Count, s.Min, s.Max, s.Mean,
			noteIf(s.Slope != nil, ", %+v a second", valueOr(s.Slope, 0))))
	}
	return strings.Join(rows, "\n")
}

// addEvents lists the crashes, a bus's alarms, the boots and the app's notes.
// If they are many, those that tell most stay.
func (r *historyReport) addEvents(ctx context.Context, read *reading) (note string, err error) {
	finder, _ := boots.NewFinder(read.Lines(), read.Values.BootPattern) // A bad pattern is left out.
	booted, err := finder.List(ctx, read.Journal, read.span, read.IsLive())
	if err != nil {
		return "", err
	}
	crashed, err := crash.Sightings(ctx, read.Journal, read.span)
	var crashes, alarms, starts, notes []eventReport
	report := func(at time.Time, offset int64, kind, text string) eventReport {
		return eventReport{at.Format(lines.TimeLayout), offset, kind, shorten(text, longestExample)}
	}
	for _, c := range crashed[:min(len(crashed), mostEvents/2)] {
		crashes = append(crashes, report(c.Time, c.Offset, "crash", c.Cause))
	}
	for _, b := range booted[:min(len(booted), mostEvents)] {
		starts = append(starts, report(b.Time, b.From, "boot", cmp.Or(b.Reason(), b.FirmwareText())))
	}
	total := len(crashed) + len(booted)
	for record := range read.Journal.Runs(read.span.From, min(read.span.To, read.span.From+largestUnaskedSummary)) {
		if record.Kind != journal.Note {
			continue
		}
		total++
		e, isEvent := event.In(record)
		isAlarm := isEvent && (e.Raises() || e.Ends())
		isRepeated := slices.ContainsFunc(notes, func(earlier eventReport) bool { return earlier.Kind == string(e.Kind) })
		switch {
		case isAlarm && len(alarms) < mostEvents:
			alarms = append(alarms, report(record.Time, record.Offset, string(e.Kind), string(record.Data)))
		case isAlarm || isRepeated || len(notes) == mostEvents:
		case e.Kind == event.TimedOut || e.Kind == event.Damaged: // The first stands for all.
			notes = append(notes, report(record.Time, record.Offset, string(e.Kind), string(record.Data)))
		default:
			notes = append(notes, report(record.Time, record.Offset, "note", string(record.Data)))
		}
	}
	r.Events = slices.Concat(crashes, alarms, starts, notes)
	r.Events = r.Events[:min(len(r.Events), mostEvents)]
	slices.SortFunc(r.Events, func(a, b eventReport) int { return cmp.Compare(a.Offset, b.Offset) })
	return noteIf(total > len(r.Events), "That time has %d events, with %d boots and %d crashes; "+
		"see serial_boots, serial_crashes and serial_report.", total, len(booted), len(crashed)), err
}
