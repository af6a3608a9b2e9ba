package diagnose

import (
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/detect"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/text/vt"
	"slices"
	"strings"
)

// Kind names a cause.
type Kind string

// The kinds.
const (
	SlowSlave     Kind = "slow_slave"
	Echo          Kind = "echo"
	OtherMaster   Kind = "other_master"
	Collision     Kind = "collision"
	WrongSettings Kind = "wrong_settings"
	Console       Kind = "console"
	Silent        Kind = "silent"
)

// AnySlave asks about a whole bus.
const AnySlave = -1

// Finding is one thing that the traffic shows.
type Finding struct {
	Kind           Kind
	Detail, Advice *coded.Message
}

// Explain adds findings to an error.
func Explain(err error, findings []Finding) error {
	for _, f := range findings {
		err = coded.Errorf("with_finding", "%w. %v. %v", err, f.Detail, f.Advice)
	}
	return err
}

// Findings says what there is to say about a slave, or about AnySlave.
func (e *Evidence) Findings(slave int) (all []Finding) {
	if console := e.console(); console != nil {
		return console
	}
	if e.foreign > 0 {
		all = append(all, Finding{
			OtherMaster,
			coded.New("seen_other_master", "%d requests came that were not sent from here, such as \"%v\"", e.foreign,
				e.lastForeign.String()),
			coded.New("try_listening", "A bus takes one master: stop the other, or only listen"),
		})
	}
	for id := range e.slaves {
		if slave == AnySlave || slave == id {
			all = append(all, e.ofSlave(id)...)
		}
	}
	if all == nil {
		all = e.ofNoAnswer(slave)
	}
	if e.echoes > 0 {
		all = append(all, Finding{
			Echo,
			coded.New("seen_echo", "%d of %d requests came back as they were sent", e.echoes, e.requests),
			coded.New("try_past_echo", "The adapter echoes, which does no harm; if it should not, check for TX joined to RX"),
		})
	}
	return all
}

func (e *Evidence) answering() (slaves []int) {
	for id := range e.slaves {
		if e.slaves[id].replies > 0 {
			slaves = append(slaves, id)
		}
	}
	return slaves
}

var asciiFrame = regexp.MustCompile(`:[0-9A-F]{6,}\r\n`)

func (e *Evidence) console() []Finding {
	// A console gives our own bytes back among its words, and those are no text.
	text := slices.DeleteFunc(slices.Clone(e.noise), func(b byte) bool { return b >= 0x80 || b < ' ' && !isSpacing(b) })
	kind, isSure := detect.Judge(text, e.Encoding)
	if !isSure || kind == detect.ModbusRTU || 3*len(text) < 2*len(e.noise) || asciiFrame.Match(text) ||
		e.answering() != nil {
		return nil
	}
	words := strings.Join(strings.Fields(vt.PlainText(e.Encoding, text)), " ")
	return []Finding{{
		Console, coded.New("seen_text", "The device sends text, such as %.60q", words),
		coded.New("try_other_port", "This is a console and no Modbus line: check the port, or switch the device to Modbus"),
	}}
}

func isSpacing(b byte) bool { return b == '\r' || b == '\n' || b == '\t' || b == 0x1B }

func (e *Evidence) ofSlave(id int) (all []Finding) {
	slave := &e.slaves[id]
	if slave.slowest > e.Options.Timeout {
		all = append(all, Finding{
			SlowSlave,
			coded.New("seen_slow", "Slave %d answered after %d ms, and the time-out is %d ms", id, slave.slowest.Milliseconds(),
				e.Options.Timeout.Milliseconds()),
			coded.New("try_patience", "It gets more time from now on; to spare it the first failure, raise modbus_timeout_ms"),
		})
	}
	unplugOne := coded.New("try_one_id", "Two devices may have this id: disconnect one, and give it another")
	othersAnswer := slices.ContainsFunc(e.answering(), func(other int) bool { return other != id })
	switch {
	case slave.doubled > 0:
		all = append(all, Finding{Collision, coded.New("seen_twice", "Slave %d answered one request twice", id), unplugOne})
	case slave.garbled > 0 && e.foreign > 0:
	case slave.garbled > slave.replies && othersAnswer:
		seen := coded.New("seen_garbled_alone", "The replies of slave %d are garbled, while other slaves' are sound", id)
		all = append(all, Finding{Collision, seen, unplugOne})
	case slave.garbled > 0 && slave.replies > 0:
		all = append(all, Finding{
			WrongSettings,
			coded.New("seen_some_garbled", "%d of %d replies of slave %d were damaged", slave.garbled,
				slave.garbled+slave.replies, id),
			coded.New("try_wiring", "Check the stop bits, the termination, the ground and the cable, or use a lower speed"),
		})
	}
	return all
}

