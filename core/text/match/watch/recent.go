package watch

import (
	"bytes"
	"slices"
)

// recentLines keeps the last few lines that are not blank, and counts all.
type recentLines struct {
	limit int
	lines [][]byte
	count int64
}

func (r *recentLines) add(line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	r.count++
	if r.limit == 0 {
		return
	}
	var reused []byte
	if len(r.lines) == r.limit {
		reused = r.lines[0][:0]
		r.lines = slices.Delete(r.lines, 0, 1)
	}
	r.lines = append(r.lines, append(reused, line[:min(len(line), longestLine)]...))
}

// addAll takes whole lines, and looks only at the last few.
func (r *recentLines) addAll(block []byte) {
	start := len(block)
	for kept := 0; start > 0 && kept < r.limit; {
		end := start
		start = bytes.LastIndexByte(block[:end-1], '\n') + 1
		if len(bytes.TrimSpace(block[start:end])) > 0 {
			kept++
		}
	}
	r.count += int64(bytes.Count(block[:start], []byte{'\n'}))
	for line := range bytes.Lines(block[start:]) {
		r.add(line)
	}
}

func (r recentLines) clone() recentLines {
	r.lines = slices.Clone(r.lines)
	for i := range r.lines {
		r.lines[i] = bytes.Clone(r.lines[i])
	}
	return r
}
