package task

import (
	"context"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

// Borrowing is a loan to a command that the engineer runs outside the app.
type Borrowing struct {
	// Port is empty for the one port that is open.
	Port string
	// Name is what the log calls the command.
	Name string
	// Lent is called once the port is free, with its name.
	Lent func(port string)
	// ExitCode delivers the command's. It is closed without one if whoever ran the command has gone.
	ExitCode <-chan int
}

// Borrow lends a port until the command has ended. It returns no run if the app does not have that port open.
func (s *Service) Borrow(ctx context.Context, c *session.Client, b Borrowing) (*Run, error) {
	p, err := s.portToLend(b.Port)
	if p == nil {
		return nil, err
	}
	run := &Run{Task: Task{Name: b.Name}, output: output{port: p}}
	return run, s.lend(ctx, c, p, run, b.Name, func(ctx context.Context) error {
		isInUse := usersFromNow(p.Name())
		b.Lent(p.Name())
		run.outcome.ExitCode = -1
		select {
		case code, hasEnded := <-b.ExitCode:
			if !hasEnded { // The command itself may still be at work on the board.
				awaitFree(ctx, isInUse)
				return fmt.Errorf("serialdeck with was ended before %s", b.Name)
			}
			run.outcome.ExitCode = code
			if code != 0 {
				return coded.Errorf("exit_status", "exit status %d", code)
			}
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

func (s *Service) portToLend(name string) (*session.Port, error) {
	var found []*session.Port
	var names []string
	for _, p := range s.Hub.Roster().Ports {
		isMeant := name == "" || port.Canonical(name) == port.Canonical(p.Name())
		if isMeant && p.Status().State != session.Closed {
			found, names = append(found, p), append(names, p.Name())
		}
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("several ports are open; choose one with --port: %s", strings.Join(names, ", "))
}

// usersFromNow returns a test of whether a program has a device open. Those that have it now do not count: whoever has
// made a pty often keeps it open.
func usersFromNow(device string) (isInUse func() bool) {
	earlier := port.Holders(device)
	return func() bool {
		return slices.ContainsFunc(port.Holders(device), func(h string) bool { return !slices.Contains(earlier, h) })
	}
}

func awaitFree(ctx context.Context, isInUse func() bool) {
	const interval = 100 * time.Millisecond
	for isInUse() && notify.Sleep(ctx, interval) == nil {
		continue
	}
}

// awaitReturn takes a port back that was lent by hand, once another program has used it and left it alone for a while.
// It returns when the loan is over in any way.
func awaitReturn(ctx context.Context, p *session.Port) {
	// Many flashers open a port twice, the first time only to reset the board.
	const rest = time.Second
	isLent := func(s session.Status) bool { return s.State == session.Lent && s.Task == "" }
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	isInUse := usersFromNow(p.Name())
	uses, await := port.WatchUse(ctx, p.Name())
	defer func() {
		cancel()
		await()
	}()
	var rested <-chan time.Time
	for changed := p.Changed(); isLent(p.Status()) && ctx.Err() == nil; changed = p.Changed() {
		select {
		case <-uses:
			rested = time.After(rest)
		case <-rested:
			if !isInUse() {
				_ = p.ReopenIf(ctx, "the other program has closed it", isLent) // The status keeps the error.
			}
		case <-changed:
		case <-ctx.Done():
		}
	}
}
