package uart

// Lines are the two control outputs.
type Lines struct{ DTR, RTS bool }

// Modem holds the four status inputs.
type Modem struct{ CTS, DSR, DCD, RI bool }

// Wiring is the states of DTR and RTS that reset a kind of board.
type Wiring []Lines

var (
	// Arduino resets through a capacitor when the lines are asserted.
	Arduino = Wiring{{}, {DTR: true, RTS: true}}
	// ESP32 is held in reset while RTS alone is asserted, and runs its program if DTR is off when that ends.
	ESP32 = Wiring{{RTS: true}, {}}
)

// Wirings holds them by the names that tools and tasks use.
var Wirings = map[string]Wiring{"arduino": Arduino, "esp32": ESP32}
