package history

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var night = time.Date(2026, 3, 1, 2, 0, 0, 0, time.Local)

// shelf is a store with limits that a test can change.
type shelf struct {
	*Store
	t        testing.TB
	allowed  Limits
	reported []error
}

func openShelf(t testing.TB, dir string) *shelf {
	s := &shelf{t: t, allowed: Limits{Bytes: 1 << 40, Age: 30 * 24 * time.Hour}}
	s.Store = Open(dir, func() Limits { return s.allowed }, func(err error) { s.reported = append(s.reported, err) })
	t.Cleanup(s.Close)
	return s
}

// recording is a journal that is being written to a device's history.
type recording struct {
	*Writer
	*journal.Journal
	t    testing.TB
	news *coded.Message
}

func (s *shelf) record(key string, memory int) *recording {
	end, err := s.Device(key).Resume(s.t.Context())
	require.NoError(s.t, err)
	j := journal.New(memory)
	r := &recording{end.Join(j), j, s.t, end.News}
	s.t.Cleanup(func() { r.Device.release(r.Writer) })
	return r
}

func (r *recording) hear(at time.Time, text string) {
	r.AppendAt(at, journal.Received, journal.Source{}, []byte(text))
}

func (r *recording) trySave() error { return r.Save(r.t.Context(), Label{Name: "board"}, r.End()) }

func (r *recording) save() {
	r.t.Helper()
	require.NoError(r.t, r.trySave())
}

func (r *recording) finish() {
	r.t.Helper()
	r.save()
	require.NoError(r.t, r.Release(r.t.Context(), true))
}

func (s *shelf) reread(key string) *journal.Journal {
	end, err := s.Device(key).End(s.t.Context())
	require.NoError(s.t, err)
	return end.Journal()
}

// describe has a line for each record, however received text was cut.
func describe(j *journal.Journal, span journal.Span) string {
	var text strings.Builder
	var last journal.Record
	for r := range j.Records(span.From, span.To) {
		if r.Kind != journal.Received || last.Kind != r.Kind || !r.Time.Equal(last.Time) {
			fmt.Fprintf(&text, "\n%d %d %v %s %v %s ", r.Offset, r.Kind, r.Time.UnixNano(), r.Origin, r.Role, r.Meaning)
		}
		text.Write(r.Data)
		last = r
	}
	return text.String()
}

func textOf(j *journal.Journal) string {
	var text []byte
	for r := range j.Records(0, j.End()) {
		text = append(text, r.Data...)
	}
	return string(text)
}

func noise(size int) string { return rand.Text() + string(mustRead(size-26)) }

func mustRead(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // It never fails.
	return data
}

func TestMemoryAndDiskReadAsOneRecordAcrossRestarts(t *testing.T) {
	random, dir := mathrand.New(mathrand.NewPCG(24, 1)), t.TempDir()
	model, at := journal.New(1<<30), night
	var past *journal.Journal
	for range 4 {
		r := openShelf(t, dir).record("board", 96<<10)
		require.Nil(t, r.news)
		require.Equal(t, model.End(), r.End(), "offsets go on")
		require.True(t, r.IsEmpty(), "what waits and reacts meets no old output")
		for range 300 {
			kind, source := journal.Kind(random.IntN(12)), journal.Source{}
			if kind > journal.Note {
				kind = journal.Received
			}
			if kind != journal.Received {
				source = journal.Source{Origin: fmt.Sprint("AI ", random.IntN(2)), Role: access.Role(random.IntN(3)), Meaning: "m"}
			}
			data := bytes.Repeat([]byte{byte('a' + random.IntN(26))}, 1+random.IntN(1<<random.IntN(13)))
			at = at.Add(time.Duration(1+random.IntN(1<<random.IntN(22))) * time.Millisecond)
			model.AppendAt(at, kind, source, data)
			r.AppendAt(at, kind, source, data)
			if random.IntN(20) == 0 || r.End()-r.written.To > 32<<10 {
				r.save()
			}
		}
		past = r.WithPast()
		require.Equal(t, describe(model, journal.Everywhere), describe(past, journal.Everywhere))
		r.finish()
	}
	for range 200 {
		from := random.Int64N(model.End())
		span, position := journal.Span{From: from, To: from + random.Int64N(50_000)}, model.PositionAt(from)
		require.Equal(t, describe(model, span), describe(past, span))
		require.Equal(t, position, past.PositionAt(from))
		require.Equal(t, model.OffsetAt(position), past.OffsetAt(position))
		require.Equal(t, model.TextBefore(position, 100), past.TextBefore(position, 100))
		since := model.TimeAt(from)
		require.Equal(t, model.OffsetAtTime(since), past.OffsetAtTime(since))
		require.Equal(t, model.During(since, since.Add(time.Hour)), past.During(since, since.Add(time.Hour)))
	}
}

