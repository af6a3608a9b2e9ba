package shell

import (
	"context"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

// Which is the command that prints those of the named programs that the shell can run. The names must need no quotes.
func Which(names []string) string {
	return "for _sp in " + strings.Join(names, " ") + "; do command -v $_sp >/dev/null && echo $_sp; done"
}

// Has runs Which.
func Has(
	ctx context.Context, c *session.Client, t session.Target, names []string, timeout time.Duration,
) (map[string]bool, error) {
	result, err := Exec(ctx, c, t, Which(names), timeout)
	if err == nil && !result.Completed {
		err = ErrNoShell
	}
	has, found := map[string]bool{}, strings.Fields(result.Output)
	for _, name := range names {
		has[name] = slices.Contains(found, name)
	}
	return has, err
}
