package capture

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"slices"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	// step is about the most that one write holds.
	step      = 64 << 10
	batchTime = 50 * time.Millisecond
)

// Source is the port that is captured.
type Source struct {
	Journal *journal.Journal
	// Name and Line describe it in the file's header.
	Name, Line string
	// Framing is what its Modbus frames, if there are any, look like.
	Framing modbus.Framing
	// Format, if set, is its frame format, which the file's first packet then holds.
	Format *frame.Format
}

// Writer is a cursor that turns a journal into packets. Each Modbus frame gets a packet of its own, however it arrived.
type Writer struct {
	// Header is what a file must begin with.
	Header []byte
	// Packets counts those written.
	Packets int

	source  Source
	batch   bytes.Buffer
	encoder *pcapgo.NgWriter
	decoder *frames.Decoder
	// frames holds those that have been found and not yet written.
	frames []frame.Frame
	// first and next are the offsets of the first byte written, and of the next.
	first, next int64
	last        time.Time
	marked      map[int64]bool
	// passesGaps is set for a record that has them, and not for one that is followed as it grows.
	passesGaps bool
	// tags are for a Modbus request and a reply.
	tags map[bool][]byte
}

// NewWriter starts at an offset, or at the oldest that is held.
func NewWriter(source Source, from int64) (*Writer, error) {
	oldest, _ := source.Journal.Bounds()
	from = max(from, oldest)
	framing, dissector := modbus.RTU, "mbrtu"
	if source.Framing == modbus.TCP {
		framing, dissector = modbus.TCP, "mbtcp"
	}
	w := &Writer{
		source: source, first: from, next: from, marked: map[int64]bool{},
		decoder: frames.NewDecoder(frame.ForModbus(framing).MustCompile(), source.Journal, from),
		tags:    map[bool][]byte{false: modbusTags(dissector, false), true: modbusTags(dissector, true)},
	}
	link := pcapgo.NgInterface{Name: source.Name, Description: source.Line, LinkType: exportedPDU, TimestampResolution: 9}
	section := pcapgo.NgSectionInfo{Application: fmt.Sprint(application, " ", version)}
	var err error
	w.encoder, err = pcapgo.NewNgWriterInterface(&w.batch, link, pcapgo.NgWriterOptions{SectionInfo: section})
	if err == nil && source.Format != nil {
		info := gopacket.CaptureInfo{
			Timestamp: startTime(source.Journal, from), CaptureLength: len(plainTags),
			Length: len(plainTags),
		}
		err = w.encoder.WritePacketWithOptions(info, plainTags, formatOptions(*source.Format))
	}
	if err == nil {
		err = w.encoder.Flush()
	}
	w.Header = bytes.Clone(w.batch.Bytes())
	w.batch.Reset()
	return w, err
}

func startTime(j *journal.Journal, from int64) time.Time {
	for first := range j.Records(from, j.End()) {
		return first.Time
	}
	return time.Now()
}

// Save writes a whole file of what is held of a span now, and returns the number of its packets.
func Save(ctx context.Context, out io.Writer, source Source, span journal.Span) (packets int, err error) {
	source.Journal = source.Journal.Snapshot()
	w, err := NewWriter(source, span.From)
	if err == nil {
		w.decoder.Until, w.passesGaps = span.To, true
		_, err = out.Write(w.Header)
	}
	if err == nil {
		err = w.catchUp(ctx, out, true)
	}
	return w.Packets, err
}

// Follow writes packets until ctx ends or a write fails. Each write holds whole packets, and none holds the Header.
func (w *Writer) Follow(ctx context.Context, out io.Writer) error {
	for ctx.Err() == nil {
		grew := w.source.Journal.Grew.Next()
		if err := w.catchUp(context.WithoutCancel(ctx), out, false); err != nil {
			return err
		}
		if w.decoder.Settled() {
			_ = notify.Wait(ctx, grew) // The loop's condition notices a cancel.
		}
		_ = notify.Sleep(ctx, batchTime)
	}
	return w.catchUp(context.WithoutCancel(ctx), out, true)
}

// catchUp writes what has arrived. Unless it is the last time, it leaves what may yet become a frame.
func (w *Writer) catchUp(ctx context.Context, out io.Writer, last bool) error {
	for end, done := w.source.Journal.End(), false; !done; {
		done = w.decoder.Read(step, w.noteFrame) || w.decoder.Next() >= end
		to := w.decoder.Decided()
		if done && last {
			w.decoder.Finish(w.noteFrame)
			to = w.decoder.Next()
		}
		err := cmp.Or(context.Cause(ctx), w.encodeTo(to), w.encodeBookmarks(), w.encoder.Flush())
		if err == nil && w.batch.Len() > 0 {
			_, err = w.batch.WriteTo(out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) noteFrame(f *frame.Frame) {
	if isOneRun := f.End-f.Offset == int64(len(f.Data)); isOneRun && f.Offset >= w.next {
		w.frames = append(w.frames, *f)
	}
}

func (w *Writer) encodeTo(to int64) error {
	slices.SortFunc(w.frames, func(a, b frame.Frame) int { return cmp.Compare(a.Offset, b.Offset) })
	for record, lost := range w.source.Journal.From(w.next).Records(to) {
		if oldest, _ := w.source.Journal.Bounds(); lost > 0 && !w.passesGaps && oldest > w.next {
			break
		}
		w.next = max(w.next, record.Offset)
		for w.next < record.End() {
			if err := w.encodePart(record.Skip(w.next - record.Offset)); err != nil {
				return err
			}
		}
	}
	if oldest, _ := w.source.Journal.Bounds(); w.next < min(to, oldest) && !w.passesGaps {
		return coded.Errorf("disk_too_slow",
			"the disk is too slow: what came after offset %d left the scrollback before it was written", w.next)
	}
	return nil
}

// encodePart writes the frame that begins with a record, or else the record up to the next frame.
func (w *Writer) encodePart(record journal.Record) error {
	tags := plainTags
	for len(w.frames) > 0 && w.frames[0].Offset < record.Offset {
		w.frames = w.frames[1:]
	}
	if len(w.frames) > 0 && w.frames[0].Offset == record.Offset {
		f := &w.frames[0]
		tags, record.Data, w.frames = w.tags[f.OK && frame.ModbusOf(f).IsReply], f.Data, w.frames[1:]
	} else if len(w.frames) > 0 && w.frames[0].Offset < record.End() {
		record.Data = record.Data[:w.frames[0].Offset-record.Offset]
	}
	w.next, w.last = record.End(), record.Time
	return w.encode(entry{Record: record}, tags)
}

func (w *Writer) encode(e entry, tags []byte) error {
	packet := tags
	if e.Kind != journal.Note {
		packet = slices.Concat(tags, e.Data)
	}
	w.Packets++
	info := gopacket.CaptureInfo{Timestamp: e.Time, CaptureLength: len(packet), Length: len(packet)}
	return w.encoder.WritePacketWithOptions(info, packet, e.options())
}

func (w *Writer) encodeBookmarks() error {
	for _, offset := range w.source.Journal.Bookmarks() {
		if offset < w.first || offset >= w.next || w.marked[offset] {
			continue
		}
		w.marked[offset] = true
		if err := w.encode(entry{Record: journal.Record{Time: w.last}, bookmark: w.next - offset}, plainTags); err != nil {
			return err
		}
	}
	return nil
}
