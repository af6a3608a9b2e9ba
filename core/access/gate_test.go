package access

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/notify"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

type place string

func (p place) Name() string { return string(p) }

func newGate(t *testing.T, mode Mode, attended bool) *Gate {
	g := NewGate(t.Context(), GateOptions{
		Mode: mode, Attended: func() bool { return attended }, Changed: new(notify.Signal),
	})
	t.Cleanup(g.Wait)
	return g
}

func admit(t *testing.T, g *Gate, who *Principal, intent Intent) (*Mandate, error) {
	granted, done, err := g.Admit(t.Context(), who, "COM3", intent)
	if err != nil {
		return nil, err
	}
	defer done()
	return MandateOf(granted), nil
}

func TestWhoIsAdmittedUnasked(t *testing.T) {
	for name, c := range map[string]struct {
		mode   Mode
		paused bool
		role   Role
		intent Intent
		want   error
	}{
		"an assistant changes with full access":  {mode: Full},
		"an assistant looks in read-only":        {mode: ReadOnly, intent: Intent{Observes: true}},
		"an assistant changes in read-only":      {mode: ReadOnly, want: ErrReadOnly},
		"a mode that is not known is read-only":  {mode: "ful", want: ErrReadOnly},
		"read-only never asks":                   {mode: ReadOnly, intent: Intent{AlwaysAsk: true}, want: ErrReadOnly},
		"an assistant looks while paused":        {mode: Full, paused: true, intent: Intent{Observes: true}, want: ErrPaused},
		"nobody is there to ask":                 {mode: Ask, want: ErrNobodyToAsk},
		"some things are asked with full access": {mode: Full, intent: Intent{AlwaysAsk: true}, want: ErrNobodyToAsk},
		"the engineer is never paused":           {mode: ReadOnly, paused: true, role: Engineer},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate(t, c.mode, false)
			g.SetAccess(c.mode, c.paused)
			_, err := admit(t, g, NewPrincipal(c.role, "someone"), c.intent)
			require.ErrorIs(t, err, c.want)
		})
	}
}

func TestWhatAnAnswerAllows(t *testing.T) {
	for name, c := range map[string]struct {
		answer      Decision
		first, next error
	}{
		"no answer":   {first: ErrUnanswered, next: ErrUnanswered},
		"denied":      {answer: Deny, first: ErrDenied, next: ErrUnanswered},
		"once":        {answer: AllowOnce, next: ErrUnanswered},
		"from now on": {answer: AllowClient},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, assistant := newGate(t, Ask, true), NewPrincipal(Assistant, "AI")
				go func() {
					synctest.Wait()
					if c.answer != "" {
						g.Questions()[0].Answer(c.answer)
					}
				}()
				_, err := admit(t, g, assistant, Intent{})
				require.ErrorIs(t, err, c.first)
				_, err = admit(t, g, assistant, Intent{})
				require.ErrorIs(t, err, c.next)
				g.SetAccess(Ask, true)
				g.SetAccess(Ask, false)
				_, err = admit(t, g, assistant, Intent{})
				require.ErrorIs(t, err, ErrUnanswered, "trust ends at Pause")
			})
		})
	}
}

func untilStopped(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func TestWhatEndsAJob(t *testing.T) {
	for name, c := range map[string]struct {
		owner                    Role
		uninterruptible          bool
		assistantMayStop, pauses bool
	}{
		"an assistant's":       {owner: Assistant, assistantMayStop: true, pauses: true},
		"the engineer's":       {owner: Engineer},
		"an assistant's flash": {owner: Assistant, uninterruptible: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate(t, Full, false)
			mandate, err := admit(t, g, NewPrincipal(c.owner, "owner"), Intent{})
			require.NoError(t, err)
			plan := Plan{Name: "work", Place: place("COM3"), Uninterruptible: c.uninterruptible}
			first, err := mandate.Start(t.Context(), plan, untilStopped)
			require.NoError(t, err)
			second, err := mandate.Start(t.Context(), plan, untilStopped)
			require.NoError(t, err)

			_, err = g.StopJob(t.Context(), NewPrincipal(Assistant, "AI"), first.ID)
			require.Equal(t, c.assistantMayStop, err == nil)
			g.SetAccess(Full, true)
			require.NoError(t, g.AwaitWindDown(t.Context()))
			require.Equal(t, c.pauses, errors.Is(second.Err(), ErrPaused))
			require.Equal(t, !c.pauses, second.Running())
		})
	}
}

func TestTheLastJobsKeepTheirResults(t *testing.T) {
	g := newGate(t, Full, false)
	mandate, err := admit(t, g, NewPrincipal(Engineer, EngineerName), Intent{})
	require.NoError(t, err)
	for n := 1; n <= keptResults+5; n++ {
		job, err := mandate.Start(t.Context(), Plan{Place: place("COM3")}, func(context.Context) error {
			return fmt.Errorf("fault %d", n)
		})
		require.NoError(t, err)
		<-job.Done()
		require.EqualError(t, job.Err(), fmt.Sprint("fault ", n))
	}
	require.Empty(t, g.Jobs())
	require.Len(t, g.Results(), keptResults)
	require.EqualError(t, g.Results()[0].Err, "fault 6")
}
