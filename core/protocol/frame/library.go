package frame

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"serialdeck/core/config"
	"slices"
	"strings"
)

// ErrNoFormat is returned for a port that has none chosen.
var ErrNoFormat = errors.New("no frame format is chosen for this port; choose one in the Frames view")

// DemoSensor is the format of the simulated sensor. Saving one under its name replaces it.
var DemoSensor = Format{
	Name: "demo sensor", Start: "AA 55", LengthAt: 2, LengthType: "u8", LengthAdd: 5,
	Checksum: "CRC-16/CCITT-FALSE", ChecksumFrom: 2, ChecksumOrder: "be",
	Fields: []Field{{"type", 3, "u8", 0}, {"temp", 4, "i16le", 0.01}, {"ax", 6, "i16le", 0.001}, {"az", 8, "i16le", 0.001}},
}

type shelf struct {
	Formats []Format `json:"formats"`
}

// Library holds the saved formats. Reading never waits for the disk.
type Library struct{ shelf config.Kept[shelf] }

// OpenLibrary loads dir/formats.json. The library is usable even with an error.
func OpenLibrary(dir string) (*Library, error) {
	l := new(Library)
	return l, l.shelf.Open(config.File[shelf]{Path: filepath.Join(dir, "formats.json"), Version: 1})
}

func named(name string) func(Format) bool {
	return func(f Format) bool { return strings.EqualFold(f.Name, strings.TrimSpace(name)) }
}

// All returns the saved formats, and then the presets.
func (l *Library) All() []Format {
	all := slices.Clone(l.shelf.Load().Formats)
	if !slices.ContainsFunc(all, named(DemoSensor.Name)) {
		all = append(all, DemoSensor)
	}
	for _, preset := range Presets {
		all = append(all, Format{Name: preset, Preset: preset})
	}
	return all
}

// IsSaved reports whether a name is one of the user's own formats.
func (l *Library) IsSaved(name string) bool {
	return slices.ContainsFunc(l.shelf.Load().Formats, named(name))
}

// Get finds a saved format or a preset, in any letter case.
func (l *Library) Get(name string) (Format, error) {
	if name == "" {
		return Format{}, ErrNoFormat
	}
	var names []string
	for _, f := range l.All() {
		if named(name)(f) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return Format{}, fmt.Errorf("there is no frame format %.40q; there are %s", name, strings.Join(names, ", "))
}

// CodecFor returns the format that a port's settings name.
func (l *Library) CodecFor(p config.Profile) (*Codec, error) {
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

// Save stores a format, in place of any with its name.
func (l *Library) Save(ctx context.Context, f Format) error {
	const longestName = 60
	if f.Name == "" || len([]rune(f.Name)) > longestName || slices.Contains(Presets, strings.ToLower(f.Name)) {
		return fmt.Errorf("a format needs a name of up to %d characters that is not a preset's", longestName)
	}
	if _, err := f.Compile(); err != nil {
		return err
	}
	return l.update(ctx, func(s *shelf) { s.Formats = append(slices.DeleteFunc(s.Formats, named(f.Name)), f) })
}

// Delete removes a saved format.
func (l *Library) Delete(ctx context.Context, name string) error {
	return l.update(ctx, func(s *shelf) { s.Formats = slices.DeleteFunc(s.Formats, named(name)) })
}

func (l *Library) update(ctx context.Context, change func(*shelf)) error {
	if err := l.shelf.Update(ctx, change); err != nil {
		return fmt.Errorf("the format was not saved: %w", err)
	}
	return nil
}
