package snapshot

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"time"
)

// settleTime is how long a device gets to take a value over, if it does not hold it at once.
const settleTime = 300 * time.Millisecond

// Order says what to restore.
type Order struct {
	Snapshot Snapshot
	Slaves   []int
	Rows     []string
	// GoOn carries on after a failure. Preview writes nothing.
	GoOn, Preview bool
}

// Step is one row on one slave. It has no row if the slave could not be read at all.
type Step struct {
	Slave int
	Difference
	// After is what was read back, and Err why the step has failed.
	After string
	Err   error
}

// Result has a step for each named row that differs. In a preview, Written holds those that would be.
type Result struct {
	Written, Failed, NotTried []Step
	// NotReached lists the slaves whose turn did not come.
	NotReached []int
}

func (o Order) check() error {
	if len(o.Rows) == 0 {
		return coded.Errorf("no_rows_chosen", "no row has been chosen")
	}
	for _, name := range o.Rows {
		if _, isKnown := o.Snapshot.Map.Named(name); !isKnown {
			return coded.Errorf("snapshot_no_row",
				"the snapshot %q has no row %.60q; nothing was written", o.Snapshot.Name, name)
		}
	}
	return nil
}

func (o Order) names(d Difference) bool {
	return slices.ContainsFunc(o.Rows, func(name string) bool {
		return strings.EqualFold(strings.TrimSpace(name), d.Name)
	})
}

// Restore writes the named rows that differ, one slave after another. With an error it returns what it had done.
func (s *Service) Restore(ctx context.Context, c *session.Client, t session.Target, o Order) (Result, error) {
	if err := o.check(); err != nil {
		return Result{}, session.BadArgument(err)
	}
	r := &restorer{Service: s, Order: o, client: c, target: t, today: s.today(o.Snapshot)}
	intent := access.Intent{Observes: o.Preview, Action: "restore a snapshot", Describe: func(ctx context.Context) string {
		return s.describe(ctx, c, t, o)
	}}
	err := c.Act(ctx, t, "restore", intent, r.run)
	return r.Result, err
}

// describe is the preview, for the engineer's question.
func (s *Service) describe(ctx context.Context, c *session.Client, t session.Target, o Order) string {
	o.Preview, o.GoOn = true, true
	preview, err := s.Restore(ctx, c, t, o)
	lines := []string{o.Snapshot.Name}
	for _, step := range preview.Written {
		line := fmt.Sprintf("Slave %d, %s: %s → %s %s", step.Slave, step.Name, step.Now, step.Saved, step.Unit)
		if step.Caution != Plain {
			line += fmt.Sprintf(" (%s)", step.Caution)
		}
		lines = append(lines, line)
	}
	if err != nil || preview.Failed != nil {
		lines = append(lines, fmt.Sprintf("Not all could be read or checked. The rows are %s, on the slaves %s.",
			strings.Join(o.Rows, ", "), codec.List(o.Slaves)))
	}
	return strings.Join(lines, "\n")
}

// restorer is one restore.
type restorer struct {
	*Service
	Order
	Result
	client *session.Client
	target session.Target
	today  edition
}

func (r *restorer) mustStop() bool { return r.Failed != nil && !r.GoOn && !r.Preview }

func (r *restorer) fail(step Step, err error) {
	step.Err = err
	r.Failed = append(r.Failed, step)
}

// isFatal tells a port that has gone, or a Stop, from one slave's or one row's fault.
func (r *restorer) isFatal(ctx context.Context) bool {
	return ctx.Err() != nil || r.target.Check() != nil
}

func (r *restorer) run(ctx context.Context) error {
	for i, slave := range r.Slaves {
		if r.mustStop() || r.isFatal(ctx) {
			r.NotReached = r.Slaves[i:]
			break
		}
		comparison, err := r.CompareWith(ctx, r.client, r.target, r.Snapshot, slave)
		if err != nil {
			r.fail(Step{Slave: slave}, err)
			continue
		}
		var alike []Step
		for _, d := range comparison.alike {
			if r.names(d) {
				alike = append(alike, Step{Slave: slave, Difference: d})
			}
		}
		r.writeAll(ctx, r.plan(comparison), alike)
	}
	return context.Cause(ctx)
}

