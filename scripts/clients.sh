#!/bin/sh
# Checks the HTTP transport with the TypeScript SDK and the MCP conformance suite.
set -eu
cd "$(dirname "$0")/.."
work=$PWD/.cache/clients
mkdir -p "$work"
CGO_ENABLED=0 go build -tags headless -o "$work/serialdeck" ./cmd/serialdeck
cp scripts/client.mjs "$work"
cd "$work"
npm install --silent --no-audit --no-fund --prefix . @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/conformance@0.1.13

: >log
./serialdeck --headless --demo --tcp off --bind 127.0.0.1:0 --config-dir config 2>log &
trap 'kill $!' EXIT
until grep -q 'HTTP server on' log; do kill -0 $! && sleep 0.1; done
url=http://$(sed -n 's/.*HTTP server on //p' log)/mcp

node client.mjs "$url"
for scenario in server-initialize ping tools-list dns-rebinding-protection; do
	node_modules/.bin/conformance server --url "$url" --scenario $scenario
done
