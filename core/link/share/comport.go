package share

import (
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/telnet"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"sync/atomic"
	"time"
)

const (
	// modemInterval is how often the modem lines are looked at for a peer.
	modemInterval = 100 * time.Millisecond
	// pairTime is how long DTR waits for RTS. esptool ends its reset by raising DTR and then dropping RTS, 50 ms or
	// more apart over RFC 2217. With both up meanwhile, an ESP32 starts its program and not its bootloader.
	pairTime = 250 * time.Millisecond
)

// comPortServer is the RFC 2217 side of a peer.
type comPortServer struct {
	*peer
	parser  telnet.Parser
	options telnet.Options
	bareCR  telnet.BareCR
	inBreak bool
	// pairDue is set while DTR waits for the change of RTS that goes with it. It is raised alone at that time.
	pairDue time.Time
	// acknowledged holds the line settings that the peer has asked for and been told are in effect.
	acknowledged map[telnet.Code]telnet.Message
	// modemMask holds the bits that the peer wants to hear about, and modemAsked that it wants to hear now.
	modemMask  atomic.Int32
	modemAsked atomic.Bool
}

func newComPortServer(p *peer) *comPortServer {
	s := &comPortServer{peer: p, acknowledged: map[telnet.Code]telnet.Message{}}
	s.modemMask.Store(0xFF)
	s.modemAsked.Store(true)
	return s
}

func (s *comPortServer) greet() {
	s.options.AllowOurs(telnet.ComPort)
	greeting := append(s.options.Offer(telnet.Binary, telnet.Echo, telnet.NoGoAhead),
		s.options.Request(telnet.Binary, telnet.NoGoAhead)...)
	s.options.AllowTheirs(telnet.ComPort)
	if err := s.send(greeting); err != nil {
		s.end(err)
	}
}

func (s *comPortServer) feed(stream []byte) error { return s.parser.Feed(stream, s) }

// Data implements telnet.Handler.
func (s *comPortServer) Data(data []byte) error {
	if s.options.Theirs(telnet.Binary) == telnet.Refused {
		data = s.bareCR.Strip(data)
	}
	if len(data) == 0 {
		return nil
	}
	if err := s.finishPair(); err != nil {
		return err
	}
	return s.write(data)
}

// Negotiate implements telnet.Handler.
func (s *comPortServer) Negotiate(verb byte, option telnet.Option) error {
	return s.send(s.options.Hear(verb, option))
}

// Subnegotiate implements telnet.Handler.
func (s *comPortServer) Subnegotiate(option telnet.Option, text []byte) error {
	m, ok := telnet.ParseMessage(text)
	if option != telnet.ComPort || !ok {
		return nil
	}
	var err error
	switch m.Code {
	case telnet.Signature:
		return s.send(telnet.Subnegotiation(telnet.Signature+telnet.FromServer, []byte("SerialDeck")))
	case telnet.ModemState:
		s.modemAsked.Store(true)
		return nil
	case telnet.SetModemMask:
		s.modemMask.Store(int32(m.Value))
	case telnet.SetLineMask: // Drivers do not report line errors, so there is nothing to mask.
	case telnet.Purge:
		if s.lease != nil && m.Value&telnet.PurgeSending != 0 {
			err = s.lease.DiscardUnsent()
		}
	case telnet.SetBaudRate, telnet.SetDataBits, telnet.SetParity, telnet.SetStopBits, telnet.SetControl:
		m, err = s.set(m)
	default: // TCP's own flow control does the work of Suspend and Resume.
		return nil
	}
	if err != nil {
		return err
	}
	m.Code += telnet.FromServer
	return s.send(m.Bytes())
}

// set carries out a request, and returns the answer.
func (s *comPortServer) set(m telnet.Message) (answer telnet.Message, err error) {
	switch m.Topic().Value {
	case telnet.AskBreak:
		return s.setBreak(m)
	case telnet.AskDTR, telnet.AskRTS:
		return s.setControlLine(m)
	case telnet.AskInboundFlow: // It follows the outbound setting.
		flow := s.setting(telnet.Message{Code: telnet.SetControl})
		flow.Value += telnet.AskInboundFlow
		return flow, nil
	}
	was := s.target.Status().Applied
	if wanted := m.ApplyTo(was); m != m.Topic() && wanted != was && wanted.Check() == nil {
		_, err = s.change(wanted.String(), func(l *session.Lease) error {
			return l.Configure(m.ApplyTo(s.target.Status().Applied))
		})
		if s.lease == nil {
			s.noteOnce(coded.New("peer_setting_refused",
				"Refused %s to %s, which may only watch; the port stays at %s", wanted, s.client.Name(), was))
		}
	}
	answer = s.setting(m.Topic())
	if answer == m {
		s.acknowledged[m.Code] = m
	}
	return answer, err
}

