package modbus

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// longestPatience bounds the time-out that is learnt for a slow slave.
	longestPatience = 15 * time.Second
	// forgetPaceAfter is the silences in a row after which a slow slave gets the usual time-out again.
	forgetPaceAfter = 3
	// wary is for how many requests a slave that has answered twice is expected to do so again.
	wary = 100
	// copyWindow is how long after a reply a copy of it is reckoned with, and mostRecent for how many replies.
	copyWindow, mostRecent = 3 * time.Second, 512
	// mostRemembered bounds the reads whose last replies are kept.
	mostRemembered = 1024
)

// record is what the master knows of one slave.
type record struct {
	owed ledger
	// pace is the longest that it has surely taken to begin a reply, and silences counts the requests since its last.
	pace     time.Duration
	silences int
	// quickest is the least that it has taken.
	quickest time.Duration
	// heardAt is when it last sent anything.
	heardAt time.Time
	// last is the latest request that it has surely answered, and replies counts all those of this opening.
	last    *debt
	replies int
	// recent holds those that it has answered within copyWindow, oldest first.
	recent []*debt
	// doubles is above zero while a second reply is expected, up to copyLag after the first.
	doubles int
	copyLag time.Duration
	// disputed says that the second reply to last differed from the first.
	disputed bool
	// remembered holds the data of the last reply to each read.
	remembered map[readKey]string
}

type readKey struct {
	function       Function
	address, count int
}

func keyOf(r Request) readKey { return readKey{r.Function, r.Address, r.Count} }

// patience is the time-out for this slave.
func (s *record) patience(configured time.Duration) time.Duration {
	if s.pace <= configured {
		return configured
	}
	return min(s.pace*3/2+burstGap, longestPatience)
}

// answered takes a reply that can belong to no other request. It began so long after the request had ended.
func (s *record) answered(d *debt, reply Reply, delay time.Duration) {
	d.answer = &reply
	s.pace, s.silences = max(s.pace, delay), 0
	s.last, s.disputed = d, false
	if s.replies == 0 || delay < s.quickest {
		s.quickest = delay
	}
	s.replies++
	s.forgetOld(reply.At)
	s.recent = append(s.recent, d)
	s.doubles = max(s.doubles-1, 0)
	if d.Function.Table() != "" && !d.Writes() && !reply.Message.Function.Refused() {
		s.remember(d.Request, reply.Message)
	}
}

func (s *record) forgetOld(now time.Time) {
	for len(s.recent) >= mostRecent || len(s.recent) > 0 && now.Sub(s.recent[0].answer.At) > copyWindow {
		s.recent = s.recent[1:]
	}
}

func (s *record) remember(read Request, reply Message) {
	if s.remembered == nil || len(s.remembered) >= mostRemembered {
		s.remembered = map[readKey]string{}
	}
	s.remembered[keyOf(read)] = string(reply.Data)
}

// answeredAgain takes a reply that nothing is owed for. It may repeat a recent one, or be another to the last request.
func (s *record) answeredAgain(m Message, at time.Time) {
	first := s.newestAnswered(func(d *debt) bool { return !d.wasRepeated && m.SameAs(d.answer.Message) })
	isKnown := s.newestAnswered(func(d *debt) bool { return m.SameAs(d.answer.Message) }) != nil
	if first == nil && !isKnown && s.last != nil && s.last.fits(m) && at.Sub(s.last.answer.At) <= longestPatience {
		first = s.last
		s.disputed = s.disputed || !m.SameAs(first.answer.Message)
	}
	if first != nil {
		first.wasRepeated = true
		s.doubles, s.copyLag = wary, max(s.copyLag, at.Sub(first.answer.At))
	}
}

func (s *record) newestAnswered(is func(*debt) bool) *debt {
	for _, d := range slices.Backward(s.recent) {
		if is(d) {
			return d
		}
	}
	return nil
}

// mayBeCopy reports whether a reply repeats a recent one, where the request gives no reason to expect that.
func (s *record) mayBeCopy(reply Reply, asked Request) bool {
	s.forgetOld(reply.At)
	if s.remembered[keyOf(asked)] == string(reply.Message.Data) {
		return false
	}
	return nil != s.newestAnswered(func(d *debt) bool {
		return !d.wasRepeated && reply.Message.SameAs(d.answer.Message) && !asked.SameAs(d.Request)
	})
}

func (s *record) wasSilent() {
	s.silences++
	if s.silences >= forgetPaceAfter {
		s.pace = 0
	}
}

// checkRead returns a read near a request, whose values cannot be taken for any that are owed.
// It prefers one that the slave has answered. With otherTable, even its refusal is unlike the request's.
func (s *record) checkRead(near Request, otherTable bool) Request {
	table, count := cmp.Or(near.Function.Table(), Holding), max(near.Count, 1)
	read := Read(near.Slave, table, near.Address, count)
	if otherTable {
		read = Read(near.Slave, sibling[table], near.Address, count)
	}
	known := slices.SortedFunc(maps.Keys(s.remembered), func(a, b readKey) int {
		return cmp.Or(a.count-b.count, a.address-b.address, int(a.function)-int(b.function))
	})
	for _, key := range known {
		again := Request{Slave: near.Slave, Function: key.function, Address: key.address, Count: key.count}
		if !s.owed.confuses(again) && (!otherTable || key.function != near.Function) {
			return again
		}
	}
	step := 1
	if table.HoldsBits() {
		step = 8
	}
	// Fewer items come first, since those lie within what was asked for.
	for n := count; n > 0; n -= step {
		read.Count = n
		if !s.owed.confuses(read) {
			return read
		}
	}
	for read.Count = count; s.owed.confuses(read) && read.Count+step <= read.Function.Limit(); {
		read.Count += step
	}
	read.Address = min(read.Address, 1<<16-read.Count)
	return read
}

var sibling = map[Table]Table{Holding: Input, Input: Holding, Coil: Discrete, Discrete: Coil}
