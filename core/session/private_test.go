package session_test

import (
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatCountsAsAPasswordPrompt(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	for text, want := range map[string]bool{
		"Password: ": true, "[sudo] password for pi: ": true, "Password for 'https://u@host': ": true, "请输入密码：": true,
		"Password: [  OK  ] Started cron.\r\n[   12.5] eth0 up\r\n[   1": true,
		"Enter password> ": true, "Password? ": true, "Passwort: ": true, "Password:\r\n": true, "Enter your PIN ": true,
		"Password: I (52) wifi: up\r\n": true, "me@host:~/passwords> ": false,
		"Password: \r\nboard# ": false, "password: changed\r\n": false, "pin 4: [high]\r\n": false, "login: ": false,
	} {
		rig.Deliver(device, target, "\r\nsomething else\r\n"+text)
		require.Equal(t, want, target.TypingIsPrivate(), "%q", text)
	}
}

func TestAnEchoedSecretIsMaskedAndPrivacyEndsWithTheMessage(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	for _, c := range []struct{ sent, echo string }{
		{"hunter2", "log line\r\nhunter2: hunter2?"},
		{"\x1b[200~hunter2\x1b[201~", "hunter2"},
	} {
		_, err := b.Engineer.Send(t.Context(), target, session.SendRequest{Data: []byte(c.sent), Private: true})
		require.NoError(t, err)
		rig.Deliver(device, target, c.echo)
		require.False(t, target.TypingIsPrivate())
	}
	rig.Deliver(device, target, "here")
	require.Equal(t, "log line\r\n*******: *******?*******here", rig.Received(target.Journal))
}
