//go:build unix

package caller

import (
	"net/netip"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLsofTellsOurOwnUser(t *testing.T) {
	program, err := exec.LookPath("lsof")
	require.NoError(t, err)
	accepted, dialled := connect(t, "127.0.0.1:0")
	ours := ends{
		netip.MustParseAddrPort(accepted.LocalAddr().String()), netip.MustParseAddrPort(dialled.LocalAddr().String()),
	}
	require.Equal(t, Own, askLsof(t.Context(), program, ours))
	require.NoError(t, dialled.Close())
	require.Equal(t, Stranger, askLsof(t.Context(), program, ours))
	require.Equal(t, Unknown, askLsof(t.Context(), program+"-missing", ours))
}
