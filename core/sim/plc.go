package sim

import (
	"context"
	"encoding/binary"
	"math"
	"serialdeck/core/modbus"
	"sync"
	"time"
)

// PLCPort is the name of the demo PLC.
const PLCPort = "demo:plc"

// Addresses of the simulated tank, as in the demo map.
const (
	temperatureAt, setpointAt, pressureAt, runTimeAt, levelAt = 0, 1, 2, 4, 6
	pumpAt, tankFullAt                                        = 0x3308, 0x3400
	// lastRegister is where a Mitsubishi FX3U's data registers end.
	lastRegister = 7999
)

// PLC is Modbus slave 1: a heated tank with a pump. Its memory outlives a connection.
type PLC struct {
	mu      sync.Mutex
	memory  map[modbus.Table][]uint16
	started time.Time
	stepped time.Time
	heat    float64
	level   float64
}

// NewPLC returns a PLC whose tank is half full.
func NewPLC() *PLC {
	p := &PLC{started: time.Now(), stepped: time.Now(), heat: 215, level: 50, memory: map[modbus.Table][]uint16{
		modbus.Holding: make([]uint16, lastRegister+1), modbus.Input: make([]uint16, lastRegister+1),
		modbus.Coil: make([]uint16, 1<<16), modbus.Discrete: make([]uint16, 1<<16),
	}}
	p.memory[modbus.Holding][setpointAt] = 235
	return p
}

// Run is the PLC's firmware. It answers RTU and ASCII alike.
func (p *PLC) Run(line *End) {
	for {
		request, framing, err := NextRequest(line)
		if err != nil {
			return
		}
		if request.Slave == 1 {
			_, _ = line.Write(framing.Encode(p.Answer(request))) // A closed line ends the next read.
		}
	}
}

// NextRequest waits for an intact frame. Bytes that make none are dropped after a pause.
func NextRequest(line *End) (modbus.Message, modbus.Framing, error) {
	const pause, longest = 100 * time.Millisecond, 513
	var frame []byte
	for line.Context().Err() == nil {
		ctx, cancel := line.Context(), func() {}
		if len(frame) > 0 {
			ctx, cancel = context.WithTimeout(ctx, pause)
		}
		data, _ := line.Receive(ctx)
		cancel()
		if frame = append(frame, data...); len(data) == 0 || len(frame) > longest {
			frame = nil
		}
		for _, framing := range []modbus.Framing{modbus.ASCII, modbus.RTU} {
			if request, ok := framing.Decode(frame); ok {
				return request, framing, nil
			}
		}
	}
	return modbus.Message{}, "", line.Context().Err()
}

// Answer carries out one request.
func (p *PLC) Answer(request modbus.Message) modbus.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step()
	data, exception := p.execute(request.Function, request.Data)
	if exception != 0 {
		request.Function, data = request.Function|0x80, []byte{exception}
	}
	request.Data = data
	return request
}

func (p *PLC) execute(function modbus.Function, data []byte) (reply []byte, exception byte) {
	const illegalFunction, illegalAddress, illegalValue = 1, 2, 3
	table := function.Table()
	if table == "" {
		return nil, illegalFunction
	}
	if len(data) < 4 {
		return nil, illegalValue
	}
	address, count := int(binary.BigEndian.Uint16(data)), int(binary.BigEndian.Uint16(data[2:]))
	payload := data[min(5, len(data)):]
	if function.Limit() == 1 {
		count, payload = 1, data[2:]
	}
	switch {
	case count < 1 || count > function.Limit():
		return nil, illegalValue
	case address+count > len(p.memory[table]):
		return nil, illegalAddress
	}
	cells := p.memory[table][address : address+count]
	packed := modbus.Pack(table, cells)
	if !function.Writes() {
		return append([]byte{byte(len(packed))}, packed...), 0
	}
	if len(payload) < len(packed) {
		return nil, illegalValue
	}
	copy(cells, modbus.Unpack(table, payload, count))
	return data[:4], 0
}

// step moves the process on to now.
func (p *PLC) step() {
	elapsed, age := time.Since(p.stepped).Seconds(), time.Since(p.started).Seconds()
	p.stepped = time.Now()
	holding, pump := p.memory[modbus.Holding], float64(p.memory[modbus.Coil][pumpAt])
	p.heat += (float64(int16(holding[setpointAt])) - p.heat) * (1 - math.Exp(-elapsed/8))
	p.level = min(max(p.level+elapsed*(3*pump-0.5), 10), 100)
	pressure := math.Float32bits(float32(math.Round(100+p.level+150*pump+8*math.Sin(age)) / 100))

	holding[temperatureAt] = uint16(int16(p.heat + 4*math.Sin(age/2)))
	holding[pressureAt], holding[pressureAt+1] = uint16(pressure), uint16(pressure>>16)
	holding[runTimeAt], holding[runTimeAt+1] = uint16(uint32(age)), uint16(uint32(age)>>16)
	holding[levelAt] = uint16(p.level)
	p.memory[modbus.Discrete][tankFullAt] = uint16(p.level / 95)
	copy(p.memory[modbus.Input], holding[:levelAt+1])
}
