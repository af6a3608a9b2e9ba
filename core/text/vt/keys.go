package vt

import "strings"

var (
	cursorKeys = map[string]string{"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
	otherKeys  = map[string]string{
		"enter": "\r", "tab": "\t", "shift_tab": "\x1b[Z", "backspace": "\x7f", "escape": "\x1b", "space": " ",
		"ctrl_space": "\x00",
		"ctrl_2":     "\x00", "ctrl_3": "\x1b", "ctrl_4": "\x1c", "ctrl_5": "\x1d", "ctrl_6": "\x1e", "ctrl_7": "\x1f",
		"ctrl_8": "\x7f",
		"ctrl_/": "\x1f", "ctrl_-": "\x1f",
		"insert": "\x1b[2~", "delete": "\x1b[3~", "page_up": "\x1b[5~", "page_down": "\x1b[6~",
		"f1": "\x1bOP", "f2": "\x1bOQ", "f3": "\x1bOR", "f4": "\x1bOS", "f5": "\x1b[15~", "f6": "\x1b[17~",
		"f7": "\x1b[18~", "f8": "\x1b[19~", "f9": "\x1b[20~", "f10": "\x1b[21~", "f11": "\x1b[23~", "f12": "\x1b[24~",
	}
)

// Key returns what a named key sends: up, f5, ctrl_c or alt_x, for example.
func (m Modes) Key(name string) (sends string, known bool) {
	name = strings.ToLower(name)
	plain, ctrl := strings.CutPrefix(name, "ctrl_")
	plain, alt := strings.CutPrefix(plain, "alt_")
	switch letter := cursorKeys[plain]; {
	case name == "enter" && m.Enter != "":
		return m.Enter, true
	case name == "backspace" && m.Backspace != "":
		return m.Backspace, true
	case otherKeys[name] != "":
		return otherKeys[name], true
	case letter != "" && ctrl:
		return "\x1b[1;5" + letter, true
	case letter != "" && alt:
		return "\x1b[1;3" + letter, true
	case letter != "" && m.AppCursor:
		return "\x1bO" + letter, true
	case letter != "":
		return "\x1b[" + letter, true
	case ctrl && !alt && len(plain) == 1 && plain[0] >= '@' && plain[0] <= 'z':
		return string(rune(plain[0] & 0x1F)), true
	case alt && !ctrl && len(plain) == 1:
		return "\x1b" + plain, true
	case alt && !ctrl && otherKeys[plain] != "":
		return "\x1b" + otherKeys[plain], true
	}
	return "", false
}

// Paste returns what pasting text sends. Lines end as if by Enter.
func (m Modes) Paste(text string) string {
	enter, _ := m.Key("enter")
	text = strings.NewReplacer("\r\n", enter, "\r", enter, "\n", enter).Replace(text)
	if m.BracketedPaste { // The text must not be able to end the bracket itself.
		return "\x1b[200~" + strings.ReplaceAll(text, "\x1b", "") + "\x1b[201~"
	}
	return text
}
