package crash_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/port/demo"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const demoELF = "../../../docs/examples/crash/demo.elf"

// newPort returns a port whose journal the test fills by itself.
func newPort(t *testing.T) *session.Port {
	p, err := rig.NewBench(t).Engineer.Track(t.Context(), "board")
	require.NoError(t, err)
	return p
}

func say(p *session.Port, text string) {
	p.Journal.Append(journal.Received, journal.Source{}, []byte(strings.ReplaceAll(text, "\n", "\r\n")))
}

func outline(c crash.Crash) string {
	var frames, faults []string
	for _, f := range c.Frames {
		text := f.Where()
		if f.File != "" {
			text = fmt.Sprintf("%s@%s:%d", f.Function, f.File, f.Line)
		}
		frames = append(frames, strings.TrimPrefix(f.Source+":", "backtrace:")+text)
	}
	for _, core := range c.OtherCores {
		for _, f := range core.Frames {
			frames = append(frames, fmt.Sprintf("core%d:%s", core.Number, f.Where()))
		}
	}
	for _, fault := range c.Faults {
		faults = append(faults, fault.Text)
	}
	return strings.TrimSpace(strings.Join([]string{
		c.Kind, c.Cause, strings.Join(frames, " "), strings.Join(faults, "; "),
	}, " | "))
}

// Each dump comes twice, in colour or not, with another terminal's times or not, cut anywhere, among ordinary lines.
func TestEveryDumpIsRecognisedHoweverItArrives(t *testing.T) {
	file, err := os.ReadFile("testdata/dumps.txt")
	require.NoError(t, err)
	for _, sample := range strings.Split("\n"+string(file), "\n=== ")[1:] {
		want, dump, _ := strings.Cut(sample+"\n", "\n")
		for seed := range uint64(6) {
			random, p := rand.New(rand.NewPCG(seed, 17)), newPort(t)
			between := strings.Repeat("I (10) app: running\n", int(seed%3*5))
			text := between + dump + between + dump
			if stamp := []string{"", "[10:00:00.100] ", "10:00:00.100 -> "}[seed/2]; stamp != "" {
				text = stamp + strings.ReplaceAll(text, "\n", "\n"+stamp) + "\n"
			}
			if seed%2 == 1 {
				text = strings.ReplaceAll(text, "\n", "\x1b[0m\n\x1b[1;31m")
			}
			for text != "" {
				n := min(len(text), 1+random.IntN(1<<(2*seed+2)))
				say(p, text[:n])
				text = text[n:]
				crash.Scan(t.Context(), p)
			}
			got := []string{}
			for _, c := range crash.Latest(p).Crashes {
				got = append(got, outline(c))
			}
			if want == "none" {
				require.Empty(t, got, dump)
			} else {
				require.Equal(t, []string{want, want}, got, "seed %d", seed)
			}
		}
	}
}

// A board that is flashed with other firmware prints another kind of dump, and not always after a boot line.
func TestADumpOfAnotherKindIsACrashOfItsOwn(t *testing.T) {
	file, err := os.ReadFile("testdata/dumps.txt")
	require.NoError(t, err)
	samples := strings.Split("\n"+string(file), "\n=== ")[1:]
	for _, first := range samples {
		for _, second := range samples {
			firstWant, firstDump, _ := strings.Cut(first+"\n", "\n")
			secondWant, secondDump, _ := strings.Cut(second+"\n", "\n")
			if firstWant == "none" || secondWant == "none" || strings.Fields(first)[0] == strings.Fields(second)[0] {
				continue
			}
			if strings.HasPrefix(secondWant, "cortex-m") { // Any dump has the word "fault", so that begins none inside one.
				firstDump += strings.Repeat("up\n", 8)
			}
			p := newPort(t)
			say(p, firstDump+secondDump)
			crashes := crash.Scan(t.Context(), p).Crashes
			assert.Equal(t, secondWant, outline(crashes[len(crashes)-1]), "after %s", firstWant)
		}
	}
}

func TestAnELFFilePlacesACrash(t *testing.T) {
	p := newPort(t)
	require.NoError(t, crash.ChooseELF(p, demoELF))
	say(p, demo.FaultDump)
	require.Equal(t, []string{
		"CFSR PRECISERR: a bus error on a data access at 0xf0000000",
		"HFSR FORCED: another fault was escalated to a hard fault",
		"pc 0x0000010e store_sample at crash.c:50 (inlined)", "pc 0x0000010e read_sensor at crash.c:54",
		"lr 0x0000012b start at crash.c:60",
	}, crash.Scan(t.Context(), p).Crashes[0].Details())

	say(p, "HardFault pc=0x20000000 lr=0x4\n")
	unplaced := crash.Scan(t.Context(), p).Crashes[1]
	require.Equal(t, []string{"pc 0x20000000", "lr 0x00000004"}, unplaced.Details()[:2], "neither is in a function")
	require.Contains(t, unplaced.Warnings[0], "None of the addresses")

	say(p, "Backtrace: 0x0000010e:0x3ffb5030\n")
	foreign := crash.Scan(t.Context(), p).Crashes[2]
	require.Empty(t, foreign.Frames[0].Function)
	require.Contains(t, foreign.Warnings[0], "another kind of processor (ARM)")
}

