// Package locale keeps Fyne from logging an error at every start, even of
// "serialdeck ports", when the locale is C or unset, as it is in containers and services.
//
// Go initialises ready packages in the order of their paths. This one needs
// only os, so it is ready before Fyne's lang package, which needs text/template.
package locale

import (
	"cmp"
	"os"
	"runtime"
	"strings"
)

func init() {
	name, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"), "C"), ".")
	if runtime.GOOS == "linux" && (name == "C" || name == "POSIX") {
		changed = true
		original, wasSet = os.LookupEnv("LC_ALL")
		_ = os.Setenv("LC_ALL", "en_US.UTF-8") // At worst, the message stays.
	}
}

var (
	changed, wasSet bool
	original        string
)

// Restore puts the user's own locale back, for the programs that SerialDeck starts. Fyne has read it by then.
func Restore() {
	switch {
	case changed && wasSet:
		_ = os.Setenv("LC_ALL", original) // It was a valid value.
	case changed:
		_ = os.Unsetenv("LC_ALL")
	}
}
