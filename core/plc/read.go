package plc

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/modbus"
	"serialdeck/core/session"
	"slices"
	"time"
)

// Reading is the last thing known of a point.
type Reading struct {
	// Words is nil if the value is not known.
	Words []uint16
	At    time.Time
	Err   error
	// Written marks a value that was acknowledged but has not been read back.
	Written bool
}

// Read reads points with as few requests as their addresses allow.
func (s *Service) Read(ctx context.Context, c *session.Client, t session.Target, slave int, points []Point) ([]Reading, error) {
	p := pass{Service: s, client: c, target: t, slave: slave, points: points}
	return p.run(ctx)
}

// pass is one reading of a list of points.
type pass struct {
	*Service
	client  *session.Client
	target  session.Target
	slave   int
	points  []Point
	polling bool
	// alone marks points that failed last time, and so must not take their neighbours with them.
	alone []bool

	readings []Reading
	answered bool
	silences int // In a row.
	lastErr  error
}

func (p *pass) run(ctx context.Context) ([]Reading, error) {
	p.readings = make([]Reading, len(p.points))
	for _, group := range p.groups() {
		if err := p.read(ctx, group); err != nil {
			return nil, err
		}
	}
	p.Table(p.target.Port).noteFailures(p.slave, p.points, p.readings)
	return p.readings, nil
}

// groups joins points that touch. It never reads across a gap, which a slave may not have.
func (p *pass) groups() (groups [][]int) {
	var order, last []int
	for i := range p.points {
		if p.alone != nil && p.alone[i] {
			last = append(last, i)
		} else {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(p.points[a].Place.Table, p.points[b].Place.Table), p.points[a].Place.Address-p.points[b].Place.Address)
	})
	var span modbus.Request
	for _, i := range order {
		point := p.points[i]
		count := max(span.Count, point.end()-span.Address)
		if point.Place.Table == span.Function.Table() && point.Place.Address <= span.Address+span.Count && count <= span.Function.Limit() {
			span.Count, groups[len(groups)-1] = count, append(groups[len(groups)-1], i)
		} else {
			span, groups = p.request([]int{i}), append(groups, []int{i})
		}
	}
	return slices.AppendSeq(groups, slices.Chunk(last, 1))
}

func (p *pass) request(group []int) modbus.Request {
	first, end := p.points[group[0]].Place, 0
	for _, i := range group {
		end = max(end, p.points[i].end())
	}
	return modbus.Read(p.slave, first.Table, first.Address, end-first.Address)
}

// dead reports that asking further would only keep others off the bus.
func (p *pass) dead() bool { return p.silences >= 3 && !p.answered || p.silences >= 8 }

// read fails only if the pass cannot go on. A group that fails is read again point by point.
func (p *pass) read(ctx context.Context, group []int) error {
	request := p.request(group)
	reply, err := modbus.Reply{}, p.lastErr
	if !p.dead() {
		reply, err = p.do(ctx, p.client, p.target, request, p.polling)
		if _, refused := errors.AsType[modbus.Exception](err); err == nil || refused {
			p.answered, p.silences = true, 0
		} else if errors.Is(err, modbus.ErrNoResponse) || errors.Is(err, modbus.ErrBadResponse) {
			p.silences, p.lastErr = p.silences+1, err
		} else {
			return err
		}
	}
	for _, i := range group {
		switch at := p.points[i].Place.Address - request.Address; {
		case err == nil:
			p.readings[i] = Reading{Words: reply.Values[at : at+p.points[i].Type.Words()], At: time.Now()}
		case len(group) == 1:
			p.readings[i] = Reading{At: time.Now(), Err: err}
		default:
			if err := p.read(ctx, []int{i}); err != nil {
				return err
			}
		}
	}
	return nil
}
