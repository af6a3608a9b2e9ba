package telnet

import "sync"

// Answer is where one side of an option stands.
type Answer uint8

// The answers.
const (
	// unsupported is the state of an option that this end always refuses.
	unsupported Answer = iota
	// acceptable is one that it agrees to if it is asked.
	acceptable
	Asked
	Agreed
	Refused
)

// Options tracks what the two ends have agreed. It answers only what changes a state, so the ends cannot loop.
type Options struct {
	mu           sync.Mutex
	ours, theirs [256]Answer
}

// Offer returns the bytes that propose options for this end.
func (o *Options) Offer(options ...Option) []byte { return o.ask(&o.ours, will, options) }

// Request returns the bytes that propose options for the other end.
func (o *Options) Request(options ...Option) []byte { return o.ask(&o.theirs, do, options) }

func (o *Options) ask(side *[256]Answer, verb byte, options []Option) (message []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, option := range options {
		if side[option] == Agreed {
			continue
		}
		side[option] = Asked
		message = append(message, IAC, verb, byte(option))
	}
	return message
}

// AllowOurs agrees to an option for this end if the other end proposes it.
func (o *Options) AllowOurs(option Option) { o.allow(&o.ours[option]) }

// AllowTheirs is AllowOurs for the other end's side.
func (o *Options) AllowTheirs(option Option) { o.allow(&o.theirs[option]) }

func (o *Options) allow(state *Answer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	*state = acceptable
}

// Ours says where an option stands for this end.
func (o *Options) Ours(option Option) Answer { return o.look(&o.ours[option]) }

// Theirs is Ours for the other end's side.
func (o *Options) Theirs(option Option) Answer { return o.look(&o.theirs[option]) }

func (o *Options) look(state *Answer) Answer {
	o.mu.Lock()
	defer o.mu.Unlock()
	return *state
}

// Hear takes the other end's word on an option, and returns the reply, if one is due.
func (o *Options) Hear(verb byte, option Option) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	state, yes, no := &o.theirs[option], byte(do), byte(dont)
	if verb == do || verb == dont {
		state, yes, no = &o.ours[option], will, wont
	}
	was, wanted := *state, verb == will || verb == do
	switch {
	case was == unsupported && wanted:
		return []byte{IAC, no, byte(option)}
	case was == unsupported:
		return nil
	case wanted:
		*state = Agreed
	default:
		*state = Refused
	}
	switch {
	case wanted && was != Agreed && was != Asked:
		return []byte{IAC, yes, byte(option)}
	case !wanted && was == Agreed:
		return []byte{IAC, no, byte(option)}
	}
	return nil
}
