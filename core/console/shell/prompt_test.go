package shell

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatCountsAsAShellPromptOrAQuestion(t *testing.T) {
	for _, row := range []string{
		"# ", "/tmp # ", "~ $ ", "bash-5.2$ ", "[me@host a b]$ ", "(venv) me@host:~/x$ ",
		"host% ", "root@imx8:~#",
	} {
		require.Regexp(t, shellPrompt, row)
		require.NotRegexp(t, question, row)
	}
	for _, row := range []string{"##### ", "50% ", "Enter item # ", "=> ", ">>> ", "> ", "board login: "} {
		require.NotRegexp(t, shellPrompt, row)
	}
	for _, row := range []string{
		"Continue? [Y/n] ", "Proceed (yes/no/[fingerprint])? ", "Overwrite (y/N): ",
		"rm: remove 'a'? ", "me@host's password: ",
	} {
		require.Regexp(t, question, row)
		require.NotRegexp(t, shellPrompt, row)
	}
}
