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
	// mostRemembered bounds the reads whose last replies are kept.
	mostRemembered = 1024
)

// record is what the master knows of one slave.
type record struct {
	owed ledger
	// pace is the longest that it has surely taken to begin a reply, and silences counts the requests since its last.
	pace     time.Duration
	silences int
	// heardAt is when it last sent anything.
	heardAt time.Time
	// last is the latest request that it has surely answered, and replies counts all those of this opening.
	last    *debt
	replies int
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
	s.replies++
	s.doubles = max(s.doubles-1, 0)
	if d.Function.Table() == "" || d.Writes() || reply.Message.Function.Refused() {
		return
	}
	if s.remembered == nil || len(s.remembered) >= mostRemembered {
		s.remembered = map[readKey]string{}
	}
	s.remembered[keyOf(d.Request)] = string(reply.Message.Data)
}

// answeredAgain takes a reply that nothing is owed for, and reports whether it is a second one to the last request.
func (s *record) answeredAgain(m Message, at time.Time) bool {
	if s.last == nil || !s.last.fits(m) || at.Sub(s.last.answer.At) > longestPatience {
		return false
	}
	s.doubles, s.copyLag = wary, max(s.copyLag, at.Sub(s.last.answer.At))
	s.disputed = s.disputed || !m.sameAs(s.last.answer.Message)
	return true
}

// mayBeCopy reports whether a reply repeats the last one, where the request gives no reason to expect that.
func (s *record) mayBeCopy(m Message, asked Request) bool {
	if s.last == nil || !m.sameAs(s.last.answer.Message) || asked.sameAs(s.last.Request) {
		return false
	}
	return s.remembered[keyOf(asked)] != string(m.Data)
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
		if read.Count = n; !s.owed.confuses(read) {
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