func TestBookmarksAndCodedNotesComeBack(t *testing.T) {
	s := openShelf(t, t.TempDir())
	r := s.record("board", 1<<20)
	note := coded.New("n", "%s at %d: %w, %.1f", coded.Term("the engineer"), 9600, coded.Errorf("inner", "gone"), 1.25)
	r.AppendAt(night, journal.Note, journal.Source{Message: note}, []byte(note.Error()))
	r.hear(night, "one\ntwo\n")
	r.Bookmark(3)
	r.Bookmark(5)
	r.save()
	r.Unmark(3, 4)
	r.finish()
	past := s.reread("board")
	require.Equal(t, []int64{5}, past.Bookmarks())
	stored := slices.Collect(past.Records(0, 1))[0].Message
	require.Equal(t, note.Error(), stored.Error())
	require.Equal(t, coded.Term("the engineer"), stored.Values[0])
	require.Equal(t, "inner", stored.Values[2].(*coded.Message).Code)
}

func TestAWriterThatWasKilledIsToldOf(t *testing.T) {
	s := openShelf(t, t.TempDir())
	killed := s.record("board", 1<<20)
	killed.hear(night, "last words\n")
	killed.save()
	killed.Device.release(killed.Writer)
	require.ErrorContains(t, s.record("board", 1<<20).news, "did not end normally: after 2026-03-01 02:00:00")
}

func TestAFullDiskLeavesAMarkedGap(t *testing.T) {
	s, free := openShelf(t, t.TempDir()), int64(1<<30)
	s.room = func(string) (int64, int64, error) { return free, 100 << 30, nil }
	r := s.record("board", 64<<10)
	r.hear(night, "before\n")
	r.save()
	free = 100 << 20
	r.hear(night, strings.Repeat("x", 200<<10)+"after\n")
	require.ErrorContains(t, r.trySave(), "less than 512 MiB free")
	free = 1 << 30
	r.finish()
	oldest, _ := r.Bounds()
	require.Regexp(t, fmt.Sprintf(`^before\n%d bytes are missing here: the disk was full.*?x+after\n$`, oldest-7),
		textOf(s.reread("board")))
}

func TestTwoProgramsNeverWriteOneHistory(t *testing.T) {
	dir := t.TempDir()
	first, second := openShelf(t, dir).record("board", 1<<20), openShelf(t, dir).record("board", 1<<20)
	first.hear(night, "first\n")
	second.hear(night, "second\n")
	first.save()
	require.ErrorIs(t, second.trySave(), ErrClaimed)
	first.finish()
	require.ErrorIs(t, second.trySave(), errOvertaken)
	require.Equal(t, "second\n", textOf(second.WithPast()), "it shows nothing of the other's")
	require.Equal(t, "first\n", textOf(openShelf(t, dir).reread("board")))
}

