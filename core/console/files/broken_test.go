//go:build unix

package files_test

import (
	"os/signal"
	"serialdeck/core/protocol/xyzmodem"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABrokenReceiveLeavesNoFile(t *testing.T) {
	for _, fault := range []string{"unplug", "cancel", "full disk"} {
		l := newLink(t)
		l.write(l.there, "f", content(8<<20))
		r, once := request(xyzmodem.ZModem, l.here+"/f", "f"), sync.Once{}
		var limit syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		r.Progress = func(int64, int64) {
			once.Do(map[string]func(){
				"unplug": func() { _ = l.cable.Close() },
				"cancel": func() { l.Files.Cancel(l.target.Port) },
				"full disk": func() {
					signal.Ignore(syscall.SIGXFSZ)
					_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max})
				},
			}[fault])
		}
		_, err := l.receive(r)
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.Error(t, err, fault)
		require.Empty(t, l.names(l.here), fault)
		if fault != "unplug" {
			require.Equal(t, "f\n", l.exec("ls"), fault)
		}
	}
}
