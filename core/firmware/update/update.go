// Package update manages the images of a Zephyr or MCUboot board by SMP, on the port that is its console.
//
// Invariants:
//   - Success is what the board's own list of images shows afterwards.
//   - Only the image that runs can be confirmed, so one that does not start is never made permanent.
//   - A request that changes which image boots, or resets the board, is sent once.
package update

import (
	"bytes"
	"context"
	"encoding/hex"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/smp"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

const purpose = "managing images by SMP"

// Board is a board as one client reaches it.
type Board struct {
	Client *session.Client
	Target session.Target
	// Timeout is the wait for each answer.
	Timeout time.Duration
}

func (b Board) with(ctx context.Context, action, detail string, use func(context.Context, *link) error) error {
	if err := b.Target.Check(); err != nil {
		return err
	}
	intent := access.Intent{Action: action, IsRaw: true, Detail: detail}
	return b.Client.Exclusive(ctx, b.Target, purpose, intent, func(ctx context.Context, wire *session.Wire) error {
		if b.Target.AsksForSecret() {
			return coded.Errorf("nothing_sent_device", "nothing was sent: the device is asking for a password")
		}
		l := newLink(wire, b.Timeout)
		defer l.close(ctx)
		return use(ctx, l)
	})
}

func (l *link) images(ctx context.Context) ([]smp.Image, error) {
	response, err := l.ask(ctx, smp.ReadState, smp.Request{})
	return response.Images, err
}

// Echo returns what the board sends back for a text.
func (b Board) Echo(ctx context.Context, text string) (echoed string, err error) {
	err = b.with(ctx, "send an SMP echo", text, func(ctx context.Context, l *link) error {
		response, err := l.ask(ctx, smp.Echo, smp.Request{Text: &text})
		echoed = response.Text
		return err
	})
	return echoed, err
}

// Images lists the board's images.
func (b Board) Images(ctx context.Context) (images []smp.Image, err error) {
	err = b.with(ctx, "list the board's images", "", func(ctx context.Context, l *link) (err error) {
		images, err = l.images(ctx)
		return err
	})
	return images, err
}

// Test has the board start an image once, at its next reset. hash is the image's in hex, or the start of that.
// With none, it is the one image that does not run.
func (b Board) Test(ctx context.Context, hash string) ([]smp.Image, error) {
	return b.mark(ctx, "start another image at the next reset", hash, false)
}

// Confirm makes the image that runs permanent. hash, if given, must be that image's.
func (b Board) Confirm(ctx context.Context, hash string) ([]smp.Image, error) {
	return b.mark(ctx, "make the running image permanent", hash, true)
}

func (b Board) mark(ctx context.Context, action, hash string, confirm bool) (images []smp.Image, err error) {
	err = b.with(ctx, action, hash, func(ctx context.Context, l *link) error {
		before, err := l.images(ctx)
		if err != nil {
			return err
		}
		chosen, err := choose(before, hash, confirm)
		if err != nil {
			return err
		}
		response, err := l.order(ctx, smp.WriteState, smp.Request{Hash: chosen.Hash, Confirm: &confirm})
		if err != nil {
			return err
		}
		images = response.Images
		if !slices.ContainsFunc(images, func(i smp.Image) bool {
			return bytes.Equal(i.Hash, chosen.Hash) && (confirm && i.Confirmed || !confirm && i.Pending)
		}) {
			return coded.Errorf("board_took_request",
				"the board took the request, but its list of images does not show the change")
		}
		note := coded.New("smp_testing", "Image %s will start once, at the next reset (%s)", chosen.Version,
			b.Client.Title())
		if confirm {
			note = coded.New("smp_confirmed", "Image %s is confirmed (%s)", chosen.Version, b.Client.Title())
		}
		b.Target.NoteMessage(note)
		return nil
	})
	return images, err
}

// choose finds the one image that has the hash, and that runs or does not, as is wanted.
func choose(images []smp.Image, hash string, running bool) (smp.Image, error) {
	named := slices.DeleteFunc(slices.Clone(images), func(i smp.Image) bool {
		return !strings.HasPrefix(hex.EncodeToString(i.Hash), strings.ToLower(strings.TrimSpace(hash)))
	})
	fitting := slices.DeleteFunc(slices.Clone(named), func(i smp.Image) bool { return i.Active != running })
	isRunningToo := len(fitting) == 1 && slices.ContainsFunc(images, func(i smp.Image) bool {
		return i.Active != running && bytes.Equal(i.Hash, fitting[0].Hash)
	})
	switch {
	case isRunningToo && !running:
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return smp.Image{}, coded.Errorf("nothing_changed_images",
			"nothing was changed: %d images fit; give the hash of one", len(fitting))
	case len(named) == 0:
		return smp.Image{}, coded.Errorf("smp_no_image", "nothing was changed: the board lists no such image")
	case running:
		return smp.Image{}, coded.Errorf("smp_not_running",
			"nothing was changed: that image does not run; test it and reset, and confirm it once it works")
	}
	return smp.Image{}, coded.Errorf("smp_running", "nothing was changed: that image runs already; upload another")
}

// Reset restarts the board.
func (b Board) Reset(ctx context.Context) error {
	return b.with(ctx, "reset the board", "", func(ctx context.Context, l *link) error {
		if _, err := l.packetSize(ctx); err != nil { // This ends any half line in the board's buffer.
			return err
		}
		_, err := l.order(ctx, smp.Reset, smp.Request{})
		if err == nil {
			b.Target.NoteCoded("smp_reset", "Reset by SMP (%s)", b.Client.Title())
		}
		return err
	})
}
