package network

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/telnet"
	"serialdeck/core/protocol/uart"
	"slices"
	"strings"
	"time"
)

const (
	// controlTimeout bounds the write of a request, and the wait for the answer to a setting.
	controlTimeout = 3 * time.Second
	// negotiationTime is how long a server has to agree to RFC 2217.
	negotiationTime = 2 * time.Second
	// linesTime is how long it has to answer about a control line. Some never do, such as ser2net on a pty.
	linesTime = 500 * time.Millisecond
)

// request names a kind of request, as a note to the user does.
type request string

const (
	settingsRequest request = "the line settings"
	linesRequest    request = "DTR and RTS"
	breakRequest    request = "a break"
)

// await reports whether done became true in time.
func (p *telnetPort) await(limit time.Duration, done func() bool) (bool, error) {
	for timeout := time.After(limit); ; {
		heard := p.heard.Next()
		if done() {
			return true, nil
		}
		select {
		case <-heard:
		case <-timeout:
			return false, nil
		case <-p.ctx.Done():
			return false, context.Cause(p.ctx)
		}
	}
}

// ask sends messages together, and returns the answers that came in time.
// It does not wait for a kind that the server has ignored before.
func (p *telnetPort) ask(
	kind request, limit time.Duration, messages ...telnet.Message,
) (answers []telnet.Message, err error) {
	p.asking.Lock()
	defer p.asking.Unlock()
	var together []byte
	p.mu.Lock()
	for _, m := range messages {
		delete(p.answers, m.Topic())
		together = append(together, m.Bytes()...)
	}
	if p.mute[kind] {
		limit = 0
	}
	p.mu.Unlock()
	if err := p.send(together); err != nil {
		return nil, err
	}
	complete, err := p.await(limit, func() bool {
		answers = p.answersTo(messages)
		return len(answers) == len(messages)
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mute[kind] = !complete
	return answers, err
}

func (p *telnetPort) answersTo(messages []telnet.Message) (answers []telnet.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range messages {
		if value, answered := p.answers[m.Topic()]; answered {
			answers = append(answers, telnet.Message{Code: m.Code, Value: value})
		}
	}
	return answers
}

func (p *telnetPort) setUp(l uart.Lines) error {
	const allBits = 0xFF
	mask := telnet.Message{Code: telnet.SetModemMask, Value: allBits}
	if err := p.send(append(mask.Bytes(), telnet.Subnegotiation(telnet.ModemState, nil)...)); err != nil {
		return err
	}
	if err := p.Configure(p.opened); err != nil {
		return err
	}
	_, err := p.askForLines(l) // A server that cannot drive them still gives a console.
	return err
}

func (p *telnetPort) Configure(s uart.Settings) error {
	if !p.comPort {
		return p.rawPort.Configure(s)
	}
	if err := s.Check(); err != nil {
		return err
	}
	answers, err := p.ask(settingsRequest, controlTimeout, telnet.MessagesFor(s)...)
	applied := s
	for _, answer := range answers {
		applied = answer.ApplyTo(applied)
	}
	const tolerance = 50 // A UART's nearest speed may be off by one part in so many.
	if max(applied.BaudRate-s.BaudRate, s.BaudRate-applied.BaudRate) <= s.BaudRate/tolerance {
		applied.BaudRate = s.BaudRate
	}
	if err == nil && applied != s {
		return coded.Errorf("server_refuses_keeps", "the server refuses %s, and keeps %s", s, applied)
	}
	return err
}

// askForLines reports whether the server has contradicted the request.
func (p *telnetPort) askForLines(l uart.Lines) (refused bool, err error) {
	wanted := []telnet.Message{telnet.Switch(telnet.AskDTR, l.DTR), telnet.Switch(telnet.AskRTS, l.RTS)}
	if flow := p.answersTo([]telnet.Message{{Code: telnet.SetControl}}); len(flow) > 0 &&
		flow[0].ApplyTo(p.opened).FlowControl == uart.Hardware {
		wanted = wanted[:1] // RTS belongs to the handshake.
	}
	if !l.RTS { // A server changes one line at a time, and RTS without DTR resets an ESP32.
		slices.Reverse(wanted)
	}
	answers, err := p.ask(linesRequest, linesTime, wanted...)
	return slices.ContainsFunc(answers, func(answer telnet.Message) bool { return !slices.Contains(wanted, answer) }), err
}

func (p *telnetPort) SetLines(l uart.Lines) error {
	if !p.comPort {
		return p.rawPort.SetLines(l)
	}
	refused, err := p.askForLines(l)
	if refused {
		return coded.Errorf("server_refuses_change", "the server refuses to change DTR or RTS")
	}
	return err
}

func (p *telnetPort) SetBreak(on bool) error {
	if !p.comPort {
		return p.rawPort.SetBreak(on)
	}
	wanted := telnet.Switch(telnet.AskBreak, on)
	answers, err := p.ask(breakRequest, linesTime, wanted)
	if len(answers) > 0 && answers[0] != wanted {
		return coded.Errorf("server_refuses", "the server refuses it")
	}
	return err
}

// DiscardUnsent asks the server to drop what it has not yet sent to the device.
func (p *telnetPort) DiscardUnsent() error {
	if !p.comPort {
		return nil
	}
	return p.send(telnet.Message{Code: telnet.Purge, Value: telnet.PurgeSending}.Bytes())
}

func (p *telnetPort) Modem() (uart.Modem, error) {
	state := p.answersTo([]telnet.Message{{Code: telnet.ModemState}})
	if len(state) == 0 {
		return uart.Modem{}, port.ErrNoModemLines
	}
	return telnet.ModemOf(state[0].Value), nil
}

// Limits implements port.Limited.
func (p *telnetPort) Limits() port.Limits {
	if !p.comPort {
		return p.rawPort.Limits()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var ignored []string
	for _, kind := range []request{settingsRequest, linesRequest, breakRequest} {
		if p.mute[kind] {
			ignored = append(ignored, string(kind))
		}
	}
	if len(ignored) == 0 {
		return port.Limits{}
	}
	return port.Limits{Note: "The server does not acknowledge " + strings.Join(ignored,
		", or ") + "; such a request is sent, but may have no effect."}
}
