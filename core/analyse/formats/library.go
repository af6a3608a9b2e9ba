// Package formats holds the frame formats that users have saved, beside the presets.
package formats

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"slices"
)

// ErrNoFormat is returned for a port that has none chosen.
var ErrNoFormat = errors.New("no frame format is chosen for this port; choose one in the Frames view")

type document struct {
	Formats []frame.Format `json:"formats"`
}

// Library is formats.json.
type Library struct{ config.Shelf[frame.Format] }

// OpenLibrary loads dir/formats.json. The library is usable even with an error.
func OpenLibrary(dir string) (*Library, error) {
	l := new(Library)
	l.Kind, l.BuiltIn = "frame format", []frame.Format{frame.DemoSensor}
	l.NameOf = func(f frame.Format) string { return f.Name }
	for _, preset := range frame.Presets() {
		l.BuiltIn = append(l.BuiltIn, frame.Format{Name: preset, Preset: preset})
	}
	file := config.File[document]{Path: filepath.Join(dir, "formats.json"), Version: 1}
	return l, config.OpenListFile(&l.Shelf, file, func(d *document) *[]frame.Format { return &d.Formats })
}

// Get finds a saved format or a preset.
func (l *Library) Get(name string) (frame.Format, error) {
	if name == "" {
		return frame.Format{}, ErrNoFormat
	}
	return l.Shelf.Get(name)
}

// CodecFor returns the format that a port's settings name.
func (l *Library) CodecFor(p config.PortSettings) (*frame.Codec, error) {
	f, err := l.Get(p.FrameFormat)
	if err != nil {
		return nil, err
	}
	f.Encoding = p.Encoding
	c, err := f.Compile()
	if err != nil {
		return nil, fmt.Errorf("the frame format %q: %w", f.Name, err)
	}
	return c, nil
}

// Save checks a format, and stores it in place of any with its name.
func (l *Library) Save(ctx context.Context, f frame.Format) error {
	const longestName = 60
	if f.Name == "" || len([]rune(f.Name)) > longestName || slices.Contains(frame.Presets(), config.FoldName(f.Name)) {
		return fmt.Errorf("a format needs a name of up to %d characters that is not a preset's", longestName)
	}
	if _, err := f.Compile(); err != nil {
		return err
	}
	return l.Shelf.Save(ctx, f)
}
