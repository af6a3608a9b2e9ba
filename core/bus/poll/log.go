package poll

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"time"
)

// LogEvery writes CSV to out until StopLog, and closes it. There is a column for each row of the table, and a new
// heading whenever they change. A value that has failed or is stale is left empty.
func (t *Table) LogEvery(out io.WriteCloser, interval time.Duration) error {
	_ = t.StopLog() // The fault of an earlier log is not this one's.
	columns, file := t.AppendRows(nil), csv.NewWriter(out)
	if err := file.WriteAll([][]string{heading(codec.BOM+"time", columns)}); err != nil {
		return errors.Join(err, out.Close())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	job, err := t.startJob("value log", func(ctx context.Context, _ *session.Client) error {
		if err := errors.Join(t.writeLines(ctx, file, columns, interval), out.Close()); err != nil {
			return coded.Errorf("logging_stopped", "logging has stopped: %w", err)
		}
		return nil
	})
	if err != nil {
		return errors.Join(err, out.Close())
	}
	t.logging = job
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
	if !row.Current || row.Written {
		return ""
	}
	text, number := row.Decode(row.Words)
	if math.IsNaN(number) || strings.HasSuffix(text, "Inf") {
		return codec.Cell(text)
	}
	return text
}
