package detect

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"slices"
	"time"
)

const (
	// enough is how many bytes settle what a speed gives.
	enough = 256
	// quietListen is a little over a second, since many devices speak once a second.
	quietListen = 1200 * time.Millisecond
	probeListen = 400 * time.Millisecond
	// switchTime is how long bytes that were heard at the last speed may still come from a USB adapter.
	switchTime = 20 * time.Millisecond
	// pause ends a burst.
	pause = 60 * time.Millisecond
)

// UsualRates are tried in this order, after the speed that the port has.
var UsualRates = []int{115200, 9600, 57600, 38400, 19200, 230400, 460800, 921600, 74880, 4800, 2400, 1200}

// Request says how to look.
type Request struct {
	// Rates are the speeds to try. With none, the usual ones are.
	Rates []int
	// Probe is sent at each speed. With none, nothing is sent.
	Probe []byte
	// Listen is how long each speed is given, if not the default.
	Listen time.Duration
	// Progress, if set, is told each speed before it is tried.
	Progress func(tried, all, rate int)
}

// Result is what was found.
type Result struct {
	// BaudRate is 0 if no speed was surely right.
	BaudRate int
	Kind     Kind
	// Sample is what was heard at SampleRate.
	Sample     []byte
	SampleRate int
	// EchoedAt is the first speed at which the probe came back, and nothing else.
	EchoedAt int
	// Refused lists the speeds that the adapter does not have.
	Refused []int
	// DataOnly says that the port has no speed of its own, as over raw TCP. Only the kind was looked for.
	DataOnly bool
}

func (r Request) intent() access.Intent {
	if len(r.Probe) == 0 {
		return access.Intent{Action: "try other speeds", Detail: "Nothing is sent."}
	}
	intent := access.Sending(r.Probe)
	intent.Action = "try other speeds, and send data at each"
	return intent
}

// ratesFrom puts the port's own speed first.
func (r Request) ratesFrom(current int) (rates []int) {
	asked := r.Rates
	if len(asked) == 0 {
		asked, rates = UsualRates, []int{current}
	} else if slices.Contains(asked, current) {
		rates = []int{current}
	}
	for _, rate := range asked {
		if !slices.Contains(rates, rate) {
			rates = append(rates, rate)
		}
	}
	return rates
}

// Speed tries speeds until one is surely right. It leaves the port at that speed, or else as it was.
func Speed(ctx context.Context, c *session.Client, t session.Target, request Request) (Result, error) {
	if request.Listen == 0 {
		request.Listen = quietListen
		if len(request.Probe) > 0 {
			request.Listen = probeListen
		}
	}
	s := search{Request: request, Result: Result{Kind: Silent}}
	err := c.Exclusive(ctx, t, "detecting the speed", request.intent(),
		func(ctx context.Context, wire *session.Wire) error {
			s.wire, s.encoding = wire, t.Status().Settings.Encoding
			return s.run(ctx)
		})
	return s.Result, err
}

// SoundsGarbled reports whether the last text that a port has received at its speed looks like the wrong speed.
func SoundsGarbled(p *session.Port) bool {
	return Garbled(p.Journal.Tail(p.SpeedSince(), enough), p.Status().Settings.Encoding)
}

type search struct {
	Request
	Result
	wire     *session.Wire
	encoding codec.Encoding
}

func (s *search) run(ctx context.Context) error {
	rates := s.ratesFrom(s.wire.Settings().BaudRate)
	s.DataOnly = s.wire.Target().Limits().DataOnly != ""
	if s.DataOnly {
		rates = []int{s.wire.Settings().BaudRate}
	}
	for i, rate := range rates {
		if s.Progress != nil {
			s.Progress(i, len(rates), rate)
		}
		if !s.switchTo(ctx, rate) {
			s.Refused = append(s.Refused, rate)
			continue
		}
		heard, err := s.listen(ctx)
		sample := bytes.TrimPrefix(heard, s.Probe) // A two-wire bus or a loopback returns it at any speed.
		kind, sure := Judge(sample, s.encoding)
		if sure && err == nil {
			s.BaudRate, s.Kind, s.Sample, s.SampleRate = rate, kind, sample, rate
			if s.DataOnly {
				s.BaudRate = 0
			}
			s.wire.Keep(ctx)
			s.wire.Unread(heard)
			return nil
		}
		s.record(heard, rate)
		if err != nil {
			return err
		}
		if len(heard) > 0 && len(sample) == 0 {
			s.EchoedAt = cmp.Or(s.EchoedAt, rate)
		}
		if s.Kind == Silent ||
			kind != Silent && s.encoding.Oddness(sample) < s.encoding.Oddness(s.Sample) && len(sample) >= surelyText {
			s.Kind, s.Sample, s.SampleRate = kind, sample, rate
		}
	}
	return nil
}

// switchTo reports whether the adapter has the speed.
func (s *search) switchTo(ctx context.Context, rate int) bool {
	line := s.wire.Settings()
	earlier := line.BaudRate
	if rate == earlier {
		return true
	}
	line.BaudRate = rate
	if s.wire.Configure(line) != nil {
		return false
	}
	for until := time.Now().Add(switchTime); time.Now().Before(until) && ctx.Err() == nil; {
		late, _ := s.wire.Receive(ctx, until) // Listening meets any fault again.
		s.record(late, earlier)
		if s.Kind == Silent && len(late) > 0 {
			s.Kind, _ = Judge(late, s.encoding)
			s.Sample, s.SampleRate = late, earlier
		}
	}
	return true
}

// record keeps bytes in the log, but out of what readers get.
func (s *search) record(heard []byte, rate int) {
	s.wire.RecordReceived(heard[:min(len(heard), enough)], fmt.Sprintf("Heard at %d", rate))
}

// listen gathers a sample. It stops early once that is large, or has paused and is surely right.
func (s *search) listen(ctx context.Context) (heard []byte, err error) {
	line := s.wire.Settings()
	if len(s.Probe) > 0 {
		if err := s.wire.Type(ctx, s.Probe, fmt.Sprintf("Probe at %d", line.BaudRate)); err != nil {
			return nil, err
		}
	}
	deadline := time.Now().Add(s.Listen + line.WireTime(surelyText))
	for until := deadline; len(heard) < enough && time.Now().Before(deadline); {
		data, err := s.wire.Receive(ctx, until)
		if len(data) == 0 || err != nil {
			return heard, err
		}
		heard, until = append(heard, data...), deadline
		if _, sure := Judge(bytes.TrimPrefix(heard, s.Probe), s.encoding); sure {
			until = time.Now().Add(pause)
		}
	}
	return heard, nil
}
