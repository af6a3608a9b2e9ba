package poll

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/lines"
	"serialdeck/core/record/logfile"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"time"
)

// ValueLog says where a table's values are logged, and how often.
type ValueLog struct {
	Path    string `json:"path"`
	EveryMs int    `json:"every_ms"`
}

// The shortest and the longest time between two lines of a log.
const (
	ShortestLogMs = 100
	LongestLogMs  = 86_400_000
)

// LogTo logs the values until StopLog. It adds to what the file has, and makes it again if it is deleted.
func (t *Table) LogTo(log ValueLog) error {
	if log.EveryMs < ShortestLogMs || log.EveryMs > LongestLogMs {
		return coded.Errorf("value_log_takes",
			"a value log takes a line every %d to %d ms, not %d", ShortestLogMs, LongestLogMs, log.EveryMs)
	}
	start := codec.BOM
	if stat, err := os.Stat(log.Path); err == nil && !stat.Mode().IsRegular() {
		return coded.Errorf("cannot_log_not", "cannot log to %s: it is not a regular file", log.Path)
	} else if err == nil && stat.Size() > 0 {
		start = ""
	}
	file := &logfile.File{Path: log.Path, MaxBytes: math.MaxInt64}
	if err := file.Open(); err != nil {
		return err
	}
	return t.startLog(file, start, log)
}

// startLog writes CSV to out until StopLog, and closes it. There is a column for each row of the table, and a new
// heading whenever they change. A value that has failed, is stale or is not available is left empty.
func (t *Table) startLog(out io.WriteCloser, start string, log ValueLog) error {
	_ = t.StopLog() // The fault of an earlier log is not this one's.
	columns, file := t.AppendRows(nil), csv.NewWriter(out)
	if err := file.WriteAll([][]string{heading(start+"time", columns)}); err != nil {
		return errors.Join(err, out.Close())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	job, err := t.startJob("value log", func(ctx context.Context, _ *session.Client) error {
		if err := errors.Join(t.writeLines(ctx, file, columns, notify.Millis(log.EveryMs)), out.Close()); err != nil {
			return coded.Errorf("logging_stopped", "logging has stopped: %w", err)
		}
		return nil
	})
	if err != nil {
		return errors.Join(err, out.Close())
	}
	t.logging, t.log = job, log
	return nil
}

// StopLog returns when the file is closed, and says why logging had stopped by itself, if it had.
func (t *Table) StopLog() error {
	t.mu.Lock()
	job := t.logging
	t.logging = nil
	t.mu.Unlock()
	if job == nil {
		return nil
	}
	job.Stop(access.ErrStopped)
	<-job.Done()
	return job.Err()
}

func (t *Table) writeLines(ctx context.Context, file *csv.Writer, columns []Live, interval time.Duration) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var rows []Live
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		rows = t.AppendRows(rows[:0])
		var records [][]string
		if !slices.EqualFunc(rows, columns, sameColumn) {
			columns = slices.Clone(rows)
			records = append(records, heading("time", columns))
		}
		line := []string{time.Now().Format(lines.TimeLayout)}
		for i := range rows {
			line = append(line, logged(&rows[i]))
		}
		if err := file.WriteAll(append(records, line)); err != nil {
			return err
		}
	}
}

func sameColumn(a, b Live) bool {
	return a.meaning() == b.meaning() && a.Name == b.Name && a.Unit == b.Unit
}

func heading(first string, columns []Live) []string {
	titles := []string{first}
	for _, row := range columns {
		title := fmt.Sprintf("%s (slave %d)", row.Name, row.SlaveID)
		if row.Unit != "" {
			title += " [" + row.Unit + "]"
		}
		titles = append(titles, codec.Cell(title))
	}
	return titles
}

// logged keeps a device's text from running as a formula.
func logged(row *Live) string {
	if !row.Current || row.Written || !row.IsAvailable(row.Words) {
		return ""
	}
	text, number := row.Decode(row.Words)
	if math.IsNaN(number) || strings.HasSuffix(text, "Inf") {
		return codec.Cell(text)
	}
	return text
}
