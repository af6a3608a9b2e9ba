package poll

import (
	"cmp"
	"context"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"slices"
	"time"
)

// Reading is the last thing known of a point.
type Reading struct {
	// Words is nil if they are not known. The point says what they mean, and whether they hold a value.
	Words []uint16
	At    time.Time
	Err   error
	// Written marks a value that was acknowledged but has not been read back.
	Written bool
}

// Read reads points with as few requests as their addresses allow. slave is for those that have none of their own.
func (s *Service) Read(
	ctx context.Context, c *session.Client, t session.Target, slave int, points []regmap.Point,
) ([]Reading, error) {
	rows := make([]Live, len(points))
	for i, point := range points {
		rows[i] = Live{Point: point, SlaveID: point.Slave.Or(slave), Index: i}
	}
	readings := make([]Reading, len(points))
	for _, ofSlave := range bySlave(rows) {
		p := s.newPass(c, t, ofSlave)
		if err := p.run(ctx); err != nil {
			return nil, err
		}
		for i, row := range ofSlave {
			readings[row.Index] = p.readings[i]
		}
	}
	return readings, nil
}

// ReadOne is Read for one point. Its error says what the traffic shows, if the slave did not answer.
func (s *Service) ReadOne(
	ctx context.Context, c *session.Client, t session.Target, slave int, point regmap.Point,
) ([]uint16, error) {
	readings, err := s.Read(ctx, c, t, slave, []regmap.Point{point})
	if err != nil {
		return nil, err
	}
	return readings[0].Words, s.Explain(t.Port, point.Slave.Or(slave), readings[0].Err)
}

