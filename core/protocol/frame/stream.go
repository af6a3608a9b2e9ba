package frame

import (
	"slices"
)

// stream is the bytes of one direction that have not yet become frames.
type stream struct {
	// One of these is set.
	searched  searched
	delimited delimited
	counts    *Counts

	// pending only grows at its end, so frames can keep parts of it.
	pending []byte
	// pieces is where pending came from, from pieces[first] less the bytes that are used.
	pieces      []Piece
	first, used int
	// overlong is set while the rest of a piece beyond MaxFrame is being skipped.
	overlong bool
	// skipped counts the bytes since the last frame.
	skipped int
	frame   Frame
}

func (s *stream) init(p protocol, counts *Counts) {
	s.searched, _ = p.(searched)
	s.delimited, _ = p.(delimited)
	s.counts = counts
}

func (s *stream) add(piece Piece) {
	if len(s.pending) == 0 {
		s.pending = slices.Clip(piece.Data)
	} else {
		s.pending = append(s.pending, piece.Data...)
	}
	s.pieces = append(s.pieces, piece)
}

func (s *stream) offset() int64 { return s.pieces[s.first].Offset + int64(s.used) }

// take makes the next n bytes the stream's frame.
func (s *stream) take(n int) *Frame {
	first := &s.pieces[s.first]
	s.frame = Frame{Offset: s.offset(), Source: first.Source, Data: s.pending[:n:n]}
	s.pending = s.pending[n:]
	for s.used += n; s.used > len(s.pieces[s.first].Data); s.first++ {
		s.used -= len(s.pieces[s.first].Data)
	}
	s.frame.End = s.offset()
	if s.used == len(s.pieces[s.first].Data) {
		s.first, s.used = s.first+1, 0
	}
	return &s.frame
}

func (s *stream) skip(n int) {
	if n > 0 {
		s.take(n)
		s.skipped += n
		s.counts.Skipped += int64(n)
	}
}

func (s *stream) drop() { s.skip(len(s.pending)) }

func (s *stream) count(f *Frame, v verdict) {
	f.OK = v == sound
	s.counts.Frames++
	if !f.OK {
		s.counts.Bad++
	}
}

// cut emits the frames that are decided.
func (s *stream) cut(quiet bool, emit func(*Frame)) {
	step := s.search
	if s.delimited != nil {
		step = s.split
	}
	for len(s.pending) > 0 && step(quiet, emit) {
	}
	s.pieces, s.first = slices.Delete(s.pieces, 0, s.first), 0
}

// split deals with the bytes up to the next boundary, and reports whether it could.
func (s *stream) split(quiet bool, emit func(*Frame)) bool {
	n := s.delimited.boundary(s.pending, quiet)
	switch {
	case n == 0 && len(s.pending) > MaxFrame:
		s.overlong = true
		s.skip(len(s.pending) - longestMarker)
		return false
	case n == 0:
		return false
	case n > MaxFrame || s.overlong:
		s.overlong = false
		s.skip(n)
		return true
	}
	f := s.take(n)
	switch v := s.delimited.unpack(f); v {
	case noise:
		s.counts.Skipped += int64(n)
	case damaged, sound:
		s.count(f, v)
		emit(f)
	}
	return true
}

// search deals with the bytes at the start, and reports whether it could.
//
// A false start marker or a cut frame claims bytes that belong to good frames. So a frame is bad only if no good
// one begins inside it, and an unfinished one is given up when good ones have arrived inside it.
func (s *stream) search(quiet bool, emit func(*Frame)) bool {
	v, n := s.searched.try(s.pending, quiet)
	switch v {
	case partial:
		v, n = noise, s.goodRunInside(quiet)
	case damaged:
		inner, undecided := s.goodFrameInside(n, quiet)
		if undecided {
			v, n = noise, 0
		} else if inner > 0 {
			v, n = noise, inner
		}
	}
	if v == noise {
		s.skip(n)
		return n > 0
	}
	f := s.take(n)
	s.count(f, v)
	s.searched.accept(f, s.skipped)
	s.skipped = 0
	emit(f)
	return true
}

// goodFrameInside returns where the first good frame begins within the first length bytes, or 0.
func (s *stream) goodFrameInside(length int, quiet bool) (at int, undecided bool) {
	for at = 1; at < length; {
		v, n := s.searched.try(s.pending[at:], quiet)
		switch {
		case v == sound:
			return at, false
		case v == partial && !quiet:
			return 0, true
		case v == noise:
			at += n
		default:
			at++
		}
	}
	return 0, false
}

// goodRunInside returns where the first good frame begins, or 0. One alone may be a payload's bytes by chance,
// so it counts only when another follows, or the line is quiet.
func (s *stream) goodRunInside(quiet bool) int {
	first := 0
	for at := 1; at < len(s.pending); {
		v, n := s.searched.try(s.pending[at:], quiet)
		switch {
		case v == sound && first > 0:
			return first
		case v == sound:
			first, at = at, at+n
		case v == noise:
			at += n
		default:
			at++
		}
	}
	if quiet {
		return first
	}
	return 0
}
