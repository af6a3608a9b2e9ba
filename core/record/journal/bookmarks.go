package journal

import "slices"

// Bookmarks returns the marked offsets in order. Some may have been evicted. The slice must not be changed.
func (j *Journal) Bookmarks() []int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.bookmarks
}

// Bookmark marks an offset.
func (j *Journal) Bookmark(offset int64) {
	defer j.Grew.Raise()
	j.mu.Lock()
	defer j.mu.Unlock()
	oldest := j.segments[0].offset
	if j.past.archive != nil {
		oldest = min(oldest, j.past.archive.Oldest())
	}
	evicted, _ := slices.BinarySearch(j.bookmarks, oldest)
	marks := j.bookmarks[evicted:]
	switch i, marked := slices.BinarySearch(marks, offset); {
	case i == len(marks):
		marks = append(marks, offset)
	case !marked:
		marks = slices.Insert(slices.Clone(marks), i, offset)
	}
	j.bookmarks = marks
}

// Unmark removes the bookmarks between two offsets, and reports whether there were any.
func (j *Journal) Unmark(from, to int64) bool {
	defer j.Grew.Raise()
	j.mu.Lock()
	defer j.mu.Unlock()
	before := len(j.bookmarks)
	j.bookmarks = slices.DeleteFunc(slices.Clone(j.bookmarks), func(offset int64) bool {
		return offset >= from && offset < to
	})
	return len(j.bookmarks) < before
}
