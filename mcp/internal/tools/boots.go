package tools

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/firmware/boots"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/record/lines"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
)

const (
	// bootsBudget keeps a result under 4 kB, unless the caller has given a count.
	bootsBudget, compactBootsBudget = 3400, 1500
	// mostDiffering bounds each list of a comparison, and mostOddLines each of an odd boot.
	mostDiffering, mostOddLines = 10, 3
)

type bootsArgs struct {
	Pattern string `arg:"pattern" range:"0,4096" help:"RE2 for the first line of a boot, if yours is not recognised."`
	Compare []int  `arg:"compare" most:"2" limit:"1,1e9" help:"Two boots' numbers, with the same since."`
	Count   int    `arg:"count" limit:"1,1000" help:"1 gives the odd one."`
	timeArgs
	portArg
}

func bootsTool() Tool {
	return declare(Tool{
		Name: "serial_boots", Nature: Observes, errors: allAsResults,
		Description: "List a board's boots with reset reason, uptime, firmware and crash, and say what differs in the " +
			"odd one. Or compare two.",
	}, serialBoots)
}

func (a bootsArgs) check() error {
	if len(a.Compare) == 1 {
		return errors.New("compare needs two boots' numbers")
	}
	_, err := boots.NewFinder(lines.Options{}, a.Pattern)
	if err != nil {
		return badArgument("pattern", err)
	}
	return nil
}

type bootReport struct {
	Number     int    `json:"number"`
	Time       string `json:"time"`
	Offset     int64  `json:"offset"`
	Reason     string `json:"reason"`
	DurationMs int64  `json:"duration_ms"`
	// AtLeast marks a duration whose end was not seen.
	AtLeast  bool   `json:"at_least,omitempty"`
	Firmware string `json:"firmware"`
	Crash    string `json:"crash,omitempty"`
}

type oddReport struct {
	Number      int      `json:"number"`
	CompareWith int      `json:"compare_with"`
	Extra       []string `json:"extra,omitempty"`
	Missing     []string `json:"missing,omitempty"`
	Numbers     []string `json:"odd_numbers,omitempty"`
	Others      []int    `json:"also_odd,omitempty"`
}

type changeReport struct {
	First  string `json:"first"`
	Second string `json:"second"`
}

type bootsReport struct {
	Boots        []bootReport   `json:"boots"`
	Total        int            `json:"total"`
	Odd          *oddReport     `json:"odd,omitempty"`
	OnlyInFirst  []string       `json:"only_in_first,omitzero"`
	OnlyInSecond []string       `json:"only_in_second,omitzero"`
	Changed      []changeReport `json:"changed,omitzero"`
}

// bootList is one call of serial_boots.
type bootList struct {
	*reading
	finder boots.Finder
	all    []boots.Boot
	report bootsReport
	budget int
}

func serialBoots(ctx context.Context, c *call, a bootsArgs) (*result, error) {
	r, err := c.read(ctx, a.Port, a.timeArgs)
	if err != nil {
		return nil, err
	}
	l := &bootList{reading: r, budget: bootsBudget}
	if c.Compact {
		l.budget = compactBootsBudget
	}
	l.finder, err = boots.NewFinder(r.Lines(), a.Pattern)
	if a.Pattern == "" {
		l.finder, _ = boots.NewFinder(r.Lines(), r.Values.BootPattern) // A bad one is left out.
	}
	if err == nil {
		l.all, err = l.finder.List(ctx, r.Journal, r.span, r.IsLive())
	}
	if err != nil {
		return nil, err
	}
	l.report = bootsReport{Boots: []bootReport{}, Total: len(l.all)}
	var note string
	if len(a.Compare) == 2 {
		note, err = l.compare(ctx, a.Compare[0], a.Compare[1])
	} else {
		note, err = l.list(ctx, a.Count)
		c.lookedTo(r, r.span.To)
	}
	if err != nil {
		return nil, err
	}
	return addNotes(fields(l.report), note, r.notes()), nil
}

