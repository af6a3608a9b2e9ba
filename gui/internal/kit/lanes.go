package kit

import (
	"context"
	"errors"
	"serialdeck/core/base/notify"
	"sync"
	"sync/atomic"
	"time"
)

// SettingsLane keeps changes of settings in order.
const SettingsLane = "settings"

// Worker runs work off the Fyne thread. Work in one lane runs in order, and other lanes do not wait for it.
type Worker struct {
	// IsHidden reports whether the window is minimised. It is called on the Fyne thread.
	IsHidden func() bool
	// Acted is raised when work is asked for, which means that the user has done something.
	Acted notify.Signal

	ctx  context.Context
	stop context.CancelFunc
	// dispatch runs a function on the Fyne thread without waiting for it. afterWork follows each piece of work there.
	dispatch  func(func())
	afterWork func()
	running   sync.WaitGroup

	mu      sync.Mutex
	queues  map[any][]func()
	emptied notify.Signal
}

// NewWorker returns a worker that ends with ctx, or at Stop.
func NewWorker(ctx context.Context, dispatch func(func()), afterWork func()) *Worker {
	w := &Worker{dispatch: dispatch, afterWork: afterWork, queues: map[any][]func(){}}
	w.IsHidden = func() bool { return false }
	w.ctx, w.stop = context.WithCancel(ctx)
	return w
}

// Stop cancels all work and waits for it.
func (w *Worker) Stop() {
	w.stop()
	w.running.Wait()
}

// Lifetime ends when the worker stops.
func (w *Worker) Lifetime() context.Context { return w.ctx }

// Go runs a loop until the worker stops.
func (w *Worker) Go(loop func(context.Context)) { w.running.Go(func() { loop(w.ctx) }) }

// OnUI runs f on the Fyne thread and waits for it, or for the worker to stop. It is for other goroutines.
func (w *Worker) OnUI(f func()) {
	if w.ctx.Err() != nil {
		return
	}
	done := make(chan struct{})
	w.dispatch(func() {
		defer close(done)
		if w.ctx.Err() == nil {
			f()
		}
	})
	_ = notify.Wait(w.ctx, done)
}

// Paint is OnUI for work that only changes what is seen. It waits for as long as the window is minimised.
func (w *Worker) Paint(ctx context.Context, f func()) {
	const lookInterval = 250 * time.Millisecond
	for ctx.Err() == nil {
		var isHidden atomic.Bool
		w.OnUI(func() {
			isHidden.Store(w.IsHidden())
			if !isHidden.Load() && ctx.Err() == nil {
				f()
			}
		})
		if !isHidden.Load() {
			return
		}
		_ = notify.Sleep(ctx, lookInterval) // The loop's condition notices a cancel.
	}
}

// DoThen runs work in a lane, and then passes its error to then on the Fyne thread. A nil lane waits for nothing.
func (w *Worker) DoThen(lane any, work func(context.Context) error, then func(error)) {
	if lane == nil {
		lane = new(int)
	}
	w.Acted.Raise()
	w.enqueue(lane, func() {
		err := work(w.ctx)
		if errors.Is(err, context.Canceled) {
			err = nil // The user asked for that.
		}
		w.dispatch(func() {
			if w.ctx.Err() == nil {
				then(err)
				w.afterWork()
			}
		})
	})
}

func (w *Worker) enqueue(lane any, work func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	queue, busy := w.queues[lane]
	w.queues[lane] = append(queue, work)
	if !busy {
		w.running.Go(func() { w.drain(lane) })
	}
}

func (w *Worker) drain(lane any) {
	defer w.emptied.Raise()
	for {
		w.mu.Lock()
		queue := w.queues[lane]
		if len(queue) == 0 {
			delete(w.queues, lane)
			w.mu.Unlock()
			return
		}
		w.queues[lane] = queue[1:]
		w.mu.Unlock()
		queue[0]()
	}
}

// AwaitLane returns when a lane has run dry. It is for other goroutines, and not for that lane's.
func (w *Worker) AwaitLane(ctx context.Context, lane any) error {
	for {
		emptied := w.emptied.Next()
		w.mu.Lock()
		_, busy := w.queues[lane]
		w.mu.Unlock()
		if !busy {
			return nil
		}
		if err := notify.Wait(ctx, emptied); err != nil {
			return err
		}
	}
}

// portSettings is the lane for one port's changes. A change that waits for the line holds up no other port.
type portSettings struct{ *Listed }

// SettingsLaneOf returns the lane for a port's settings, or for the app's if p is nil.
func SettingsLaneOf(p *Listed) any {
	if p == nil {
		return SettingsLane
	}
	return portSettings{p}
}

// UsePort is DoThen for work on the device. It starts when the settings that were just changed have taken effect.
func (s *Scope) UsePort(lane any, work func(context.Context) error, then func(error)) {
	settings := SettingsLaneOf(s.Port)
	s.DoThen(lane, func(ctx context.Context) error {
		if err := s.AwaitLane(ctx, settings); err != nil {
			return err
		}
		return work(ctx)
	}, then)
}