func TestADamagedDatabaseIsSetAsideAndCostsNoOther(t *testing.T) {
	dir := t.TempDir()
	s := openShelf(t, dir)
	for _, key := range []string{"sound", "damaged"} {
		r := s.record(key, 1<<20)
		r.hear(night, key)
		r.finish()
	}
	s.Close()
	require.NoError(t, os.WriteFile(s.Device("damaged").path, []byte(noise(8192)), 0o600))
	listed, err := s.List(t.Context())
	require.ErrorContains(t, err, "damaged-")
	require.Len(t, listed, 1)

	r := s.record("damaged", 1<<20)
	require.ErrorContains(t, r.news, "It is kept as")
	require.Len(t, s.reported, 1)
	r.hear(night, "anew")
	r.finish()
	require.Equal(t, "anew", textOf(s.reread("damaged")))
	require.Equal(t, "sound", textOf(s.reread("sound")))
	aside, _ := filepath.Glob(filepath.Join(dir, "*"+asideMark+"*"))
	require.NotEmpty(t, aside)
}

func execOn(t *testing.T, d *Device, statement string) {
	db, err := d.open(t.Context())
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), statement)
	require.NoError(t, err)
	d.close()
}

func TestADamagedBlockIsNamedAndNeverReadAsData(t *testing.T) {
	s := openShelf(t, t.TempDir())
	r := s.record("board", 1<<20)
	r.hear(night, strings.Repeat("a", 32<<10)+strings.Repeat("b", 32<<10)+"c")
	r.finish()
	execOn(t, r.Device, "UPDATE blocks SET data = CAST(replace(data, 'b', 'x') AS BLOB) WHERE start = 32768")
	past := s.reread("board")
	fault := WatchReads(past)
	require.Regexp(t, `^a+32768 bytes of history cannot be read here: .*c$`, textOf(past))
	require.ErrorContains(t, fault(), "the history in")
}

func TestANewerDatabaseIsLeftAlone(t *testing.T) {
	s := openShelf(t, t.TempDir())
	r := s.record("board", 1<<20)
	r.hear(night, "old")
	r.finish()
	execOn(t, r.Device, "PRAGMA user_version = 2")
	before, _ := os.ReadFile(r.Device.path)
	r.hear(night, "new")
	require.ErrorContains(t, r.trySave(), "newer SerialDeck")
	after, _ := os.ReadFile(r.Device.path)
	require.Equal(t, before, after)
}

func TestARemovedFolderIsMadeAgain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed")
	}
	s := openShelf(t, filepath.Join(t.TempDir(), "odd ?#% name"))
	r := s.record("../board", 1<<20)
	r.hear(night, "gone")
	r.save()
	require.NoError(t, os.RemoveAll(s.dir))
	r.hear(night.Add(time.Second), "kept")
	r.save()
	require.Equal(t, "kept", textOf(openShelf(t, s.dir).reread("../board")))
	require.NoError(t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, _ error) error {
		stat, err := entry.Info()
		require.Zero(t, stat.Mode().Perm()&0o077, "only its user can read %s", path)
		return err
	}))
}

func folderBytes(t *testing.T, dir string) (all []byte) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // Windows keeps a lock file shut.
		all = append(all, data...)
	}
	return all
}

func TestAFloodPushesOutOnlyItsOwnHistory(t *testing.T) {
	s := openShelf(t, t.TempDir())
	s.allowed.Bytes = 2 << 20
	quiet, said := s.record("quiet", 1<<20), noise(100<<10)
	quiet.hear(night, said)
	quiet.finish()
	flood := s.record("flood", 1<<20)
	for range 12 {
		flood.hear(night, noise(256<<10))
		flood.save()
		require.Less(t, len(folderBytes(t, s.dir)), 2<<20+100<<10)
	}
	require.Equal(t, said, textOf(s.reread("quiet")))
	oldest, end := s.reread("flood").Bounds()
	require.Equal(t, flood.End(), end)
	require.InDelta(t, 1.5e6, end-oldest, 0.5e6, "it keeps what there is room for")
}

