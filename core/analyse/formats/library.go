// Package formats holds the frame formats that users have saved, beside the presets.
package formats

import (
	"context"
	"fmt"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"slices"
	"sync"
)

// ErrNoFormat is returned for a port that has none chosen.
var ErrNoFormat = coded.Errorf("no_frame_format",
	"no frame format is chosen for this port; choose one in the Frames view")

type document struct {
	Formats []frame.Format `json:"formats"`
}

// Library is formats.json.
type Library struct {
	config.Shelf[frame.Format]
	// lent holds the formats that captures have brought, by their folded names. They are not saved.
	lent sync.Map
}

// OpenLibrary loads dir/formats.json. The library is usable even with an error.
func OpenLibrary(dir string) (*Library, error) {
	l := new(Library)
	l.Kind, l.BuiltIn = "frame format", []frame.Format{frame.DemoSensor}
	l.NameOf = func(f frame.Format) string { return f.Name }
	for _, preset := range frame.Presets() {
		l.BuiltIn = append(l.BuiltIn, frame.Format{Name: preset, Preset: preset})
	}
	file := config.File[document]{Path: filepath.Join(dir, "formats.json"), Version: 2}
	return l, config.OpenListFile(&l.Shelf, file, func(d *document) *[]frame.Format { return &d.Formats })
}

// Get finds a saved format or a preset.
func (l *Library) Get(name string) (frame.Format, error) {
	if name == "" {
		return frame.Format{}, ErrNoFormat
	}
	f, err := l.Shelf.Get(name)
	if lent, isLent := l.lent.Load(config.FoldName(name)); err != nil && isLent {
		return lent.(frame.Format), nil
	}
	return f, err
}

// Lend makes a capture's format known for this run, and returns its name. That is another if a namesake differs.
func (l *Library) Lend(f frame.Format) string {
	wanted := f.Name
	for n := 1; ; n++ {
		known, err := l.Get(f.Name)
		if err != nil && f.Name != "" {
			l.lent.Store(config.FoldName(f.Name), f)
			return f.Name
		}
		if known.Text() == f.Text() {
			return f.Name
		}
		f.Name = fmt.Sprintf("%.40s (capture %d)", wanted, n)
	}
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
		return nil, coded.Errorf("frame_format", "the frame format %q: %w", f.Name, err)
	}
	return c, nil
}

// Save checks a format, and stores it as the engineer's, in place of any with its name.
func (l *Library) Save(ctx context.Context, f frame.Format) error {
	if err := check(f); err != nil {
		return err
	}
	f.ByAssistant = false
	return l.Shelf.Save(ctx, f)
}

// SaveForAssistant is Save, but it replaces only what an assistant has saved.
func (l *Library) SaveForAssistant(ctx context.Context, f frame.Format) error {
	if err := check(f); err != nil {
		return err
	}
	f.ByAssistant = true
	_, unknown := l.Get(f.Name)
	return l.Change(ctx, f.Name, func(stored *frame.Format) (*frame.Format, error) {
		if stored == nil && unknown == nil || stored != nil && !stored.ByAssistant {
			return nil, fmt.Errorf("%q is the engineer's; choose another name", f.Name)
		}
		return &f, nil
	})
}

func check(f frame.Format) error {
	const longestName = 60
	if config.FoldName(f.Name) == "" || len([]rune(f.Name)) > longestName ||
		slices.Contains(frame.Presets(), config.FoldName(f.Name)) {
		return coded.Errorf("format_needs_name",
			"a format needs a name of up to %d characters that is not a preset's", longestName)
	}
	_, err := f.Compile()
	return err
}