func TestALaterBuildDoesNotMoveAnEarlierCrash(t *testing.T) {
	program, err := os.ReadFile(demoELF)
	require.NoError(t, err)
	p, path := newPort(t), filepath.Join(t.TempDir(), "app.elf")
	require.NoError(t, os.WriteFile(path, program, 0o600))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	crash.SetELF(p, path)
	say(p, demo.FaultDump+strings.Repeat("up\n", 10))
	crash.Scan(t.Context(), p)

	require.NoError(t, os.Truncate(path, 0)) // The linker has begun.
	require.Error(t, crash.Scan(t.Context(), p).Fault)
	built := path + ".new" // It gets its time first: the file system's own clock may lag behind the crash's.
	require.NoError(t,
		os.WriteFile(built, bytes.ReplaceAll(program, []byte("store_sample"), []byte("store_second")), 0o600))
	require.NoError(t, os.Chtimes(built, time.Time{}, time.Now()))
	require.NoError(t, os.Rename(built, path))
	say(p, "ELF file SHA256: 12345678abcdef00\n"+demo.FaultDump)
	list := crash.Scan(t.Context(), p)
	require.Equal(t, "store_sample", list.Crashes[0].Frames[0].Function)
	require.Empty(t, list.Crashes[0].Warnings)
	require.Equal(t, "store_second", list.Crashes[1].Frames[0].Function)
	require.Contains(t, list.Crashes[1].Warnings[0], "it prints the hash 12345678abcdef00")
}

func TestAFileThatCannotBeUsedIsRefusedWithItsCause(t *testing.T) {
	program, err := os.ReadFile(demoELF)
	require.NoError(t, err)
	stripped := bytes.Clone(program)
	stripped[48], stripped[50], stripped[32], stripped[33] = 0, 0, 0, 0 // It has no sections.
	p, path := newPort(t), filepath.Join(t.TempDir(), "app.elf")
	for cause, content := range map[string][]byte{
		"not an ELF file": []byte(":00000001FF"), "damaged": program[:900],
		"stripped": stripped,
	} {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		require.ErrorContains(t, crash.ChooseELF(p, path), cause)
	}
	require.ErrorContains(t, crash.ChooseELF(p, t.TempDir()), "not a regular file")
	require.Empty(t, crash.ELF(p))

	random := rand.New(rand.NewPCG(1, 7))
	for range 500 {
		damaged := bytes.Clone(program)
		for range 8 {
			damaged[52+random.IntN(len(damaged)-52)] = byte(random.Uint32())
		}
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		if table, err := symbols.Open(path); err == nil {
			require.LessOrEqual(t, len(table.Lookup(0x10e)), 3)
		}
	}
}

func TestACrashOutlivesTheScrollbackAndALastLineNeedsNoEnding(t *testing.T) {
	p := newPort(t)
	say(p, "BusFault\npc=0x10e lr=0x12b")
	rig.Eventually(t, "it is listed", func() bool { return len(crash.Latest(p).Crashes) == 1 })
	p.Journal.Drop()
	for i := range 1200 {
		say(p, fmt.Sprintf("HardFault pc=%x lr=1\n", 0x1000+i))
	}
	list := crash.Scan(t.Context(), p)
	require.Equal(t, 201, list.Dropped)
	require.Equal(t, "BusFault", list.Crashes[0].Cause)
	require.EqualValues(t, 0x1000+1199, list.Crashes[999].Frames[0].Address)
}

func TestTheSummaryNamesTheFirstFramePastThePanicsOwnCode(t *testing.T) {
	p := newPort(t)
	say(p, "Kernel panic - not syncing: too hot\n dump_backtrace+0x9c/0x100\n dump_stack_lvl+0x60/0x80\n"+
		" panic+0x17c/0x33c\n check_heat+0x20/0x30\n")
	require.Equal(t, "Kernel panic - not syncing: too hot, in check_heat", crash.Scan(t.Context(), p).Crashes[0].Summary())
}

// After a call that never returns, the next address can be the start of another function.
func TestAReturnAddressIsNotInTheFunctionThatBeginsThere(t *testing.T) {
	table, err := symbols.Open(demoELF)
	require.NoError(t, err)
	next := uint64(0x10e)
	for !table.BeginsFunction(next) {
		next++
	}
	p := newPort(t)
	require.NoError(t, crash.ChooseELF(p, demoELF))
	say(p, fmt.Sprintf("HardFault pc=%#x lr=%#x\n", next, next|1))
	frames := crash.Scan(t.Context(), p).Crashes[0].Frames
	require.Equal(t, "start", frames[0].Function)
	require.NotEqual(t, "start", frames[len(frames)-1].Function)
}
