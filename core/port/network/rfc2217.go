package network

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"serialdeck/core/protocol/telnet"
	"serialdeck/core/protocol/uart"
	"sync"
)

// backlog is how many reads may wait for the port's reader, as they do while the port is being opened.
const backlog = 256

// telnetPort is a telnet connection. Unless the server has agreed to RFC 2217, it carries only data.
type telnetPort struct {
	rawPort
	options telnet.Options
	// comPort is set, before the port is handed out, if the server has agreed.
	comPort bool

	ctx      context.Context
	end      context.CancelCauseFunc
	reading  sync.WaitGroup
	received chan []byte
	// unread is the rest of a read that did not fit.
	unread []byte
	bareCR telnet.BareCR

	// writing is held through a write. owed is the rest of a sequence that a cancelled write has cut.
	writing chan struct{}
	owed    []byte

	// asking is held from a request to its answer.
	asking sync.Mutex
	heard  notify.Signal
	mu     sync.Mutex
	// answers holds the server's last word on each topic.
	answers   map[telnet.Message]int
	suspended bool
	// mute holds the kinds of request that the server does not answer.
	mute map[request]bool
}

func negotiate(ctx context.Context, raw rawPort, l uart.Lines) (port.Device, error) {
	raw.kind = "plain telnet"
	p := &telnetPort{
		rawPort: raw, received: make(chan []byte, backlog), writing: make(chan struct{}, 1),
		answers: map[telnet.Message]int{}, mute: map[request]bool{},
	}
	p.ctx, p.end = context.WithCancelCause(context.Background())
	stopWatching := context.AfterFunc(ctx, func() { p.end(context.Cause(ctx)) })
	err := p.start(l)
	if !stopWatching() {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// start makes its offers first, and its requests only of a server that speaks telnet in full.
// ESP-Link knows only WILL, and passes any other command on to its UART.
func (p *telnetPort) start(l uart.Lines) error {
	for _, option := range []telnet.Option{telnet.Binary, telnet.Echo, telnet.NoGoAhead, telnet.ComPort} {
		p.options.AllowTheirs(option)
	}
	err := p.send(p.options.Offer(telnet.Binary, telnet.NoGoAhead, telnet.ComPort))
	p.reading.Go(p.read)
	if err != nil {
		return err
	}
	isAnswered := func() bool { return p.options.Ours(telnet.ComPort) != telnet.Asked }
	if _, err := p.await(negotiationTime, isAnswered); err != nil {
		return err
	}
	p.comPort = p.options.Ours(telnet.ComPort) == telnet.Agreed
	if p.comPort && p.options.Ours(telnet.Binary) == telnet.Refused {
		return errNotBinary
	}
	if err := p.send(p.options.Request(telnet.Binary, telnet.NoGoAhead)); err != nil || !p.comPort {
		return err
	}
	return p.setUp(l)
}

var errNotBinary = coded.Errorf("server_refuses_binary",
	"the server refuses binary data, as ESP-Link does, so bytes would be changed on "+
		"their way; open it with tcp:// in place of rfc2217://")

func (p *telnetPort) read() {
	defer close(p.received)
	var parser telnet.Parser
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := p.conn.Read(buffer)
		if err := cmp.Or(parser.Feed(buffer[:n], p), readErr); err != nil {
			p.end(markGone(err))
			return
		}
	}
}

// Data implements telnet.Handler.
func (p *telnetPort) Data(data []byte) error {
	if p.options.Theirs(telnet.Binary) == telnet.Refused {
		data = p.bareCR.Strip(data)
	}
	select {
	case p.received <- bytes.Clone(data):
		return nil
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

// Negotiate implements telnet.Handler.
func (p *telnetPort) Negotiate(verb byte, option telnet.Option) error {
	defer p.heard.Raise()
	return p.send(p.options.Hear(verb, option))
}

// Subnegotiate implements telnet.Handler.
func (p *telnetPort) Subnegotiate(option telnet.Option, text []byte) error {
	m, ok := telnet.ParseMessage(text)
	if option != telnet.ComPort || !ok {
		return nil
	}
	defer p.heard.Raise()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answers[m.Topic()] = m.Value
	if code := m.Topic().Code; code == telnet.Suspend || code == telnet.Resume {
		p.suspended = code == telnet.Suspend
	}
	return nil
}

func (p *telnetPort) Read(b []byte) (int, error) {
	if len(p.unread) == 0 {
		data, open := <-p.received
		if !open {
			return 0, context.Cause(p.ctx)
		}
		p.unread = data
	}
	n := copy(b, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *telnetPort) Write(ctx context.Context, data []byte) (int, error) {
	if err := p.awaitResume(ctx); err != nil {
		return 0, err
	}
	encoded, size := encode(data, p.options.Ours(telnet.Binary) == telnet.Refused)
	done := 0
	err := p.write(ctx, encoded, func(written int) (end int) {
		// A byte of which half has gone counts as sent, since the other half must follow.
		for done < len(data) && end < written {
			end, done = end+size(done), done+1
		}
		return end
	})
	if err == nil {
		done = len(data)
	}
	return done, err
}

// encode also returns how many bytes each byte of the data has become.
func encode(data []byte, marksBareCR bool) (encoded []byte, size func(i int) int) {
	isBareCR := func(i int) bool {
		return marksBareCR && data[i] == '\r' && (i+1 == len(data) || data[i+1] != '\n')
	}
	size = func(i int) int {
		if data[i] == telnet.IAC || isBareCR(i) {
			return 2
		}
		return 1
	}
	if !marksBareCR {
		return telnet.Escape(data), size
	}
	for i := range data {
		encoded = append(encoded, telnet.Escape(data[i:i+1])...)
		if isBareCR(i) {
			encoded = append(encoded, 0)
		}
	}
	return encoded, size
}

// write sends what is owed, and then message. If that is cut short, wholeUpTo says how much of it must still go out.
func (p *telnetPort) write(ctx context.Context, message []byte, wholeUpTo func(written int) int) error {
	select {
	case p.writing <- struct{}{}:
		defer func() { <-p.writing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if len(p.owed) > 0 {
		n, err := p.rawPort.Write(ctx, p.owed)
		p.owed = p.owed[n:]
		if err != nil {
			return err
		}
	}
	n, err := p.rawPort.Write(ctx, message)
	if err != nil && n > 0 {
		p.owed = bytes.Clone(message[n:wholeUpTo(n)])
	}
	return err
}

// send writes telnet's own messages.
func (p *telnetPort) send(message []byte) error {
	if len(message) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(p.ctx, controlTimeout,
		coded.Errorf("server_took_nothing", "the server took nothing for %v", controlTimeout))
	defer cancel()
	return p.write(ctx, message, func(int) int { return len(message) })
}

// awaitResume waits while the server has asked for no more data.
func (p *telnetPort) awaitResume(ctx context.Context) error {
	for {
		heard := p.heard.Next()
		p.mu.Lock()
		suspended := p.suspended
		p.mu.Unlock()
		if !suspended {
			return nil
		}
		if err := notify.Wait(ctx, heard); err != nil {
			return err
		}
	}
}

func (p *telnetPort) Close() error {
	p.end(os.ErrClosed)
	err := p.conn.Close()
	p.reading.Wait()
	return err
}
