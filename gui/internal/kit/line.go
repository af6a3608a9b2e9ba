package kit

import "serialdeck/core/protocol/uart"

// Bauds lists the usual speeds.
func Bauds() []Choice {
	return Choices("1200", "2400", "4800", "9600", "19200", "38400", "57600", "74880", "115200",
		"230400", "460800", "921600", "1000000", "1500000", "2000000", "3000000")
}

// Parities lists the usual values of the key "parity".
func Parities() []Choice {
	return []Choice{{Tr("None"), uart.None}, {Tr("Even"), uart.Even}, {Tr("Odd"), uart.Odd}}
}

// LineKey is one of the line settings that are chosen from a list.
type LineKey struct {
	Label, Name string
	Choices     []Choice
}

// LineKeys lists all line settings but the speed.
func LineKeys() []LineKey {
	return []LineKey{
		{Tr("Data bits"), "data_bits", Choices("5", "6", "7", "8")},
		{Tr("Parity"), "parity", append(Parities(), Choice{Tr("Mark"), uart.Mark}, Choice{Tr("Space"), uart.Space})},
		{Tr("Stop bits"), "stop_bits", Choices("1", "2")},
		{
			Tr("Flow control"), "flow_control",
			[]Choice{{Tr("None"), uart.None}, {"XON/XOFF", uart.Software}, {"RTS/CTS", uart.Hardware}},
		},
	}
}

// LineRows returns the controls for the line settings of the scope's port. Each applies at once.
func (s *Scope) LineRows() []Row {
	baud := s.KeyField(Tr("Speed"), "baud_rate")
	baud.OfferChoices(baud, Bauds, baud.Submit)
	rows := []Row{{Tr("Speed"), baud}}
	for _, key := range LineKeys() {
		rows = append(rows, s.KeyRow(key.Label, key.Name, key.Choices...))
	}
	return rows
}
