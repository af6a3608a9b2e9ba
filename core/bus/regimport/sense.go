package regimport

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/sheet"
	"slices"
)

const (
	// mostLive is how many rows are read for a preview, and mostTried how many of those under each other numbering.
	mostLive, mostTried = 200, 40
)

// Reader reads points from the device. slave is for those that have none of their own.
type Reader func(ctx context.Context, slave int, points []regmap.Point) ([]poll.Reading, error)

// Choice is a way to read a file, and how well the device's values bear it out.
type Choice struct {
	Numbering regmap.Numbering `json:"numbering"`
	Order     modbus.Order     `json:"order"`
	// Sensible counts the rows whose values are likely, and Odd those whose values are not, or that cannot be read.
	Sensible int `json:"sensible"`
	Odd      int `json:"odd"`
}

func (c Choice) score() int { return c.Sensible - c.Odd }

// Trial is what a device has to say about a file.
type Trial struct {
	// Readings are those of the first rows, as the file is read now. There are none while it has questions.
	Readings []poll.Reading
	// Better holds the choices that make the most sense, if the present one clearly does not. They do equally well.
	Better []Choice
}

// Try reads a slave as the file says, and as it might have meant. It only reads.
func Try(ctx context.Context, raw []byte, o Options, slave int, read Reader) (trial Trial, err error) {
	present, err := Read(raw, o)
	if err != nil {
		return trial, err
	}
	t := trier{read: read, slave: slave, known: map[request]poll.Reading{}}
	points, _ := present.Map.Points() // The import has checked them.
	trial.Readings, err = t.readAll(ctx, points[:min(len(points), mostLive)])
	isSilent := !slices.ContainsFunc(trial.Readings, func(r poll.Reading) bool { return !modbus.Unanswered(r.Err) })
	if err != nil || isSilent && len(points) > 0 {
		return trial, err
	}
	o.Encoding = present.Map.Answers.Encoding
	choices, err := t.rateAll(ctx, raw, o)
	if err != nil || choices == nil {
		return trial, err
	}
	best := slices.MaxFunc(choices, func(a, b Choice) int { return a.score() - b.score() })
	now, err := t.rate(ctx, points)
	if margin := max(best.Sensible/5, 1); best.Sensible > 2*best.Odd &&
		(len(points) == 0 || best.score() >= now.score()+margin) {
		trial.Better = slices.DeleteFunc(choices, func(c Choice) bool { return c.score() < best.score() })
	}
	return trial, err
}

// trier reads no register twice, so that all choices are judged by the same values.
type trier struct {
	read  Reader
	slave int
	known map[request]poll.Reading
}

type request struct {
	slave       regmap.Optional[int]
	place, more regmap.Place
	size        int
}

func requestFor(p *regmap.Point) request { return request{p.Slave, p.Place, p.Power.Place, p.Size()} }

func (t *trier) readAll(ctx context.Context, points []regmap.Point) (readings []poll.Reading, err error) {
	unread := slices.DeleteFunc(slices.Clone(points), func(p regmap.Point) bool {
		_, isKnown := t.known[requestFor(&p)]
		return isKnown
	})
	fresh, err := t.read(ctx, t.slave, unread)
	if err != nil {
		return nil, err
	}
	for i := range unread {
		t.known[requestFor(&unread[i])] = fresh[i]
	}
	for i := range points {
		readings = append(readings, t.known[requestFor(&points[i])])
	}
	return readings, nil
}

// rateAll leaves out the choices that give the same values as an earlier one, by the same requests.
func (t *trier) rateAll(ctx context.Context, raw []byte, o Options) (choices []Choice, err error) {
	sheets, err := sheet.Read(raw, o.Encoding)
	seen := map[string]bool{}
	for _, o.Numbering = range []regmap.Numbering{regmap.Modicon, regmap.Wire, regmap.OneBased} {
		for _, order := range modbus.Orders {
			o.Order = modbus.Order(order)
			im, _ := readSheets(sheets, o) // One that fails has no rows.
			points, _ := im.Map.Points()
			if key := keyOf(points); err == nil && len(points) > 0 && !seen[key] {
				var choice Choice
				choice, err = t.rate(ctx, points)
				choice.Numbering, choice.Order = o.Numbering, o.Order
				choices, seen[key] = append(choices, choice), true
			}
		}
	}
	return choices, err
}

func keyOf(points []regmap.Point) string {
	var key []byte
	for _, p := range points {
		swapsBytes := p.Order == "BADC" || p.Order == "DCBA"
		swapsWords := p.Type.Words() > 1 && (p.Order == "CDAB" || p.Order == "DCBA")
		key = fmt.Append(key, p.Place, swapsBytes, swapsWords)
	}
	return string(key)
}

// rate looks at the rows that can tell most.
func (t *trier) rate(ctx context.Context, points []regmap.Point) (c Choice, err error) {
	points = slices.Clone(points[:min(len(points), mostLive)])
	tellsLittle := func(p regmap.Point) int {
		if _, hasRange := usualRanges[wordOf(p.Unit)]; hasRange || p.Size() > 1 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(points, func(a, b regmap.Point) int { return tellsLittle(a) - tellsLittle(b) })
	points = points[:min(len(points), mostTried)]
	readings, err := t.readAll(ctx, points)
	for i, reading := range readings {
		switch isLikely, tells := likelihood(&points[i], reading.Words); {
		case !tells:
		case isLikely:
			c.Sensible++
		default:
			c.Odd++
		}
	}
	return c, err
}

// usualRanges holds the values that most devices have, by the letters of their unit.
var usualRanges = map[string][2]float64{
	"v": {0.5, 1500}, "vac": {0.5, 1500}, "vdc": {0.5, 1500}, "volts": {0.5, 1500}, "a": {-5000, 5000},
	"hz": {1, 600}, "c": {-60, 400}, "bar": {-1, 1000},
}

// likelihood judges one reading. A zero tells nothing, nor does a bare 16-bit number.
func likelihood(p *regmap.Point, words []uint16) (isLikely, tells bool) {
	const smallest, largest, largestCount = 1e-4, 1e9, 1 << 26
	if words == nil {
		return false, true
	}
	if slices.Max(words) == 0 || !p.IsAvailable(words) || p.IsFlag() {
		return false, false
	}
	number := p.Number(words)
	usual, hasRange := usualRanges[wordOf(p.Unit)]
	if p.Unit == "%" {
		usual, hasRange = [2]float64{-100, 200}, true
	}
	switch magnitude := math.Abs(number); {
	case p.Type == modbus.String:
		return false, false
	case math.IsNaN(number), p.Type[0] == 'f' && (magnitude < smallest || magnitude > largest):
		return false, true
	case p.States != "":
		return p.StateOf(number) != "", true
	case p.Min.Given && p.Max.Given:
		return number >= p.Min.Value && number <= p.Max.Value, true
	case hasRange:
		return number >= usual[0] && number <= usual[1], true
	case p.Type[0] == 'f':
		return true, true
	}
	return math.Abs(number/cmp.Or(p.Scale, 1)) < largestCount, p.Size() > 1
}
