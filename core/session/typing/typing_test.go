package typing

import (
	"serialdeck/core/record/journal"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheGuardHoldsAfterAnyKeyWhoseEffectItCannotKnow(t *testing.T) {
	for keys, begun := range map[string]bool{
		"l|s": true, "l|s|\r": false, "l|\x7f": false, "l|s|\x15": false, "l|\x03": false, "\x04": false, "l|\x04": true,
		"\x1b[A|\x7f|\x7f|\x7f|\x7f": true, "l|\t|\x7f|\x7f": true, "\x19": true, "\x12": true, "l|\x01|\x15": true,
		"\x1b[A|\r": false, "\x1b\r": true, "\x16|\r": true, "a|\\|\r": true, "a|\\|\\|\r": false, "中|\x7f": true,
		"\x1b[200~a\rb\r\x1b[201~": true, "\x1b[200~a\r\x1b[201~|\r": false, "\x1b|:|q|\r": false,
	} {
		var guard Guard
		for key := range strings.SplitSeq(keys, "|") {
			guard.Pressed([]byte(key))
		}
		require.Equal(t, begun, guard.Begun(), "%q", keys)
	}
}

func TestASecretIsMaskedHoweverSlowlyItGoesOutAndComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := journal.New(1 << 20)
		secrets := NewSecrets(j)
		trickle := func(text string, pause time.Duration) {
			for _, b := range []byte(text) {
				time.Sleep(pause)
				secrets.Receive([]byte{b})
			}
		}
		secrets.Receive([]byte("Password: "))
		require.True(t, secrets.Asked(""))
		secrets.Sending(Write{Data: []byte("hun"), Prompted: true})()
		trickle("hun", 0)
		require.True(t, secrets.Asked(""), "it has not been entered")

		sent := secrets.Sending(Write{Data: []byte("ter2\n"), Prompted: true})
		trickle("te", time.Second)
		secrets.Receive([]byte("[log]"))
		trickle("r2", time.Second)
		sent()
		trickle("\r\nsh: hunter2: not found; hu", time.Millisecond)
		time.Sleep(holdBack)
		synctest.Wait()
		require.Equal(t, "Password: *****[log]**\r\nsh: *******: not found; hu", string(j.TextBefore(j.Position(), 100)))
		require.False(t, secrets.Asked(""))
	})
}

func TestASecretIsMaskedHoweverItsEchoArrives(t *testing.T) {
	for name, c := range map[string]struct {
		delay      time.Duration
		echo, want string
	}{
		"cut by the kernel": {0, "hun[ 1.5] usb up\r\nter2\r\n", "***[ 1.5] usb up\r\n****\r\n"},
		"cut by a log line": {0, "huntE (5) x\r\ner2\r\n", "****E (5) x\r\n***\r\n"},
		"coloured":          {0, "\x1b[1mh\x1b[0m\x1b[1mu\x1b[0mnter2", "\x1b[1m*\x1b[0m\x1b[1m*\x1b[0m*****"},
		"coloured, later":   {0, "bad: \x1b[31mhun\x1b[1mter2\r\n", "bad: \x1b[31m***\x1b[1m****\r\n"},
		"late":              {2300 * time.Millisecond, "hunter2\r\n", "*******\r\n"},
		"none":              {0, "\r\nLogin incorrect\r\n", "\r\nLogin incorrect\r\n"},
	} {
		for _, size := range []int{1, 100} {
			synctest.Test(t, func(t *testing.T) {
				j := journal.New(1 << 20)
				secrets := NewSecrets(j)
				secrets.Sending(Write{Data: []byte("hunter2\n"), Prompted: true})()
				time.Sleep(c.delay)
				for piece := range slices.Chunk([]byte(c.echo), size) {
					secrets.Receive(piece)
				}
				secrets.Flush()
				require.Equal(t, c.want, string(j.TextBefore(j.Position(), 100)), "%s, in pieces of %d", name, size)
			})
		}
	}
}

func TestABareEnterLeavesASilentPromptAsking(t *testing.T) {
	secrets := NewSecrets(journal.New(1 << 20))
	secrets.Receive([]byte("Password: "))
	secrets.Sending(Write{Data: []byte("\r"), Prompted: true})()
	require.True(t, secrets.Asked(""))
	secrets.Receive([]byte("\r\nboard# "))
	require.False(t, secrets.Asked(""))
}
