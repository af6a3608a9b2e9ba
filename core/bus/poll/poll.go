package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

const (
	shortestBackOff = 500 * time.Millisecond
	longestBackOff  = 10 * time.Second
	// longestRest is how soon polling notices a new row, or a port that is back.
	longestRest = 250 * time.Millisecond
)

// Activity is what a table is doing by itself.
type Activity struct {
	Polling, Logging bool
	Interval         time.Duration
	// Fault says why polling or logging is not working.
	Fault error
}

// Activity returns a snapshot.
func (t *Table) Activity() Activity {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := Activity{Polling: t.polling.Running(), Logging: t.logging.Running(), Interval: t.interval, Fault: t.logging.Err()}
	if a.Polling || t.polling == nil {
		a.Fault = cmp.Or(a.Fault, t.fault)
	}
	return a
}

// startJob runs work as a job of the engineer's.
func (t *Table) startJob(name string, work session.Work) (*access.Job, error) {
	s := t.service
	if t.port == nil {
		return nil, session.Target{}.Check()
	}
	return s.engineer.StartJob(s.hub.Context(), t.port, name, func(ctx context.Context, client *session.Client) error {
		defer s.Changed.Raise()
		return work(ctx, client)
	})
}

// Poll starts a job of the engineer's that reads the table again and again, until it is stopped or the port is closed.
// The interval is for the rows that have no rate of their own.
func (t *Table) Poll(interval time.Duration) {
	t.StopPolling()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.interval = interval
	clear(t.addedUnder) // The engineer has asked for all that is shown.
	t.polling, t.fault = t.startJob(t.jobName, func(ctx context.Context, client *session.Client) error {
		p := poller{Table: t, client: client, usual: interval, due: map[time.Duration]time.Time{}, silent: map[int]absence{}}
		p.run(ctx)
		return nil
	})
}

// StopPolling does not wait for a transaction that is under way.
func (t *Table) StopPolling() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fault = nil
	if t.polling != nil {
		t.polling.Stop(access.ErrStopped)
	}
}

// poller is one run of polling.
type poller struct {
	*Table
	client *session.Client
	usual  time.Duration
	// due holds, for each rate, when its rows are next read. They are read together, so that neighbours share a request.
	due map[time.Duration]time.Time
	// silent holds the slaves that do not answer.
	silent   map[int]absence
	snapshot []Live
}

// absence is a silent slave's. It gets one request at a time, and ever fewer, so that it does not slow the others.
type absence struct {
	backOff time.Duration
	nextTry time.Time
	tries   int
}

func (p *poller) run(ctx context.Context) {
	for ctx.Err() == nil && p.port.Status().State != session.Closed {
		began := time.Now()
		next, err := p.readWhatIsDue(ctx)
		if err != nil && (!isArgumentError(err) || !next.After(began)) {
			next = time.Now().Add(longestRest)
		}
		p.mu.Lock()
		if took := time.Since(began); ctx.Err() == nil {
			p.fault, p.round = cmp.Or(err, p.complaint()), max(took, p.round*99/100)
		}
		p.mu.Unlock()
		_ = notify.Sleep(ctx, time.Until(next)) // The loop's condition notices a cancel.
	}
}

// readWhatIsDue returns when more will be.
func (p *poller) readWhatIsDue(ctx context.Context) (next time.Time, fault error) {
	now := time.Now()
	next = now.Add(longestRest)
	was := maps.Clone(p.due)
	p.snapshot = p.rowsToPoll(p.snapshot[:0])
	present := map[int]absence{}
	for _, rows := range bySlave(p.snapshot) {
		slave := rows[0].SlaveID
		absent, isSilent := p.silent[slave]
		due := rows
		if !isSilent {
			due = slices.DeleteFunc(slices.Clone(rows), func(row *Live) bool {
				rate := row.Rate(p.usual)
				if !now.Before(was[rate]) {
					p.due[rate] = now.Add(rate)
				}
				next = earlier(next, p.due[rate])
				return now.Before(was[rate]) && !row.At.IsZero()
			})
		}
		if len(due) > 0 && !now.Before(absent.nextTry) {
			var err error
			absent, isSilent, err = p.read(ctx, due, absent)
			fault = cmp.Or(fault, err)
			if err != nil && !isArgumentError(err) {
				return next, fault
			}
		}
		if isSilent {
			present[slave] = absent
		}
	}
	p.silent = present
	return next, fault
}

func isArgumentError(err error) bool {
	_, is := errors.AsType[session.ArgumentError](err)
	return is
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// read reads rows of one slave. A silent one is first tried with a single row, another each time.
func (p *poller) read(ctx context.Context, rows []*Live, was absence) (now absence, isSilent bool, err error) {
	pass := func(rows []*Live, patience int) (answered bool, err error) {
		pass := p.service.newPass(p.client, p.port.Target(), rows)
		pass.polling, pass.patience = true, patience
		err = pass.run(ctx)
		return pass.answered, err
	}
	answered := true
	if was.tries > 0 {
		answered, err = pass(rows[was.tries%len(rows):][:1], 1)
	}
	if answered && err == nil {
		answered, err = pass(rows, usualPatience)
	}
	if answered || err != nil {
		return was, was.tries > 0 && !answered, err
	}
	backOff := min(max(2*was.backOff, shortestBackOff), longestBackOff)
	return absence{backOff, time.Now().Add(max(backOff, p.usual)), was.tries + 1}, true, nil
}

func (p *poller) complaint() error {
	silent := slices.Sorted(maps.Keys(p.silent))
	switch len(silent) {
	case 0:
		return nil
	case 1:
		return coded.Errorf("slave_silent", "slave %d does not answer; trying again every %v", silent[0],
			max(p.silent[silent[0]].backOff, p.usual))
	}
	numbers := strings.ReplaceAll(strings.Trim(fmt.Sprint(silent), "[]"), " ", ", ")
	return coded.Errorf("slaves_silent", "the slaves %s do not answer; they are tried less often", numbers)
}
