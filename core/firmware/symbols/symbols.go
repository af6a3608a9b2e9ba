// Package symbols places code addresses in an ELF file: function, file and line, with inlined calls.
//
// The symbol table decides which function holds an address. The debug information of functions that the linker
// has discarded may overlap real ones, so it counts only where it agrees.
package symbols

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"serialdeck/core/base/coded"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"github.com/ianlancetaylor/demangle"
)

// maxSize bounds the file, all of which is read: it may be rebuilt while it is in use.
const maxSize = 1 << 30

// Place is a point in the source. File is empty if only the function is known.
type Place struct {
	Function, File string
	Line           int
}

// Table is one version of one file. It is safe for concurrent use.
type Table struct {
	Path     string
	Modified time.Time
	Machine  elf.Machine
	// SHA256 returns the file's hash in hex, as ESP-IDF prints it.
	SHA256 func() string

	size       int64
	functions  []function
	frameRules func() frame.FrameDescriptionEntries

	mu sync.Mutex
	// debug is nil if the file has no debug information.
	debug *dwarf.Data
	units []*unit
}

type function struct {
	name       string
	start, end uint64
}

// Open reads a linked ELF file.
func Open(path string) (*Table, error) {
	t, err := open(path)
	if err != nil {
		return nil, coded.Errorf("cannot_use", "cannot use %s: %w", path, err)
	}
	return t, nil
}

func open(path string) (*Table, error) {
	stat, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, coded.Errorf("does_not_exist", "it does not exist")
	case err != nil:
		return nil, err
	case !stat.Mode().IsRegular() || stat.Size() > maxSize:
		return nil, coded.Errorf("not_regular_file_up", "it is not a regular file of up to 1 GiB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil, coded.Errorf("not_elf_file",
			"it is not an ELF file; choose the .elf that the linker made, not the .bin or .hex")
	}
	t := &Table{Path: path, Modified: stat.ModTime(), size: stat.Size()}
	t.SHA256 = sync.OnceValue(func() string { return fmt.Sprintf("%x", sha256.Sum256(data)) })
	return t, t.load(data)
}

func (t *Table) load(data []byte) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // debug/elf does not promise to survive a damaged file.
			err = coded.Errorf("symbols_damaged", "it is damaged (%v)", fault)
		}
	}()
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return coded.Errorf("damaged_still_being", "it is damaged, or still being written (%w)", err)
	}
	if file.Type == elf.ET_REL {
		return coded.Errorf("object_file_choose", "it is an object file; choose the linked program")
	}
	t.Machine = file.Machine
	t.frameRules = sync.OnceValue(func() frame.FrameDescriptionEntries { return frameRulesOf(file) })
	t.functions = functionsOf(file)
	if len(t.functions) == 0 {
		return coded.Errorf("stripped_symbols_use", "it is stripped of its symbols; use the file from before strip")
	}
	if debug, err := file.DWARF(); err == nil { // Without it, functions are still named.
		t.debug, t.units = debug, unitsOf(debug)
	}
	return nil
}

func functionsOf(file *elf.File) (functions []function) {
	all, _ := file.Symbols() // A file without them has no functions.
	for _, symbol := range all {
		if elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || symbol.Size == 0 || symbol.Section == elf.SHN_UNDEF {
			continue
		}
		start := symbol.Value
		if file.Machine == elf.EM_ARM {
			start &^= 1 // The Thumb bit.
		}
		functions = append(functions, function{symbol.Name, start, start + symbol.Size})
	}
	slices.SortStableFunc(functions, func(a, b function) int { return cmp.Compare(a.start, b.start) })
	return functions
}

// HasLines reports whether the file has debug information.
func (t *Table) HasLines() bool { return len(t.units) > 0 }

// IsCurrent reports whether the file on the disk is still this version.
func (t *Table) IsCurrent() bool {
	stat, err := os.Stat(t.Path)
	return err == nil && stat.Size() == t.size && stat.ModTime().Equal(t.Modified)
}

func (t *Table) functionAt(address uint64) (function, bool) {
	after := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].start > address })
	if after == 0 || address >= t.functions[after-1].end {
		return function{}, false
	}
	return t.functions[after-1], true
}

// Lookup returns the places of an address, innermost first. It returns none for an address in no function.
func (t *Table) Lookup(address uint64) (places []Place) {
	f, found := t.functionAt(address)
	if !found {
		return nil
	}
	bare := []Place{{Function: demangle.Filter(f.name)}}
	t.mu.Lock()
	defer t.mu.Unlock()
	defer func() {
		if recover() != nil { // Nor does debug/dwarf.
			places = bare
		}
	}()
	for _, u := range t.units {
		if holds(u.ranges, address) {
			if places := t.placesIn(u, f, address); places != nil {
				return places
			}
		}
	}
	return bare
}

// BeginsFunction reports whether an address is the first of a function.
func (t *Table) BeginsFunction(address uint64) bool {
	f, found := t.functionAt(address)
	return found && f.start == address
}
