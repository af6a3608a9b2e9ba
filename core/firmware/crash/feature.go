package crash

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"sync"
)

// Feature finds each port's crashes as they come, and keeps its ELF file.
type Feature struct {
	session.BaseFeature

	// ELF, if set, is given to a port when it first opens: to the one that ELFPort names, or with no name to all.
	ELF, ELFPort string
}

type saved struct {
	ELF string `json:"elf,omitempty"`
}

// Save implements session.Feature.
func (Feature) Save(p *session.Port) any { return saved{ELF(p)} }

// Restore implements session.Feature.
func (Feature) Restore(p *session.Port, members config.Members) error {
	var own saved
	if err := members.Decode(&own); err != nil {
		return coded.Errorf("elf_file_name", "the ELF file's name cannot be read: %w", err)
	}
	SetELF(p, own.ELF)
	return nil
}

// Attach implements session.Feature.
func (f Feature) Attach(ctx context.Context, p *session.Port) {
	var earlier sync.WaitGroup
	defer earlier.Wait()
	earlier.Go(func() { followEarlier(ctx, p) })
	if f.ELF != "" {
		f.giveELF(ctx, p)
	}
	follow(ctx, p)
}

func (f Feature) giveELF(ctx context.Context, p *session.Port) {
	for changed := p.Changed(); p.Status().OpenedAt.IsZero(); changed = p.Changed() {
		if notify.Wait(ctx, changed) != nil {
			return
		}
	}
	if f.ELFPort == "" || port.Canonical(f.ELFPort) == port.Canonical(p.Name()) {
		SetELF(p, f.ELF)
	}
}
