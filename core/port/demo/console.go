package demo

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"
)

// ConsolePort is the name of the demo console.
const ConsolePort = "demo:console"

const (
	logInterval = time.Second
	// afterInput keeps log lines out of a command's reply and off a half-typed line.
	afterInput = 2 * time.Second
	maxCommand = 4096
)

const help = `AT+GMR       the version
AT+CSQ       the signal strength
AT+TEMP?     the temperature
AT+RST       restart
AT+CRASH     end in a hard fault, and restart
ATE<0|1>     echo off or on
AT+LOG=<0|1> the log off or on
The Plot view draws the log's numbers.
`

// FaultDump is what the example firmware demo.elf prints when it runs.
const FaultDump = `HardFault
pc   = 0x0000010e
lr   = 0x0000012b
CFSR = 0x00008200
HFSR = 0x40000000
BFAR = 0xf0000000
`

type console struct {
	line    *End
	booted  time.Time
	echo    bool
	logging bool
	typed   []byte
	logged  int
}

// Console is the firmware of a small modem that also writes a coloured log.
func Console(line *End) {
	c := &console{line: line}
	c.boot()
	for nextLog := time.Now().Add(logInterval); line.Context().Err() == nil; {
		ctx, cancel := context.WithDeadline(line.Context(), nextLog)
		input, _ := line.Receive(ctx)
		cancel()
		if len(input) > 0 {
			c.receive(input)
			nextLog = time.Now().Add(afterInput)
			continue
		}
		if c.logging && len(c.typed) == 0 {
			c.log()
		}
		nextLog = time.Now().Add(logInterval)
	}
}

func (c *console) print(format string, args ...any) {
	_, _ = fmt.Fprintf(c.line, format, args...) // A closed line ends the loop in Console.
}

func (c *console) boot() {
	c.booted, c.echo, c.logging, c.logged = time.Now(), true, true, 0
	c.print("\x1b[1;36mSerialDeck demo board\x1b[0m (simulated). Send help for its commands.\r\n")
}

func (c *console) receive(input []byte) {
	for _, b := range input {
		switch {
		case b == '\r' || b == '\n':
			if len(c.typed) > 0 {
				c.echoBack("\r\n")
				c.run(strings.ToUpper(strings.TrimSpace(string(c.typed))))
				c.typed = nil
			}
		case (b == '\b' || b == 0x7F) && len(c.typed) > 0:
			c.typed = c.typed[:len(c.typed)-1]
			c.echoBack("\b \b")
		case b >= ' ' && b != 0x7F && len(c.typed) < maxCommand:
			c.typed = append(c.typed, b)
			c.echoBack(string([]byte{b}))
		}
	}
}

func (c *console) echoBack(text string) {
	if c.echo {
		c.print("%s", text)
	}
}

func (c *console) run(command string) {
	switch command {
	case "AT":
	case "ATE0", "ATE1":
		c.echo = command == "ATE1"
	case "AT+LOG=0", "AT+LOG=1":
		c.logging = command == "AT+LOG=1"
	case "ATI", "AT+GMR":
		c.print("SerialDeck demo modem, firmware 1.0\r\n")
	case "AT+CSQ":
		c.print("+CSQ: %d,0\r\n", 18+c.logged%7)
	case "AT+TEMP?":
		c.print("+TEMP: %.1f\r\n", c.temperature())
	case "AT+HELP", "HELP", "?":
		c.print("%s", strings.ReplaceAll(help, "\n", "\r\n"))
	case "AT+RST":
		defer c.boot()
	case "AT+CRASH":
		c.print("%s", strings.ReplaceAll(FaultDump, "\n", "\r\n"))
		c.boot()
		return
	default:
		c.print("ERROR\r\n")
		return
	}
	c.print("OK\r\n")
}

func (c *console) temperature() float64 { return 23 + 2*math.Sin(time.Since(c.booted).Seconds()/5) }

func (c *console) log() {
	uptime := time.Since(c.booted)
	c.logged++
	switch ms := uptime.Milliseconds(); {
	case c.logged%13 == 0:
		c.print("\x1b[31mE (%d) mqtt: publish timed out, will retry\x1b[0m\r\n", ms)
	case c.logged%7 == 0:
		c.print("\x1b[33mW (%d) wifi: weak signal 信号弱\x1b[0m\r\n", ms)
	default:
		c.print("\x1b[32mI (%d) sensor:\x1b[0m temp:%.1f humidity:%.1f\r\n", ms, c.temperature(),
			40+6*math.Cos(uptime.Seconds()/8))
	}
}
