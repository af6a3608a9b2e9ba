package snapshot

import (
	"regexp"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strings"
)

// Caution says why a row is never chosen for the user. It goes by the row's words and values, and errs towards caution.
type Caution string

// The cautions, in the order in which their rows are written.
const (
	Plain      Caution = ""
	Unclear    Caution = "its name does not say what it does"
	Edited     Caution = "its row in the map has changed since"
	Command    Caution = "it may start or stop the machine"
	BusAddress Caution = "it may change the bus address"
	BusSpeed   Caution = "it may change the bus speed"
)

var writingOrder = map[Caution]int{Command: 1, BusAddress: 2, BusSpeed: 3}

// Graver returns the caution that matters more.
func Graver(a, b Caution) Caution {
	if a == Plain || writingOrder[b] > writingOrder[a] {
		return b
	}
	return a
}

// cutsContact reports whether the device may no longer answer afterwards.
func (c Caution) cutsContact() bool { return c == BusAddress || c == BusSpeed }

var (
	commandWords = regexp.MustCompile(`run|start|stop|jog|command|cmd|control|ctrl|ctl|enable|\bena\b|(^|[^p])reset|` +
		`reboot|setpoint|set point|` +
		`\bon\b|\boff\b|switch|operat|forward|reverse|\bfwd\b|\brev\b|conn|factory|\b(cw|stw)\d?\b|trigger|` +
		`befehl|steuer|freigabe|\bein\b|启|停|运行|命令|控制|使能|复位|开关|开机|关机|正转|反转|点动|出厂`)
	addressWords = regexp.MustCompile(`addr|\badr|slave|station|node|\bid\b|地址|站号`)
	speedWords   = regexp.MustCompile(`baud|parit|(stop|data) ?bits?|bit ?rate|\bbps\b|波特|校验|停止位`)
	busWords     = regexp.MustCompile(`\bcomm?s?\b|communic|rs ?(485|232)|protocol|modbus|serial|\bbus\b|network|通讯|通信`)
	// steeringWords name what a command acts by, which must be in place before it.
	steeringWords = regexp.MustCompile(`source|select|\bmode\b|macro|set ?point|\bref|freq|speed|源|选择|方式|给定|频率`)
	// quantityWords make a setting of a name such as "Start frequency".
	quantityWords = regexp.MustCompile(`^(?:run|start|stop|jog) (?:\w+ )?(?:time|freq|limit|delay|current|voltage|ramp)`)
	// realWord is a word in a name, other than those that only say that it is a register.
	realWord    = regexp.MustCompile(`\pL{3}|\p{Han}`)
	emptyWords  = regexp.MustCompile(`holding|reg(ister)?|par(am(eter)?)?\b|value|word|参数|寄存器`)
	wordStarts  = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	notInWords  = regexp.MustCompile(`[^\pL\pN]+`)
	usualSpeeds = []float64{1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200}
)

func cautionFor(d *Difference, savedSlave, nowSlave int) Caution {
	words := plainWords(d.Name + " " + d.Description)
	states := notInWords.ReplaceAllString(strings.ToLower(d.States+" "+d.Flags), " ")
	var saved, now float64
	if d.savedWords != nil && d.nowWords != nil && len(d.savedWords) == len(d.nowWords) {
		saved, now = d.Number(d.savedWords), d.Number(d.nowWords)
	}
	switch {
	case addressWords.MatchString(words), saved == float64(savedSlave) && now == float64(nowSlave):
		return BusAddress
	case speedWords.MatchString(words + " " + states),
		slices.Contains(usualSpeeds, saved) && slices.Contains(usualSpeeds, now):
		return BusSpeed
	case busWords.MatchString(words+" "+states) && !commandWords.MatchString(words) && !d.steers():
		return BusSpeed
	case d.IsFlag(), d.Place.Table == modbus.Coil, busWords.MatchString(words + " " + states),
		commandWords.MatchString(quantityWords.ReplaceAllString(words, "") + " " + states):
		return Command
	case !realWord.MatchString(emptyWords.ReplaceAllString(words, "")):
		return Unclear
	}
	return Plain
}

func plainWords(text string) string {
	return notInWords.ReplaceAllString(strings.ToLower(wordStarts.ReplaceAllString(text, "$1 $2")), " ")
}

func (d *Difference) steers() bool { return steeringWords.MatchString(plainWords(d.Name)) }

// turn orders the writes. A command comes after the rows that say what it does, such as its source and its setpoint.
func (d *Difference) turn() int {
	if d.Caution == Command && d.steers() {
		return 2*writingOrder[Command] - 1
	}
	return 2 * writingOrder[d.Caution]
}
