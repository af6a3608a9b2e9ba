package crash

import (
	"cmp"
	"context"
	"os"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// scanRest is how long the background scan lets text gather.
const scanRest = 100 * time.Millisecond

// List is a port's crashes at one moment. It must not be changed.
type List struct {
	// Crashes are those that the port has met. Earlier holds the latest in its device's history before that.
	Crashes, Earlier []Crash
	// Table is the ELF file's, or nil.
	Table *symbols.Table
	// Dropped counts those that the list had no room for.
	Dropped int
	// Fault says why the ELF file cannot be used.
	Fault error
	// Warning says why it may not be what the board runs.
	Warning string
}

// log is what a port keeps. Its mutex is held while the journal is scanned and the file is read.
type log struct {
	path   atomic.Pointer[string]
	latest atomic.Pointer[List]
	// rechosen is raised when the path changes.
	rechosen notify.Signal

	mu sync.Mutex
	*scanner
	// earlier is from the history. edition is the journal's, as the lists last met it.
	earlier []*report
	edition int
	table   *symbols.Table
	fault   error
	// tried and triedAt are of the last attempt to read a file.
	tried     fileVersion
	triedAt   time.Time
	flashedAt time.Time
	// listed is what the latest list was made from.
	listed listing
}

type listing struct {
	changes        int
	table          *symbols.Table
	fault, warning string
}

// ELF returns the path of the port's ELF file, if it has one.
func ELF(p *session.Port) string {
	if path := session.Attached[log](p).path.Load(); path != nil {
		return *path
	}
	return ""
}

// SetELF chooses the port's ELF file, or none. It does not look at it.
func SetELF(p *session.Port, path string) {
	l := session.Attached[log](p)
	l.path.Store(&path)
	l.rechosen.Raise()
}

// ChooseELF is SetELF for a file that has to be usable now.
func ChooseELF(p *session.Port, path string) error {
	table, err := symbols.Open(path)
	if err != nil {
		return err
	}
	l := session.Attached[log](p)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.table, l.fault = table, nil
	SetELF(p, path)
	return nil
}

// Latest returns the list as it was last scanned. It waits for nothing.
func Latest(p *session.Port) *List {
	return cmp.Or(session.Attached[log](p).latest.Load(), noCrashes)
}

var noCrashes = &List{}

// Scan returns the list with all that has arrived, placed by the ELF file as it is now.
func Scan(ctx context.Context, p *session.Port) *List {
	l := session.Attached[log](p)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.scanner == nil {
		l.scanner = newScanner(p.Journal, 0)
	}
	l.dropForgotten()
	l.catchUp(ctx)
	l.reload(ELF(p))
	if flashedAt := p.Status().FlashedAt; !flashedAt.Equal(l.flashedAt) {
		l.flashedAt = flashedAt
		if l.hashAt.Before(flashedAt) { // It was the old firmware's.
			l.boardHash = ""
		}
	}
	now := listing{changes: l.changes, table: l.table, warning: l.warning()}
	if l.fault != nil {
		now.fault = l.fault.Error()
	}
	if now != l.listed {
		list := &List{Table: l.table, Dropped: l.dropped, Fault: l.fault, Warning: now.warning}
		for _, r := range l.reports {
			list.Crashes = append(list.Crashes, r.place(l.table, l.flashedAt))
		}
		for _, r := range l.earlier {
			list.Earlier = append(list.Earlier, r.place(l.table, time.Time{}))
		}
		l.listed = now
		l.latest.Store(list)
		p.Announce()
	}
	return Latest(p)
}

// dropForgotten drops the crashes of another device, and those that are no longer in the record.
func (l *log) dropForgotten() {
	past := l.journal.WithPast()
	if past.Edition() == l.edition {
		return
	}
	l.edition, l.earlier, l.open, l.suspect = past.Edition(), nil, nil, nil
	l.reports = slices.DeleteFunc(l.reports, func(r *report) bool {
		_, start, _ := past.TimedText(r.Position)
		return r.Offset < past.JoinedAt() || start != r.Position
	})
	l.changes++
}

// followEarlier lists the crashes in a port's history whenever that has become another, until ctx ends.
func followEarlier(ctx context.Context, p *session.Port) {
	const most = 200
	l, past, listed := session.Attached[log](p), p.Journal.WithPast(), 0
	for changed := p.Changed(); ctx.Err() == nil; changed = p.Changed() {
		if edition := past.Edition(); edition != listed {
			listed = edition
			found, _ := Sightings(ctx, past, journal.Span{To: past.JoinedAt()}) // It fails only when ctx ends.
			earlier := rereadAll(ctx, past, found[max(len(found)-most, 0):])
			Scan(ctx, p)
			l.mu.Lock()
			if l.edition == edition && earlier != nil {
				l.earlier = earlier
				l.changes++
			}
			l.mu.Unlock()
			Scan(ctx, p)
		}
		_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
	}
}

// All returns the earlier crashes, and then the others.
func (l *List) All() []Crash { return slices.Concat(l.Earlier, l.Crashes) }

// Since returns the crashes that began at or after a position in the received text.
func (l *List) Since(position journal.Position) []Crash {
	return l.Crashes[sort.Search(len(l.Crashes), func(i int) bool { return l.Crashes[i].Position >= position }):]
}

// follow scans a port until ctx ends, so that no crash leaves the scrollback unseen.
func follow(ctx context.Context, p *session.Port) {
	l := session.Attached[log](p)
	for ctx.Err() == nil {
		grew, rechosen, changed := p.Journal.Grew.Next(), l.rechosen.Next(), p.Changed()
		Scan(ctx, p)
		select {
		case <-grew:
		case <-rechosen:
		case <-changed:
		case <-l.nextLook():
		case <-ctx.Done():
		}
		_ = notify.Sleep(ctx, scanRest) // The loop's condition notices a cancel.
	}
}

// nextLook fires when a scan is due although nothing has arrived.
func (l *log) nextLook() <-chan time.Time {
	const fileInterval = 2 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.waitsForQuiet():
		return time.After(quietTime)
	case l.table != nil || l.fault != nil:
		return time.After(fileInterval)
	}
	return nil
}

// reload tries a file that could not be used again when it has changed, as it does during linking, or after a while.
func (l *log) reload(path string) {
	switch {
	case path == "":
		l.table, l.fault = nil, nil
	case l.table != nil && l.table.Path == path && l.table.IsCurrent():
	case l.fault != nil && l.tried == versionOf(path) && time.Since(l.triedAt) < time.Second:
	default:
		l.tried, l.triedAt = versionOf(path), time.Now()
		l.table, l.fault = symbols.Open(path)
	}
}

// fileVersion has only the path of a file that is missing.
type fileVersion struct {
	path           string
	size, modified int64
}

func versionOf(path string) fileVersion {
	stat, err := os.Stat(path)
	if err != nil {
		return fileVersion{path: path}
	}
	return fileVersion{path, stat.Size(), stat.ModTime().UnixNano()}
}

func (l *log) warning() string {
	if l.table == nil {
		return ""
	}
	return mismatch(l.table, l.boardHash, l.flashedAt)
}
