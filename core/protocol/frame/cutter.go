package frame

import "time"

// cutAfter is how many bytes of a backlog are gathered before frames are looked for.
const cutAfter = 32 << 10

// Source says when bytes passed, and which way.
type Source struct {
	Time time.Time
	// Origin names the sender, if that was this app.
	Origin string
	// IsSent marks bytes that went to the device.
	IsSent bool
	// IsOwn marks a message of this app's, or a reply that it has taken. Others are simply what the line carried.
	IsOwn bool
}

// Direction is "rx" or "tx".
func (s Source) Direction() string {
	if s.IsSent {
		return "tx"
	}
	return "rx"
}

// Piece is bytes that passed together.
type Piece struct {
	Source
	Offset int64
	Data   []byte
}

// Counts is what a decoder has met.
type Counts struct {
	// Frames includes the Bad ones.
	Frames, Bad int64
	// Skipped counts the bytes that belong to no frame.
	Skipped int64
}

// Cutter cuts the two directions of one line into frames.
// The frame that emit gets is valid for the call, and can be copied.
type Cutter struct {
	Counts

	codec          *Codec
	pause          time.Duration
	received, sent stream
	// current is the stream of the last piece, whose time is last.
	current *stream
	last    time.Time
}

// NewCutter returns one that has seen nothing.
func (c *Codec) NewCutter() *Cutter {
	cutter, p := &Cutter{codec: c, pause: c.Pause()}, c.fresh()
	cutter.received.init(p, &cutter.Counts)
	cutter.sent.init(p, &cutter.Counts)
	cutter.current = &cutter.received
	return cutter
}

// Add takes the next piece, whose data must not change afterwards. Its frames may wait for Cut.
func (c *Cutter) Add(piece Piece, emit func(*Frame)) {
	if (piece.IsOwn || piece.IsSent) && c.codec.preset.onlyReceivedText {
		return
	}
	s := &c.received
	if piece.IsSent {
		s = &c.sent
	}
	if s != c.current || piece.IsOwn || piece.Time.Sub(c.last) > c.pause {
		c.current.cut(true, emit)
	}
	c.current, c.last = s, piece.Time
	s.add(piece)
	if len(s.pending) > cutAfter {
		s.cut(false, emit)
	}
}

// Cut emits the frames that are decided. If the line is quiet, doubtful ones are decided too.
func (c *Cutter) Cut(isQuiet bool, emit func(*Frame)) { c.current.cut(isQuiet, emit) }

// Drop skips what is pending, since the bytes that followed it are lost.
func (c *Cutter) Drop() {
	c.received.drop()
	c.sent.drop()
}

// LastTime is the time of the last piece.
func (c *Cutter) LastTime() time.Time { return c.last }

// Pending returns the offset of the first byte that may yet become part of a frame, if there is one.
func (c *Cutter) Pending() (offset int64, isAny bool) {
	if len(c.current.pending) == 0 {
		return 0, false
	}
	return c.current.offset(), true
}