func TestAgeSparesWhatAWrongClockHasStamped(t *testing.T) {
	s, day := openShelf(t, t.TempDir()), 24*time.Hour
	r := s.record("board", 1<<20)
	r.hear(night.Add(-40*day), "old ")
	r.hear(night.Add(400*day), "ahead ")
	r.hear(night.Add(-35*day), "old ")
	r.hear(night.Add(-day), "recent ")
	r.hear(time.Unix(10, 0), "1970 ")
	r.hear(night, "now")
	r.finish()
	past := s.reread("board")
	require.Equal(t, "recent ", describeData(past, past.During(night.Add(-2*day), night.Add(-time.Hour))))
	require.Equal(t, past.End()-3, past.OffsetAtTime(night.Add(-time.Hour)))

	require.NoError(t, s.Expire(t.Context(), night))
	require.Equal(t, "recent 1970 now", textOf(s.reread("board")))
	require.NoError(t, s.Expire(t.Context(), time.Unix(20, 0)))
	require.Equal(t, "recent 1970 now", textOf(s.reread("board")))
	require.NoError(t, s.Expire(t.Context(), night.Add(31*day)))
	require.Empty(t, folderBytes(t, s.dir))
}

func describeData(j *journal.Journal, span journal.Span) (text string) {
	for r := range j.Records(span.From, span.To) {
		text += string(r.Data)
	}
	return text
}

func TestForgottenBytesAreGoneFromTheFiles(t *testing.T) {
	s := openShelf(t, t.TempDir())
	r := s.record("board", 1<<20)
	// Noise cannot be compressed, so the files hold it as it is. Each save leaves another copy of the last block.
	before, secret, after := noise(50<<10), noise(80<<10), noise(50<<10)
	for part := range slices.Chunk([]byte(before+secret+after), 9000) {
		r.hear(night, string(part))
		r.save()
	}
	r.Bookmark(60 << 10)
	r.finish()
	countPieces := func() (count int) {
		files := folderBytes(t, s.dir)
		for piece := range slices.Chunk([]byte(secret), 512) {
			count += bytes.Count(files, piece[:16])
		}
		return count
	}
	require.Greater(t, countPieces(), 140)
	span := journal.Span{From: int64(len(before)), To: int64(len(before + secret))}
	marker := journal.Marker(span, journal.Position(span.From), night, coded.New("gone", "(gone)"))
	require.NoError(t, r.Device.Forget(t.Context(), span, marker))
	r.Forget(span, marker)
	require.Zero(t, countPieces())
	r.hear(night, "more")
	r.finish()
	require.Zero(t, countPieces())
	for _, past := range []*journal.Journal{r.WithPast(), s.reread("board")} {
		require.Equal(t, before+"(gone)"+after+"more", textOf(past))
		require.Empty(t, past.Bookmarks())
	}
}

func TestWhatIsDerivedIsKeptOnlyOfWhatIsOnTheDisk(t *testing.T) {
	s, derived := openShelf(t, t.TempDir()), 0
	count := Derivation[int]{
		"count",
		func(_ context.Context, j *journal.Journal, window journal.Span, previous int) (int, error) {
			derived++
			return previous + strings.Count(describeData(j, window), "!"), nil
		},
	}
	total := func(j *journal.Journal) (last int) {
		derived = 0
		for window, err := range count.Windows(t.Context(), j, journal.Everywhere) {
			require.NoError(t, err)
			last = window.Found
		}
		return last
	}
	r, window := s.record("board", 1<<30), "!"+strings.Repeat(" ", WindowBytes-1)
	r.hear(night, window+"!")
	r.SkipTo(r.End())
	r.hear(night, window[1:]+window+window[:2*Margin])
	r.finish()
	require.Equal(t, 4, total(r.WithPast()))
	require.Equal(t, 4, total(r.WithPast()))
	require.Equal(t, 3, derived, "the windows that were not all written, and the last, are read each time")

	past := s.reread("board")
	require.NoError(t, r.Device.Forget(t.Context(), journal.Span{From: 2 * WindowBytes, To: 2*WindowBytes + 1}, nil))
	require.Equal(t, 1, total(past))
	require.Equal(t, 1, total(past))
	require.Equal(t, 2, derived)
}
