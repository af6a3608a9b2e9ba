package gui

import (
	"encoding/json"
	"fmt"
	"serialdeck/assets"
	"strings"
	"sync"
	"sync/atomic"

	"fyne.io/fyne/v2/lang"
)

var (
	inChinese atomic.Bool
	chinese   = sync.OnceValue(func() (table map[string]string) {
		if err := json.Unmarshal(assets.Chinese, &table); err != nil {
			panic(err) // The file is compiled in.
		}
		return table
	})
)

// tr translates and formats. The English text is the key, and must be a literal so that a test can find it.
func tr(format string, args ...any) string {
	if inChinese.Load() && chinese()[format] != "" {
		return fmt.Sprintf(chinese()[format], args...)
	}
	return fmt.Sprintf(format, args...)
}

// adoptLanguage reports whether the language has changed.
func adoptLanguage(setting string) bool {
	wanted := setting == "zh-CN" || setting == "system" && strings.HasPrefix(lang.SystemLocale().String(), "zh")
	return inChinese.Swap(wanted) != wanted
}
