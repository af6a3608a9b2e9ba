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
		_ = os.Setenv("LC_ALL", "en_US.UTF-8") // At worst, the message stays.
	}
}
