#!/bin/sh
# Builds the emulated Linux board for make test-boards in .cache/board, from Debian's packages.
set -eu
cd "$(dirname "$0")/.."
out=$PWD/.cache/board
root=$out/root
mkdir -p "$out"

if [ ! -f "$out/vmlinuz" ]; then
	kernel() { apt-cache depends linux-image-amd64 linux-image-generic 2>/dev/null | sed -n 's/.*Depends: \(linux-image-[0-9].*\)/\1/p' | head -1; }
	[ -n "$(kernel)" ] || $([ "$(id -u)" = 0 ] || echo sudo) apt-get update -qq
	(cd "$out" && rm -rf ./*.deb unpacked && apt-get download -qq "$(kernel)" && dpkg-deb -x ./*.deb unpacked && rm ./*.deb)
	mkdir -p "$out/modules"
	for module in usb-common usbcore xhci-hcd xhci-pci usbserial ftdi_sio; do
		find "$out/unpacked" -name "$module.ko*" -exec cp {} "$out/modules" \;
	done
	find "$out/modules" -name '*.xz' -exec xz -df {} +
	cp "$out"/unpacked/boot/vmlinuz-* "$out/vmlinuz"
	rm -rf "$out/unpacked"
fi

rm -rf "$root"
mkdir -p "$root/bin" "$root/dev" "$root/proc" "$root/sys" "$root/tmp"
cp -r "$out/modules" "$root/modules"
cp /bin/busybox "$root/bin"
for program in rz sz rx sx rb sb; do cp "$(command -v $program)" "$root/bin/$program"; done
for library in $(ldd "$(command -v rz)" | grep -o '/[^ ]*'); do cp --parents -L "$library" "$root"; done
CGO_ENABLED=0 GOARCH=amd64 go build -tags headless -ldflags '-s -w' -o "$root/bin/serialdeck" ./cmd/serialdeck

cat >"$root/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
ifconfig lo up
echo "Test board is up"
cd /tmp
exec setsid cttyhack sh
INIT
chmod +x "$root/init"
(cd "$root" && find . | cpio -o -H newc --quiet) >"$out/initrd"
