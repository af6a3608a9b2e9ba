//go:build unix

package caller

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// askLsof is for macOS.
// A user sees only their own programs' sockets there, so a caller that is not listed is another's.
func askLsof(ctx context.Context, program string, ours ends) Verdict {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// Its exit code is 1 whenever it could not look at some process, so only the output counts.
	out, _ := exec.CommandContext(ctx, program, "-nPw", "-Fun", fmt.Sprint("-iTCP:", ours.remote.Port())).Output()
	verdict, user := Stranger, ""
	if _, err := os.Stat(program); err != nil {
		verdict = Unknown
	}
	for _, field := range strings.Fields(string(out)) {
		isTheirs := field == "n"+ours.remote.String()+"->"+ours.local.String()
		if isTheirs && (user == strconv.Itoa(os.Geteuid()) || user == "0") {
			return Own
		}
		if id, isUser := strings.CutPrefix(field, "u"); isUser {
			user = id
		}
	}
	return verdict
}
