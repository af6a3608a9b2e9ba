package symbols

import (
	"debug/elf"
	"maps"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// Stopped is a 32-bit processor at one moment.
type Stopped struct {
	PC uint64
	// Registers are by their DWARF numbers. StackPointer is the number of that one.
	Registers    map[uint64]uint64
	StackPointer uint64
	// Memory has words by their addresses.
	Memory map[uint64]uint64
}

// frameRulesOf reads how each function keeps its caller's registers. A file without that gives none.
func frameRulesOf(file *elf.File) (rules frame.FrameDescriptionEntries) {
	const pointerSize = 4
	defer func() { _ = recover() }() // The library panics at a damaged entry.
	for _, name := range []string{".debug_frame", ".eh_frame"} {
		section := file.Section(name)
		if section == nil {
			continue
		}
		if data, err := section.Data(); err == nil {
			entries, _ := frame.Parse(data, file.ByteOrder, 0, pointerSize, section.Addr) // The other may serve.
			rules = append(rules, entries...)
		}
	}
	return rules
}

// Unwind returns the return addresses on the stack, innermost first. It stops where the rules or the memory end.
func (t *Table) Unwind(s Stopped) (callers []uint64) {
	const deepest = 64
	defer func() { _ = recover() }()                        // As above. The callers so far are kept.
	for at := s.PC; len(callers) < deepest; at = s.PC - 1 { // A return address may be past its function's end.
		caller, found := t.callerOf(s, at)
		isStuck := caller.PC == s.PC && caller.Registers[s.StackPointer] == s.Registers[s.StackPointer]
		if _, isCode := t.functionAt(caller.PC - 1); !found || isStuck || !isCode {
			break
		}
		callers, s = append(callers, caller.PC), caller
	}
	return callers
}

// callerOf undoes the function that holds an address.
func (t *Table) callerOf(s Stopped, at uint64) (caller Stopped, found bool) {
	rules := t.rulesAt(at)
	if rules == nil || rules.CFA.Rule == frame.RuleExpression { // Some assemblers name the register alone, with no rule.
		return s, false
	}
	base, found := s.Registers[rules.CFA.Reg]
	top := base + uint64(rules.CFA.Offset)
	caller = Stopped{Registers: maps.Clone(s.Registers), StackPointer: s.StackPointer, Memory: s.Memory}
	for number, rule := range rules.Regs {
		value, isKnown := s.Registers[number]
		switch rule.Rule {
		case frame.RuleUndefined, frame.RuleSameVal: // The library has the first for one that has been restored.
		case frame.RuleOffset:
			value, isKnown = s.Memory[top+uint64(rule.Offset)]
		case frame.RuleRegister:
			value, isKnown = s.Registers[rule.Reg]
		default:
			isKnown = false
		}
		caller.Registers[number] = value
		if !isKnown {
			delete(caller.Registers, number)
		}
	}
	caller.Registers[s.StackPointer] = top
	pc, hasReturn := caller.Registers[rules.RetAddrReg]
	caller.PC = pc
	delete(caller.Registers, rules.RetAddrReg) // The call has overwritten the caller's own.
	return caller, found && hasReturn
}

// rulesAt takes the entry that lies in the address's function. Those of discarded functions may overlap it.
func (t *Table) rulesAt(address uint64) *frame.FrameContext {
	f, _ := t.functionAt(address)
	for _, entry := range t.frameRules() {
		if entry.Cover(address) && entry.Begin() >= f.start && entry.End() <= f.end {
			rules, _ := entry.EstablishFrame(address) // With an error there are none.
			return rules
		}
	}
	return nil
}
