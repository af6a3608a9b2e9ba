package update

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/protocol/smp"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"
)

const (
	largestImage = 64 << 20
	// eraseTime is how long a board may take over an upload's first part, for which it erases the slot.
	eraseTime = 40 * time.Second
)

// Uploaded is the outcome of an upload.
type Uploaded struct {
	// Hash is the one by which the board lists the image.
	Hash  []byte
	Bytes int
	// ResumedAt is how much of the file the board had from an earlier attempt.
	ResumedAt int
	Images    []smp.Image
}

// Upload sends an image to the slot that the board keeps for updates. It changes nothing about what boots.
func (b Board) Upload(ctx context.Context, given string, progress func(done, size int)) (u Uploaded, err error) {
	if err := b.Target.Check(); err != nil {
		return u, err
	}
	ctx = access.AsOneAct(ctx, "As a firmware image")
	path, err := b.Client.Hub().Roots.Permit(ctx, b.Client, b.Target.Name(), "send", given)
	if err != nil {
		return u, err
	}
	file, err := readImage(path)
	if err != nil {
		return u, err
	}
	if u.Hash, err = smp.HashOf(file); err != nil {
		return u, coded.Errorf("update_not_sent", "%s was not sent: %w", given, err)
	}
	u.Bytes = len(file)
	err = b.with(ctx, "upload an image", path, func(ctx context.Context, l *link) (err error) {
		began := time.Now()
		if u.ResumedAt, err = l.upload(ctx, file, progress); err != nil {
			b.Target.NoteCoded("transfer_failed", "Transfer failed: %v", err)
			return err
		}
		if u.Images, err = l.images(ctx); err != nil {
			return coded.Errorf("image_sent_but", "the image was sent, but the board does not list its images: %w", err)
		}
		if !slices.ContainsFunc(u.Images, func(i smp.Image) bool { return bytes.Equal(i.Hash, u.Hash) }) {
			return coded.Errorf("image_sent_but_board",
				"the image was sent, but the board does not list it; it may be signed with another key")
		}
		b.Target.NoteCoded("smp_uploaded", "Uploaded the image %s in %.1f s (%s)", path, time.Since(began).Seconds(),
			b.Client.Title())
		return nil
	})
	return u, err
}

func readImage(path string) ([]byte, error) {
	handle, err := disk.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = handle.Close() }()
	file, err := io.ReadAll(io.LimitReader(handle, largestImage+1))
	if len(file) > largestImage {
		return nil, coded.Errorf("image_mib_most", "an image may have %d MiB at most", largestImage>>20)
	}
	return file, err
}

// packetSize asks how large a request may be. A board that does not say gets two lines' worth.
func (l *link) packetSize(ctx context.Context) (int, error) {
	const unknown, largest = 2*93 - smp.Framing, 1024
	response, err := l.ask(ctx, smp.Parameters, smp.Request{})
	if response.Err() != nil || err == nil && response.BufferSize == 0 {
		return unknown, nil //nolint:nilerr // It has answered, if only to refuse.
	}
	return min(response.BufferSize, largest) - smp.Framing, err
}

// upload sends whatever part the board asks for next.
func (l *link) upload(ctx context.Context, file []byte, progress func(done, size int)) (resumedAt int, err error) {
	const mostSetbacks = 8
	packetSize, err := l.packetSize(ctx)
	if err != nil {
		return 0, err
	}
	usual := l.timeout
	defer func() { l.timeout = usual }()
	for offset, setbacks := 0, 0; offset < len(file); {
		request, err := partAt(file, offset, packetSize)
		if err != nil {
			return 0, err
		}
		l.timeout = usual
		if offset == 0 {
			l.timeout = max(usual, eraseTime)
		}
		response, err := l.ask(ctx, smp.Upload, request)
		switch {
		case err != nil:
			return 0, coded.Errorf("after_bytes", "%w, after %d of %d bytes", err, offset, len(file))
		case response.Offset == nil || *response.Offset < 0 || *response.Offset > len(file):
			return 0, coded.Errorf("board_does_not", "the board does not say where the upload goes on")
		case response.Matches != nil && !*response.Matches:
			return 0, coded.Errorf("board_says_received",
				"the board says that what it has received does not have the file's hash")
		case *response.Offset <= offset:
			setbacks++
		case offset == 0 && *response.Offset > len(request.Data):
			resumedAt = *response.Offset
		}
		if setbacks > mostSetbacks {
			return 0, coded.Errorf("board_keeps_going",
				"the board keeps going back to byte %d; it may be restarting", *response.Offset)
		}
		offset = *response.Offset
		progress(offset, len(file))
	}
	return resumedAt, nil
}

// partAt fills a packet with the file from an offset on.
func partAt(file []byte, offset, packetSize int) (smp.Request, error) {
	// The first part must hold the image's header. The data's own key and length take room too.
	const imageHeader, dataOverhead, alignment = 32, 8, 4
	request := smp.Request{Offset: &offset}
	if offset == 0 {
		request.Length, request.SHA256 = len(file), new(sha256.Sum256(file))[:]
	}
	rest, err := cbor.Marshal(request)
	room := (packetSize - smp.HeaderSize - len(rest) - dataOverhead) / alignment * alignment
	if room < imageHeader {
		return request, coded.Errorf("board_takes_packets",
			"the board takes packets of %d bytes, which is too few for an upload", packetSize)
	}
	request.Data = file[offset:min(offset+room, len(file))]
	return request, err
}
