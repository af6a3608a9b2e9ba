package gui

import (
	"context"
	"errors"
	"serialdeck/core/notify"
	"sync"
	"time"
)

// settingsLane keeps changes of settings, and the connects that depend on them, in order.
const settingsLane = "settings"

// lanes holds background jobs. Jobs with the same lane run in order; others do not wait for them.
type lanes struct {
	mu      sync.Mutex
	queues  map[any][]func()
	emptied notify.Signal
}

// add reports whether the lane was idle, and so needs a goroutine to call drain.
func (l *lanes) add(lane any, job func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues == nil {
		l.queues = map[any][]func(){}
	}
	queue, running := l.queues[lane]
	l.queues[lane] = append(queue, job)
	return !running
}

func (l *lanes) drain(lane any) {
	for {
		l.mu.Lock()
		queue := l.queues[lane]
		if len(queue) == 0 {
			delete(l.queues, lane)
			l.mu.Unlock()
			l.emptied.Raise()
			return
		}
		l.queues[lane] = queue[1:]
		l.mu.Unlock()
		queue[0]()
	}
}

// finish gives a lane a moment to run dry.
func (l *lanes) finish(lane any) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for {
		emptied := l.emptied.Next()
		l.mu.Lock()
		_, running := l.queues[lane]
		l.mu.Unlock()
		if !running || notify.Wait(ctx, emptied) != nil {
			return
		}
	}
}

// do runs work off the Fyne thread and shows its error. A nil lane waits for nothing.
func (w *Window) do(lane any, work func(context.Context) error) { w.doThen(lane, work, w.report) }

// doThen is do with then, which runs on the Fyne thread, in place of showing the error.
func (w *Window) doThen(lane any, work func(context.Context) error, then func(error)) {
	if lane == nil {
		lane = new(int)
	}
	job := func() {
		err := work(w.ctx)
		if errors.Is(err, context.Canceled) {
			err = nil // The user asked for that.
		}
		w.dispatch(func() {
			if w.ctx.Err() == nil {
				then(err)
				w.mirrorAll()
			}
		})
	}
	if w.jobs.add(lane, job) {
		w.workers.Go(func() { w.jobs.drain(lane) })
	}
}
