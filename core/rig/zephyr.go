package rig

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"serialdeck/core/protocol/smp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/fxamacker/cbor/v2"
)

// MCUbootImage returns an image with a body of random bytes, and a trailer that has only its hash.
func MCUbootImage(major byte, size int) []byte {
	little := binary.LittleEndian
	image := make([]byte, 32+size)
	_, _ = rand.NewChaCha8([32]byte{major}).Read(image[32:])
	little.PutUint32(image, 0x96f3b83d)
	little.PutUint16(image[8:], 32)
	little.PutUint32(image[12:], uint32(size))
	image[20] = major
	sum := sha256.Sum256(image)
	return slices.Concat(image, []byte{0x07, 0x69, 40, 0, 0x10, 0, 32, 0}, sum[:])
}

// Zephyr stands in for a board with an SMP server and two slots. It logs a line before each response.
type Zephyr struct {
	// DeafAfter, unless it is 0, is how many bytes of an upload the board takes before it stops answering.
	DeafAfter atomic.Int64
	// Requests counts those that have arrived.
	Requests atomic.Int64

	images       []smp.Image
	upload, hash []byte
}

// Plug starts the board, which runs version 1.
func (z *Zephyr) Plug(t testing.TB) *Pty {
	t.Helper()
	z.images = []smp.Image{listed(MCUbootImage(1, 100), 0)}
	z.images[0].Active, z.images[0].Confirmed = true, true
	cable := NewPty(t)
	cable.Serve(func(line io.ReadWriter) {
		var splitter smp.Splitter
		for buffer := make([]byte, 4096); ; {
			n, err := line.Read(buffer)
			if err != nil {
				return
			}
			packets, _ := splitter.Feed(buffer[:n])
			for _, p := range packets {
				z.serve(line, p)
			}
		}
	})
	return cable
}

func listed(image []byte, slot int) smp.Image {
	return smp.Image{Slot: slot, Version: fmt.Sprintf("%d.0.0", image[20]), Hash: image[len(image)-sha256.Size:]}
}

func (z *Zephyr) serve(line io.Writer, p smp.Packet) {
	var request smp.Request
	_ = cbor.Unmarshal(p.Body, &request) // A bad one is empty.
	if limit := z.DeafAfter.Load(); limit > 0 && int64(len(z.upload)) >= limit {
		return
	}
	if count := z.Requests.Add(1); count < 10 {
		_, _ = fmt.Fprintf(line, "<inf> app: tick %d\r\n", count)
	}
	p.Body, _ = cbor.Marshal(z.answer(p.Command, request))
	p.Op++
	_, _ = line.Write(slices.Concat(p.Lines()...))
}

func (z *Zephyr) answer(command smp.Command, request smp.Request) any {
	type state struct {
		Images []smp.Image `cbor:"images"`
	}
	switch command {
	case smp.Echo:
		return map[string]*string{"r": request.Text}
	case smp.Parameters:
		return map[string]int{"buf_size": 384}
	case smp.Upload:
		return map[string]int{"off": z.take(request)}
	case smp.WriteState:
		for i := range z.images {
			if image := &z.images[i]; bytes.Equal(image.Hash, request.Hash) {
				image.Confirmed, image.Pending = *request.Confirm, !image.Active
			}
		}
	case smp.Reset:
		if len(z.images) == 2 && z.images[1].Pending {
			tried, old := z.images[1], z.images[0]
			tried.Slot, tried.Active, tried.Pending, old.Slot, old.Active = 0, true, false, 1, false
			z.images = []smp.Image{tried, old}
		}
		return struct{}{}
	}
	return state{z.images}
}

// take returns the offset of the part that is wanted next.
func (z *Zephyr) take(request smp.Request) int {
	if *request.Offset == 0 && !bytes.Equal(request.SHA256, z.hash) {
		z.upload, z.hash, z.images = nil, request.SHA256, z.images[:1]
	}
	if *request.Offset == len(z.upload) {
		z.upload = append(z.upload, request.Data...)
	}
	if sum := sha256.Sum256(z.upload); bytes.Equal(sum[:], z.hash) {
		z.images = append(z.images[:1], listed(z.upload, 1))
	}
	return len(z.upload)
}
