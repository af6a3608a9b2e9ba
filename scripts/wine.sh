#!/bin/sh
# Runs the Windows build's tests under Wine, in a prefix of its own. Run it through make test-windows.
set -eu
cd "$(dirname "$0")/.."
export WINEPREFIX="$PWD/.cache/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' DISPLAY= LANG=C.UTF-8
system=$WINEPREFIX/drive_c/windows/system32
mkdir -p "$WINEPREFIX"
trap 'wineserver -k || true' EXIT
[ -d "$system" ] || wine wineboot --init
[ -f "$system/bcryptprimitives.dll" ] ||
	x86_64-w64-mingw32-gcc -shared -o "$system/bcryptprimitives.dll" scripts/bcryptprimitives.c -ladvapi32

go test -count 1 -tags wine -timeout 10m -v -run '^TestWindows' ./cmd/serialdeck

# Wine 8 lacks the call with which os.RemoveAll deletes. This has Go use its fallback for older Windows.
fallback=$WINEPREFIX/fallback.go
echo 'package windows; func init() { TestDeleteatFallback = true }' >"$fallback"
printf '{"Replace": {"%s/src/internal/syscall/windows/wine.go": "%s"}}' "$(go env GOROOT)" "$fallback" >"$WINEPREFIX/overlay.json"
ln -sf /usr/share/fonts/truetype/wqy/wqy-microhei.ttc "$system/../Fonts"

# Wine's services start now, or they would keep the first test's output open.
wineserver -w
wineserver -p
wine wineboot >/dev/null 2>&1

# Two packages need cgo and a display, and their tests do not depend on the system.
# shellcheck disable=SC2046
GOOS=windows CGO_ENABLED=0 go test -count 1 -tags headless -timeout 20m -exec wine -overlay "$WINEPREFIX/overlay.json" "$@" \
	$(go list ./... | grep -v -e /gui/desktop -e /fynefix)