// applyAcknowledged comes before a peer's first write. The port may have changed since it was told its settings.
func (s *comPortServer) applyAcknowledged(lease *session.Lease) error {
	line := s.target.Status().Applied
	for _, m := range s.acknowledged {
		line = m.ApplyTo(line)
	}
	return lease.Configure(line)
}

// setting is the message that states what the port really has.
func (s *comPortServer) setting(topic telnet.Message) telnet.Message {
	for _, m := range telnet.MessagesFor(s.target.Status().Applied) {
		if m.Topic() == topic {
			return m
		}
	}
	return topic
}

// change reports whether the device has refused. That is noted, and does not end the peer.
func (s *comPortServer) change(what string, apply func(*session.Lease) error) (refused bool, err error) {
	lease, err := s.takePort()
	if lease == nil {
		return false, err
	}
	if err := apply(lease); err != nil {
		s.noteOnce(coded.New("peer_request_failed",
			"%s asked for %s: %v", s.client.Name(), what, err))
		return true, nil
	}
	return false, nil
}

// setControlLine acknowledges a watcher's request, and one for a line that the port lacks: pyserial does not open
// otherwise.
func (s *comPortServer) setControlLine(m telnet.Message) (telnet.Message, error) {
	group, lines := m.Topic().Value, s.target.Status().Settings.Lines
	lines.DTR = lines.DTR || !s.pairDue.IsZero()
	level := &lines.DTR
	if group == telnet.AskRTS {
		level = &lines.RTS
	}
	actual := telnet.Switch(group, *level)
	if m == m.Topic() || m == actual {
		return actual, nil
	}
	if !s.target.HasControlLines() {
		s.noteOnce(coded.New("peer_no_lines",
			"%s set DTR or RTS, which this port does not have", s.client.Name()))
		return m, nil
	}
	*level = !*level
	s.pairDue = time.Time{}
	if group == telnet.AskDTR && lines.DTR && lines.RTS && s.lease != nil {
		s.pairDue = time.Now().Add(pairTime)
		return m, nil
	}
	refused, err := s.change("DTR or RTS", func(l *session.Lease) error { return l.SetLines(lines) })
	if refused {
		return actual, err
	}
	return m, err
}

// finishPair raises a DTR that has waited for RTS in vain.
func (s *comPortServer) finishPair() error {
	if s.pairDue.IsZero() {
		return nil
	}
	s.pairDue = time.Time{}
	_, err := s.change("DTR or RTS", func(l *session.Lease) error { return l.SetLines(uart.Lines{DTR: true, RTS: true}) })
	return err
}

func (s *comPortServer) setBreak(m telnet.Message) (telnet.Message, error) {
	if m == m.Topic() || m == telnet.Switch(telnet.AskBreak, s.inBreak) {
		return telnet.Switch(telnet.AskBreak, s.inBreak), nil
	}
	refused, err := s.change("a break", func(l *session.Lease) error { return l.SetBreak(!s.inBreak) })
	if !refused && s.lease != nil {
		s.inBreak = !s.inBreak
	}
	return telnet.Switch(telnet.AskBreak, s.inBreak), err
}

// reportModem tells the peer the modem lines at the start, when asked, and when they change.
// A port without any has them all off.
func (s *comPortServer) reportModem() {
	const changeBits = 0x0F
	last := 0
	for pause := time.Millisecond; notify.Sleep(s.ctx, pause) == nil; pause = modemInterval {
		if s.options.Theirs(telnet.ComPort) != telnet.Agreed {
			continue
		}
		modem, _ := s.target.Modem(s.ctx)
		value, mask := telnet.ModemValue(modem, last), int(s.modemMask.Load())
		last = value
		if !s.modemAsked.Swap(false) && (value&changeBits == 0 || mask == 0) {
			continue
		}
		if err := s.send(telnet.Message{
			Code:  telnet.ModemState + telnet.FromServer,
			Value: value & mask,
		}.Bytes()); err != nil {
			s.end(err)
		}
	}
}
