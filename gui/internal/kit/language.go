package kit

import (
	"encoding/json"
	"fmt"
	"serialdeck/assets"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2/lang"
)

var (
	inChinese atomic.Bool
	chinese   = sync.OnceValue(func() (table map[string]string) {
		mustDecode(assets.Chinese, &table)
		return table
	})
)

func mustDecode(compiledIn []byte, into any) {
	if err := json.Unmarshal(compiledIn, into); err != nil {
		panic(err)
	}
}

// Tr translates and formats. The English text is the key, and must be a literal so that a test can find it.
func Tr(format string, args ...any) string {
	if inChinese.Load() && chinese()[format] != "" {
		return fmt.Sprintf(chinese()[format], args...)
	}
	return fmt.Sprintf(format, args...)
}

// InEnglish returns the English of a text that Tr has translated. It is empty for any other.
func InEnglish(shown string) string {
	if !inChinese.Load() {
		return ""
	}
	var all []string
	for english, translated := range chinese() {
		if translated == shown {
			all = append(all, english)
		}
	}
	return strings.Join(all, " ")
}

// AdoptLanguage reports whether the language has changed.
func AdoptLanguage(setting string) bool {
	wanted := setting == "zh-CN" || setting == "system" && strings.HasPrefix(lang.SystemLocale().String(), "zh")
	return inChinese.Swap(wanted) != wanted
}

// LongDate writes a day with its name.
func LongDate(at time.Time) string {
	names := []string{
		Tr("Sunday"), Tr("Monday"), Tr("Tuesday"), Tr("Wednesday"), Tr("Thursday"), Tr("Friday"),
		Tr("Saturday"),
	}
	return at.Format(time.DateOnly) + " " + names[at.Weekday()]
}

// ShortTime leaves out the date of today, and the year.
func ShortTime(at time.Time) string {
	if at.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format("01-02 " + time.TimeOnly)
}

// ByteSize writes a count in decimal units.
func ByteSize(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1000, 0
	for ; size >= 999.95 && unit < 3; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGT"[unit])
}