// Refresh reads every row once.
func (t *Table) Refresh(ctx context.Context, c *session.Client, target session.Target) error {
	for _, rows := range bySlave(t.AppendRows(nil)) {
		if err := t.service.newPass(c, target, rows).run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// bySlave returns the rows of each slave.
func bySlave(rows []Live) (groups [][]*Live) {
	places := map[int]int{}
	for i := range rows {
		row := &rows[i]
		if _, seen := places[row.SlaveID]; !seen {
			places[row.SlaveID], groups = len(groups), append(groups, nil)
		}
		groups[places[row.SlaveID]] = append(groups[places[row.SlaveID]], row)
	}
	return groups
}

// usualPatience allows for a slave that meets a bad address with silence.
const usualPatience = 3

// pass is one reading of some rows of one slave.
type pass struct {
	transaction
	rows []*Live
	// patience is how many requests may go unanswered before the slave has answered any.
	patience int

	readings []Reading
	pairings []regmap.Pairing
	// maxRead is the slave's largest read, or 0.
	maxRead  int
	answered bool
	silences int // In a row.
	lastErr  error
	// timeout is what the slave gets, and timeouts what it had for each row. It grows when the slave proves slow.
	timeout  time.Duration
	timeouts []time.Duration
}

func (s *Service) newPass(c *session.Client, t session.Target, rows []*Live) *pass {
	return &pass{transaction: transaction{Service: s, client: c, target: t}, rows: rows, patience: usualPatience}
}

func (p *pass) run(ctx context.Context) error {
	if p.target.Port == nil {
		return p.target.Check()
	}
	p.readings, p.timeouts = make([]Reading, len(p.rows)), make([]time.Duration, len(p.rows))
	p.timeout = BusOptions(p.target.Port).Timeout
	p.pairings = make([]regmap.Pairing, len(p.rows))
	p.maxRead = p.Table(p.target.Port).manners(p.rows[0].SlaveID).MaxRead
	if err := p.readGroups(ctx, p.groups()); err != nil {
		return err
	}
	if err := p.readGroups(ctx, p.rescaled()); err != nil {
		return err
	}
	b := p.bus(p.target.Port)
	b.table.noteFailures(p.rows, p.readings)
	b.grid.noteFailures(p.rows, p.readings)
	return nil
}

// readGroups reads the powers that are out of their rows' reach before the rows and after them.
func (p *pass) readGroups(ctx context.Context, groups [][]int) error {
	far := p.farPowers(groups)
	if err := p.readPowers(ctx, far); err != nil {
		return err
	}
	for _, read := range []func(context.Context, []int) error{p.read, p.readAgain} {
		for _, group := range groups {
			if err := read(ctx, group); err != nil {
				return err
			}
		}
	}
	return p.readPowers(ctx, far)
}

// readAgain reads those rows of a group that failed before the slave had proved slow.
func (p *pass) readAgain(ctx context.Context, group []int) error {
	for _, i := range group {
		if !modbus.Unanswered(p.readings[i].Err) || p.timeout < p.timeouts[i]*5/4 {
			continue
		}
		p.silences = 0
		if err := p.read(ctx, []int{i}); err != nil {
			return err
		}
	}
	return nil
}

// groups joins rows that touch. It never reads across a gap, which a slave may not have.
// A row that failed last time, while others did not, is read last and by itself.
func (p *pass) groups() (groups [][]int) {
	var order, alone []int
	for i, row := range p.rows {
		if row.Err != nil {
			alone = append(alone, i)
		} else {
			order = append(order, i)
		}
	}
	if order == nil { // The slave was dead; no row is to blame.
		order, alone = alone, nil
	}
	slices.SortFunc(order, func(a, b int) int {
		firstA, _ := p.extent(a)
		firstB, _ := p.extent(b)
		return cmp.Or(cmp.Compare(p.rows[a].Place.Table, p.rows[b].Place.Table), firstA-firstB)
	})
	var span modbus.Request
	for _, i := range order {
		first, end := p.extent(i)
		count := max(span.Count, end-span.Address)
		fits := count == span.Count || count <= min(span.Function.Limit(), cmp.Or(p.rows[i].MaxRead, p.maxRead, count))
		if p.rows[i].Place.Table == span.Function.Table() && first <= span.Address+span.Count && fits {
			span.Count, groups[len(groups)-1] = count, append(groups[len(groups)-1], i)
		} else {
			span, groups = p.requestFor([]int{i}), append(groups, []int{i})
		}
	}
	return slices.AppendSeq(groups, slices.Chunk(alone, 1))
}

// extent returns the addresses that are read for a row.
func (p *pass) extent(i int) (first, end int) {
	limit := modbus.ReadHolding.Limit()
	return p.rows[i].Extent(min(limit, cmp.Or(p.rows[i].MaxRead, p.maxRead, limit)))
}

func (p *pass) requestFor(group []int) modbus.Request {
	first, end := p.extent(group[0])
	for _, i := range group {
		_, own := p.extent(i)
		end = max(end, own)
	}
	row := p.rows[group[0]]
	return modbus.Read(row.SlaveID, row.Place.Table, first, end-first)
}

// dead reports that asking further would only keep others off the bus.
func (p *pass) dead() bool {
	const mostSilences = 8
	return p.silences >= p.patience && !p.answered || p.silences >= mostSilences
}

// ask makes a read, and repeats it as often as the map allows.
func (p *pass) ask(
	ctx context.Context, request modbus.Request, manners regmap.Manners,
) (reply modbus.Reply, err error) {
	if p.dead() {
		return reply, p.lastErr
	}
	p.request, p.gapMs = request, manners.GapMs
	for range manners.Retries + 1 {
		reply, err = p.transaction.run(ctx)
		if !modbus.Unanswered(err) || p.patience == 1 && !p.answered {
			break
		}
	}
	p.timeout = max(p.timeout, reply.Patience)
	if modbus.Answered(err) {
		p.answered, p.silences = true, 0
	} else {
		p.silences, p.lastErr = p.silences+1, err
	}
	return reply, err
}

// read fails only if the pass cannot go on.
// A group that is refused is read again in halves, and one that meets silence row by row.
func (p *pass) read(ctx context.Context, group []int) error {
	request := p.requestFor(group)
	p.timeouts[group[0]] = p.timeout
	reply, err := p.ask(ctx, request, p.rows[group[0]].Manners)
	switch {
	case err == nil:
		for _, i := range group {
			p.take(i, &request, reply)
		}
		return nil
	case !modbus.Answered(err) && !modbus.Unanswered(err):
		return err
	case len(group) == 1:
		p.readings[group[0]] = Reading{At: time.Now(), Err: err}
		return nil
	}
	size := 1
	if modbus.Answered(err) {
		size = (len(group) + 1) / 2
	}
	for part := range slices.Chunk(group, size) {
		if err := p.read(ctx, part); err != nil {
			return err
		}
	}
	return nil
}
