package plot

import (
	"serialdeck/core/journal"
	"serialdeck/core/lines"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNumbersInLines(t *testing.T) {
	j := journal.New(1 << 20)
	j.Append(journal.Received, journal.Source{}, []byte("1,-2.5\r\nbooted at 10:30 from ip:10.0.0.1\n\x1b[32mI (5) sensor:\x1b[0m temp:21.5 rh=40%\n3 4\ntemp:2"))
	var out strings.Builder
	require.NoError(t, Export(&out, FromJournal(j, lines.Options{}, j.End(), 100)))
	require.Regexp(t, `time,#1,#2,rh,temp\n[^,]+,1,-2.5,,\n[^,]+,,,40,21.5\n[^,]+,3,4,,\n$`, out.String())
}
