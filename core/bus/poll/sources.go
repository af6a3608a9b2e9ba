package poll

import (
	"fmt"
	"math"
	"serialdeck/core/analyse/series"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"slices"
)

// Source is a row whose values are taken from the traffic.
type Source struct {
	// Title tells it from all others of its port.
	Title string
	Slave int
	regmap.Point
}

// Sources returns the table's rows that have numbers.
func (t *Table) Sources() []Source {
	return slices.DeleteFunc(sourcesOf(t.AppendRows(nil)), func(s Source) bool { return s.Type == modbus.String })
}

// SourcesOf returns the rows of some maps.
func SourcesOf(maps []regmap.Map) ([]Source, error) {
	rows, err := rowsOf(maps)
	return sourcesOf(rows), err
}

// sourcesOf tells rows with one name apart by their slaves or addresses.
func sourcesOf(rows []Live) (sources []Source) {
	uses, taken := map[string]int{}, map[string]bool{}
	for i := range rows {
		uses[rows[i].Name]++
	}
	for i := range rows {
		row := &rows[i]
		title := row.Name
		if uses[title] > 1 {
			title = fmt.Sprintf("%s (slave %d)", title, row.SlaveID)
		}
		if taken[title] {
			title += " " + row.Where()
		}
		taken[title] = true
		sources = append(sources, Source{title, row.SlaveID, row.Point})
	}
	return sources
}

// Reader finds the words of some rows in a bus's frames, which it must get in order.
type Reader struct {
	sources  []Source
	pairings []regmap.Pairing
	// touched holds, for each read that has been seen, the sources that it has a register of.
	touched map[readKey][]int
}

type readKey struct {
	slave, address, count int
	function              modbus.Function
}

// NewReader returns one that has seen no frame.
func NewReader(sources []Source) *Reader {
	return &Reader{sources, make([]regmap.Pairing, len(sources)), map[readKey][]int{}}
}

// Touched returns the places of the sources that a read has a register or the power of.
func (r *Reader) Touched(request *modbus.Request) []int {
	const mostReads = 1 << 14
	key := readKey{request.Slave, request.Address, request.Count, request.Function}
	places, isKnown := r.touched[key]
	if isKnown {
		return places
	}
	for i := range r.sources {
		source := &r.sources[i]
		if _, _, _, whole := source.Span(request); source.Slave == request.Slave && (whole || source.Power.IsIn(request)) {
			places = append(places, i)
		}
	}
	if len(r.touched) == mostReads {
		clear(r.touched)
	}
	r.touched[key] = places
	return places
}

// Read calls found for each source that a frame completes, by its place. The words are nil if the read was refused.
func (r *Reader) Read(f *frame.Frame, found func(place int, words []uint16)) {
	heard := frame.ModbusOf(f)
	if !f.OK || !heard.IsReply || heard.Request.Writes() {
		return
	}
	values := heard.Values()
	for _, i := range r.Touched(&heard.Request) {
		point := &r.sources[i].Point
		if values == nil {
			if _, _, _, whole := point.Span(&heard.Request); whole {
				found(i, nil)
			}
		} else if words := r.pairings[i].Take(point, &heard.Request, values, f.Time); words != nil {
			found(i, words)
		}
	}
}

// SeriesOf takes the values of rows from the replies that a Modbus codec finds. A row with no value has a gap.
func SeriesOf(codec *frame.Codec, sources []Source) series.Source {
	var key []byte
	for _, source := range sources {
		key = fmt.Appendf(key, "%q %d %#v", source.Title, source.Slave, source.Coding())
	}
	return series.NewSource(codec, string(key), func() series.Extractor {
		reader := NewReader(sources)
		return func(f *frame.Frame) (values []frame.Value) {
			reader.Read(f, func(i int, words []uint16) {
				value := frame.Value{Name: sources[i].Title, Number: math.NaN()}
				if words != nil {
					value.Number = sources[i].Number(words)
				}
				values = append(values, value)
			})
			return values
		}
	})
}
