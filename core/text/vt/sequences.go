package vt

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"
)

func (s *Screen) escape(cmd ansi.Cmd) {
	if set := int(cmd.Intermediate()) - '('; set == 0 || set == 1 {
		s.graphics[set] = cmd.Final() == '0'
	}
	if cmd.Intermediate() != 0 {
		return
	}
	switch cmd.Final() {
	case '7':
		s.saved = s.cursor
	case '8':
		s.restoreCursor()
	case 'D':
		s.index()
	case 'E':
		s.moveTo(0, s.y)
		s.index()
	case 'H':
		s.tabs[s.x] = true
	case 'M':
		if s.y == s.top {
			s.scroll(s.top, -1)
		} else {
			s.moveTo(s.x, s.y-1)
		}
	case 'c':
		s.keepScreen()
		s.reset()
	}
}

func (s *Screen) restoreCursor() {
	s.cursor = s.saved
	s.moveTo(s.x, s.y)
}

func (s *Screen) csi(cmd ansi.Cmd, params ansi.Params) {
	// Bounded, so that no sequence costs more than a screen's worth of work.
	param := func(i int) int {
		value, _, _ := params.Param(i, 0)
		return min(max(value, 0), 9999)
	}
	final, n := cmd.Final(), max(param(0), 1)
	switch {
	case cmd.Intermediate() == '!' && final == 'p':
		s.style, s.modes, s.top, s.bottom = Style{}, Modes{}, 0, s.rows-1
		s.insert, s.origin, s.noWrap, s.noCursor = false, false, false, false
	case cmd.Intermediate() != 0:
	case cmd.Prefix() == '?' && (final == 'h' || final == 'l'):
		for i := range params {
			s.setMode(param(i), final == 'h')
		}
	case cmd.Prefix() != 0:
	case final == 'm':
		s.style.applySGR(params)
	default:
		s.move(final, n, max(param(1), 1))
		s.edit(final, n, param(0))
		s.other(final, param(0), param(1))
	}
}

func (s *Screen) move(final byte, n, second int) {
	// The cursor stops at the region's edge if it is on that side of it.
	up, down, home := s.y-n, s.y+n, 0
	if s.y >= s.top {
		up = max(up, s.top)
	}
	if s.y <= s.bottom {
		down = min(down, s.bottom)
	}
	line := n - 1
	if s.origin {
		line = min(s.top+line, s.bottom)
	}
	switch final {
	case 'A':
		s.moveTo(s.x, up)
	case 'B', 'e':
		s.moveTo(s.x, down)
	case 'C', 'a':
		s.moveTo(s.x+n, s.y)
	case 'D':
		s.moveTo(s.x-n, s.y)
	case 'E':
		s.moveTo(home, down)
	case 'F':
		s.moveTo(home, up)
	case 'G', '`':
		s.moveTo(n-1, s.y)
	case 'H', 'f':
		s.moveTo(second-1, line)
	case 'd':
		s.moveTo(s.x, line)
	case 'I', 'Z':
		for range min(n, s.columns) {
			s.tab(map[byte]int{'I': 1, 'Z': -1}[final])
		}
	}
}

func (s *Screen) edit(final byte, n, part int) {
	switch final {
	case 'J', 'K':
		if part > 2 {
			return
		}
		if final == 'J' && (part == 2 || part == 0 && s.x == 0 && s.y == 0) {
			s.keepScreen()
		}
		if part != 1 {
			s.grid[s.y].Wraps = false
		}
		s.erase([]int{s.x, 0, 0}[part], []int{s.columns, s.x + 1, s.columns}[part])
		if final == 'J' {
			s.eraseRows([]int{s.y + 1, 0, 0}[part], []int{s.rows, s.y, s.rows}[part])
		}
	case 'L', 'M':
		if s.y >= s.top && s.y <= s.bottom {
			s.scroll(s.y, map[byte]int{'L': -n, 'M': n}[final])
		}
	case 'S':
		s.scroll(s.top, n)
	case 'T':
		s.scroll(s.top, -n)
	case '@':
		s.shiftRow(n)
	case 'P':
		s.shiftRow(-n)
	case 'X':
		s.erase(s.x, s.x+n)
	case 'b':
		for range min(n, s.columns) {
			s.print(s.last)
		}
	}
}

func (s *Screen) other(final byte, first, second int) {
	switch {
	case final == 'r':
		top, bottom := max(first, 1)-1, s.rows-1
		if second > 0 {
			bottom = min(second-1, bottom)
		}
		if top < bottom {
			s.top, s.bottom = top, bottom
			s.move('H', 1, 1)
		}
	case final == 's':
		s.saved = s.cursor
	case final == 'u':
		s.restoreCursor()
	case final == 'g' && first == 0:
		s.tabs[s.x] = false
	case final == 'g' && first == 3:
		clear(s.tabs[:])
	case (final == 'h' || final == 'l') && first == 4:
		s.insert = final == 'h'
	// No reply holds anything that the device chose, so none can be made to type a command.
	case final == 'c':
		s.OnReply("\x1b[?1;2c")
	case final == 'n' && first == 5:
		s.OnReply("\x1b[0n")
	case final == 'n' && first == 6:
		s.OnReply(fmt.Sprintf("\x1b[%d;%dR", s.y+1, s.x+1))
	case final == 't' && first == 18:
		s.OnReply(fmt.Sprintf("\x1b[8;%d;%dt", s.rows, s.columns))
	}
}

func (s *Screen) setMode(mode int, on bool) {
	switch mode {
	case 1:
		s.modes.AppCursor = on
	case 6:
		s.origin = on
		s.move('H', 1, 1)
	case 7:
		s.noWrap = !on
	case 25:
		s.noCursor = !on
	case 1000, 1002, 1003: // Movement with no button held is not reported: it would flood a slow line.
		s.modes.Mouse = NoMouse
		if on && mode == 1000 {
			s.modes.Mouse = Clicks
		} else if on {
			s.modes.Mouse = Drags
		}
	case 1006:
		s.modes.MouseSGR = on
	case 2004:
		s.modes.BracketedPaste = on
	case 47, 1047, 1049:
		s.switchScreen(on, mode == 1049)
	}
}

// switchScreen goes to the alternate screen or back. Each screen has its own saved cursor.
func (s *Screen) switchScreen(alternate, keepCursor bool) {
	if alternate == s.Alternate() {
		return
	}
	if alternate && keepCursor {
		s.saved = s.cursor
	}
	s.saved, s.savedHidden = s.savedHidden, s.saved
	if alternate {
		s.hidden, s.grid = s.grid, s.fit(nil)
		return
	}
	s.grid, s.hidden = s.hidden, nil
	if keepCursor {
		s.restoreCursor()
	}
}
