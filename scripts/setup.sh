#!/bin/sh
# Installs what a make target needs and this machine lacks. Usage: setup.sh GROUP...
set -eu

# Debian's MicroPython for Linux has no raw REPL, so this one is conda-forge's.
install_micropython() {
	[ ! -x .cache/micropython/bin/micropython ] || return 0
	command -v micromamba >/dev/null || { echo "setup.sh: MicroPython is installed with micromamba; install that first" >&2 && exit 1; }
	micromamba create -q -y -p "$PWD/.cache/micropython" -c conda-forge micropython=1.29
}

packages=""
for group in "$@"; do
	case $group in
	build) packages="$packages gcc libc6-dev pkg-config libgl1-mesa-dev xorg-dev libxkbcommon-dev libgl1-mesa-dri fonts-wqy-microhei zenity" ;;
	test) packages="$packages xvfb xdotool xclip python3-pymodbus python3-serial python3-serial-asyncio mbpoll busybox-static lrzsz ser2net tshark tmux vim-tiny less procps lsof" ;;
	boards) packages="$packages qemu-system-arm qemu-system-x86 u-boot-qemu firmware-microbit-micropython busybox-static lrzsz cpio xz-utils
		gcc-arm-none-eabi gcc-xtensa-lx106 gcc-riscv64-unknown-elf gcc-avr avr-libc avrdude libsimavr-dev libelf-dev arduino-core-avr" ;;
	bench) packages="$packages cutecom tio socat ser2net libmodbus-dev binutils" ;;
	package) packages="$packages dpkg-dev gcc-mingw-w64-x86-64 zip" ;;
	windows) packages="$packages wine wine64 gcc-mingw-w64-x86-64" ;;
	npm) command -v npm >/dev/null || packages="$packages npm" ;;
	micropython) install_micropython ;;
	*) echo "setup.sh: unknown group $group" >&2 && exit 2 ;;
	esac
done

if ! command -v dpkg-query >/dev/null; then
	[ "$(uname)" != Linux ] || echo "Not a Debian system. If the next step fails, install the equivalents of:$packages" >&2
	exit 0
fi

missing=""
for package in $packages; do
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=""
[ "$(id -u)" = 0 ] || sudo=sudo
echo "Installing:$missing" >&2
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
