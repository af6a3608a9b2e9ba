package transport

import (
	"fmt"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"time"
)

const (
	maxPush = 32 << 10
	// maxAggregate bounds how long a steady stream is held back for aggregation.
	maxAggregate = time.Second
)

type notification[P any] struct {
	JSONRPC string `json:"jsonrpc"`
	Method  string `json:"method"`
	Params  P      `json:"params"`
}

type serialData struct {
	Data      []byte `json:"data"`
	Length    int    `json:"length"`
	Timestamp string `json:"timestamp"`
	Port      string `json:"port"`
}

type serialEvent struct {
	Event     session.EventKind `json:"event"`
	Success   *bool             `json:"success,omitempty"`
	Message   string            `json:"message,omitempty"`
	ClientIP  string            `json:"client_ip"`
	Port      string            `json:"port"`
	BytesLost int64             `json:"bytes_lost,omitempty"`
}

// pusher follows the active port's journal for one client, at that client's pace.
type pusher struct {
	*connection
	port   *session.Port
	cursor *journal.Cursor

	packet      []byte
	first, last time.Time
}

func (c *connection) pushTraffic() {
	var subscription *session.Subscription
	select {
	case subscription = <-c.subscribed:
		defer subscription.Close()
	case <-c.ctx.Done():
		return
	}
	p := pusher{connection: c}
	for c.ctx.Err() == nil {
		var grew <-chan struct{}
		if p.port != nil {
			grew = p.port.Journal.Grew.Next()
			// Events that are already queued come before the bytes that followed them.
			if end := p.port.Journal.End(); len(subscription.Events) == 0 {
				p.catchUp(end)
			}
		}
		select {
		case event, open := <-subscription.Events:
			if !open {
				c.drop()
				return
			}
			p.announce(event)
		case <-grew:
		case <-p.flushWhenQuiet():
		case <-c.ctx.Done():
		}
	}
}

// gap is the pause that ends a packet, or 0 if bytes are pushed as they come.
func (p *pusher) gap() time.Duration { return lines.OptionsFor(p.Hub.Values(p.port)).Gap }

// flushWhenQuiet pushes the packet if it is due, and otherwise says when it will be.
func (p *pusher) flushWhenQuiet() <-chan time.Time {
	gap := p.gap()
	wait := min(time.Until(p.last.Add(gap)), time.Until(p.first.Add(max(maxAggregate, gap))))
	if len(p.packet) == 0 || wait <= 0 {
		p.flush()
		return nil
	}
	return time.After(wait)
}

func (p *pusher) catchUp(end int64) {
	gap := p.gap()
	for record, lost := range p.cursor.Records(end) {
		if lost > 0 {
			p.flush()
			p.pushEvent(serialEvent{
				Event: session.Failed, Port: p.port.Status().Name, ClientIP: p.client.IP, BytesLost: lost,
				Message: fmt.Sprintf("This client read too slowly: up to %d bytes were not pushed", lost),
			})
		}
		if record.Kind.Direction() != "rx" {
			continue
		}
		if len(p.packet) >= maxPush || gap > 0 && record.Time.Sub(p.last) > gap {
			p.flush()
		}
		if len(p.packet) == 0 {
			p.first = record.Time
		}
		p.packet, p.last = append(p.packet, record.Data...), record.Time
		if p.ctx.Err() != nil {
			return
		}
	}
}

func (p *pusher) flush() {
	if len(p.packet) == 0 {
		return
	}
	data := serialData{p.packet, len(p.packet), p.first.Format(lines.TimeLayout), p.port.Status().Name}
	p.send(p.pushes, jsonLine(notification[serialData]{"2.0", "notifications/serial_data", data}))
	p.packet = p.packet[:0]
}

func (p *pusher) announce(e session.Event) {
	switch {
	case e.Kind == session.Selected:
		if p.port != nil {
			p.catchUp(p.port.Journal.End())
		}
		p.flush()
		p.port = e.Port
		if p.port != nil {
			p.cursor = p.port.Journal.From(e.Offset)
		}
		return
	case p.port != nil && e.Port == p.port:
		p.catchUp(e.Offset)
		p.flush()
	}
	event := serialEvent{Event: e.Kind, Message: e.Message, ClientIP: e.ClientIP, Port: e.Name}
	if e.Kind == session.Opened {
		event.Success = &e.Success
	}
	p.pushEvent(event)
}

func (p *pusher) pushEvent(e serialEvent) {
	p.send(p.pushes, jsonLine(notification[serialEvent]{"2.0", "notifications/serial_event", e}))
}
