package demo

import (
	"math"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"sync"
	"time"
)

// PLCPort is the name of the demo PLC.
const PLCPort = "demo:plc"

// Addresses of the simulated tank, as in the demo map.
const (
	temperatureAt, setpointAt, pressureAt, runTimeAt, levelAt = 0, 1, 2, 4, 6
	pumpAt, tankFullAt                                        = 0x3308, 0x3400
	// dataRegisters is how many a Mitsubishi FX3U has.
	dataRegisters = 8000
)

// PLC is Modbus slave 1: a heated tank with a pump. Its memory outlives a connection.
type PLC struct {
	mu      sync.Mutex
	memory  slave.Memory
	started time.Time
	stepped time.Time
	heat    float64
	level   float64
}

// NewPLC returns a PLC whose tank is half full.
func NewPLC() *PLC {
	p := &PLC{started: time.Now(), stepped: time.Now(), heat: 215, level: 50, memory: slave.Memory{Name: "Demo tank"}}
	p.memory.Add(modbus.Holding, 0, dataRegisters)
	p.memory.Add(modbus.Input, 0, dataRegisters)
	p.memory.Add(modbus.Coil, 0, 1<<16)
	p.memory.Add(modbus.Discrete, 0, 1<<16)
	p.memory.Cells(modbus.Holding, setpointAt, 1)[0] = 235
	return p
}

// Run is the PLC's firmware. It answers RTU and ASCII alike.
func (p *PLC) Run(line *End) { serve(line, map[int]answerer{1: p}) }

// Answer carries out one request.
func (p *PLC) Answer(request modbus.Message) modbus.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step()
	return p.memory.Answer(request)
}

// step moves the process on to now.
func (p *PLC) step() {
	elapsed, age := time.Since(p.stepped).Seconds(), time.Since(p.started).Seconds()
	p.stepped = time.Now()
	holding := p.memory.Cells(modbus.Holding, 0, levelAt+1)
	pump := float64(p.memory.Cells(modbus.Coil, pumpAt, 1)[0])
	p.heat += (float64(int16(holding[setpointAt])) - p.heat) * (1 - math.Exp(-elapsed/8))
	p.level = min(max(p.level+elapsed*(3*pump-0.5), 10), 100)
	pressure := math.Float32bits(float32(math.Round(100+p.level+150*pump+8*math.Sin(age)) / 100))

	holding[temperatureAt] = uint16(int16(p.heat + 4*math.Sin(age/2)))
	holding[pressureAt], holding[pressureAt+1] = uint16(pressure), uint16(pressure>>16)
	holding[runTimeAt], holding[runTimeAt+1] = uint16(uint32(age)), uint16(uint32(age)>>16)
	holding[levelAt] = uint16(p.level)
	p.memory.Cells(modbus.Discrete, tankFullAt, 1)[0] = uint16(p.level / 95)
	copy(p.memory.Cells(modbus.Input, 0, levelAt+1), holding)
}
