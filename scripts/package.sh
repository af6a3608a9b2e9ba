#!/bin/sh
# Builds the release files in dist/. Run it through make package, on Debian or Ubuntu.
set -eu
cd "$(dirname "$0")/.."
umask 022
dist=$PWD/dist
stage=$PWD/.cache/package
rm -rf "$dist" "$stage"
mkdir -p "$dist" "$stage"

build() { # OUTPUT EXTRA-LDFLAGS [FLAGS...]
	output=$1 ldflags=$2
	shift 2
	go build -buildvcs=auto -ldflags "-s -w $ldflags" -o "$output" "$@" ./cmd/serialdeck
}

# manual copies the docs, and the licences of all code that is linked for the GOOS in effect.
manual() {
	mkdir -p "$1"
	cp -r README*.md CHANGELOG.md CONTRIBUTING.md docs "$1"
	rm "$1/docs/docs.go"
	{
		echo "Go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/serialdeck | sort -u
	} | while read -r module dir; do
		printf '\n======== %s\n\n' "$module"
		find "$dir" -maxdepth 3 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) ! -name '*.go' -exec cat {} +
	done >"$1/THIRD-PARTY.txt"
}

usr=$stage/deb/usr
build "$usr/bin/serialdeck" ""
version=$("$usr/bin/serialdeck" --version | cut -d' ' -f2)
arch=$(go env GOARCH)
install -Dm644 assets/serialdeck.desktop "$usr/share/applications/serialdeck.desktop"
install -Dm644 assets/icon.svg "$usr/share/icons/hicolor/scalable/apps/serialdeck.svg"
install -Dm644 assets/icon.png "$usr/share/icons/hicolor/256x256/apps/serialdeck.png"
manual "$usr/share/doc/serialdeck"
tar -C "$stage/deb" --owner=0 --group=0 --transform 's/^usr/serialdeck/' -czf "$dist/serialdeck-$version-linux-$arch.tar.gz" usr

mkdir "$stage/debian" "$stage/deb/DEBIAN"
touch "$stage/debian/control"
linked=$(cd "$stage" && dpkg-shlibdeps -O "$usr/bin/serialdeck" 2>/dev/null | sed 's/^shlibs:Depends=//')
# GLFW loads the last five by name, so dpkg-shlibdeps cannot see them.
cat >"$stage/deb/DEBIAN/control" <<CONTROL
Package: serialdeck
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: SerialDeck maintainers
Section: electronics
Priority: optional
Installed-Size: $(du -sk "$usr" | cut -f1)
Depends: $linked, libxcursor1, libxi6, libxinerama1, libxrandr2, libxxf86vm1
Recommends: fonts-wqy-microhei, zenity
Description: serial terminal that engineers and AI assistants share
 A terminal with a built-in MCP server, a Modbus master with a PLC register
 panel, and XMODEM, YMODEM and ZMODEM transfers.
CONTROL
dpkg-deb --root-owner-group --build "$stage/deb" "$dist/serialdeck_${version}_$arch.deb" >/dev/null

for target in amd64 arm64; do
	(export CGO_ENABLED=0 GOARCH=$target && build "$dist/serialdeck-$version-headless-linux-$target" "" -tags headless)
done
cp "$usr/share/doc/serialdeck/THIRD-PARTY.txt" "$dist"

echo '1 ICON "assets/icon.ico"' | x86_64-w64-mingw32-windres -O coff -o "$stage/icon.o"
(
	export CGO_ENABLED=1 GOOS=windows GOARCH=amd64 CC=x86_64-w64-mingw32-gcc
	build "$stage/SerialDeck/serialdeck.exe" "-linkmode external -extldflags '$stage/icon.o'"
	manual "$stage/SerialDeck"
)
(cd "$stage" && zip -qr "$dist/serialdeck-$version-windows-amd64.zip" SerialDeck)

# The bundle for MCP clients. Only on Windows can its program open a window: macOS's cannot be built here.
bundle=$stage/bundle
install -Dm755 "$dist/serialdeck-$version-headless-linux-amd64" "$bundle/server/serialdeck-linux"
install -m755 "$stage/SerialDeck/serialdeck.exe" "$bundle/server"
(export CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 && build "$bundle/server/serialdeck-macos" "" -tags headless)
cp assets/icon.png "$stage/SerialDeck/THIRD-PARTY.txt" "$bundle"
sed "s/VERSION/${version%%+*}/" assets/bundle.json >"$bundle/manifest.json"
npm install --silent --no-audit --no-fund --prefix .cache/mcpb @anthropic-ai/mcpb@2.1.2
.cache/mcpb/node_modules/.bin/mcpb validate "$bundle/manifest.json"
.cache/mcpb/node_modules/.bin/mcpb pack "$bundle" "$dist/serialdeck-$version.mcpb" >/dev/null

(cd "$dist" && sha256sum -- * >"$stage/SHA256SUMS" && mv "$stage/SHA256SUMS" . && ls -lh)