// plan fails the rows that cannot be written before any is, and returns the others in their order.
func (r *restorer) plan(comparison Comparison) (steps []Step) {
	for _, d := range comparison.Differences {
		step := Step{Slave: comparison.Slave, Difference: d}
		switch {
		case !r.names(d):
		case d.Obstacle != nil:
			r.fail(step, d.Obstacle)
		case d.Caution == BusAddress && len(r.Slaves) > 1:
			r.fail(step, coded.Errorf("one_address", "it may give several slaves one address; restore it to one at a time"))
		default:
			steps = append(steps, step)
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.turn() - b.turn() })
	return steps
}

// writeAll reads the named rows once more after each group of writes, since one may have moved another: before the
// commands, before the bus settings, and at the end. alike are the named rows that needed no write.
func (r *restorer) writeAll(ctx context.Context, steps, alike []Step) {
	first, unchecked := len(r.Written), 0
	check := func() {
		if unchecked > 0 && !r.Preview && len(r.Written)-first+len(alike) > 1 {
			r.Written = append(r.Written[:first:first], r.stillHeld(ctx, r.Written[first:])...)
			alike = r.stillHeld(ctx, alike)
		}
		unchecked = 0
	}
	for i, step := range steps {
		if i > 0 && step.turn() != steps[i-1].turn() {
			check()
		}
		if r.mustStop() || r.isFatal(ctx) {
			r.NotTried = append(r.NotTried, steps[i:]...)
			break
		}
		err := r.write(ctx, &step)
		if err != nil {
			r.fail(step, err)
		} else {
			r.Written = append(r.Written, step)
		}
		if err == nil || !step.Caution.cutsContact() {
			unchecked++
		}
	}
	check()
}

// stillHeld fails the steps whose rows have changed, and returns the others.
func (r *restorer) stillHeld(ctx context.Context, steps []Step) (held []Step) {
	for _, step := range steps {
		if !r.isFatal(ctx) && errors.Is(r.readBack(ctx, &step), errNotHeld) {
			r.fail(step, coded.Errorf("moved_since", "a later write has changed it to %s", step.After))
		} else {
			held = append(held, step)
		}
	}
	return held
}

// checkAddressIsFree refuses to give a slave the address of one that answers.
func (r *restorer) checkAddressIsFree(ctx context.Context, step *Step) error {
	if step.Caution != BusAddress || step.Number(step.nowWords) != float64(step.Slave) {
		return nil
	}
	const highestSlave = 247
	wanted := int(step.Number(step.savedWords))
	if wanted < 1 || wanted > highestSlave {
		return nil
	}
	if _, err := r.master.ReadOne(ctx, r.client, r.target, wanted, step.Point); modbus.Unanswered(err) {
		return nil
	}
	return coded.Errorf("address_taken", "another slave answers at the address %d", wanted)
}

func (r *restorer) write(ctx context.Context, step *Step) error {
	request, err := step.request(step.Slave, r.today.Guards)
	if err != nil || r.Preview {
		return err
	}
	if err := r.checkAddressIsFree(ctx, step); err != nil {
		return err
	}
	m := r.today.Map
	m.Slave = step.Slave
	_, unconfirmed := r.master.DoWith(ctx, r.client, r.target, request, m)
	if unconfirmed != nil && !modbus.Unanswered(unconfirmed) {
		return unconfirmed
	}
	err = r.readBack(ctx, step)
	if err != nil && notify.Sleep(ctx, settleTime) == nil {
		err = r.readBack(ctx, step)
	}
	switch {
	case err == nil:
		return nil
	case unconfirmed != nil:
		return unconfirmed
	case errors.Is(err, errNotHeld):
		return coded.Errorf("not_held", "the write was acknowledged, but the device holds %s", step.After)
	case step.Caution.cutsContact() && modbus.Unanswered(err):
		return coded.Errorf("contact_cut", "the write was acknowledged, and the device no longer answers as it did; "+
			"look for it at its new address or speed")
	}
	return coded.Errorf("not_read_back", "the write was acknowledged, but could not be read back: %w", err)
}

var errNotHeld = coded.Errorf("device_holds_another", "the device holds another value")

func (r *restorer) readBack(ctx context.Context, step *Step) error {
	words, err := r.master.ReadOne(ctx, r.client, r.target, step.Slave, step.Point)
	if err != nil {
		return err
	}
	step.After = shown(step.Point, words)
	if !holds(&step.Point, step.savedWords, words) {
		return errNotHeld
	}
	return nil
}
