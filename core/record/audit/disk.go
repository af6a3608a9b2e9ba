package audit

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/lines"
	"serialdeck/core/record/logfile"
	"serialdeck/core/text/codec"
	"strings"
	"time"
)

const (
	formatVersion = 1
	fileBytes     = 5 << 20
	olderFiles    = 3
	// mostUnsaved bounds the entries that wait while the disk takes none.
	mostUnsaved = 10_000
)

type stored struct {
	Version int `json:"version"`
	Entry
}

// Open returns a log that is also kept in dir. Close it at the end.
func Open(dir string) *Log {
	return &Log{
		file: &logfile.File{Path: filepath.Join(dir, "audit.jsonl"), MaxBytes: fileBytes, Keep: olderFiles, Records: true},
	}
}

// Close closes the file.
func (l *Log) Close() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return errors.Join(l.saveAll(), l.file.Close())
}

// saveAll writes the entries that wait, in order, and then marks any gap.
func (l *Log) saveAll() error {
	for len(l.unsaved) > 0 {
		line, err := json.Marshal(stored{formatVersion, l.unsaved[0]})
		if err == nil {
			_, err = l.file.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
		l.unsaved = l.unsaved[1:]
		if l.dropped > 0 {
			detail := fmt.Sprintf("%d entries are missing, since the disk took none for too long", l.dropped)
			l.unsaved, l.dropped = append(l.unsaved, Entry{Time: time.Now(), Action: Gap, Detail: detail}), 0
		}
	}
	return nil
}

func (l *Log) store(e Entry) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if len(l.unsaved) < mostUnsaved {
		l.unsaved = append(l.unsaved, e)
	} else {
		l.dropped++
	}
	err := l.saveAll()
	if err != nil {
		err = coded.Errorf("audit_log_not", "the audit log is not being saved: %w", err)
	}
	l.mu.Lock()
	news := l.fault == nil && err != nil
	l.fault = err
	l.mu.Unlock()
	if news && l.OnFault != nil {
		l.OnFault(err)
	}
}

// Fault says why the last entry did not reach the disk, if it did not.
func (l *Log) Fault() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fault
}

// Matches reports whether any field has the text, in any letter case.
func (e Entry) Matches(text string) bool {
	return text == "" || strings.Contains(strings.ToLower(strings.Join(e.fields(), "\n")), strings.ToLower(text))
}

func (e Entry) fields() []string {
	return []string{e.Time.Format(lines.TimeLayout), e.Client, e.IP, e.Action, e.Detail, e.Decision, e.Outcome}
}

// Export writes as CSV, oldest first, the entries on disk that match filter.
func (l *Log) Export(ctx context.Context, w io.Writer, filter string) error {
	out := csv.NewWriter(w)
	err := out.Write([]string{codec.BOM + "time", "client", "ip", "action", "detail", "decision", "outcome"})
	for n := len(l.file.OlderFiles()); n >= 0 && err == nil; n-- {
		err = errors.Join(context.Cause(ctx), exportFile(out, l.file.Older(n), filter))
	}
	out.Flush()
	return errors.Join(err, out.Error())
}

func exportFile(out *csv.Writer, path, filter string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	in := bufio.NewScanner(file)
	for in.Scan() {
		var s stored
		if json.Unmarshal(in.Bytes(), &s) != nil { // Cut short by a crash; it is shown as it is.
			s.Entry = Entry{Detail: in.Text()}
		}
		cells := s.fields()
		for i := range cells {
			cells[i] = codec.Cell(cells[i])
		}
		if s.Matches(filter) {
			err = errors.Join(err, out.Write(cells))
		}
	}
	return errors.Join(err, in.Err())
}
