package audit

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEntriesWaitForTheDiskAndAGapIsMarked(t *testing.T) {
	for name, c := range map[string]struct{ entries, lines, gaps int }{
		"a short outage": {60, 61, 0}, "a long one": {mostUnsaved + 5, mostUnsaved + 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path, log := filepath.Join(dir, "audit.jsonl"), Open(dir)
			require.NoError(t, os.Mkdir(path, 0o700)) // Nothing can be written there now.
			for range c.entries {
				log.Add(Entry{Action: Call})
			}
			require.Error(t, log.Fault())
			require.NoError(t, os.Remove(path))
			log.Add(Entry{Action: Call})
			require.NoError(t, errors.Join(log.Fault(), log.Close()))
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, c.lines, bytes.Count(text, []byte("\n")))
			require.Equal(t, c.gaps, bytes.Count(text, []byte(Gap)))
		})
	}
}

func TestAnExportIsFilteredAndNoCellIsAFormula(t *testing.T) {
	log := Open(t.TempDir())
	log.Add(Entry{Client: "=cmd()", Action: Connect})
	running := log.Begin(Entry{Client: "other", Action: Call, Detail: "secret"})
	running.Redact(strings.Repeat("x", 2*maxDetail))
	running.Finish("allowed", "ok")
	var out strings.Builder
	require.NoError(t, errors.Join(log.Export(t.Context(), &out, "CMD"), log.Close()))
	require.Contains(t, out.String(), ",'=cmd(),")
	require.NotContains(t, out.String(), "other")
	entries, total := log.Last(1)
	require.Equal(t, 2, total)
	require.Equal(t, strings.Repeat("x", maxDetail)+"…", entries[0].Detail)
}
