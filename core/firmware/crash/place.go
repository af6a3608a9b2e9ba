package crash

import (
	"debug/elf"
	"fmt"
	"serialdeck/core/firmware/symbols"
	"slices"
	"strings"
	"time"
)

// mismatch says why a file may not be what the board runs. A hash from the board settles that.
func mismatch(table *symbols.Table, boardHash string, flashedAt time.Time) string {
	switch {
	case boardHash != "" && !strings.HasPrefix(table.SHA256(), boardHash):
		return fmt.Sprintf("The board runs another build: it prints the hash %s, and the ELF file has %s.", boardHash,
			table.SHA256()[:len(boardHash)])
	case boardHash == "" && !flashedAt.IsZero() && table.Modified.After(flashedAt):
		return "The ELF file is newer than the last flash, so its places may be wrong."
	case !table.HasLines():
		return "The ELF file has no debug information, so only functions are named. Build with -g."
	}
	return ""
}

// place returns the crash with its addresses placed by a table, which may be nil.
func (r *report) place(table *symbols.Table, flashedAt time.Time) Crash {
	if r.placed != nil && (r.source == sourceOf(table) || r.outlives(table)) {
		return *r.placed
	}
	c := r.Crash
	c.Lines = slices.Clone(c.Lines)
	r.dialect.read(&c)
	if slices.ContainsFunc(c.Frames, func(f Frame) bool { return f.Function == "" }) && table != nil {
		r.placeFrames(&c, table, flashedAt)
	}
	r.placed, r.source = &c, sourceOf(table)
	return c
}

// source is the version of the file that a crash was placed by.
type source struct {
	path     string
	modified time.Time
}

func sourceOf(table *symbols.Table) source {
	if table == nil {
		return source{}
	}
	return source{table.Path, table.Modified}
}

// outlives reports whether the crash was placed by its own build, which has since been replaced or removed.
func (r *report) outlives(table *symbols.Table) bool {
	wasOwn := r.source.path != "" && r.placed.Warnings == nil
	return wasOwn && (table == nil || table.Path == r.source.path && table.Modified.After(r.Time))
}

func (r *report) placeFrames(c *Crash, table *symbols.Table, flashedAt time.Time) {
	if fitting := r.dialect.machines; fitting != nil && !slices.Contains(fitting, table.Machine) {
		processor := strings.TrimPrefix(table.Machine.String(), "EM_")
		c.Warnings = []string{
			fmt.Sprintf("The ELF file is for another kind of processor (%s), so it was not used.", processor),
		}
		return
	}
	c.Frames = placeAll(table, unwound(table, c.Frames))
	for i, core := range c.OtherCores {
		c.OtherCores[i].Frames = placeAll(table, unwound(table, core.Frames))
	}
	warning := mismatch(table, r.boardHash, flashedAt)
	switch {
	case warning != "":
		c.Warnings = []string{warning}
	case r.boardHash == "" && table.Modified.After(c.Time):
		c.Warnings = []string{"The ELF file is newer than this crash, so its places may be wrong."}
	case !slices.ContainsFunc(c.Frames, func(f Frame) bool { return f.Function != "" }):
		c.Warnings = []string{"None of the addresses is in the ELF file. It may be another program's."}
	}
}

// placeAll gives an address with inlined calls several frames. It drops a word of the stack that is no code.
func placeAll(table *symbols.Table, unplaced []Frame) (frames []Frame) {
	for _, frame := range unplaced {
		places := placesOf(table, frame)
		if places == nil && frame.Source != fromStack {
			frames = append(frames, frame)
		}
		for i, place := range places {
			frame.Place, frame.Inlined = place, i < len(places)-1
			frames = append(frames, frame)
		}
	}
	return frames
}

// placesOf looks a return address up inside its call. What follows the call may be another line, or another function.
func placesOf(table *symbols.Table, f Frame) []symbols.Place {
	isInsideCall := table.Machine == elf.EM_XTENSA && f.Source == "backtrace"
	isPointer := f.Source == fromStack && table.BeginsFunction(f.Address)
	if !f.isReturn || isInsideCall || isPointer {
		return table.Lookup(f.Address)
	}
	address := f.Address
	if table.Machine == elf.EM_ARM {
		address &^= 1 // The Thumb bit.
	}
	return table.Lookup(address - 1)
}