// ofNoAnswer is for when nothing more particular has been found.
func (e *Evidence) ofNoAnswer(slave int) []Finding {
	answering := e.answering()
	switch {
	case e.requests == 0, slave == AnySlave && answering != nil:
		return nil
	case slices.Contains(answering, slave) && e.slaves[slave].owed == 0:
		return nil
	case slices.Contains(answering, slave):
		return []Finding{{
			Silent,
			coded.New("seen_earlier", "Slave %d answered %d of its last %d requests", slave, e.slaves[slave].replies,
				e.slaves[slave].requests),
			coded.New("try_power", "Check its power and its cable; some slaves also ignore an address that they do not have"),
		}}
	case answering != nil:
		return []Finding{{
			Silent, coded.New("seen_others", "Slave %d answers, so the line itself works", answering[0]),
			coded.New("try_this_slave", "Check this slave's id, speed, parity, power and cable"),
		}}
	case asciiFrame.Match(e.noise) && e.Options.Framing != modbus.ASCII:
		return []Finding{{
			WrongSettings, coded.New("seen_ascii", "Modbus ASCII frames came"),
			coded.New("try_ascii", "Set modbus_framing to ASCII"),
		}}
	case len(e.noise) > e.requests && len(e.noise) > 2:
		return []Finding{{
			WrongSettings, coded.New("seen_noise", "%d bytes came that make no frame at %v", len(e.noise), e.Line),
			coded.New("try_settings", "Scan with other speeds and parities, swap A and B, and rule out two slaves with one id"),
		}}
	}
	return []Finding{{
		Silent, coded.New("seen_nothing", "No reply came at %v", e.Line),
		coded.New("try_everything", "A slave ignores a wrong id, speed or parity, so scan for others; "+
			"a very slow one needs a longer time-out. Then check its power, and swap A and B"),
	}}
}

// OfScan judges a scan that had a round for each of some settings. own are the port's.
// Where slaves have answered, the noise and the silence of the other rounds say nothing.
func OfScan(own uart.Settings, rounds []*Evidence) (all []Finding) {
	answered := slices.DeleteFunc(slices.Clone(rounds), func(e *Evidence) bool { return e.answering() == nil })
	isOwn := func(e *Evidence) bool { return e.Line == own }
	for _, e := range answered {
		if !slices.ContainsFunc(answered, isOwn) {
			all = append(all, Finding{
				WrongSettings,
				coded.New("seen_elsewhere", "Slave %d answers at %v, and the port is set to %v", e.answering()[0], e.Line, own),
				coded.New("try_those", "Set the port to that speed and parity"),
			})
		}
		all = append(all, e.Findings(AnySlave)...)
	}
	if len(answered) > 0 {
		return all
	}
	for _, e := range rounds {
		for _, finding := range e.Findings(AnySlave) {
			if !slices.ContainsFunc(all, func(f Finding) bool { return f.Kind == finding.Kind }) {
				all = append(all, finding)
			}
		}
	}
	if slices.ContainsFunc(all, func(f Finding) bool { return f.Kind == Console || f.Kind == OtherMaster }) {
		all = slices.DeleteFunc(all, func(f Finding) bool { return f.Kind == Silent || f.Kind == WrongSettings })
	}
	return all
}
