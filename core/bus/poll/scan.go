package poll

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/diagnose"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"time"
)

// Found is a slave that answered.
type Found struct {
	Slave    int    `json:"slave_id"`
	BaudRate int    `json:"baud_rate"`
	Parity   string `json:"parity"`
}

// ScanRequest says where to look. Empty lists mean the port's own setting.
type ScanRequest struct {
	From, To  int
	BaudRates []int
	Parities  []string
	// Progress is called after each try, with the slaves found so far.
	Progress func(done, total int, found []Found)
}

func (r ScanRequest) settings(own uart.Settings) (all []uart.Settings, err error) {
	const most = 48
	if r.From < 0 || r.To > modbus.LastAnySlave || r.From > r.To {
		return nil, coded.Errorf("slave_ids_order",
			"from and to must be slave ids, in that order, not %d and %d", r.From, r.To)
	}
	if len(r.BaudRates) == 0 {
		r.BaudRates = []int{own.BaudRate}
	}
	if len(r.Parities) == 0 {
		r.Parities = []string{own.Parity}
	}
	if len(r.BaudRates)*len(r.Parities) > most {
		return nil, coded.Errorf("baud_rates_parities", "baud_rates and parities may make %d combinations at most", most)
	}
	for _, own.BaudRate = range r.BaudRates {
		for _, own.Parity = range r.Parities {
			all, err = append(all, own), errors.Join(err, own.Check())
		}
	}
	return all, err
}

func (r ScanRequest) describe() string {
	text := fmt.Sprintf("Slaves %d to %d", r.From, r.To)
	if len(r.BaudRates) > 0 {
		text += "; speeds " + codec.List(r.BaudRates)
	}
	if len(r.Parities) > 0 {
		text += "; parities " + codec.List(r.Parities)
	}
	return text
}

// Scan asks each slave for holding register 0; an exception is an answer too.
// It keeps the port throughout, and restores its settings however it ends.
func (s *Service) Scan(
	ctx context.Context, c *session.Client, t session.Target, r ScanRequest,
) (found []Found, findings []diagnose.Finding, err error) {
	if _, err := r.settings(uart.Default); err != nil {
		return nil, nil, session.BadArgument(err)
	}
	if t.Port == nil {
		return nil, nil, t.Check()
	}
	for _, slave := range []int{r.From, r.To} {
		if err := modbus.Read(slave, modbus.Holding, 0, 1).CheckFor(BusOptions(t.Port)); err != nil {
			return nil, nil, session.BadArgument(err)
		}
	}
	found = []Found{}
	// It is no mere read: it keeps the port for long, and on a console its slave ids are keys such as Enter.
	intent := access.Intent{
		Action: "scan for Modbus slaves",
		Detail: r.describe(),
	}
	err = c.Exclusive(ctx, t, "a Modbus scan", intent, func(ctx context.Context, wire *session.Wire) error {
		all, _ := r.settings(wire.Settings())
		slaves, own := r.To-r.From+1, wire.Settings()
		var rounds []*diagnose.Evidence
		defer func() { findings = diagnose.OfScan(own, rounds) }()
		for n, settings := range all {
			if settings != wire.Settings() {
				if err := wire.Configure(settings); err != nil {
					return err
				}
			}
			from := t.Journal.End()
			err := r.askAll(ctx, wire, func(slave int, isThere bool) {
				if isThere {
					found = append(found, Found{slave, settings.BaudRate, settings.Parity})
				}
				r.Progress(n*slaves+slave-r.From+1, len(all)*slaves, found)
			})
			rounds = append(rounds, evidenceOn(t.Port, settings, from))
			if err != nil {
				return err
			}
		}
		return nil
	})
	return found, findings, err
}

// askAll tries each id, and then again those whose replies came while later ones were being asked.
func (r ScanRequest) askAll(ctx context.Context, wire *session.Wire, tried func(slave int, isThere bool)) error {
	master, options := MasterOn(wire), BusOptions(wire.Target().Port)
	given := map[int]time.Duration{}
	for round := range 2 {
		for slave := r.From; slave <= r.To; slave++ {
			patience := master.Patience(slave, options)
			if earlier, wasSilent := given[slave]; round > 0 && (!wasSilent || patience <= earlier) {
				continue
			}
			options.Probing = slave < r.To || round > 0
			_, err := master.Do(asOwn(ctx, modbus.Request{}), wire, options, modbus.Read(slave, modbus.Holding, 0, 1))
			if modbus.Unanswered(err) {
				given[slave] = patience
			} else if !modbus.Answered(err) {
				return err
			}
			tried(slave, modbus.Answered(err))
		}
	}
	return nil
}
