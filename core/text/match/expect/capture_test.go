package expect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCaptureEndsInTheSamePlaceHoweverTheBytesAreSplit(t *testing.T) {
	at := func(command string) Options { return Options{AT: true, Echo: command} }
	shell := func(command, until string) Options { return Options{StripANSI: true, Echo: command, Until: until} }
	for name, c := range map[string]struct {
		options      Options
		stream, text string
		reason       Reason
	}{
		"AT with echo":          {at("AT\r\n"), "AT\r\r\nOK\r\nRING\r\n", "\r\nOK\r\n", FinalAT},
		"AT without echo":       {at("AT+X\r\n"), "\r\n+CME ERROR: 3\r\n", "\r\n+CME ERROR: 3\r\n", FinalAT},
		"OK inside a line":      {at("AT\r\n"), "TOKEN OK\r\n", "TOKEN OK\r\n", ""},
		"reply like the echo":   {at("VER\r\n"), "VERSION 1\r\n", "VERSION 1\r\n", ""},
		"reply ends like it":    {at("ping\r\n"), "got ping\r\n", "got ping\r\n", ""},
		"echo after a log line": {at("AT\r\n"), "log\r\nAT\r\nOK\r\n", "log\r\n\nOK\r\n", FinalAT},
		"the command is OK":     {at("OK\r\n"), "OK\r\n", "\n", ""},
		"until skips the echo":  {shell("echo done\n", "done"), "echo done\r\ndone\r\n", "echo done\r\ndone", Sequence},
		"wrapped echo": {
			shell("sleep 1; echo done\n", "done"), "sleep 1; ec\r\r\nho done\r\n", "sleep 1; ec\r\r\nho done\r\n", "",
		},
		"kernel line in the echo": {
			shell("sleep 1; echo done\n", "done"),
			"sleep 1;[ 1.5] usb\r\n echo done\r\n", "sleep 1;[ 1.5] usb\r\n echo done\r\n", "",
		},
		"bash wraps": {
			shell("echo FINISHED; x\n", "FINISHED"), "echo FINISHED;\r; x\r\n", "echo FINISHED;\r; x\r\n", "",
		},
		"repaint at each key": {
			shell("ls\n", "> "), "\r> l\x1b[0K\r> ls\x1b[0K\r\x1b[4C\r\na\r\n> ", "\r> l\r> ls\r\r\na\r\n> ", Sequence,
		},
		"erased after the whole echo": {
			shell("ls\n", "$ "), "ls\r\x1b[Klog\r\n$ ls\r\na\r\n$ ", "ls\rlog\r\n$ ls\r\na\r\n$ ", Sequence,
		},
		"broken and begun again": {
			shell("show ip\n", "R1#"), "show\r\n%LINK up\r\nR1#show ip\r\nx\r\nR1#",
			"show\r\n%LINK up\r\nR1#show ip\r\nx\r\nR1#", Sequence,
		},
		"reply begins like it": {shell("status\n", "status"), "status: ok\r\n", "status", Sequence},
		"CR ends lines":        {shell("R\r", "*OK"), "R\r7.0\r*OK\r", "R\r7.0\r*OK", Sequence},
		"a call connects": {
			at("ATD1\r\n"), "\r\nCONNECT 9600\r\ndata", "\r\nCONNECT 9600\r\n", FinalAT,
		},
		"a modem wants text": {at("AT+CMGS\r\n"), "\r\n> more", "\r\n> ", FinalAT},
		"no echo":            {shell("echo done\n", "done"), "done\r\n", "done", Sequence},
		"prompt in the echo": {
			shell("echo '# '\n", "# "), "echo '# '\r\nx\r\n# ", "echo '# '\r\nx\r\n# ", Sequence,
		},
		"coloured prompt":     {shell("\n", "# "), "\x1b[1m#\x1b[0m \x1b[6nmore", "# ", Sequence},
		"overlapping pattern": {Options{Until: "aab"}, "aaab!", "aaab", Sequence},
		"the prompt inside a row": {
			shell("crc32\n", "=> "), "crc32\r\ncrc ==> 1a2b\r\n=> ", "crc32\r\ncrc ==> 1a2b\r\n=> ", Sequence,
		},
		"a late OK": {
			shell("AT+B\r", "OK"), "\r\nOK\r\nAT+B\r\r\nb\r\nOK\r\n", "\r\nOK\r\nAT+B\r\r\nb\r\nOK", Sequence,
		},
		"a late OK before an AT echo":            {at("AT+B\r\n"), "\r\nOK\r\nAT+B\r\r\nERROR\r\n", "\r\nERROR\r\n", FinalAT},
		"no echo, and a reply that ends like it": {shell("auto\n", "mode=auto"), "mode=auto\r\n", "mode=auto", Sequence},
		"line":                                   {Options{UntilLine: true}, "a\r\nb", "a\r\n", Line},
		"whole characters":                       {Options{MaxBytes: 4}, "中文", "中", MaxBytes},
		"always some":                            {Options{MaxBytes: 1}, "中文", "中", MaxBytes},
	} {
		if c.options.MaxBytes == 0 {
			c.options.MaxBytes = 1000
		}
		for _, size := range []int{1, 2, 3, 1000} {
			capture := NewCapture(c.options, nil)
			for i := 0; i < len(c.stream); i += size {
				capture.Feed([]byte(c.stream[i:min(i+size, len(c.stream))]))
			}
			capture.AcceptDoubtful()
			require.Equal(t, c.text, capture.Text(), name)
			require.Equal(t, c.reason, capture.Reason, name)
		}
	}
}

func TestTheEchoAloneIsNoReply(t *testing.T) {
	capture := NewCapture(Options{AT: true, Echo: "AT+GMR\r\n", MaxBytes: 100}, nil)
	for _, b := range []byte("AT+GMR\r\r\n") {
		capture.Feed([]byte{b})
		require.False(t, capture.Started())
	}
	capture.Feed([]byte("v"))
	require.True(t, capture.Started())
}

func TestASequenceThatBeganEarlierLeavesNoResidue(t *testing.T) {
	capture := NewCapture(Options{StripANSI: true, MaxBytes: 100}, []byte("# \x1b["))
	capture.Feed([]byte("6nls"))
	require.Equal(t, "ls", capture.Text())
}

func FuzzCapture(f *testing.F) {
	f.Add("AT\r\n", "OK", "AT\r\r\n[1] x\nOK\r\n\x1b[6n", true)
	f.Fuzz(func(t *testing.T, echo, until, stream string, at bool) {
		capture := NewCapture(Options{Echo: echo, Until: until, AT: at, StripANSI: !at, MaxBytes: 500}, nil)
		capture.Feed([]byte(stream))
		require.True(t, strings.HasPrefix(stream, string(capture.Raw())))
	})
}
