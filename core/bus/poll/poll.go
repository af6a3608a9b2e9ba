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
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/regmap"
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

	pollJob = "PLC poll"
)

// Activity is what a table is doing by itself.
type Activity struct {
	Polling, Logging bool
	Interval         time.Duration
	// Log is where the values go while Logging.
	Log ValueLog
	// Fault says why polling or logging is not working.
	Fault error
}

// Activity returns a snapshot.
func (t *Table) Activity() Activity {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := Activity{
		Polling: t.polling.Running(), Logging: t.logging.Running(), Interval: t.interval, Log: t.log, Fault: t.logging.Err(),
	}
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
		t.newPoller(client, interval, nil).run(ctx)
		return nil
	})
}

// PollFor starts a job of an assistant's that shows one map on a port, and polls it.
func (s *Service) PollFor(
	ctx context.Context, c *session.Client, p *session.Port, m regmap.Map, interval time.Duration,
) (*access.Job, error) {
	t, use := s.Table(p), m.Use()
	if err := p.Status().CheckCanTransmit(); err != nil {
		return nil, err
	}
	detail := fmt.Sprintf("%s, for slave %d, every %v", m.Name, m.Slave, interval)
	mandate, err := c.Mandate(ctx, p.Name(), access.Intent{Action: "poll a register map", Detail: detail})
	if err == nil {
		err = t.AddFor(mandate, m)
	}
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if rate, isPolled := t.othersPolling[use]; isPolled {
		return nil, coded.Errorf("polled_every_already", "%q is polled every %v already; stop that job first", m.Name, rate)
	}
	work := func(ctx context.Context, client *session.Client) error {
		t.newPoller(client, interval, &use).run(ctx)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.othersPolling, use)
		return nil
	}
	job, err := s.hub.StartJobUnder(mandate, access.Plan{Name: pollJob, Place: p}, work)
	if err == nil {
		t.othersPolling[use] = interval
	}
	return job, err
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
	// only, if set, is the one map that is polled. noted holds those that the record has been told of.
	only  *regmap.Use
	noted map[regmap.Use]bool
}

func (t *Table) newPoller(c *session.Client, interval time.Duration, only *regmap.Use) *poller {
	return &poller{
		Table: t, client: c, usual: interval, only: only, due: map[time.Duration]time.Time{}, noted: map[regmap.Use]bool{},
	}
}

// takeRows leaves out the maps of assistants that have lost access since they added them.
func (p *poller) takeRows() {
	maps, rows := p.Snapshot(p.snapshot[:0])
	isLeftOut := make([]bool, len(maps))
	p.mu.Lock()
	for i, m := range maps {
		mandate := p.addedUnder[m.Use()]
		isLeftOut[i] = mandate != nil && mandate.Err() != nil || p.only != nil && *p.only != m.Use()
	}
	p.mu.Unlock()
	for i, m := range maps {
		if !isLeftOut[i] && m.Name != "" && !p.noted[m.Use()] {
			p.noted[m.Use()] = true
			p.port.NoteMessage(event.MapPolled(m.Slave, m.Name))
		}
	}
	p.snapshot = slices.DeleteFunc(rows, func(row Live) bool { return isLeftOut[row.Map] })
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
		if took := time.Since(began); ctx.Err() == nil && p.only == nil {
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
	p.takeRows()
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
	p.watch.checkLost(rows[0].SlaveID)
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
