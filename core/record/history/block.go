package history

import (
	"context"
	"database/sql"
	"fmt"
	"serialdeck/core/record/journal"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// largestPacked bounds what a damaged block can make us allocate.
const largestPacked = 256 << 20

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		const window = 128 << 10
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window),
			zstd.WithEncoderConcurrency(2)) // The options are valid.
		return encoder
	})
	expander = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largestPacked), zstd.WithDecoderLowmem(false))
		return decoder
	})
)

// block is a segment as a row of the table blocks has it. Both of its parts are zstd frames with checksums.
type block struct {
	journal.Span
	position, endPosition journal.Position
	first, last           int64
	records, data         []byte
}

const blockColumns = "start, end_offset, position, end_position, first_ns, last_ns, records, data"

func (b *block) fields() []any {
	return []any{&b.From, &b.To, &b.position, &b.endPosition, &b.first, &b.last, &b.records, &b.data}
}

func pack(s *journal.Segment) (block, error) {
	data, index, err := s.Pack()
	first, last := s.Times()
	b := block{
		Span: s.Span(), first: first.UnixNano(), last: last.UnixNano(),
		records: compressor().EncodeAll(index, nil), data: compressor().EncodeAll(data, make([]byte, 0, len(data)/4)),
	}
	b.position, b.endPosition = s.Positions()
	return b, err
}

func (b *block) unpack() (*journal.Segment, error) {
	data, err := expander().DecodeAll(b.data, nil)
	if err != nil {
		return nil, err
	}
	index, err := expander().DecodeAll(b.records, nil)
	if err != nil {
		return nil, err
	}
	s, err := journal.Unpack(b.From, b.position, data, index)
	if err == nil && s.Span() != b.Span {
		err = fmt.Errorf("it has %d bytes, and not %d", len(data), b.Size())
	}
	return s, err
}

func (b *block) time() time.Time { return time.Unix(0, b.first) }

// insert also replaces a shorter block that begins at the same offset.
func (b *block) insert(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO blocks ("+blockColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		b.From, b.To, int64(b.position), int64(b.endPosition), b.first, b.last, b.records, b.data)
	return err
}
