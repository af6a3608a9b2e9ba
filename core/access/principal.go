// Package access decides who may act on a port.
//
// Invariants:
//   - Everything that transmits does so as a Principal, under a context that the Gate granted.
//   - A principal's role alone decides its rights. Its name decides nothing.
//   - All that assistants do, their jobs included, runs under one grant. Taking access away cancels that grant.
package access

import (
	"context"
	"fmt"
	"serialdeck/core/base/coded"
	"strings"
	"sync/atomic"
)

// Role is the kind of a principal. The zero value has the fewest rights.
type Role uint8

// The roles.
const (
	Assistant Role = iota
	Engineer
	// Peer is a program that has connected to one of the engineer's shares.
	Peer
)

var roleNames = [...]string{Assistant: "assistant", Engineer: "engineer", Peer: "peer"}

func (r Role) String() string { return roleNames[r] }

// MarshalText writes the role's name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a role's name. A name that it does not know gets the fewest rights.
func (r *Role) UnmarshalText(text []byte) error {
	*r = Assistant
	if string(text) == Engineer.String() {
		*r = Engineer
	}
	return nil
}

// Roles is a set of roles.
type Roles uint8

// With returns the set with one more role.
func (s Roles) With(r Role) Roles { return s | 1<<r }

// Has reports whether the role is in the set.
func (s Roles) Has(r Role) bool { return s&(1<<r) != 0 }

// EngineerName is how the window calls the engineer.
const EngineerName = "you"

// Principal is someone who acts on ports, or a job that acts for them.
type Principal struct {
	role Role
	// automatic is set for a job.
	automatic  bool
	name       atomic.Pointer[string]
	unverified atomic.Bool
	// trustedUnder is the grant during which the engineer allowed this principal everything.
	// A job shares it with its owner.
	trustedUnder *atomic.Pointer[grant]
}

// NewPrincipal returns a principal that acts in person.
func NewPrincipal(role Role, name string) *Principal {
	p := &Principal{role: role, trustedUnder: new(atomic.Pointer[grant])}
	p.name.Store(&name)
	return p
}

// Delegate returns the principal for a job of p's. It has p's rights, and its name says whose job it is.
func (p *Principal) Delegate(job string) *Principal {
	if p.role != Engineer {
		job = fmt.Sprintf("%s for %s", job, p.Name())
	}
	delegate := NewPrincipal(p.role, job)
	delegate.automatic, delegate.trustedUnder = true, p.trustedUnder
	delegate.unverified.Store(p.Unverified())
	return delegate
}

// Role says what rights the principal has.
func (p *Principal) Role() Role { return p.role }

// MarkUnverified says that the system cannot tell which of its users this is. It then reaches no file unasked.
func (p *Principal) MarkUnverified() { p.unverified.Store(true) }

// Unverified reports that.
func (p *Principal) Unverified() bool { return p.unverified.Load() }

// AtTheWindow reports whether this is the engineer in person, and not one of their jobs.
func (p *Principal) AtTheWindow() bool { return p.role == Engineer && !p.automatic }

// Name is how the principal appears in the traffic and the logs.
func (p *Principal) Name() string { return *p.name.Load() }

// Title names the principal in a message that someone else will read.
func (p *Principal) Title() coded.Term {
	if p.AtTheWindow() {
		return "the engineer"
	}
	return coded.Term(p.Name())
}

// Rename takes the name that a client gives itself, and reports whether that changed anything.
// A name that reads as the engineer's is ignored.
func (p *Principal) Rename(name string) bool {
	const longest = 40
	if runes := []rune(name); len(runes) > longest {
		name = string(runes[:longest])
	}
	plain := strings.ToLower(strings.TrimSpace(name))
	if plain == "" || plain == EngineerName || strings.HasSuffix(plain, "engineer") || name == p.Name() {
		return false
	}
	p.name.Store(&name)
	return true
}

// Asker is a principal that can take a request through the gate, for the policies that may have to ask the engineer.
type Asker interface {
	Role() Role
	Unverified() bool
	AtTheWindow() bool
	// Permit passes the gate. Confirm asks the engineer in any mode.
	Permit(ctx context.Context, portName string, intent Intent) error
	Confirm(ctx context.Context, portName, action, detail string) error
}
