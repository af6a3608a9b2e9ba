package gui

import (
	"context"
	"reflect"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/terminal"
	"serialdeck/core/session"
	"slices"
	"time"
)

const (
	frameTime = time.Second / 30
	// Nobody reads more than fastStream bytes a second, so such a stream is painted less often.
	fastStream, fastFrameTime = 8_000, time.Second / 14
	// For answerTime after the user has acted, what arrives is painted as soon as Fyne can.
	answerTime, answerFrameTime = 100 * time.Millisecond, frameTime / 4
	// refreshRest keeps a burst of changes from redrawing labels more than the eye can follow.
	refreshRest = 100 * time.Millisecond
)

// awaitAny returns when one of the events has fired, or ctx has ended.
func awaitAny(ctx context.Context, events []<-chan struct{}) {
	var cases []reflect.SelectCase
	for _, event := range append(events, ctx.Done()) {
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(event)})
	}
	reflect.Select(cases)
}

func (w *Window) followHub(ctx context.Context) {
	for ctx.Err() == nil {
		changes := []<-chan struct{}{
			w.Hub.Changed.Next(), w.Log.Changed.Next(), w.Files.Changed.Next(), w.PLC.Changed.Next(),
			w.Simulators.Changed.Next(),
		}
		w.host.OnUI(w.refresh)
		_ = notify.Sleep(ctx, refreshRest) // The loop's condition notices a cancel.
		awaitAny(ctx, changes)
	}
}

func (w *Window) publishShown() {
	var shown []*session.Port
	for _, p := range w.panes.all() {
		if p.port != nil {
			shown = append(shown, p.port.Port)
		}
	}
	if !slices.Equal(shown, *w.shown.Load()) {
		w.shown.Store(&shown)
		w.frameWanted.Raise()
	}
}

// followTraffic paints at most once a frame, and not at all while the lines in view are quiet.
func (w *Window) followTraffic(ctx context.Context) {
	var pace pacer
	for acted := w.host.Acted.Next(); ctx.Err() == nil; {
		began, received := time.Now(), int64(0)
		if notify.Fired(acted) {
			acted, pace.actedAt = w.host.Acted.Next(), began
		}
		traffic := []<-chan struct{}{w.frameWanted.Next()}
		for _, p := range *w.shown.Load() {
			traffic = append(traffic, p.Journal.Grew.Next(), terminal.Of(p).Painted.Next())
			received += p.Journal.End()
		}
		w.host.Paint(ctx, w.paintFrame)

		select {
		case <-time.After(pace.restAfter(began, received) - time.Since(began)):
		case <-acted:
		case <-ctx.Done():
		}
		awaitAny(ctx, traffic)
	}
}

func (w *Window) paintFrame() {
	if next := w.newSample.Swap(nil); next != nil {
		before := w.sample
		w.sample, w.viewsAreStale = *next, true
		w.offerNewPorts(before)
	}
	if w.viewsAreStale {
		w.refresh()
	}
	for _, p := range w.panes.all() {
		p.scope.RunFrame()
	}
}

// pacer chooses the time between frames.
type pacer struct {
	actedAt, framedAt time.Time
	received          int64
}

// restAfter is told when a frame began, and how many bytes the ports in view have had.
func (p *pacer) restAfter(began time.Time, received int64) time.Duration {
	rate := float64(received-p.received) / began.Sub(p.framedAt).Seconds()
	p.framedAt, p.received = began, received
	switch {
	case began.Sub(p.actedAt) < answerTime:
		return answerFrameTime
	case rate > fastStream:
		return fastFrameTime
	}
	return frameTime
}
