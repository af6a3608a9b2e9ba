package symbols

import (
	"cmp"
	"debug/dwarf"
	"iter"
	"slices"

	"github.com/ianlancetaylor/demangle"
)

// unit is one compilation unit. Its functions and lines are read when an address first falls into it.
type unit struct {
	entry  *dwarf.Entry
	ranges [][2]uint64

	isRead bool
	// bodies holds the entries of its functions, by the start of each piece of their code.
	bodies map[uint64][]body
	rows   []row
	files  []*dwarf.LineFile
}

type body struct {
	offset dwarf.Offset
	end    uint64
}

// row is the code of one line. sequence is where the run of rows that it belongs to starts.
type row struct {
	start, end, sequence uint64
	file                 *dwarf.LineFile
	line                 int
}

func holds(ranges [][2]uint64, address uint64) bool {
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
}

func unitsOf(debug *dwarf.Data) (units []*unit) {
	for reader := debug.Reader(); ; reader.SkipChildren() {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			return units
		}
		if ranges, _ := debug.Ranges(entry); len(ranges) > 0 {
			units = append(units, &unit{entry: entry, ranges: ranges})
		}
	}
}

func (u *unit) read(debug *dwarf.Data) {
	if u.isRead {
		return
	}
	u.isRead, u.bodies = true, map[uint64][]body{}
	u.readRows(debug)
	for entry := range entriesUnder(debug, u.entry.Offset) {
		if entry.Tag == dwarf.TagSubprogram {
			ranges, _ := debug.Ranges(entry)
			for _, r := range ranges {
				u.bodies[r[0]] = append(u.bodies[r[0]], body{entry.Offset, r[1]})
			}
		}
	}
}

// entriesUnder yields an entry, and then all that it contains, each before its own children.
func entriesUnder(debug *dwarf.Data, offset dwarf.Offset) iter.Seq[*dwarf.Entry] {
	return func(yield func(*dwarf.Entry) bool) {
		reader := debug.Reader()
		reader.Seek(offset)
		for depth := 0; ; {
			entry, err := reader.Next()
			switch {
			case entry == nil || err != nil:
				return
			case entry.Tag == 0:
				depth--
			case !yield(entry):
				return
			case entry.Children:
				depth++
			}
			if depth <= 0 {
				return
			}
		}
	}
}

func (u *unit) readRows(debug *dwarf.Data) {
	reader, _ := debug.LineReader(u.entry)
	if reader == nil {
		return
	}
	var sequence uint64
	previous := dwarf.LineEntry{EndSequence: true}
	for entry := (dwarf.LineEntry{}); reader.Next(&entry) == nil; previous = entry {
		if previous.EndSequence {
			sequence = entry.Address
		} else if entry.Address > previous.Address {
			u.rows = append(u.rows, row{previous.Address, entry.Address, sequence, previous.File, previous.Line})
		}
	}
	u.files = reader.Files()
}

// placesIn returns nil unless the unit describes the function.
func (t *Table) placesIn(u *unit, f function, address uint64) (places []Place) {
	u.read(t.debug)
	place, hasLine := t.lineIn(u, address)
	chain := t.callsAt(u, f, address)
	if chain == nil && !hasLine {
		return nil
	}
	for i := len(chain) - 1; i > 0; i-- {
		place.Function = t.nameOf(chain[i])
		places = append(places, place)
		place = u.callSite(chain[i])
	}
	place.Function = demangle.Filter(f.name)
	if chain != nil && place.Function == f.name { // The symbol may have a suffix such as .constprop.0.
		place.Function = cmp.Or(t.nameOf(chain[0]), f.name)
	}
	return append(places, place)
}

// lineIn passes over the rows of discarded functions. The linker leaves those at address 0.
func (t *Table) lineIn(u *unit, address uint64) (Place, bool) {
	for _, r := range u.rows {
		if address < r.start || address >= r.end || r.file == nil {
			continue
		}
		if _, isCode := t.functionAt(r.sequence); isCode || r.sequence > 1 {
			return Place{File: r.file.Name, Line: r.line}, true
		}
	}
	return Place{}, false
}

// callsAt returns the function's entry, and then the inlined calls that hold the address, outermost first.
func (t *Table) callsAt(u *unit, f function, address uint64) (chain []*dwarf.Entry) {
	i := slices.IndexFunc(u.bodies[f.start], func(b body) bool { return b.end >= f.end })
	if i < 0 {
		return nil
	}
	for entry := range entriesUnder(t.debug, u.bodies[f.start][i].offset) {
		if chain == nil {
			chain = append(chain, entry)
		} else if entry.Tag == dwarf.TagInlinedSubroutine {
			if ranges, _ := t.debug.Ranges(entry); holds(ranges, address) {
				chain = append(chain, entry)
			}
		}
	}
	return chain
}

func (u *unit) callSite(inlined *dwarf.Entry) Place {
	line, _ := inlined.Val(dwarf.AttrCallLine).(int64)
	index, known := inlined.Val(dwarf.AttrCallFile).(int64)
	if !known || index < 0 || int(index) >= len(u.files) || u.files[index] == nil {
		return Place{}
	}
	return Place{File: u.files[index].Name, Line: int(line)}
}

// nameOf follows an entry to its declaration. A mangled name comes first, since it has the class and the parameters.
func (t *Table) nameOf(entry *dwarf.Entry) (name string) {
	const oldLinkageName, mostSteps = dwarf.Attr(0x2007), 8
	for step := 0; entry != nil && step < mostSteps; step++ {
		if mangled, ok := cmp.Or(entry.Val(dwarf.AttrLinkageName), entry.Val(oldLinkageName)).(string); ok {
			return demangle.Filter(mangled)
		}
		plain, _ := entry.Val(dwarf.AttrName).(string)
		name = cmp.Or(name, plain)
		origin, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		reader := t.debug.Reader()
		reader.Seek(origin)
		entry, _ = reader.Next()
	}
	return name
}