func (l *bootList) describe(ctx context.Context, index int) bootReport {
	b := l.all[index]
	report := bootReport{
		Number: index + 1, Time: b.Time.Format(lines.TimeLayout), Offset: b.From, Reason: b.Reason(),
		DurationMs: b.Uptime.Milliseconds(), AtLeast: b.IsOpenEnded, Firmware: shorten(b.FirmwareText(), longestExample),
	}
	var table *symbols.Table
	var listed *crash.List
	if l.Port != nil {
		listed = crash.Latest(l.Port)
		table = listed.Table
	}
	for _, first := range crash.Read(ctx, l.Journal, b.Crashes[:min(len(b.Crashes), 1)], table, listed) {
		report.Crash = shorten(first.Summary(), longestContext) +
			noteIf(len(b.Crashes) > 1, ", and %d more", len(b.Crashes)-1)
	}
	return report
}

// list gives the latest boots that fit, and the odd one in any case.
func (l *bootList) list(ctx context.Context, count int) (note string, err error) {
	if len(l.all) == 0 {
		return "No boot was recognised. Those of ESP32, ESP8266, Zephyr, U-Boot, Linux and MicroPython are; " +
			"for others give pattern.", nil
	}
	odd, err := l.finder.FindOdd(ctx, l.Journal, l.all)
	if err != nil {
		return "", err
	}
	if odd != nil {
		l.report.Odd = &oddReport{
			odd.Index + 1, odd.Usual + 1, textsOf(odd.Extra), textsOf(odd.Missing), textsOf(odd.Numbers), nil,
		}
		for _, index := range odd.Others {
			l.report.Odd.Others = append(l.report.Odd.Others, index+1)
		}
		l.report.Boots = append(l.report.Boots, l.describe(ctx, odd.Index))
	}
	room := l.budget - len(jsontext.Compact(l.report))
	for index := len(l.all) - 1; index >= 0 && (count == 0 || len(l.report.Boots) < count); index-- {
		if odd != nil && index == odd.Index {
			continue
		}
		report := l.describe(ctx, index)
		if room -= len(jsontext.Compact(report)); room < 0 && count == 0 {
			break
		}
		l.report.Boots = append(l.report.Boots, report)
	}
	slices.SortFunc(l.report.Boots, func(a, b bootReport) int { return a.Number - b.Number })
	return noteIf(len(l.report.Boots) < len(l.all), "These are %d of them; give count for more.", len(l.report.Boots)), nil
}

func textsOf(all []boots.Line) (texts []string) {
	for _, line := range all[:min(len(all), mostOddLines)] {
		texts = append(texts, shorten(line.Text, longestExample))
	}
	return texts
}

func (l *bootList) compare(ctx context.Context, first, second int) (note string, err error) {
	if highest := max(first, second); highest > len(l.all) {
		return "", errors.New(strings.TrimSpace(fmt.Sprintf(
			"there is no boot %d: %d were found; give the same since and pattern as when you listed them. %s",
			highest, len(l.all), l.notes())))
	}
	rows, err := l.finder.Compare(ctx, l.Journal, l.all, first-1, second-1)
	r, differing := &l.report, 0
	r.Boots = []bootReport{l.describe(ctx, first-1), l.describe(ctx, second-1)}
	r.OnlyInFirst, r.OnlyInSecond, r.Changed = []string{}, []string{}, []changeReport{}
	for _, row := range rows {
		a, b := shorten(row.First.Text, longestExample), shorten(row.Second.Text, longestExample)
		switch {
		case row.Difference == boots.Same:
			continue
		case row.Difference == boots.OnlyInFirst && len(r.OnlyInFirst) < mostDiffering:
			r.OnlyInFirst = append(r.OnlyInFirst, a)
		case row.Difference == boots.OnlyInSecond && len(r.OnlyInSecond) < mostDiffering:
			r.OnlyInSecond = append(r.OnlyInSecond, b)
		case row.Difference == boots.Changed && len(r.Changed) < mostDiffering/2:
			r.Changed = append(r.Changed, changeReport{a, b})
		}
		differing++
	}
	leftOut := differing - len(r.OnlyInFirst) - len(r.OnlyInSecond) - len(r.Changed)
	return strings.TrimSpace(
		noteIf(leftOut > 0, "%d later differences are left out; read on with serial_history. ", leftOut) +
			noteIf(l.all[first-1].IsLong() || l.all[second-1].IsLong(),
				"Of a long boot, only its start and its end are compared.")), err
}
