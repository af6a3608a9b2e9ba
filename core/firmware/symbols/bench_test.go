//go:build linux

package symbols_test

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"serialdeck/core/firmware/symbols"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// largeProgram links 170 copies of a compiled C file, whose 500 functions each have inlined calls.
func largeProgram(b *testing.B) string {
	source := "static volatile int sink;\nstatic inline int step(int x) { sink = x; return sink + x; }\n"
	for n := range 500 {
		source += fmt.Sprintf("int f%d(int x) {\n x = step(x + %[1]d);\n return step(x);\n}\n", n)
	}
	dir := b.TempDir()
	require.NoError(b, os.WriteFile(dir+"/unit.c", []byte(source), 0o600))
	build := exec.CommandContext(b.Context(), "sh", "-ec",
		`gcc -O2 -g -c unit.c; for n in $(seq 170); do objcopy --prefix-symbols=u$n unit.o copy$n.o; done; `+
			`ld -e u1f0 -o large.elf copy*.o`)
	build.Dir = dir
	require.NoError(b, build.Run())
	return dir + "/large.elf"
}

// BenchmarkLargeELF places 20 addresses from all over the file, and has addr2line do the same.
func BenchmarkLargeELF(b *testing.B) {
	program := largeProgram(b)
	file, err := elf.Open(program)
	require.NoError(b, err)
	all, err := file.Symbols()
	require.NoError(b, err)
	require.NoError(b, file.Close())
	functions := slices.DeleteFunc(all, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC })
	var addresses []uint64
	args := []string{"-i", "-f", "-e", program}
	for some := range slices.Chunk(functions, len(functions)/20) {
		address := some[0].Value + some[0].Size/2
		addresses, args = append(addresses, address), append(args, fmt.Sprintf("%#x", address))
	}

	began := time.Now()
	table, err := symbols.Open(program)
	require.NoError(b, err)
	for _, address := range addresses {
		require.NotZero(b, table.Lookup(address)[0].Line)
	}
	b.ReportMetric(time.Since(began).Seconds()*1000, "ms")

	began = time.Now()
	placed, err := exec.CommandContext(b.Context(), "addr2line", args...).Output()
	b.ReportMetric(time.Since(began).Seconds()*1000, "addr2line-ms")
	require.NoError(b, err)
	require.NotContains(b, string(placed), "?")
	stat, err := os.Stat(program)
	require.NoError(b, err)
	b.ReportMetric(float64(stat.Size())/1e6, "MB")
}
