package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"serialdeck/core/base/disk"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regimport"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/session"
	"serialdeck/core/text/sheet"
	"slices"
	"strings"
)

// readFile reads a file under the roots.
func (c *call) readFile(ctx context.Context, path string) ([]byte, error) {
	resolved, err := c.Hub.Roots.Permit(ctx, c.client, "", "read", path)
	if err != nil {
		return nil, err
	}
	file, err := disk.OpenRegular(resolved)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return sheet.Load(file)
}

type importReport struct {
	mapReport
	Saved        bool                `json:"saved"`
	TotalSkipped int                 `json:"total_skipped"`
	Skipped      []regimport.Skipped `json:"skipped"`
	Unused       []string            `json:"unused"`
	// Changes are against the map that has the name already.
	TotalChanges *int            `json:"total_changes,omitempty"`
	Changes      []regmap.Change `json:"changes,omitempty"`
	// Live holds the values of the rows that are listed, and Better the ways to read the file that make more sense.
	Live   map[string]string  `json:"live,omitempty"`
	Better []regimport.Choice `json:"better,omitempty"`
}

// importing is one call's import.
type importing struct {
	raw     []byte
	options regimport.Options
	regimport.Import
	// old is the map that has the name already, if one has.
	old   *regmap.Map
	trial regimport.Trial
}

func (a mapArgs) read(ctx context.Context, c *call) (im importing, err error) {
	brand, err := regmap.BrandOf(cmp.Or(a.Brand, regmap.GenericBrand))
	im.raw = []byte(a.CSV)
	if err == nil && a.LocalPath != "" {
		im.raw, err = c.readFile(ctx, a.LocalPath)
	}
	if err != nil {
		return im, err
	}
	fileName := strings.TrimSuffix(filepath.Base(a.LocalPath), filepath.Ext(a.LocalPath))
	base := regmap.Map{Name: cmp.Or(strings.TrimSpace(a.Name), fileName), Brand: brand.Name, Slave: 1}
	if old, missing := c.PLC.Maps.Get(base.Name); missing == nil {
		im.old, base.Answers, base.Slave = &old, old.Answers, old.Slave
	}
	im.options = regimport.Options{Base: base, FileName: fileName, Answers: regmap.Answers{
		Numbering: a.Numbering, Columns: a.Columns, Words: a.Words, Table: a.Table, Order: a.Order, Encoding: a.Encoding,
		Sheet: a.Sheet,
	}}
	im.Import, err = regimport.Read(im.raw, im.options)
	im.Map.Slave = valueOr(a.Slave, im.Map.Slave)
	if im.old != nil {
		im.Map = im.Map.Inheriting(*im.old, false)
	}
	if err == nil && a.Live {
		err = im.try(ctx, c, a.Port)
	}
	if err == nil && im.Questions != nil {
		return im, im.refusal()
	}
	return im, cmp.Or(err, im.Err())
}

func (im *importing) try(ctx context.Context, c *call, portName string) error {
	target, err := c.client.Resolve(ctx, portName)
	if err != nil {
		return err
	}
	read := func(ctx context.Context, slave int, points []regmap.Point) ([]poll.Reading, error) {
		return c.PLC.Read(ctx, c.client, target, slave, points)
	}
	im.trial, err = regimport.Try(ctx, im.raw, im.options, im.Map.Slave, read)
	return err
}

// refusal puts before each question about a word where its answer goes.
func (im *importing) refusal() error {
	lines := []string{"nothing was imported; answer all of these in one call, with numbering, " +
		"columns as {heading: meaning}, or words as {topic: {word: answer}}:"}
	for _, q := range im.Questions {
		lines = append(lines, noteIf(q.Topic != "", "words.%s: ", q.Topic)+q.Text.Error())
	}
	if slices.ContainsFunc(im.Questions, func(q regimport.Question) bool { return q.Column != "" }) {
		lines = append(lines, "A column can mean: "+strings.Join(regimport.Meanings, ", "))
	}
	for _, better := range im.trial.Better {
		lines = append(lines, fmt.Sprintf("The device's values make sense with numbering %s and order %s.", better.Numbering,
			better.Order))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func importMap(ctx context.Context, c *call, a mapArgs) (*result, error) {
	const room, mostSkipped, mostUnused, mostChanges = 2000, 10, 20, 10
	im, err := a.read(ctx, c)
	if err == nil {
		err = c.keepMap(ctx, a, im.Map)
	}
	if err != nil {
		return nil, session.BadArgument(err)
	}
	rows, note, err := a.report(im.Map, room)
	unused := im.Unused()
	report := importReport{
		mapReport: rows, Saved: !a.Preview, TotalSkipped: len(im.Skipped),
		Skipped: im.WorstSkipped(max(a.Count, mostSkipped)),
		Unused:  append([]string{}, unused[:min(len(unused), mostUnused)]...),
		Live:    im.liveValues(a.From, len(rows.Rows)), Better: im.trial.Better,
	}
	if im.old != nil {
		changes := im.old.ChangesTo(im.Map)
		report.TotalChanges, report.Changes = new(len(changes)), changes[:min(len(changes), max(a.Count, mostChanges))]
	}
	return addNotes(fields(report), append(im.Notes, note)...), err
}

func (im *importing) liveValues(from, count int) map[string]string {
	points, _ := im.Map.Points() // The import has checked them.
	values := map[string]string{}
	for i := from; i < min(from+count, len(im.trial.Readings)); i++ {
		if reading := im.trial.Readings[i]; reading.Err != nil {
			values[points[i].Name] = "failed: " + shorten(reading.Err.Error(), 60)
		} else {
			values[points[i].Name] = points[i].Show(reading.Words)
		}
	}
	return values
}
