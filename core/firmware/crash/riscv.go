package crash

import (
	"regexp"
	"serialdeck/core/firmware/symbols"
	"strings"
)

var (
	// riscvRegisters are x1 to x31, as ESP-IDF's panic_arch.c names them.
	riscvRegisters = func() (patterns []*regexp.Regexp) {
		for name := range strings.FieldsSeq(`ra sp gp tp t0 t1 t2 s0/fp s1 a0 a1 a2 a3 a4 a5 a6 a7
			s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6`) {
			patterns = append(patterns, registerNamed(name))
		}
		return patterns
	}()
	stackRow = regexp.MustCompile(`^([0-9a-f]{8}):((?: 0x[0-9a-f]{8})+)`)
)

// riscvStateOf reads one core's registers, and the stack memory under them. Without that it returns nil.
func riscvStateOf(part *Crash, pc uint64) *symbols.Stopped {
	const stackPointer, wordSize = 2, 4
	s := &symbols.Stopped{
		PC: pc, StackPointer: stackPointer, Registers: map[uint64]uint64{}, Memory: map[uint64]uint64{},
	}
	for _, line := range part.Lines {
		if row := stackRow.FindStringSubmatch(line.Text); row != nil {
			for i, word := range strings.Fields(row[2]) {
				s.Memory[parseHex(row[1])+uint64(i*wordSize)] = parseHex(strings.TrimPrefix(word, "0x"))
			}
		}
	}
	if len(s.Memory) == 0 {
		return nil
	}
	for i, pattern := range riscvRegisters {
		if value, _, found := part.register(pattern); found {
			s.Registers[uint64(i+1)] = value
		}
	}
	return s
}

// unwound puts the callers that the stack shows in the place of ra, which in most functions is not the caller.
func unwound(table *symbols.Table, frames []Frame) []Frame {
	if len(frames) == 0 || frames[0].state == nil {
		return frames
	}
	first, state := frames[0], *frames[0].state
	chain := []Frame{first}
	if table.Lookup(state.PC) == nil && len(frames) > 1 { // A jump to nowhere has left its caller's frame as it was.
		chain, state.PC = append(chain, frames[1]), frames[1].Address-1
	}
	callers := table.Unwind(state)
	if callers == nil {
		return frames
	}
	for _, address := range callers {
		chain = append(chain, Frame{Address: address, Source: "backtrace", Offset: first.Offset, isReturn: true})
	}
	return chain
}
